# The device library: C that clang compiles to bitcode, and that src/front/llvm/library.c links into
# device code on demand. It has no debug information, so its code is reported at the user's call.

set(folder ${CMAKE_BINARY_DIR}/lib/troika/bitcode)
file(MAKE_DIRECTORY ${folder})
set(flags -std=gnu11 -ffreestanding -fPIC -O2 -Xclang -disable-llvm-passes -ffp-contract=off
          -fno-strict-aliasing -fno-discard-value-names -Wall -Wextra -I${PROJECT_SOURCE_DIR}/include)
if(TROIKA_WERROR)
  list(APPEND flags -Werror)
endif()

# Further arguments are flags.
function(add_bitcode name source)
  set(output ${folder}/${name}.bc)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} ${CLANG_PROGRAM} DEPFILE ${name}.d VERBATIM
                     COMMAND ${CLANG_PROGRAM} ${flags} ${ARGN} -MD -MF ${name}.d -emit-llvm
                             -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output})
  set(outputs ${outputs} ${output} PARENT_SCOPE)
  set(names "${names}\"${name}\"," PARENT_SCOPE)
endfunction()

foreach(name division hashes lists locks strings trees)
  add_bitcode(${name} ${name}.c)
endforeach()
add_bitcode(heap heap.c -I${PROJECT_SOURCE_DIR}/src)
foreach(name real complex)
  add_bitcode(${name}_float ${name}.c -DREAL=float -DSUFFIX=f -DLIMIT=__FLT)
  add_bitcode(${name}_double ${name}.c -DREAL=double -DSUFFIX= -DLIMIT=__DBL)
  add_bitcode(${name}_long_double ${name}.c "-DREAL=long double" -DSUFFIX=l -DLIMIT=__LDBL)
endforeach()

set_source_files_properties(${PROJECT_SOURCE_DIR}/src/front/llvm/library.c DIRECTORY ${PROJECT_SOURCE_DIR}
                            PROPERTIES COMPILE_DEFINITIONS "TROIKA_LIBRARY_FILES=${names}")

# OpenCL C's built-in functions, which src/front/opencl/builtins.c links. Without the generic address
# space, their pointers are private, as those of the variables that they are often given are.
list(REMOVE_ITEM flags -std=gnu11 -ffreestanding -fPIC -Wall -Wextra)
add_bitcode(opencl opencl/library.cl -target spir64 -cl-std=CL3.0 -cl-no-stdinc
            -Xclang -fdeclare-opencl-builtins -D__opencl_c_named_address_space_builtins -Xclang
            -cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue)

add_custom_target(troika_bitcode DEPENDS ${outputs})
add_dependencies(troika troika_bitcode)
install(FILES ${outputs} DESTINATION lib/troika/bitcode)

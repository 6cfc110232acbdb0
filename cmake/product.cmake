# What users get: libtroika, the troika command and the headers, laid out in the build folder as
# they are when installed, so that the command finds the rest relative to itself.

include_directories(include)

# ---- The library ----

sources_in(api_sources api)
add_library(troika_library SHARED ${api_sources})
set_target_properties(troika_library PROPERTIES OUTPUT_NAME troika SOVERSION 1)
target_link_libraries(troika_library PRIVATE troika_core)
# It owns threads and an exit handler, so it stays when a plug-in that uses it is closed.
target_link_options(troika_library PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:-z,defs
                    -static-libgcc)

# The OpenCL driver only leads the loader to libtroika, which must not export OpenCL's names itself.
add_library(troika_opencl SHARED src/icd/icd.c)
target_link_libraries(troika_opencl PRIVATE troika_library)
set_target_properties(troika_opencl PROPERTIES INSTALL_RPATH $ORIGIN)
file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/vendors/troika.icd CONTENT "$<TARGET_FILE:troika_opencl>\n")

# ---- The command ----

file(GLOB llvm_roots /usr/lib/llvm-1[89] /usr/lib/llvm-[2-9][0-9])
list(SORT llvm_roots ORDER DESCENDING)
find_path(LIBCLANG_INCLUDE_DIR clang-c/Index.h HINTS ${LLVM_ROOT} /usr/lib/llvm-19 ${llvm_roots}
          PATH_SUFFIXES include)
find_library(LIBCLANG_LIBRARY clang HINTS ${LIBCLANG_INCLUDE_DIR}/.. PATH_SUFFIXES lib lib64)
# The program's bitcode must be readable by the library, so both come from libclang's own folder.
find_path(LLVM_INCLUDE_DIR llvm-c/Core.h HINTS ${LIBCLANG_INCLUDE_DIR} NO_DEFAULT_PATH)
find_library(LLVM_LIBRARY NAMES LLVM LLVM-18 LLVM-19 LLVM-20 LLVM-21 LLVM-22
             HINTS ${LIBCLANG_INCLUDE_DIR}/.. PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
find_program(CLANG_PROGRAM clang HINTS ${LIBCLANG_INCLUDE_DIR}/../bin NO_DEFAULT_PATH)
if(NOT LIBCLANG_INCLUDE_DIR OR NOT LIBCLANG_LIBRARY OR NOT LLVM_INCLUDE_DIR OR NOT LLVM_LIBRARY
   OR NOT CLANG_PROGRAM)
  message(FATAL_ERROR "clang, libclang and libLLVM 18 or later are needed: install clang-19, "
                      "libclang-19-dev and llvm-19-dev, or set LLVM_ROOT to the folder that holds "
                      "their bin, include and lib")
endif()
add_library(libclang INTERFACE)
target_include_directories(libclang SYSTEM INTERFACE ${LIBCLANG_INCLUDE_DIR})
target_link_libraries(libclang INTERFACE ${LIBCLANG_LIBRARY} ${LLVM_LIBRARY})

sources_in(command_sources front translate cli)
list(REMOVE_ITEM command_sources ${PROJECT_SOURCE_DIR}/src/cli/main.c)
add_library(troika_command STATIC ${command_sources})
target_link_libraries(troika_command PUBLIC troika_core libclang)
target_compile_definitions(troika_command PRIVATE TROIKA_CLANG="${CLANG_PROGRAM}")

add_executable(troika src/cli/main.c)
target_link_libraries(troika troika_command)
set_target_properties(troika PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(troika troika_library troika_opencl troika_hooks)

# The sanitiser's own library must come first in any program that loads a sanitised libtroika.
if(sanitizer_library)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${sanitizer_library}
                  OUTPUT_VARIABLE sanitizer OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_compile_definitions(troika_command PRIVATE TROIKA_SANITIZER="${sanitizer}")
endif()

file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/bin ${CMAKE_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/troika ${CMAKE_BINARY_DIR}/include/troika SYMBOLIC)
foreach(alias troika-cc troika-c++ troika-gcc-ar troika-gcc-ranlib troika-llvm-ar troika-llvm-ranlib)
  file(CREATE_LINK troika ${CMAKE_BINARY_DIR}/bin/${alias} SYMBOLIC)
  install(FILES ${CMAKE_BINARY_DIR}/bin/${alias} DESTINATION bin)
endforeach()

# The stand-ins for the FPGA SDK have a folder of their own, laid out as its Makefiles expect.
set(sdk ${CMAKE_BINARY_DIR}/lib/troika/sdk)
file(MAKE_DIRECTORY ${sdk}/bin)
foreach(header opencl cl_ext_intelfpga cl_ext_altera)
  configure_file(include/troika/sdk/opencl.h ${sdk}/host/include/CL/${header}.h COPYONLY)
endforeach()
foreach(alias aoc aocl)
  file(CREATE_LINK ../../../../bin/troika ${sdk}/bin/${alias} SYMBOLIC)
endforeach()
install(DIRECTORY ${sdk} DESTINATION lib/troika)

# So has the stand-in for NVIDIA's toolkit. Its runtime is a linker script that names libtroika.
set(toolkit ${CMAKE_BINARY_DIR}/lib/troika/cuda)
file(MAKE_DIRECTORY ${toolkit}/bin)
file(CREATE_LINK ../../../../bin/troika ${toolkit}/bin/nvcc SYMBOLIC)
file(CREATE_LINK ../../../include/troika/cuda ${toolkit}/include SYMBOLIC)
foreach(library cudart cuda)
  file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${library}.so CONTENT "INPUT(../../../libtroika.so)\n")
endforeach()
install(DIRECTORY ${toolkit} DESTINATION lib/troika)

install(TARGETS troika DESTINATION bin)
install(TARGETS troika_library troika_opencl DESTINATION lib)

install(DIRECTORY include/troika DESTINATION include)

# find_package(troika) gives:
#
#   troika_offload(TARGET)   compiles and links the target through troika, with the project's compilers
#   troika::troika           the command
#   troika::runtime          what objects from troika need, for a target that is linked without it
get_filename_component(troika_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET troika::troika)
  add_executable(troika::troika IMPORTED)
  set_target_properties(troika::troika PROPERTIES IMPORTED_LOCATION "${troika_root}/bin/troika")
  add_library(troika::runtime SHARED IMPORTED)
  set_target_properties(troika::runtime PROPERTIES
                        IMPORTED_LOCATION "${troika_root}/lib/libtroika.so.1"
                        INTERFACE_LINK_LIBRARIES "${troika_root}/lib/libtroika_hooks.a;-fopenmp;m")
endif()

function(troika_offload target)
  get_target_property(command troika::troika IMPORTED_LOCATION)
  foreach(step COMPILER LINKER)
    set_target_properties(${target} PROPERTIES C_${step}_LAUNCHER "${command};cc;--host-compiler"
                          CXX_${step}_LAUNCHER "${command};c++;--host-compiler")
  endforeach()
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES troika::runtime)
endfunction()

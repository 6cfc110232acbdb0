# One cmocka program for each NAME_test.c; the other C files here are helpers that they share.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB unit_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*_test.c)
file(GLOB unit_helpers CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
list(REMOVE_ITEM unit_helpers ${unit_tests})

add_library(unit_helpers STATIC ${unit_helpers})
target_link_libraries(unit_helpers PUBLIC troika_core PkgConfig::CMOCKA)
target_compile_definitions(unit_helpers PUBLIC TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")

foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_link_libraries(${name} unit_helpers)
  add_test(NAME unit/${name} COMMAND ${name})
  set_tests_properties(unit/${name} PROPERTIES
                       ENVIRONMENT TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache)
endforeach()

add_test(NAME unit/opt_random-long COMMAND opt_random_test)
set_tests_properties(unit/opt_random-long PROPERTIES LABELS long ENVIRONMENT
                     "OPT_RANDOM_CASES=10000;TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache")

target_link_options(runtime_test PRIVATE LINKER:--wrap=calloc)

# One test for each class in cli_test.py.
foreach(group Driver Nvcc Libraries BuildSystems Running)
  string(TOLOWER ${group} name)
  add_test(NAME cli/${name} COMMAND python3 -B cli_test.py -v ${group}
           WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
  set_tests_properties(cli/${name} PROPERTIES ENVIRONMENT
                       "TROIKA_BUILD=${CMAKE_BINARY_DIR};TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache")
endforeach()

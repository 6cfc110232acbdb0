# test_needs(TEST FOUND PACKAGE) follows a test that rests on what CMake searched for. If the variable
# FOUND is false, the test is disabled, and TEST/missing is skipped in its place with the reason.
function(test_needs name found package)
  if(${found})
    return()
  endif()
  set_tests_properties(${name} PROPERTIES DISABLED ON)
  add_test(NAME ${name}/missing COMMAND ${CMAKE_COMMAND} -E echo
           "skipped: CMake did not find ${package}, which `make test` installs")
  set_tests_properties(${name}/missing PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endfunction()

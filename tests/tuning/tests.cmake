# Each NAME_test.py builds the programs that it needs.
foreach(name overlap tuning explain)
  add_test(NAME tuning/${name} COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/${name}_test.py)
  set_tests_properties(tuning/${name} PROPERTIES TIMEOUT 600
                       ENVIRONMENT "TROIKA=$<TARGET_FILE:troika>;SANITIZED=$<IF:$<BOOL:${sanitizer}>,ON,OFF>")
endforeach()

# With the check on, every region is waited for.
add_program_test(tuning/results SOURCES overlap.c DEVICES cpu opencl cuda ENVIRONMENT TROIKA_CHECK=0)

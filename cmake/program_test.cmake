# Tests that build a program with troika and run it.
#
#   add_program_test(NAME SOURCES file... [DEVICES device...] [FLAGS flag...] [ARGS word...]
#                    [ENVIRONMENT variable=value...] [LABELS label...] [STATUS n] [EXPECT file])
#
# adds the test NAME/DEVICE for each device (by default interp, cpu and cuda), which runs with
# TROIKA_CHECK=1 and is skipped, with the reason, where the device is missing. It passes if the
# program's exit status is STATUS, by default 0, and each line of the EXPECT file is found, in
# order, within a line of its stderr; `...` in a line stands for any text. Without EXPECT, troika
# must print no error or warning. DEVICES "default" leaves TROIKA_DEVICE unset.
# A program that should succeed then runs again without the check, unless ENVIRONMENT sets
# TROIKA_CHECK; that run need not print the expected lines, which may be the check's.
# SAYS line... gives the lines in place of a file, and BUILT_BY OTHER runs the program of an earlier
# test in place of building SOURCES.
#
#   add_refusal_test(NAME SOURCES file... [FLAGS flag...] EXPECT file)
#
# passes if the build fails with that text. Paths are relative to the calling file's folder.

set(program_test_script ${PROJECT_SOURCE_DIR}/tests/harness.py)

function(add_program_step name step)
  add_test(NAME ${name} COMMAND python3 ${program_test_script} --troika=$<TARGET_FILE:troika>
                                ${ARGN} ${step} WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS "${arg_LABELS}"
                       ENVIRONMENT "TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache")
endfunction()

macro(parse_program_test)
  cmake_parse_arguments(arg "" "STATUS;EXPECT;BUILT_BY"
                        "SOURCES;DEVICES;FLAGS;ARGS;ENVIRONMENT;LABELS;SAYS" ${ARGN})
  set(builder ${name})
  if(arg_BUILT_BY)
    set(builder ${arg_BUILT_BY})
  endif()
  set(program --program=${CMAKE_BINARY_DIR}/tests/built/${builder})
  list(TRANSFORM arg_SOURCES PREPEND --word=)
  list(TRANSFORM arg_FLAGS PREPEND --word=)
  list(TRANSFORM arg_ARGS PREPEND --word=)
  list(TRANSFORM arg_ENVIRONMENT PREPEND --set=)
  list(TRANSFORM arg_STATUS PREPEND --status=)
  list(TRANSFORM arg_EXPECT PREPEND --expect=)
  list(TRANSFORM arg_SAYS PREPEND --says=)
  list(APPEND arg_EXPECT ${arg_SAYS})
endmacro()

function(add_program_test name)
  parse_program_test(${ARGN})
  if(NOT arg_DEVICES)
    set(arg_DEVICES interp cpu cuda)
  endif()
  if(NOT arg_BUILT_BY)
    add_program_step(${name}/build build ${program} ${arg_SOURCES} ${arg_FLAGS})
    set_tests_properties(${name}/build PROPERTIES FIXTURES_SETUP ${name})
  endif()
  foreach(device ${arg_DEVICES})
    add_program_step(${name}/${device} run ${program} --device=${device} ${arg_ARGS}
                     ${arg_ENVIRONMENT} ${arg_STATUS} ${arg_EXPECT})
    set_tests_properties(${name}/${device} PROPERTIES FIXTURES_REQUIRED ${builder})
  endforeach()
endfunction()

function(add_refusal_test name)
  parse_program_test(${ARGN})
  add_program_step(${name} build ${program} ${arg_SOURCES} ${arg_FLAGS} --status=1 ${arg_EXPECT})
endfunction()

# add_python_test(NAME FILE [CASES class...] [LABELS label...]) runs a file of unittest's.
function(add_python_test name file)
  cmake_parse_arguments(arg "" "" "CASES;LABELS" ${ARGN})
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/${file} -v ${arg_CASES})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS "${arg_LABELS}"
                       ENVIRONMENT "TROIKA=$<TARGET_FILE:troika>;SANITIZER=${sanitizer}")
endfunction()

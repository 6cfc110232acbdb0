# Each folder here holds a parser's seeds, and the inputs with which libFuzzer once broke it.
set(here ${CMAKE_CURRENT_LIST_DIR})
add_library(fuzz_targets STATIC ${here}/targets.c ${here}/clauses.c)
target_link_libraries(fuzz_targets PUBLIC troika_command)

add_executable(fuzz_replay ${here}/replay.c)
target_link_libraries(fuzz_replay fuzz_targets)
set_target_properties(fuzz_replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
foreach(target binaries boards clauses cores ir schedules)
  add_test(NAME fuzz/${target} COMMAND fuzz_replay ${here}/${target})
endforeach()

if(TROIKA_FUZZ)
  add_executable(fuzzer ${here}/fuzzer.c)
  target_link_libraries(fuzzer fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

# Users' own cores.
add_executable(cores_test ${CMAKE_CURRENT_LIST_DIR}/cores_test.c)
set_target_properties(cores_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(cores_test unit_helpers)
add_test(NAME cores/styles COMMAND cores_test)

set(on_fpga DEVICES default LABELS hardware)
add_program_test(cores/spellings SOURCES spellings.c cores.v DEVICES default fpga cpu LABELS hardware)
add_program_test(cores/stop-before-reset BUILT_BY cores/spellings DEVICES fpga LABELS hardware
                 ENVIRONMENT TROIKA_FPGA_SEED=886762) # whose registers start so as to reach a $stop
add_program_test(cores/helpers SOURCES helpers.c cores.v DEVICES default interp cpu cuda opencl
                 LABELS hardware)
add_program_test(cores/helpers-on-host BUILT_BY cores/helpers ARGS host DEVICES default cpu
                 LABELS hardware)
add_program_test(cores/c++ SOURCES host.cpp cores.v ${on_fpga})
add_program_test(cores/c++-twin BUILT_BY cores/c++ DEVICES cpu SAYS "not checked: on cpu the twin runs")
add_program_test(cores/c++-refused BUILT_BY cores/c++ DEVICES interp STATUS 1
                 SAYS "the twin of 'add_one' is host code")

# What the check says about each bug of add_one. The numbers are those of cores.v.
add_program_test(cores/bugs SOURCES bugs.c cores.v ARGS 0 ${on_fpga} SAYS "TROIKA_FPGA_SEED=... repeats")
function(add_bug_test name seed)
  add_program_test(cores/bugs/${name} BUILT_BY cores/bugs ${on_fpga} STATUS 1 ${ARGN}
                   ENVIRONMENT TROIKA_FPGA_SEED=${seed} TROIKA_FPGA_WATCHDOG=5000)
endfunction()
add_bug_test(mismatch 1 ARGS 9 SAYS "mismatch in 'out' between add_one and its twin, in 1 of 100"
             "out[37] is 373, expected 371...written in cycle")
add_bug_test(back-pressure 1 ARGS 1 SAYS "in cycle ...broke the handshake" "ignores back-pressure")
add_bug_test(too-few 1 ARGS 3 SAYS "in cycle ...gave too few outputs" "given 99 of the 100")
add_bug_test(hang 1 ARGS 5 SAYS "hangs: it made no progress from cycle" "stopped taking 'in'")
foreach(seed 1 2) # one of the two starts the register at zero
  add_bug_test(one-bit-${seed} ${seed} ARGS 10 SAYS "mismatch in 'out'" "lacks a reset")
endforeach()
add_bug_test(rejected 1 ARGS 9 100 1 SAYS "out[37] is 373" "comparison function rejected it")
add_program_test(cores/bugs/accepted BUILT_BY cores/bugs ARGS 9 100 2 ${on_fpga})

add_test(NAME cores/workflow COMMAND python3 ${CMAKE_CURRENT_LIST_DIR}/workflow.py $<TARGET_FILE:troika>)
set_tests_properties(cores/styles cores/workflow PROPERTIES LABELS hardware TIMEOUT 600
                     ENVIRONMENT TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache)

# The three runs of docs/tutorial.md.
set(tutorial ../../examples/tutorial)
add_program_test(cores/tutorial/bare SOURCES ${tutorial}/average.c ${tutorial}/bare/average.v
                 ${on_fpga} STATUS 1 SAYS "nothing can be bound to its input 'strobe'")
add_program_test(cores/tutorial/described ${on_fpga} STATUS 1
                 SOURCES ${tutorial}/average.c ${tutorial}/bare/average.v ${tutorial}/average.core
                 SAYS "mismatch in 'mean'" "mean[0] is" "lacks a reset")
add_program_test(cores/tutorial/mended SOURCES ${tutorial}/average.c ${tutorial}/average.v ${on_fpga})

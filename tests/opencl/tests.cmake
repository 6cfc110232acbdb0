# The OpenCL platform, as programs find it through the standard loader.
set(loader ENVIRONMENT OCL_ICD_VENDORS=${CMAKE_BINARY_DIR}/vendors/)
if(TROIKA_SANITIZE_THREADS) # which starts only with instrumented code, too late for the loader
  list(APPEND loader LD_PRELOAD=${sanitizer}:$<TARGET_FILE:troika_library>)
endif()
set(opencl FLAGS -lOpenCL ${loader})
set(basics ../../examples/basics)

add_program_test(opencl/language SOURCES language.c ${opencl} ARGS language.cl)
add_program_test(opencl/edges BUILT_BY opencl/language ${loader} ARGS edges.cl)
add_program_test(opencl/half BUILT_BY opencl/language ${loader} ARGS half.cl)
add_program_test(opencl/version-3 BUILT_BY opencl/language ${loader} ARGS version3.cl -cl-std=CL3.0)
add_program_test(opencl/building SOURCES building.c ${opencl} DEVICES cpu)
add_program_test(opencl/options SOURCES options.c ${opencl} DEVICES cpu)
add_program_test(opencl/platform SOURCES platform.c ${opencl})
add_program_test(opencl/channels SOURCES channels.c ${opencl} DEVICES interp cpu cuda fpga)
add_program_test(opencl/deadlock BUILT_BY opencl/channels ${loader} DEVICES cpu ARGS short STATUS 1
                 SAYS "deadlock" "'filter' waits at line 20 to read from the empty channel 'raw'...'produce'")
add_program_test(opencl/vector-add SOURCES ${basics}/vector_add_opencl.c ${opencl} DEVICES cpu cuda fpga)
add_program_test(opencl/square SOURCES ${basics}/square_opencl.c ${opencl} DEVICES cpu cuda)
add_program_test(opencl/matmul SOURCES ${basics}/matmul_opencl.c ${opencl} CPATH=${basics} DEVICES cpu cuda)

add_program_test(opencl/stray SOURCES faults.c ${opencl} DEVICES interp cpu ARGS "x[i + 1] = i"
                 STATUS 1 SAYS "program.cl:4:...error:...out of bounds")
add_program_test(opencl/race BUILT_BY opencl/stray ${loader} DEVICES interp ARGS "x[0] += i"
                 STATUS 1 SAYS "program.cl:4:...race")

add_test(NAME opencl/sdk COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/sdk_test.py)
set_tests_properties(opencl/sdk PROPERTIES TIMEOUT 600 ENVIRONMENT
                     TROIKA=$<TARGET_FILE:troika>)

if(NOT sanitizer) # which reserves its memory at the start, so that a limit on addresses is never met
  add_program_test(opencl/exhausted SOURCES exhausted.c ${opencl} DEVICES cpu SAYS "out of host memory")
endif()

add_program_test(opencl/failures SOURCES failures.c ${opencl} TROIKA_CHECK=0 DEVICES cpu SAYS "faulted" "faulted")

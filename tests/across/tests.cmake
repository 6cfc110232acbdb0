# The check looks at each launch by itself, so it is off where launches are to be fused.
set(unchecked ENVIRONMENT TROIKA_CHECK=0)

add_program_test(across/random SOURCES random.c DEVICES cpu cuda cpu+cpu ARGS 1 4 ${unchecked})
add_program_test(across/random-gpu-form BUILT_BY across/random DEVICES opencl ARGS 5 1 ${unchecked})
add_program_test(across/random-mixed BUILT_BY across/random DEVICES opencl+cpu cuda+cpu cuda:0+cuda:0
                 ARGS 6 1 30 40 3 ${unchecked})
add_program_test(across/random-checked BUILT_BY across/random DEVICES cpu+cpu ARGS 7 1 30 40 1)
add_program_test(across/opencl SOURCES ../../bench/chain.c FLAGS -lOpenCL DEVICES cpu cuda cpu+cpu
                 ARGS 100000 ${unchecked} OCL_ICD_VENDORS=${CMAKE_BINARY_DIR}/vendors/)

add_program_test(across/floats SOURCES floats.c FLAGS -frounding-math -lm DEVICES cpu cpu+cpu)
add_program_test(across/slabs SOURCES slabs.cu DEVICES cpu opencl cuda)
add_program_test(across/slabs-in-order BUILT_BY across/slabs DEVICES cpu cuda ARGS copies_follow_launches)
foreach(mode by_argument in_struct by_test with_gather after_sliding of_registered)
  add_program_test(across/slab-start-${mode} BUILT_BY across/slabs DEVICES cpu opencl cuda
                   ARGS start_${mode})
endforeach()
add_program_test(across/aliases SOURCES aliases.c DEVICES cpu opencl cuda)

add_test(NAME across/reports COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/across_test.py)
set_tests_properties(across/reports PROPERTIES TIMEOUT 600 ENVIRONMENT "TROIKA=$<TARGET_FILE:troika>;SANITIZED=$<IF:$<BOOL:${sanitizer}>,ON,OFF>")

add_program_test(across/random-long BUILT_BY across/random DEVICES cpu opencl cpu+cpu ARGS 100 100
                 LABELS long ${unchecked})
add_program_test(across/at-exit SOURCES at_exit.c DEVICES cpu cuda opencl ENVIRONMENT TROIKA_CHECK=0
                 TROIKA_CACHE_DIR=${CMAKE_BINARY_DIR}/at-exit-cache TROIKA_CACHE_LIMIT=1)

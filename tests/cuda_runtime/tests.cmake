# What CUDA's runtime calls promise, on devices that differ from a GPU of NVIDIA's.
set(strict FLAGS -arch=sm_70 -Xcompiler -Wall,-Werror)

add_program_test(cuda-runtime/barriers SOURCES barriers.cu ${strict} DEVICES cpu cuda opencl)
add_program_test(cuda-runtime/failed-assert BUILT_BY cuda-runtime/barriers DEVICES cpu cuda opencl ARGS 29
                 ENVIRONMENT TROIKA_CHECK=0 SAYS "barriers.cu:29:...assertion failed")

# PoCL is given these kernels without their barriers. Oclgrind gets what a GPU would, and checks it.
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATHS /usr/lib /usr/local/lib PATH_SUFFIXES oclgrind)
set(oclgrind BUILT_BY cuda-runtime/barriers DEVICES opencl ENVIRONMENT TROIKA_CHECK=0
             OCL_ICD_VENDORS=${OCLGRIND_DRIVER} OCLGRIND_DATA_RACES=1)
add_program_test(cuda-runtime/barriers-oclgrind ${oclgrind})
add_program_test(cuda-runtime/failed-assert-oclgrind ${oclgrind} ARGS 29 SAYS "barriers.cu:29:...assertion failed")
foreach(name barriers failed-assert)
  set_tests_properties(cuda-runtime/${name}-oclgrind/opencl PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: kernel_")
  test_needs(cuda-runtime/${name}-oclgrind/opencl OCLGRIND_DRIVER oclgrind)
endforeach()

add_program_test(cuda-runtime/managed SOURCES managed.cu ${strict} -pthread DEVICES interp cpu cuda opencl)
add_program_test(cuda-runtime/managed-unchecked BUILT_BY cuda-runtime/managed DEVICES interp cpu cuda opencl
                 ARGS unchecked ENVIRONMENT TROIKA_CHECK=0 SAYS "trap was called")
add_program_test(cuda-runtime/managed-hardware BUILT_BY cuda-runtime/managed DEVICES fpga ARGS few
                 ENVIRONMENT TROIKA_CHECK=0 LABELS hardware)

add_program_test(cuda-runtime/stack SOURCES limits.cu ${strict} ARGS stack)
add_program_test(cuda-runtime/printing BUILT_BY cuda-runtime/stack DEVICES cpu cuda opencl ARGS printing
                 ENVIRONMENT TROIKA_CHECK=0)

add_program_test(cuda-runtime/settings SOURCES settings.cu ${strict} DEVICES cpu cuda
                 SAYS "its __launch_bounds__ allow 64 threads, not 65" "sRGB is not supported")

# The check tells the device's addresses from numbers in memory whose type it does not know.
add_program_test(cuda-runtime/stored-pointers BUILT_BY cuda/lists DEVICES opencl)

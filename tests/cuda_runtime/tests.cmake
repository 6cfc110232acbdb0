# What CUDA's runtime calls promise, on devices that differ from a GPU of NVIDIA's.
set(strict FLAGS -arch=sm_70 -Xcompiler -Wall,-Werror)

add_program_test(cuda-runtime/barriers SOURCES barriers.cu ${strict} DEVICES cpu cuda opencl)
add_program_test(cuda-runtime/failed-assert BUILT_BY cuda-runtime/barriers DEVICES cpu cuda opencl ARGS 29
                 ENVIRONMENT TROIKA_CHECK=0 SAYS "barriers.cu:29:...assertion failed")

add_program_test(cuda-runtime/managed SOURCES managed.cu ${strict} -pthread DEVICES interp cpu cuda opencl)
add_program_test(cuda-runtime/managed-unchecked BUILT_BY cuda-runtime/managed DEVICES interp cpu cuda opencl
                 ARGS unchecked ENVIRONMENT TROIKA_CHECK=0)
add_program_test(cuda-runtime/managed-hardware BUILT_BY cuda-runtime/managed DEVICES fpga ARGS few
                 ENVIRONMENT TROIKA_CHECK=0 LABELS hardware)

add_program_test(cuda-runtime/stack SOURCES limits.cu ${strict} ARGS stack)
add_program_test(cuda-runtime/printing BUILT_BY cuda-runtime/stack DEVICES cpu cuda opencl ARGS printing
                 ENVIRONMENT TROIKA_CHECK=0)

add_program_test(cuda-runtime/settings SOURCES settings.cu ${strict} DEVICES cpu cuda
                 SAYS "its __launch_bounds__ allow 64 threads, not 65" "sRGB is not supported")

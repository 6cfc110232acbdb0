# Arguments that are larger, or more, than a device takes in a launch.
add_program_test(arguments/cuda SOURCES cuda.cu DEVICES interp cpu cuda opencl)
add_program_test(arguments/openmp SOURCES openmp.c DEVICES cpu cuda opencl)
add_program_test(arguments/opencl SOURCES opencl.c FLAGS -lOpenCL ${opencl_loader})

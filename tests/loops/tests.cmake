add_program_test(loops/extremes SOURCES extremes.c DEVICES interp cpu cuda opencl)
add_program_test(loops/jumps SOURCES jumps.c DEVICES interp cpu cuda opencl)

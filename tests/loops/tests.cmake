add_program_test(loops/extremes SOURCES extremes.c DEVICES interp cpu cuda opencl)

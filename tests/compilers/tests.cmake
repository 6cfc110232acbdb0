# Code that another compiler is known to get wrong, unless troika steers it past the fault.
add_program_test(compilers/clamps SOURCES clamps.c DEVICES cpu cuda opencl)
add_program_test(compilers/clamps-cuda SOURCES clamps.cu DEVICES cuda opencl)

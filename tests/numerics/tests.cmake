# Arithmetic at the ends of its ranges.
add_program_test(numerics/integers SOURCES integers.cu DEVICES interp cpu cuda opencl)
add_program_test(numerics/rounded SOURCES rounded.cu FLAGS -use_fast_math)
add_program_test(numerics/zero-size SOURCES zero_divisor.c DEVICES interp cpu ARGS size STATUS 1
                 SAYS "zero_divisor.c:12:...integer division by zero")
add_program_test(numerics/zero-data BUILT_BY numerics/zero-size DEVICES interp cpu ARGS data STATUS 1
                 SAYS "zero_divisor.c:15:...integer division by zero")
add_program_test(numerics/library SOURCES library.cu)
add_program_test(numerics/narrowing SOURCES narrowing.c DEVICES cpu)

# The check would hold quotients to the host's, which overflow where the true ones do not.
add_program_test(numerics/complex SOURCES complex.c FLAGS -lm ENVIRONMENT TROIKA_CHECK=0)

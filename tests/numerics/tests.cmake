# Arithmetic at the ends of its ranges.
add_program_test(numerics/integers SOURCES integers.cu DEVICES interp cpu cuda opencl)
add_program_test(numerics/rounded SOURCES rounded.cu FLAGS -use_fast_math)
add_program_test(numerics/library SOURCES library.cu)
add_program_test(numerics/narrowing SOURCES narrowing.c DEVICES cpu)
add_program_test(numerics/generic SOURCES generic.c FLAGS -lm)

# The check would hold quotients to the host's, which overflow where the true ones do not.
add_program_test(numerics/complex SOURCES complex.c FLAGS -lm ENVIRONMENT TROIKA_CHECK=0)

set(everywhere DEVICES interp cpu cuda opencl)
add_program_test(numerics/zero-unreached SOURCES zero_divisor.c ${everywhere} ARGS unreached)
add_program_test(numerics/zero-size BUILT_BY numerics/zero-unreached ${everywhere} ARGS size
                 STATUS 1 SAYS "zero_divisor.c:25:...integer division by zero")
add_program_test(numerics/zero-argument BUILT_BY numerics/zero-unreached ${everywhere} ARGS argument
                 STATUS 1 SAYS "zero_divisor.c:11:...integer division by zero")
add_program_test(numerics/zero-data BUILT_BY numerics/zero-unreached DEVICES interp cpu ARGS data
                 STATUS 1 SAYS "zero_divisor.c:30:...integer division by zero")

# With clang as the host compiler, these also use _BitInt and clang's own builtins. The clang that
# troika was built with may have a sysroot of its own, so the system's is preferred.
find_program(HOST_CLANG NAMES clang-19 clang ${CLANG_PROGRAM})
foreach(name wide builtins)
  add_program_test(numerics/${name} SOURCES ${name}.c FLAGS -lm ${everywhere})
  add_program_test(numerics/${name}-clang SOURCES ${name}.c FLAGS -lm DEVICES cpu cuda)
  set_property(TEST numerics/${name}-clang/build APPEND PROPERTY ENVIRONMENT TROIKA_CC=${HOST_CLANG})
endforeach()

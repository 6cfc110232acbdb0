# CUDA programs, built with no toolkit.
set(strict FLAGS -arch=sm_70 -Xcompiler -Wall,-Werror)

add_program_test(cuda/language SOURCES language.cu ${strict} DEVICES interp cpu cuda opencl)
add_program_test(cuda/constructs SOURCES constructs.cu FLAGS -std=c++17 --expt-relaxed-constexpr)
add_program_test(cuda/objects SOURCES objects.cu ${strict} -std=c++11)
add_program_test(cuda/lambdas SOURCES lambdas.cu ${strict} -std=c++17 --extended-lambda)
add_program_test(cuda/warps SOURCES warps.cu FLAGS -arch=sm_80 -Xcompiler -Wall,-Werror)
add_program_test(cuda/meetings SOURCES meetings.cu FLAGS -arch=sm_80 DEVICES interp cpu cuda opencl)
add_program_test(cuda/pointers SOURCES pointers.cu DEVICES cpu)
add_program_test(cuda/translated SOURCES translated.cu DEVICES cpu cuda SAYS "edges was not launched")
add_program_test(cuda/narrow SOURCES narrow.cu ${strict})
# The check keeps a GPU from its own instructions for half floats.
add_program_test(cuda/narrow-unchecked BUILT_BY cuda/narrow DEVICES cuda ENVIRONMENT TROIKA_CHECK=0)
add_program_test(cuda/textures SOURCES textures.cu ${strict})
add_program_test(cuda/lists SOURCES lists.cu ${strict})
add_program_test(cuda/habits SOURCES habits.cu ${strict} DEVICES cpu cuda opencl)
add_program_test(cuda/sizes SOURCES sizes.cu ${strict} DEVICES cpu cuda opencl ENVIRONMENT TROIKA_CHECK=0)
add_program_test(cuda/calls SOURCES calls.cu ${strict}
                 SAYS "add was not launched" "cudaMemcpy did nothing: it reaches 32 bytes, and its source has 16")

add_program_test(cuda/printf SOURCES faults.cu -w ARGS printf SAYS "thread 0 has 2.5")
add_program_test(cuda/assert BUILT_BY cuda/printf ARGS assert ENVIRONMENT TROIKA_CHECK=0
                 SAYS "faults.cu:8:...assertion failed")
add_program_test(cuda/stray BUILT_BY cuda/printf DEVICES cpu cuda ARGS stray ENVIRONMENT TROIKA_CHECK=0
                 SAYS "the program went on")
add_program_test(cuda/stray-checked BUILT_BY cuda/printf DEVICES cpu cuda ARGS stray STATUS 1
                 SAYS "faults.cu:7:...out of bounds" "the program went on")

add_program_test(cuda/forgotten-barrier BUILT_BY cuda/printf DEVICES cpu ARGS barrier
                 ENVIRONMENT TROIKA_CHECK=0 SAYS "faults.cu:19: note: data race...faults.cu:17")
add_program_test(cuda/forgotten-barrier-checked BUILT_BY cuda/printf DEVICES cpu ARGS barrier STATUS 1
                 SAYS "faults.cu:17:...note: data race" "faults.cu:19" "check failed")
add_program_test(cuda/harmless-race BUILT_BY cuda/printf DEVICES cpu cuda ARGS race
                 SAYS "faults.cu:22:...note: data race" "only one order of the threads")

add_refusal_test(cuda/refused SOURCES refused.cu
                 SAYS "refused.cu:9:...inline PTX" "refused.cu:10:...'on_host' exists only on the host"
                      "refused.cu:11:...'host_function' is the host's" "refused.cu:12:...dynamic parallelism")
add_refusal_test(cuda/refused-library SOURCES refused.cu FLAGS -DLIBRARY SAYS "refused.cu:3:...Thrust")
add_refusal_test(cuda/erroneous SOURCES erroneous.cu FLAGS -rdc=true
                 SAYS "erroneous.cu:8:...no_such_variable" "erroneous.cu:5:...no_such_function"
                      "erroneous.cu:3:...member reference" "erroneous.cu:2:...not a word" "erroneous.cu:9:...misspelt")
add_refusal_test(cuda/disagreeing-layout SOURCES disagreeing.cu FLAGS -DLAYOUT
                 SAYS "disagreeing.cu:10:...'pair' is laid out differently")
add_refusal_test(cuda/disagreeing-instance SOURCES disagreeing.cu FLAGS -DINSTANCE
                 SAYS "disagreeing.cu:10:...an instance of the kernel 'fill' that has no device code")
add_refusal_test(cuda/disagreeing-lambda SOURCES disagreeing.cu FLAGS -DLAMBDA
                 SAYS "disagreeing.cu:11:...'call' gets a lambda of the host's")

add_python_test(cuda/races races_test.py)
add_python_test(cuda/translate translate_test.py)

# The teaching examples check their own results. The check interprets each launch, so they are small.
set(basics ../../examples/basics)
foreach(name vector_add square)
  add_program_test(basics/${name}_cuda SOURCES ${basics}/${name}_cuda.cu DEVICES cpu cuda)
  add_program_test(basics/${name}_openmp SOURCES ${basics}/${name}_openmp.c DEVICES cpu cuda)
endforeach()
add_program_test(basics/matmul SOURCES ${basics}/matmul_cuda.cu FLAGS -DSIDE=48 DEVICES cpu cuda)
add_program_test(basics/rays SOURCES ${basics}/rays.cu FLAGS -DWIDTH=96 DEVICES cpu cuda)
foreach(name fluid spheres)
  add_program_test(basics/${name} SOURCES ${basics}/${name}.cu FLAGS -DSTEPS=200 DEVICES cpu cuda
                   ENVIRONMENT TROIKA_CHECK=0)
endforeach()

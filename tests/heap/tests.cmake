# malloc, new and OpenMP's allocators in device code. A small heap keeps the check quick.
set(small ENVIRONMENT TROIKA_HEAP_SIZE=262144)

add_program_test(heap/regions SOURCES regions.c DEVICES interp cpu cuda opencl ${small})
add_program_test(heap/allocators SOURCES allocators.c DEVICES interp cpu cuda ${small})
add_program_test(heap/containers SOURCES containers.cpp FLAGS -std=c++17 ${small})
add_program_test(heap/kernels SOURCES kernels.cu SAYS "a kernel has already used the device heap")

# Enough threads to contend, on a heap of the usual size.
add_program_test(heap/crowd BUILT_BY heap/regions DEVICES cpu cuda cpu+cpu ARGS 200000
                 ENVIRONMENT TROIKA_CHECK=0)

add_program_test(heap/full SOURCES faults.cpp FLAGS -w ARGS full STATUS 1 ${small}
                 SAYS "faults.cpp:15:...new has found no room...TROIKA_HEAP_SIZE")
add_program_test(heap/freed-twice BUILT_BY heap/full ARGS twice DEVICES cpu STATUS 1 ${small}
                 SAYS "faults.cpp:19:...has been freed already")
add_program_test(heap/freed-mapped BUILT_BY heap/full ARGS mapped DEVICES cpu STATUS 1 ${small}
                 SAYS "faults.cpp:21:...was not allocated by device code")
add_program_test(heap/host-allocator BUILT_BY heap/full ARGS host DEVICES cpu STATUS 1 ${small}
                 SAYS "faults.cpp:22:...allocator was made on the host")
add_program_test(heap/too-large BUILT_BY heap/full ARGS full DEVICES cpu STATUS 1
                 ENVIRONMENT TROIKA_HEAP_SIZE=2000000 TROIKA_MEMORY_LIMIT=1000000
                 SAYS "while making a device heap of 2000000 bytes")

# Code that another compiler is known to get wrong, unless troika steers it past the fault.
add_program_test(compilers/clamps SOURCES clamps.c DEVICES cpu cuda opencl)
add_program_test(compilers/clamps-cuda SOURCES clamps.cu DEVICES cuda opencl)
add_program_test(compilers/aliases SOURCES aliases.cu DEVICES cpu cuda opencl)
add_program_test(compilers/narrowed SOURCES narrowed.c DEVICES cpu cuda opencl)
add_program_test(compilers/counters SOURCES counters.c DEVICES cpu cuda opencl)
add_program_test(compilers/bit-fields SOURCES bit_fields.c DEVICES cpu cuda opencl)
add_program_test(compilers/punning SOURCES punning.cu DEVICES cpu cuda opencl)

add_program_test(compilers/wide-bounds SOURCES wide_bounds.c DEVICES cpu cuda opencl)

# Mesa's drivers are not among the packages for testing, since every OpenCL program would load them.
add_program_test(compilers/wide-bounds-mesa BUILT_BY compilers/wide-bounds DEVICES opencl
                 ENVIRONMENT RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=libRusticlOpenCL.so.1)
add_program_test(compilers/gcc SOURCES gcc.c FLAGS -frounding-math DEVICES interp cpu) # which mends the reference
add_program_test(compilers/gcc-as-written BUILT_BY compilers/gcc DEVICES cpu ENVIRONMENT TROIKA_OPT=0)

# Text that only gcc accepts may stand anywhere but in device code.
add_program_test(compilers/extensions SOURCES extensions.c DEVICES cpu)
add_refusal_test(compilers/extensions-reached SOURCES extensions.c FLAGS -DREACHED
                 SAYS "extensions.c:21:...__builtin_shuffle")

add_program_test(compilers/single-constants SOURCES gcc_types.c FLAGS -fsingle-precision-constant DEVICES cpu)
add_refusal_test(compilers/packed-structs SOURCES gcc_types.c FLAGS -fpack-struct
                 SAYS "cannot be built with -fpack-struct")
add_refusal_test(compilers/unsigned-bit-fields SOURCES gcc_types.c FLAGS -funsigned-bitfields
                 SAYS "cannot be built with -funsigned-bitfields")
add_refusal_test(compilers/storage-order SOURCES gcc_types.c FLAGS -DBIG_ENDIAN_STRUCT
                 SAYS "cannot follow a big-endian scalar_storage_order")

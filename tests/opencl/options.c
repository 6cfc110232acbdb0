/* Each option of a build is honoured or refused. */
#include "../../examples/basics/opencl_host.h"

static int failures;

static cl_program program_of(const char *source)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    MUST(status);
    return program;
}

static void expect_true(const char *options, const char *condition)
{
    char source[1024];
    snprintf(source, sizeof source,
             "kernel void k(global int *out) { float tenth = 0.1f + *out; *out = %s; }", condition);
    int truth = 0;
    cl_kernel kernel = kernel_of(build(source, options), "k");
    cl_mem memory = buffer(sizeof truth, &truth);
    ARGUMENT(kernel, 0, memory);
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    read_back(&truth, memory, sizeof truth);
    if (!truth) failures++, fprintf(stderr, "with '%s', not %s\n", options, condition);
}

static void expect_status(const char *options, cl_int got, cl_int wanted)
{
    if (got != wanted) failures++, fprintf(stderr, "'%s' gave %d, not %d\n", options, got, wanted);
}

static void expect_build(const char *options, cl_int wanted)
{
    cl_program program = program_of("#warning mind this\nkernel void k(void) {}");
    expect_status(options, clBuildProgram(program, 0, NULL, options, NULL, NULL), wanted);
}

int main(void)
{
    start_opencl();
    expect_true("", "sizeof 1.0 == 8 && tenth != 0.1 && __OPENCL_C_VERSION__ == 120");
    expect_true("-cl-single-precision-constant -DTENTH=1e-1",
                "sizeof 1. + sizeof .5 + sizeof 0x1p-3 + sizeof 1E+3 == 16 && tenth == TENTH && "
                "0x1e + 010 == 38 && ((float4)tenth * 0.5).s0 == 0.05f && "
                "degrees((double)1 + *out) == as_double(0x404ca5dc1a63c1f8)");
    expect_true("-cl-std=CL1.1 -cl-fast-relaxed-math -cl-mad-enable -cl-denorms-are-zero",
                "__OPENCL_C_VERSION__ == 110 && __FAST_RELAXED_MATH__");
    expect_true("-cl-std=CL2.0", "__OPENCL_C_VERSION__ == 200 && work_group_reduce_add(3) == 3");
    expect_true("-cl-opt-disable", "tenth * 10 - 1 == 0");

    expect_build("-cl-kernel-arg-info", CL_SUCCESS);
    expect_build("-Werror", CL_BUILD_PROGRAM_FAILURE);
    expect_build("-cl-single-precision", CL_INVALID_BUILD_OPTIONS);
    expect_build("-cl-std=CL1.7", CL_INVALID_BUILD_OPTIONS);
    expect_build("-create-library", CL_INVALID_BUILD_OPTIONS);

    cl_program part = program_of("kernel void k(void) {}");
    MUST(clCompileProgram(part, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
    clLinkProgram(context, 0, NULL, "-cl-finite-math-only", 1, &part, NULL, NULL, &status);
    expect_status("-cl-finite-math-only", status, CL_SUCCESS);
    clLinkProgram(context, 0, NULL, "-fancy", 1, &part, NULL, NULL, &status);
    expect_status("-fancy", status, CL_INVALID_LINKER_OPTIONS);
    return failures;
}

/* What a build refuses, what linking keeps, and what the host learns about kernels. */
#include "../../examples/basics/opencl_host.h"

#include <string.h>

#define CHANNELS "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"

static int failures;

#define EXPECT(truth) \
    ((truth) ? 0 : (failures++, fprintf(stderr, "line %d: not so: %s\n", __LINE__, #truth)))

static cl_program program_of(const char *source)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    MUST(status);
    return program;
}

static void refusals(void)
{
    static const struct {
        const char *source, *place, *cause;
    } rows[] = {
        {"int f(int);\nkernel void k(global int *x) { *x = f(1); }",
         "cl:", "'f' is called, but never"},
        {"extern int g;\nkernel void k(global int *x) { *x = g; }",
         "cl:2:", "'g' is used, but never"},
        {"int a;\nulong p = (ulong)&a;\nkernel void k(void) { p++; }", "cl:2:", "plain addresses"},
        {"kernel void k(global int *x, local int *y)\n"
         "{ int *p = *x ? (int *)x : (int *)y; *x = !to_local(p); }",
         "cl:2:", "which address space"},
        {"kernel void k(\nread_only pipe int p) {}", "cl:2:", "pipe"},
        {"kernel void k(global int *x)\n{ *x = get_sub_group_id(); }", "cl:2:", "get_sub_group_id"},
        {CHANNELS "channel int c;\nkernel void k(global int *x) { *x = c; }", "cl:3:", "own name"},
        {CHANNELS "constant int c = 1;\nkernel void k(void) { read_channel_intel(c); }",
         "cl:3:", "not a channel"},
        {"\n__attribute__((autorun)) kernel void k(void) {}", "cl:2:", "autorun"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        cl_program program = program_of(rows[i].source);
        status = clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL);
        const char *log = build_log(program);
        if (status != CL_BUILD_PROGRAM_FAILURE || !strstr(log, rows[i].place) ||
            !strstr(log, rows[i].cause))
            failures++, fprintf(stderr, "%s\ngave %d and: %s\n", rows[i].source, status, log);
    }
}

static cl_program compiled(const char *source)
{
    cl_program program = program_of(source);
    MUST(clCompileProgram(program, 0, NULL, "-cl-std=CL3.0", 0, NULL, NULL, NULL, NULL));
    return program;
}

static cl_program linked(const char *options, cl_program first, cl_program second)
{
    cl_program parts[] = {first, second};
    cl_program program = clLinkProgram(context, 0, NULL, options, 2, parts, NULL, NULL, &status);
    if (status) fputs(build_log(program), stderr);
    MUST(status);
    return program;
}

static int result_of(cl_program program)
{
    int result = 0;
    cl_kernel kernel = kernel_of(program, "k");
    cl_mem memory = buffer(sizeof result, &result);
    ARGUMENT(kernel, 0, memory);
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    read_back(&result, memory, sizeof result);
    return result;
}

/* The kernel's file needs the second, that the third, and that the first again. */
static void linking(void)
{
    cl_program user =
        compiled("float2 twice(float2); extern constant int table[]; extern int count;"
                 "static int own = 1000;"
                 "int back(void) { return ++own; }"
                 "kernel void k(global int *x)"
                 "{ *x = twice((float2)(1, 2)).y; *x += table[1] + count + own; }");
    cl_program library = linked(
        "-create-library",
        compiled("int bump(void); constant int table[] = {10, 20}; static int own = 5;"
                 "float2 twice(float2 v) { own += bump(); return v * own; }"
                 "int never_called(int x) { return x * 123456789; }"),
        compiled(
            "int back(void); int count = 300; int bump(void) { count++; return back() - 1004; }"));
    cl_program program = linked("", user, library);
    EXPECT(result_of(program) == 4 + 20 + 301 + 1001);

    size_t size_bytes;
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size_bytes, &size_bytes, NULL));
    char *binary = calloc(size_bytes + 1, 1);
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    EXPECT(!strstr(binary, "never_called") && !strstr(binary, "123456789"));
    free(binary);
}

/* Each level calls the one below twice, so inlining everything would make 2^40 copies. The
 * program's other kernels must still run. */
static void deep_calls(void)
{
    char source[4096] = "uint f0(uint x) { return x * x + 1; }";
    for (int i = 1; i <= 40; i++)
        sprintf(source + strlen(source), "uint f%d(uint x) { return x ? f%d(f%d(x)) : %d; }", i,
                i - 1, i - 1, i);
    strcat(source, "kernel void k(global uint *x) { *x = f2(*x + 1); }"
                   "kernel void huge(global uint *x) { *x = f40(*x); }");
    EXPECT(result_of(build(source, "")) == 677);
}

static void channels_of_any_type(void)
{
    EXPECT(result_of(build(CHANNELS
                           "typedef struct { char c; double d; } Pair;"
                           "channel Pair pairs[2][3] __attribute__((depth(2 * 2))), pair;"
                           "channel float3 vectors;"
                           "kernel void k(global int *x) {"
                           "    bool has_come;"
                           "    write_channel_intel(pairs[*x + 1][2], (Pair){1, 20});"
                           "    write_channel_intel(pair, read_channel_intel(pairs[1][*x + 2]));"
                           "    write_channel_intel(vectors, (float3)(1, 2, 3));"
                           "    *x = read_channel_intel(pair).d;"
                           "    *x += read_channel_nb_intel(vectors, &has_come).z;"
                           "}",
                           "")) == 23);
}

static void descriptions(void)
{
    char text[256];
    cl_kernel kernel = kernel_of(
        build("__attribute__((reqd_work_group_size(2 * 4, 1, 1), vec_type_hint(uint4)))"
              "kernel void k(global const unsigned int *restrict p, read_write image2d_t image) {}",
              "-cl-std=CL3.0"),
        "k");
    MUST(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof text, text, NULL));
    EXPECT(!strcmp(text, "reqd_work_group_size(8,1,1) vec_type_hint(uint4)"));
    MUST(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
    EXPECT(!strcmp(text, "uint*"));
    cl_kernel_arg_type_qualifier qualifiers;
    MUST(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers,
                            NULL));
    EXPECT(qualifiers == (CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
    cl_kernel_arg_access_qualifier access;
    MUST(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access,
                            NULL));
    EXPECT(access == CL_KERNEL_ARG_ACCESS_READ_WRITE);
}

static void image_in_place(void)
{
    int texels[] = {1, 2, 3, 4};
    cl_mem image =
        clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_SIGNED_INT32},
                      &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 2, 2}, texels, &status);
    MUST(status);
    cl_kernel kernel = kernel_of(
        build("kernel void k(read_write image2d_t image)"
              "{ write_imagei(image, (int2)(1, 0), read_imagei(image, (int2)(0, 1)) * 10); }",
              "-cl-std=CL3.0"),
        "k");
    ARGUMENT(kernel, 0, image);
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    MUST(clEnqueueReadImage(queue, image, CL_TRUE, (size_t[]){0, 0, 0}, (size_t[]){2, 2, 1}, 0, 0,
                            texels, 0, NULL, NULL));
    EXPECT(texels[0] == 1 && texels[1] == 30);
}

int main(void)
{
    start_opencl();
    refusals();
    linking();
    deep_calls();
    channels_of_any_type();
    descriptions();
    image_in_place();
    return failures;
}

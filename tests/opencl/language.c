/* Runs each kernel of a file on 2 x 1 groups, of 8 x 2 items unless it requires a size. A kernel's
 * argument is zeroed memory, in whose first word it puts the line of an expectation that failed.
 * The arguments are the file, and perhaps the options to build it with. */
#include "../../examples/basics/opencl_host.h"

enum { MOST_KERNELS = 64, WORDS = 256 };

int main(int argc, char **argv)
{
    char source[256], name[64];
    snprintf(source, sizeof source, "#include \"%s\"", argv[1]);
    start_opencl();
    cl_kernel kernels[MOST_KERNELS];
    cl_uint count;
    cl_program program = build(source, argc > 2 ? argv[2] : "-DSEVEN=7");
    MUST(clCreateKernelsInProgram(program, MOST_KERNELS, kernels, &count));
    int failures = !count;
    for (cl_uint i = 0; i < count; i++) {
        int words[WORDS] = {0};
        cl_mem memory = buffer(sizeof words, words);
        ARGUMENT(kernels[i], 0, memory);
        size_t group[3];
        MUST(clGetKernelWorkGroupInfo(kernels[i], device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                      sizeof group, group, NULL));
        if (!group[0]) group[0] = 8, group[1] = 2;
        size_t first[] = {100, 0}, all[] = {2 * group[0], group[1]};
        MUST(clEnqueueNDRangeKernel(queue, kernels[i], 2, first, all, group, 0, NULL, NULL));
        read_back(words, memory, sizeof words);
        MUST(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
        if (words[0]) fprintf(stderr, "%s:%d: %s failed\n", argv[1], words[0], name);
        failures += words[0] != 0;
    }
    return failures;
}

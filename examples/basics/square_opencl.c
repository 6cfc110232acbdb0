/* Squares an array, in OpenCL. Its length is no multiple of the group's, so the kernel must check.
 */
#include "opencl_host.h"
#include "picture.h"

enum { N = 1000, GROUP = 64 };

static const char *source = "kernel void square(global float *x, int n)\n"
                            "{\n"
                            "    int i = get_global_id(0);\n"
                            "    if (i < n) x[i] *= x[i];\n"
                            "}\n";

int main(int argc, char **argv)
{
    float x[N], squares[N];
    for (int i = 0; i < N; i++) x[i] = 1.4f * sinf((float)i / 80);

    start_opencl();
    cl_kernel square = kernel_of(build(source, ""), "square");
    cl_mem on_device = buffer(sizeof x, x);
    int n = N;
    ARGUMENT(square, 0, on_device);
    ARGUMENT(square, 1, n);
    size_t group = GROUP, items = (N + group - 1) / group * group;
    MUST(clEnqueueNDRangeKernel(queue, square, 1, NULL, &items, &group, 0, NULL, NULL));
    read_back(squares, on_device, sizeof squares);

    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += squares[i] != x[i] * x[i];
    printf("%d of %d squares are wrong\n", wrong, N);
    plot(argv[1], N, x, NULL, squares);
    return wrong != 0;
}

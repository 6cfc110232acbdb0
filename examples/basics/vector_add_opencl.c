/* c = a + b, in OpenCL. */
#include "opencl_host.h"
#include "picture.h"

enum { N = 1024 };

static const char *source =
    "kernel void add(global const float *a, global const float *b, global float *c)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    c[i] = a[i] + b[i];\n"
    "}\n";

int main(int argc, char **argv)
{
    float a[N], b[N], c[N];
    for (int i = 0; i < N; i++) a[i] = sinf((float)i / 160), b[i] = sinf((float)i / 20) / 2;

    start_opencl();
    cl_kernel add = kernel_of(build(source, ""), "add");
    cl_mem on_device[] = {buffer(sizeof a, a), buffer(sizeof b, b), buffer(sizeof c, NULL)};
    for (int i = 0; i < 3; i++) ARGUMENT(add, i, on_device[i]);
    MUST(clEnqueueNDRangeKernel(queue, add, 1, NULL, (size_t[]){N}, NULL, 0, NULL, NULL));
    read_back(c, on_device[2], sizeof c);

    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += c[i] != a[i] + b[i];
    printf("%d of %d sums are wrong\n", wrong, N);
    plot(argv[1], N, a, b, c);
    return wrong != 0;
}

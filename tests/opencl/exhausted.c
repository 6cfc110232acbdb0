/* When the host's memory runs out, calls fail with OpenCL's own code, and the program goes on. */
#include "../../examples/basics/opencl_host.h"

#include <sys/resource.h>
#include <unistd.h>

int main(void)
{
    start_opencl();
    unsigned long pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    if (!sizes || fscanf(sizes, "%lu", &pages) != 1) return 1;
    fclose(sizes);
    rlim_t most_bytes = pages * (rlim_t)getpagesize() + (64 << 20);
    if (setrlimit(RLIMIT_AS, &(struct rlimit){most_bytes, most_bytes}) != 0) return 1;

    while (clCreateUserEvent(context, &status)) {
    }
    return status != CL_OUT_OF_HOST_MEMORY || clFinish(queue) != CL_OUT_OF_HOST_MEMORY;
}

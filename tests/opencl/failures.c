/* An event remembers that its kernel failed, even if it is first asked after a later failure. */
#include "../../examples/basics/opencl_host.h"

static cl_kernel kernel;

static cl_event launch(cl_long index)
{
    cl_event event;
    ARGUMENT(kernel, 1, index);
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){1}, NULL, 0, NULL, &event));
    clFinish(queue);
    return event;
}

static cl_int status_of(cl_event event)
{
    cl_int result;
    MUST(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof result, &result, NULL));
    return result;
}

int main(void)
{
    const cl_long far_outside = (cl_long)1 << 50;
    start_opencl();
    kernel = kernel_of(build("kernel void f(global int *x, long i) { x[i] = 1; }", ""), "f");
    cl_mem memory = buffer(sizeof(int), NULL);
    ARGUMENT(kernel, 0, memory);
    cl_event good = launch(0), first = launch(far_outside), second = launch(far_outside);
    return status_of(good) != CL_COMPLETE || status_of(first) >= 0 || status_of(second) >= 0;
}

/* One thread's OpenCL calls go on while another's program is built, or its kernel compiled. */
#include "../../examples/basics/opencl_host.h"
#include "gate.h"

#include <string.h>

static const char source[] =
    "kernel void doubled(global int *a) { a[get_global_id(0)] = 2 * get_global_id(0); }\n"
    "kernel void raised(global int *a) { a[get_global_id(0)] += 7; }\n";

static cl_program program;
static cl_command_queue shared_queue;
static cl_mem shared_memory;

static void launch(cl_command_queue q, const char *name, cl_mem memory)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    ARGUMENT(kernel, 0, memory);
    MUST(clEnqueueNDRangeKernel(q, kernel, 1, NULL, (size_t[]){64}, NULL, 0, NULL, NULL));
    clReleaseKernel(kernel);
}

static int last_of(cl_command_queue q, cl_mem memory)
{
    int a[64];
    MUST(clEnqueueReadBuffer(q, memory, CL_TRUE, 0, sizeof a, a, 0, NULL, NULL));
    return a[63];
}

static void *warm(void *unused)
{
    cl_mem memory = buffer(64 * sizeof(int), NULL);
    launch(queue, "doubled", memory);
    EXPECT(last_of(queue, memory) == 126);
    clReleaseMemObject(memory);
    return NULL;
}

static void *cold_launch(void *unused)
{
    launch(shared_queue, "raised", shared_memory);
    return NULL;
}

static void *cold_build(void *unused)
{
    const char *text = "kernel void other(global int *a) { *a = 1; }";
    cl_program other = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    MUST(clBuildProgram(other, 1, &device, "", NULL, NULL));
    clReleaseProgram(other);
    return NULL;
}

/* A command that joins the queue behind the one that is being compiled must not pass it. */
static void keep_order(void)
{
    gate_close();
    pthread_t thread = in_thread(cold_launch);
    gate_await_compilers(1);
    int a[64];
    MUST(clEnqueueReadBuffer(shared_queue, shared_memory, CL_FALSE, 0, sizeof a, a, 0, NULL, NULL));
    gate_open();
    MUST(clFinish(shared_queue));
    EXPECT(a[63] == 133);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    start_opencl();
    program = build(source, "");
    shared_queue = new_queue(0);
    shared_memory = buffer(64 * sizeof(int), NULL);
    launch(shared_queue, "doubled", shared_memory);
    MUST(clFinish(shared_queue));
    if (!strcmp(argv[1], "build")) overtake(cold_build, warm);
    if (!strcmp(argv[1], "order")) keep_order();
    if (!strcmp(argv[1], "launch")) {
        overtake(cold_launch, warm);
        EXPECT(last_of(shared_queue, shared_memory) == 133);
    }
}

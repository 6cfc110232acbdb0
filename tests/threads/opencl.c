/* One thread's OpenCL calls go on while another's program is built, or its kernel compiled. */
#include "../../examples/basics/opencl_host.h"
#include "gate.h"

#include <string.h>

static const char source[] =
    "kernel void doubled(global int *a) { a[get_global_id(0)] = 2 * get_global_id(0); }\n"
    "kernel void raised(global int *a) { a[get_global_id(0)] += 7; }\n"
    "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
    "channel int link;\n"
    "kernel void send(global int *a) { write_channel_intel(link, a[63]); }\n"
    "kernel void receive(global int *a) { a[63] = read_channel_intel(link); }\n";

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

static void launch_task(cl_command_queue q, const char *name, cl_mem memory)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    ARGUMENT(kernel, 0, memory);
    MUST(clEnqueueTask(q, kernel, 0, NULL, NULL));
    clReleaseKernel(kernel);
}

static void *open_late(void *unused)
{
    sleep(3); /* longer than troika waits before it reports a deadlock */
    gate_open();
    return NULL;
}

/* The receiver is stuck, but only until the compile that is ahead of the sender has ended. */
static void sender_behind_a_compile(void)
{
    cl_mem received = buffer(64 * sizeof(int), NULL);
    cl_event marker;
    launch_task(queue, "receive", received);
    MUST(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    MUST(clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(cl_int), &(cl_int){0},
                        NULL));
    gate_close();
    pthread_t compiling = in_thread(cold_launch);
    gate_await_compilers(1);
    pthread_t opener = in_thread(open_late);
    launch_task(shared_queue, "send", shared_memory);
    EXPECT(last_of(queue, received) == 133);
    pthread_join(compiling, NULL);
    pthread_join(opener, NULL);
}

static cl_program contested;

static void *build_contested(void *unused)
{
    MUST(clBuildProgram(contested, 1, &device, "", NULL, NULL));
    return NULL;
}

static void build_twice(void)
{
    contested = clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, NULL);
    one_behind_another(build_contested, build_contested);
}

static void *build_for_ever(void *unused)
{
    for (;;) cold_build(NULL);
}

/* At no time are all of these threads out of the compiler, unless the exit makes them be. */
static void exit_among_builds(void)
{
    gate_close();
    for (int i = 0; i < 4; i++) in_thread(build_for_ever);
    gate_await_compilers(4);
    gate_open();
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
    if (!strcmp(argv[1], "build-twice")) build_twice();
    if (!strcmp(argv[1], "exit")) exit_among_builds();
    if (!strcmp(argv[1], "channel")) sender_behind_a_compile();
    if (!strcmp(argv[1], "order")) keep_order();
    if (!strcmp(argv[1], "launch")) {
        overtake(cold_launch, warm);
        EXPECT(last_of(shared_queue, shared_memory) == 133);
    }
}

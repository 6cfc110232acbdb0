/* An OpenCL kernel's argument may be as large as the device says, with channels too. */
#include "../../examples/basics/opencl_host.h"
#include "../openmp/expect.h"

enum { WORDS = 16000, N = 4 };

static const char source[] =
    "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
    "typedef struct { int of[16000]; } Table;\n"
    "channel int line;\n"
    "kernel void pick(Table t, global int *out)\n"
    "{ out[get_global_id(0)] = t.of[15999 - get_global_id(0)]; }\n"
    "kernel void put(Table t) { for (int i = 0; i < 4; i++) write_channel_intel(line, t.of[i]); }\n"
    "kernel void get(Table t, global int *out)\n"
    "{ for (int i = 0; i < 4; i++) out[i] += t.of[read_channel_intel(line)]; }\n";

int main(void)
{
    static int table[WORDS];
    int out[N];
    size_t most_bytes;
    start_opencl();
    MUST(clGetDeviceInfo(device, CL_DEVICE_MAX_PARAMETER_SIZE, sizeof most_bytes, &most_bytes,
                         NULL));
    EXPECT(most_bytes, 65536);
    cl_program program = build(source, "");
    cl_kernel pick = kernel_of(program, "pick"), put = kernel_of(program, "put"),
              get = kernel_of(program, "get");
    cl_mem results = buffer(sizeof out, NULL);
    for (int i = 0; i < WORDS; i++) table[i] = i;
    ARGUMENT(pick, 0, table);
    ARGUMENT(pick, 1, results);
    ARGUMENT(put, 0, table);
    for (int i = 0; i < WORDS; i++) table[i] = 10 * i;
    ARGUMENT(get, 0, table);
    ARGUMENT(get, 1, results);
    MUST(clEnqueueNDRangeKernel(queue, pick, 1, NULL, &(size_t){N}, NULL, 0, NULL, NULL));
    MUST(clEnqueueTask(queue, get, 0, NULL, NULL));
    MUST(clEnqueueTask(new_queue(0), put, 0, NULL, NULL));
    read_back(out, results, sizeof out);
    for (int i = 0; i < N; i++) EXPECT(out[i], WORDS - 1 + 9 * i);
    return failures;
}

/* The host's side of OpenCL. */
#include "../../examples/basics/opencl_host.h"
#include "../openmp/expect.h"

#include <pthread.h>
#include <string.h>

enum { N = 64 };

static const char *add_source =
    "kernel void add(global int *x, int k) { x[get_global_id(0)] += k; }";

static cl_mem counting(void)
{
    int x[N];
    for (int i = 0; i < N; i++) x[i] = i;
    return buffer(sizeof x, x);
}

static int word_at(cl_mem memory, size_t index)
{
    int word;
    MUST(clEnqueueReadBuffer(queue, memory, CL_TRUE, 4 * index, 4, &word, 0, NULL, NULL));
    return word;
}

static cl_event add(cl_command_queue q, cl_kernel kernel, cl_mem x, size_t n, int k, cl_event after)
{
    cl_event done;
    ARGUMENT(kernel, 0, x);
    ARGUMENT(kernel, 1, k);
    MUST(clEnqueueNDRangeKernel(q, kernel, 1, NULL, &n, NULL, !!after, after ? &after : NULL,
                                &done));
    return done;
}

static void test_buffers(cl_kernel kernel)
{
    cl_mem x = counting(), y = counting();
    cl_buffer_region half = {128, 128};
    add(queue, kernel, clCreateSubBuffer(x, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL), 32, 100,
        NULL);
    EXPECT(word_at(x, 31), 31);
    EXPECT(word_at(x, 32), 132);

    int pattern[] = {-1, -2};
    MUST(clEnqueueFillBuffer(queue, x, pattern, sizeof pattern, 8, 16, 0, NULL, NULL));
    size_t from[] = {8, 0, 0}, to[] = {0, 1, 0}, region[] = {8, 2, 1};
    const size_t wrapping[] = {0, SIZE_MAX / 32 + 1, 0};
    EXPECT(clEnqueueCopyBufferRect(queue, x, y, wrapping, to, region, 32, 0, 16, 0, 0, NULL, NULL),
           CL_INVALID_VALUE);
    MUST(clEnqueueCopyBufferRect(queue, x, y, from, to, region, 32, 0, 16, 0, 0, NULL, NULL));
    int *seen = clEnqueueMapBuffer(queue, y, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 16, 32, 0, NULL,
                                   NULL, &status);
    EXPECT(seen[1], -2);
    EXPECT(seen[4], 10);
    seen[7] = 77;
    MUST(clEnqueueUnmapMemObject(queue, y, seen, 0, NULL, NULL));
    EXPECT(word_at(y, 11), 77);

    EXPECT(clEnqueueReadBuffer(queue, x, CL_TRUE, 255, 2, pattern, 0, NULL, NULL),
           CL_INVALID_VALUE);
    EXPECT(clEnqueueCopyBuffer(queue, x, x, 0, 4, 8, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    EXPECT(clSetKernelArg(kernel, 1, 8, pattern), CL_INVALID_ARG_SIZE);
    EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){10}, (size_t[]){3}, 0, NULL,
                                  NULL),
           CL_INVALID_WORK_GROUP_SIZE);
}

static void CL_CALLBACK count_call(cl_event event, cl_int state, void *calls)
{
    ++*(int *)calls;
}

static void test_events(cl_kernel kernel)
{
    cl_mem x = counting();
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event done = add(new_queue(CL_QUEUE_PROFILING_ENABLE), kernel, x, N, 5, gate);
    int calls = 0;
    MUST(clSetEventCallback(done, CL_COMPLETE, count_call, &calls));
    EXPECT(word_at(x, 1) + calls, 1);
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clWaitForEvents(1, &done));
    EXPECT(word_at(x, 1), 6);
    EXPECT(calls, 1);
    cl_ulong times[4];
    for (int i = 0; i < 4; i++)
        MUST(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_QUEUED + i, 8, &times[i], NULL));
    EXPECT(times[0] <= times[1] && times[1] <= times[2] && times[2] < times[3], 1);

    gate = clCreateUserEvent(context, NULL);
    done = add(new_queue(0), kernel, x, N, 5, gate);
    MUST(clSetUserEventStatus(gate, -1));
    EXPECT(clWaitForEvents(1, &done), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT(word_at(x, 1), 6);
}

static void *add_often(void *program)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, "add", &code);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, &(int){0}, &code);
    for (int i = 0; i < 50; i++) MUST(clReleaseEvent(add(queue, kernel, x, 1, 2, NULL)));
    return word_at(x, 0) == 100 ? program : NULL;
}

static void test_threads(cl_program program)
{
    pthread_t threads[4];
    void *result;
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, add_often, program);
    for (int i = 0; i < 4; i++) EXPECT(!pthread_join(threads[i], &result) && result, 1);
}

static int added_by(cl_program program)
{
    cl_mem x = counting();
    add(queue, kernel_of(program, "add"), x, N, 3, NULL);
    return word_at(x, 0);
}

static cl_program from_source(const char *source)
{
    return clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

static void test_programs(cl_program program)
{
    size_t size;
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = malloc(size);
    MUST(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    cl_program loaded = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    free((void *)binary);
    MUST(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    EXPECT(added_by(loaded), 3);

    cl_program header = from_source("int more(int);");
    cl_program parts[] = {from_source("#include \"my/more.h\"\n"
                                      "kernel void add(global int *x, int k)\n"
                                      "{ x[get_global_id(0)] = more(k); }"),
                          from_source("int more(int k) { return k + get_global_size(0); }")};
    for (int i = 0; i < 2; i++)
        MUST(clCompileProgram(parts[i], 0, NULL, "", 1, &header, &(const char *){"my/more.h"}, NULL,
                              NULL));
    EXPECT(added_by(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, NULL)), 3 + N);
    clLinkProgram(context, 0, NULL, "", 1, parts, NULL, NULL, &status);
    EXPECT(status, CL_LINK_PROGRAM_FAILURE);

    cl_program wrong = from_source("kernel void f(void)\n{\n    nothing = 1;\n}");
    EXPECT(clBuildProgram(wrong, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    EXPECT(!strstr(build_log(wrong), "program.cl:3:5: error:"), 0);
    EXPECT(clBuildProgram(wrong, 0, NULL, "-fancy", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
}

static void test_images(void)
{
    cl_kernel kernel = kernel_of(
        build("constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;\n"
              "kernel void f(read_only image3d_t in, write_only image2d_t out, sampler_t wrap) {\n"
              "    float between = read_imagef(in, edge, (float4)(1, 0.5f, 1, 0)).x;\n"
              "    float wrapped = read_imagef(in, wrap, (float4)(1.75f, 0, -0.25f, 0)).x;\n"
              "    float4 colour = (float4)(between, wrapped, get_image_depth(in), 300);\n"
              "    write_imagef(out, (int2)(1, 0), colour / 255);\n"
              "}",
              ""),
        "f");
    cl_mem in = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_FLOAT},
                              &(cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 2, 2, 2},
                              (float[]){0, 4, 0, 0, 8, 20, 0, 0}, NULL);
    cl_mem out = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
                               &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 2, 2}, NULL, NULL);
    cl_sampler wrap = clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, NULL);
    ARGUMENT(kernel, 0, in);
    ARGUMENT(kernel, 1, out);
    ARGUMENT(kernel, 2, wrap);
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    unsigned char texel[4];
    MUST(clEnqueueReadImage(queue, out, CL_TRUE, (size_t[]){1, 0, 0}, (size_t[]){1, 1, 1}, 0, 0,
                            texel, 0, NULL, NULL));
    EXPECT(memcmp(texel, (unsigned char[]){8, 20, 2, 255}, 4), 0);
}

int main(void)
{
    start_opencl();
    cl_program program = build(add_source, "");
    cl_kernel kernel = kernel_of(program, "add");
    test_buffers(kernel);
    test_events(kernel);
    test_threads(program);
    test_programs(program);
    test_images();
    return failures;
}

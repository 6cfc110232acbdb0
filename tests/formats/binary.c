/* Runs the kernel of sources/blend.cl from the OpenCL program binary on its standard input. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>
#include <stdio.h>

enum { N = 16, GROUP = 8 };

int main(void)
{
    static unsigned char bytes[1 << 16];
    const unsigned char *binary = bytes;
    size_t size_bytes = fread(bytes, 1, sizeof bytes, stdin), items = N, group = GROUP;
    int data[N];
    for (int i = 0; i < N; i++) data[i] = i;

    cl_platform_id platform;
    cl_device_id device;
    cl_int status = clGetPlatformIDs(1, &platform, NULL);
    status |= clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &size_bytes, &binary, NULL, NULL);
    status |= clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "blend", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    status |= clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    status |= clSetKernelArg(kernel, 1, sizeof(cl_int2), &(cl_int2){{100, 1}});
    status |= clSetKernelArg(kernel, 2, GROUP * sizeof(int), NULL);
    status |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
    status |= clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL);

    assert(status == CL_SUCCESS);
    for (int i = 0; i < N; i++) assert(data[i] == 100 * i + (i ^ 1));
    puts("right");
}

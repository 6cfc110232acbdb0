/* The installable client driver (ICD): the small library that the OpenCL loader opens. It only
 * forwards to the platform in src/api/opencl. */
#define EXPORTED __attribute__((visibility("default")))

void *troika_opencl_function(const char *name);
EXPORTED void *clGetExtensionFunctionAddress(const char *name);

void *clGetExtensionFunctionAddress(const char *name)
{
    return troika_opencl_function(name);
}

/* Programs include this for the runtime. Of the driver's own calls there is only one. */
#include "cuda_runtime.h"

#define CUDA_SUCCESS cudaSuccess
#define CUresult cudaError_t
#define cuMemGetInfo cudaMemGetInfo

/* Programs include this for the runtime. The driver's own calls (cuInit and its kin) are absent. */
#include "cuda_runtime.h"

#define CUDA_SUCCESS 0

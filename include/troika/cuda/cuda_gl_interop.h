/* It is often included and not used. Its calls are absent. */
#include "cuda_runtime.h"

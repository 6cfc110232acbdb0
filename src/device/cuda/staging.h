/* Large copies between the GPU and pageable host memory. The driver's own copies reach only a
 * fraction of the link's speed, since a single thread fills its pinned buffer. Here several threads
 * fill one piece while the previous piece is being transferred, on a stream that need not wait for
 * unrelated kernels. */
#ifndef TROIKA_DEVICE_CUDA_STAGING_H
#define TROIKA_DEVICE_CUDA_STAGING_H

#include "device/cuda/api.h"

enum { STAGING_LEAST_BYTES = 1 << 20 };

typedef struct Staging Staging;

/* Returns NULL if the memory cannot be pinned. `cu` must outlive the result. */
Staging *staging_open(const CuApi *cu);
void staging_close(Staging *s); /* accepts NULL */

/* Carries out a copy in or out, which ends phase number `phase` of the default stream's work. Later
 * work on that stream is ordered after it. */
CuResult staging_copy(Staging *s, const Copy *copy, uint64_t phase);

#endif

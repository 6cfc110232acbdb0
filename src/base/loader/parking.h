/* A library's constructors and destructors run under the dynamic loader's lock. They cannot wait
 * for the thread that is inside the runtime, if that is about to load something itself. So that
 * thread *parks* for as long as it may need the loader, and they may *visit* meanwhile: they have
 * the runtime's lists of files to themselves, but must leave devices, queues and kernels alone. */
#ifndef TROIKA_BASE_LOADER_PARKING_H
#define TROIKA_BASE_LOADER_PARKING_H

#include <stdbool.h>

/* These nest, and are only for whoever is inside the runtime. The second waits for a visitor. */
void parking_begin(void);
void parking_end(void);

bool parking_visit(void); /* false if nobody is parked, or somebody else visits */
void parking_leave(void);

#endif

/* A library's constructors and destructors run under the dynamic loader's lock. They cannot wait
 * for the thread that is inside the runtime, if that is about to load something itself. So that
 * thread *parks* for as long as it may need the loader, and they may *visit* meanwhile: they have
 * the runtime's lists of files to themselves, but must leave devices, queues and kernels alone. */
#ifndef TROIKA_BASE_LOADER_LOCK_LOAN_H
#define TROIKA_BASE_LOADER_LOCK_LOAN_H

#include <stdbool.h>

/* These nest, and are only for whoever is inside the runtime. The second waits for a visitor. */
void lock_loan_offer(void);
void lock_loan_withdraw(void);

bool lock_loan_borrow(void); /* false if nobody is parked, or somebody else visits */
void lock_loan_return(void);

#endif

/* Avoids a deadlock between the session's lock and the dynamic loader's.
 *
 * A library's constructors and destructors run under the loader's lock, and call troika to register
 * or unregister their files. They cannot wait for the session's lock if the thread that holds it is
 * about to load something itself. So that thread offers to lend its lock for as long as it may need
 * the loader, and a constructor or destructor may borrow it meanwhile. The borrower has the
 * runtime's lists of files to itself, but must leave devices, queues and kernels alone. */
#ifndef TROIKA_BASE_LOADER_LOCK_LOAN_H
#define TROIKA_BASE_LOADER_LOCK_LOAN_H

#include <stdbool.h>

/* Only the thread that is inside the runtime calls these, around whatever may use the loader. They
 * nest. Withdrawing waits until any borrower has returned the lock. */
void lock_loan_offer(void);
void lock_loan_withdraw(void);

bool lock_loan_borrow(void); /* false if there is no offer, or another borrower */
void lock_loan_return(void);

/* Whether the dynamic loader is among this thread's callers, as it is in a library's constructor or
 * destructor. The thread may then hold the loader's lock. This walks the stack, so it is slow. */
bool lock_loan_is_inside_loader(void);

#endif

/* The state is one atomic word, and not a mutex, which a fork could leave locked. Its lowest bit
 * says that the lock is borrowed, and the rest counts the open offers. Loans are rare and short, so
 * the lender polls for their end. */
#include "base/loader/lock_loan.h"

#include "base/loader/objects.h"

#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

enum { BORROWED = 1, ONE_OFFER = 2, POLL_MICROSECONDS = 100 };

static atomic_uint state;

void lock_loan_offer(void)
{
    state += ONE_OFFER;
}

void lock_loan_withdraw(void)
{
    for (unsigned seen = state & ~BORROWED;
         !atomic_compare_exchange_strong(&state, &seen, seen - ONE_OFFER); seen &= ~BORROWED)
        if (seen & BORROWED) usleep(POLL_MICROSECONDS);
}

bool lock_loan_borrow(void)
{
    unsigned seen = state & ~BORROWED;
    return seen && atomic_compare_exchange_strong(&state, &seen, seen | BORROWED);
}

void lock_loan_return(void)
{
    state -= BORROWED;
}

typedef struct StackWalk {
    Object loader;
    bool has_found;
} StackWalk;

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *context)
{
    StackWalk *walk = context;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    walk->has_found = object_holds(&walk->loader, (const void *)_Unwind_GetIP(frame));
    return walk->has_found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool lock_loan_is_inside_loader(void)
{
    StackWalk walk = {0};
    const void *loader = (const void *)getauxval(AT_BASE); // NOLINT(performance-no-int-to-ptr)
    if (object_at(loader, &walk.loader)) _Unwind_Backtrace(look_at_frame, &walk);
    return walk.has_found;
}

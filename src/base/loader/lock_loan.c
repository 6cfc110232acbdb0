/* The state is one atomic word, and not a mutex, which a fork could leave locked. Its lowest bit
 * says that the lock is borrowed, and the rest counts the open offers. Loans are rare and short, so
 * the lender polls for their end. */
#include "base/loader/lock_loan.h"

#include <stdatomic.h>
#include <unistd.h>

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

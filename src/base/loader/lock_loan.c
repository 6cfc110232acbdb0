/* One atomic word, which no fork can leave locked. Visits are rare and short. */
#include "base/loader/lock_loan.h"

#include <stdatomic.h>
#include <unistd.h>

enum { VISITED = 1, PARKED = 2, NAP_MICROSECONDS = 100 };

static atomic_uint state;

void lock_loan_offer(void)
{
    state += PARKED;
}

void lock_loan_withdraw(void)
{
    for (unsigned seen = state & ~VISITED;
         !atomic_compare_exchange_strong(&state, &seen, seen - PARKED); seen &= ~VISITED)
        if (seen & VISITED) usleep(NAP_MICROSECONDS);
}

bool lock_loan_borrow(void)
{
    unsigned seen = state & ~VISITED;
    return seen && atomic_compare_exchange_strong(&state, &seen, seen | VISITED);
}

void lock_loan_return(void)
{
    state -= VISITED;
}

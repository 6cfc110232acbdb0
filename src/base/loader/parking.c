/* One atomic word, which no fork can leave locked. Visits are rare and short. */
#include "base/loader/parking.h"

#include <stdatomic.h>
#include <unistd.h>

enum { VISITED = 1, PARKED = 2, NAP_MICROSECONDS = 100 };

static atomic_uint state;

void parking_begin(void)
{
    state += PARKED;
}

void parking_end(void)
{
    for (unsigned seen = state & ~VISITED;
         !atomic_compare_exchange_strong(&state, &seen, seen - PARKED); seen &= ~VISITED)
        if (seen & VISITED) usleep(NAP_MICROSECONDS);
}

bool parking_visit(void)
{
    unsigned seen = state & ~VISITED;
    return seen && atomic_compare_exchange_strong(&state, &seen, seen | VISITED);
}

void parking_leave(void)
{
    state -= VISITED;
}

/* What C++ calls around the initialiser of a function's static variable (Itanium C++ ABI, 3.3.3).
 * The caller tests the first byte of the guard, which is set once the variable is ready. */
#include <stdint.h>

enum { READY = 1, CLAIMED = 1 << 8 };

int __cxa_guard_acquire(uint32_t *guard)
{
    uint32_t state;
    do state = __sync_val_compare_and_swap(guard, 0, CLAIMED);
    while (state == CLAIMED);
    return state != READY;
}

void __cxa_guard_release(uint32_t *guard)
{
    __atomic_store_n(guard, READY, __ATOMIC_SEQ_CST);
}

/* No kernel runs when the program ends, so a device's static variables are never destroyed. */
int __cxa_atexit(void (*destroy)(void *), void *object, void *library)
{
    (void)destroy, (void)object, (void)library;
    return 0;
}

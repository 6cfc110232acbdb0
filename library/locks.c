/* OpenMP's locks. gcc's have 4 and 16 bytes, and clang's 8, so these use only the first 4 and 8. */
#include <stdint.h>

int omp_get_team_num(void);
int omp_get_thread_num(void);

typedef uint32_t Lock; /* 0 while it is free */

typedef struct NestLock {
    Lock owner;
    int depth;
} NestLock;

/* Returns the previous holder, which is 0 if the lock was taken. */
static Lock try_as(Lock *lock, Lock holder)
{
    return __sync_val_compare_and_swap(lock, 0, holder);
}

void omp_init_lock(Lock *lock)
{
    *lock = 0;
}

void omp_init_lock_with_hint(Lock *lock, int hint __attribute__((unused)))
{
    omp_init_lock(lock);
}

void omp_destroy_lock(Lock *lock __attribute__((unused)))
{
}

int omp_test_lock(Lock *lock)
{
    return !try_as(lock, 1);
}

void omp_set_lock(Lock *lock)
{
    while (!omp_test_lock(lock)) continue;
}

void omp_unset_lock(Lock *lock)
{
    __atomic_store_n(lock, 0, __ATOMIC_SEQ_CST);
}

/* A device runs each task at once on the thread that made it, so threads stand for tasks. */
static Lock this_thread(void)
{
    enum { MOST_THREADS = 1024 };
    return 1 + (Lock)omp_get_team_num() * MOST_THREADS + (Lock)omp_get_thread_num();
}

void omp_init_nest_lock(NestLock *lock)
{
    lock->owner = 0;
    lock->depth = 0;
}

void omp_init_nest_lock_with_hint(NestLock *lock, int hint __attribute__((unused)))
{
    omp_init_nest_lock(lock);
}

void omp_destroy_nest_lock(NestLock *lock __attribute__((unused)))
{
}

int omp_test_nest_lock(NestLock *lock)
{
    Lock me = this_thread(), holder = try_as(&lock->owner, me);
    return !holder || holder == me ? ++lock->depth : 0;
}

void omp_set_nest_lock(NestLock *lock)
{
    while (!omp_test_nest_lock(lock)) continue;
}

void omp_unset_nest_lock(NestLock *lock)
{
    if (--lock->depth == 0) omp_unset_lock(&lock->owner);
}

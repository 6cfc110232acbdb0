/* A parallel loop over a range, with work stealing. Each thread starts on its own share of the
 * range, which keeps the same data in the same cache from launch to launch, and then helps with the
 * others' shares. The caller never waits for a thread to wake: if none does, as after a fork, it
 * does all the work itself. */
#include "base/thread_pool.h"

#include "base/arena.h"
#include "base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Waking a sleeping thread takes about 50 microseconds, so each stays awake for a few times that.
 */
static const double spin_seconds = 200e-6;

enum { PIECES_PER_SHARE = 16, STACK_BYTES = 64 << 20, COPY_PART_BYTES = 128 << 10 };

typedef struct Worker {
    _Atomic int64_t next; /* the first iteration of its share that nobody has taken */
    int64_t end;
    Pool *pool;
    pthread_t thread;
    char padding[128]; /* keeps workers on separate cache lines */
} Worker;

struct Pool {
    Arena *arena;
    cpu_set_t cores;
    Worker *workers;
    int threads, started;
    pid_t owner; /* the process that the threads are in */

    PoolWork *work;
    void *context;
    int64_t piece;
    atomic_bool is_open, is_closing;
    atomic_int generation, busy, sleeping;
};

static void take_pieces(Pool *pool, int self)
{
    for (int i = 0; i < pool->threads; i++) {
        Worker *w = &pool->workers[(self + i) % pool->threads];
        while (atomic_load_explicit(&w->next, memory_order_relaxed) < w->end) {
            int64_t first = atomic_fetch_add(&w->next, pool->piece), end = first + pool->piece;
            if (first < w->end) pool->work(pool->context, first, end < w->end ? end : w->end);
        }
    }
}

static void pause_briefly(int *spins)
{
    if (++*spins % 256 == 0) sched_yield(); /* whoever we wait for may need this core */
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static void await_work(Pool *pool, int seen)
{
    double start = clock_seconds();
    for (int spins = 0; pool->generation == seen; pause_briefly(&spins)) {
        if (spins % 64 || clock_seconds() - start < spin_seconds) continue;
        pool->sleeping++;
        syscall(SYS_futex, &pool->generation, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        pool->sleeping--;
    }
}

static void wake_workers(Pool *pool)
{
    pool->generation++;
    if (pool->sleeping)
        syscall(SYS_futex, &pool->generation, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void *worker_main(void *argument)
{
    Worker *self = argument;
    Pool *pool = self->pool;
    for (;;) {
        int seen = pool->generation;
        if (pool->is_closing) return NULL;
        pool->busy++;
        if (pool->is_open) take_pieces(pool, (int)(self - pool->workers));
        pool->busy--;
        await_work(pool, seen);
    }
}

/* The workers block all signals but faults, so that the program's signals go to its own threads. If
 * a thread cannot be started, the others do its share. */
static void start_threads(Pool *pool)
{
    pool->owner = getpid();
    pool->started = 1;
    pool->busy = pool->sleeping = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setaffinity_np(&attributes, sizeof pool->cores, &pool->cores);
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    for (Worker *w = pool->workers + 1; pool->started < pool->threads; w++, pool->started++)
        if (pthread_create(&w->thread, &attributes, worker_main, w) != 0) break;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

Pool *pool_new(int threads, const cpu_set_t *cores)
{
    Arena *arena = arena_new();
    Pool *pool = NEW(arena, Pool);
    pool->arena = arena;
    pool->cores = *cores;
    pool->threads = threads;
    pool->workers = NEW_ARRAY(arena, Worker, threads);
    for (int i = 0; i < threads; i++) pool->workers[i].pool = pool;
    return pool;
}

void pool_free(Pool *pool)
{
    pool->is_closing = true;
    wake_workers(pool);
    for (int i = 1; i < pool->started && pool->owner == getpid(); i++)
        pthread_join(pool->workers[i].thread, NULL);
    arena_free(pool->arena);
}

void pool_run(Pool *pool, int64_t count, PoolWork *work, void *context)
{
    if (count <= 1 || pool->threads == 1) {
        work(context, 0, count);
        return;
    }
    if (pool->owner != getpid()) start_threads(pool);
    int64_t share = count / pool->threads, longer = count % pool->threads, first = 0;
    for (int i = 0; i < pool->threads; i++) {
        pool->workers[i].next = first;
        pool->workers[i].end = first += share + (i < longer);
    }
    pool->work = work;
    pool->context = context;
    pool->piece = share / PIECES_PER_SHARE + 1;
    pool->is_open = true;
    wake_workers(pool);
    take_pieces(pool, 0);
    pool->is_open = false;
    for (int spins = 0; pool->busy;) pause_briefly(&spins);
}

typedef struct Move {
    char *to;
    const char *from;
    size_t size_bytes;
} Move;

static void move_parts(void *context, int64_t first, int64_t end)
{
    const Move *m = context;
    size_t start = (size_t)first * COPY_PART_BYTES, stop = (size_t)end * COPY_PART_BYTES;
    memcpy(m->to + start, m->from + start, (stop < m->size_bytes ? stop : m->size_bytes) - start);
}

void pool_copy(Pool *pool, void *to, const void *from, size_t size_bytes)
{
    uintptr_t a = (uintptr_t)to, b = (uintptr_t)from;
    if (a < b + size_bytes && b < a + size_bytes)
        memmove(to, from, size_bytes);
    else
        pool_run(pool, (int64_t)((size_bytes + COPY_PART_BYTES - 1) / COPY_PART_BYTES), move_parts,
                 &(Move){to, from, size_bytes});
}

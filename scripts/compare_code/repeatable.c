/* Preloaded into the programs that are compared, so that their launches repeat from run to run.
 *
 * Code is specialised for the arguments of the first launches. In some programs those depend on a
 * clock, on the distance between two buffers, or on the order in which threads run. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

/* ---- Clocks ---- */

/* Benchmarks take their random seeds and their numbers of repeats from this clock. */
double omp_get_wtime(void)
{
    static _Thread_local double seconds;
    return ++seconds;
}

#ifdef STOP_TIME
/* Devices that share a kernel divide the work by their measured speeds. With no time to measure,
 * they keep their first shares. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    *now = (struct timespec){1, 0};
    return 0;
}

/* An idle worker spins until some time has passed, which now never happens. */
int sched_yield(void)
{
    return usleep(50);
}
#endif

/* ---- Buffers ---- */

/* The first buffers of the cpu device are taken in order from this array, and never reused. The
 * heap would place them by what the optimiser has allocated before. */
enum { BUFFER_ALIGN_BYTES = 256, BUFFERS_BYTES = 64 << 20 };
static _Alignas(BUFFER_ALIGN_BYTES) char buffers[BUFFERS_BYTES];

void *__libc_memalign(size_t alignment, size_t size_bytes);
void __libc_free(void *block);

int posix_memalign(void **out, size_t alignment, size_t size_bytes)
{
    static _Atomic size_t used_bytes;
    if (alignment == BUFFER_ALIGN_BYTES && size_bytes < BUFFERS_BYTES) {
        size_t room_bytes = (size_bytes / alignment + 1) * alignment;
        size_t start = atomic_fetch_add(&used_bytes, room_bytes);
        if (start + room_bytes <= BUFFERS_BYTES) {
            *out = buffers + start;
            return 0;
        }
    }
    *out = __libc_memalign(alignment, size_bytes);
    return *out ? 0 : ENOMEM;
}

void free(void *block)
{
    if ((uintptr_t)block - (uintptr_t)buffers >= BUFFERS_BYTES) __libc_free(block);
}

/* ---- Threads ---- */

typedef struct Thread {
    void *(*run)(void *);
    void *argument;
    sem_t has_ended;
} Thread;

static void *run_and_tell(void *context)
{
    Thread *thread = context;
    void *result = thread->run(thread->argument);
    sem_post(&thread->has_ended);
    return result;
}

static int is_in_program(void *address)
{
    Dl_info own, program;
    return dladdr(address, &own) && dladdr((void *)getauxval(AT_ENTRY), &program) &&
           own.dli_fbase == program.dli_fbase;
}

/* Threads that the program starts with pthread_create run one after another. The wait has a limit,
 * since a thread may need something from the one that started it. */
int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    enum { PATIENCE_SECONDS = 120 };
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    if (!is_in_program((void *)run)) return create(id, attributes, run, argument);
    Thread *thread = malloc(sizeof *thread); /* not freed, as the thread may outlive the wait */
    if (!thread) return EAGAIN;
    *thread = (Thread){run, argument};
    sem_init(&thread->has_ended, 0, 0);
    int status = create(id, attributes, run_and_tell, thread);
    if (!status)
        sem_timedwait(&thread->has_ended, &(struct timespec){time(NULL) + PATIENCE_SECONDS});
    return status;
}

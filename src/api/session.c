/* Start, lock and end. */
#include "api/session.h"

#include "base/loader/parking.h"
#include "runtime/check/check.h"
#include "runtime/options.h"
#include "runtime/queue.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A core's twin runs under the lock, and may call anything. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local int held;
static pthread_once_t started = PTHREAD_ONCE_INIT;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static pid_t owner;
static Errand *errands;

/* What the thread that holds the lock came with, and leaves with. */
typedef struct Caller {
    FloatState floats;
    int error_number;
} Caller;
static Caller caller;

void (*session_last_words)(void);

/* Other exit handlers may start regions, and would find the runtime half way through one. */
void session_fail(const Error *err)
{
    fflush(NULL);
    error_print(err);
    _exit(EXIT_FAILURE);
}

void arena_report_exhaustion(const Error *err)
{
    session_fail(err);
}

static void start(void)
{
    Error err;
    if (!options_read(&err) || !events_open(&err)) session_fail(&err);
}

void session_start(void)
{
    pthread_once(&started, start);
}

static void finish(int status, void *unused)
{
    if (sandbox_is_inside()) _exit(EXIT_FAILURE);
    if (getpid() != owner) return;
    session_start();
    session_lock();
    fflush(stdout);
    if (session_last_words) session_last_words();
    Error err;
    bool ok = events_close(&err);
    if (!ok) error_print(&err);
    session_unlock();
    if (status != 0 || (ok && !check_has_failed())) return;
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

/* A fork holds the lock, so no other thread was inside the runtime. The child's thread has another
 * number, and could not release the parent's lock. */
static void enter_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    woken = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (int i = 0; i < held; i++) pthread_mutex_lock(&lock);
    queues_after_fork();
    session_unlock();
}

/* Registered before the program's own handlers and destructors, so it runs after them. */
__attribute__((constructor)) static void arrange_finish(void)
{
    owner = getpid();
    on_exit(finish, NULL);
    pthread_atfork(session_lock, session_unlock, enter_child);
}

static void enter(void)
{
    if (++held > 1) return;
    caller = (Caller){float_mode_enter(0), errno};
    for (Errand *due; (due = errands);) {
        errands = due->next;
        due->is_due = false;
        due->run();
    }
}

void session_lock(void)
{
    pthread_mutex_lock(&lock);
    enter();
}

/* The wait is for the lock, so that a busy thread cannot starve this one, but in short turns. */
bool session_lock_or_visit(void)
{
    enum { TURN_NANOSECONDS = 200000, SECOND_NANOSECONDS = 1000000000 };
    for (;;) {
        if (!held && parking_visit()) return false;
        struct timespec end;
        clock_gettime(CLOCK_REALTIME, &end);
        end.tv_nsec += TURN_NANOSECONDS;
        end.tv_sec += end.tv_nsec / SECOND_NANOSECONDS;
        end.tv_nsec %= SECOND_NANOSECONDS;
        if (pthread_mutex_timedlock(&lock, &end) == 0) break;
    }
    enter();
    return true;
}

void session_unlock_or_leave(bool is_locked)
{
    (is_locked ? session_unlock : parking_leave)();
}

void session_defer(Errand *errand)
{
    if (errand->is_due) return;
    *errand = (Errand){errand->run, true, errands};
    errands = errand;
}

void session_unlock(void)
{
    if (held == 1) {
        float_state_write(caller.floats);
        errno = caller.error_number;
    }
    pthread_mutex_unlock(&lock);
    held--;
}

FloatMode session_float_mode(void)
{
    return float_mode_of(caller.floats);
}

bool session_is_held(void)
{
    return held;
}

/* A condition lets go of a recursive lock only once. */
bool session_sleep(double most_seconds)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += most_seconds > 0 ? (time_t)most_seconds : INT32_MAX;
    Caller own = caller;
    for (int i = 1; i < held; i++) pthread_mutex_unlock(&lock);
    bool is_woken = pthread_cond_timedwait(&woken, &lock, &end) == 0;
    for (int i = 1; i < held; i++) pthread_mutex_lock(&lock);
    caller = own;
    return is_woken;
}

void session_wake(void)
{
    pthread_cond_broadcast(&woken);
}

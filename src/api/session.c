/* Starts the runtime, guards it with one lock, and ends it with the process. */
#include "api/session.h"

#include "base/clock.h"
#include "base/loader/lock_loan.h"
#include "runtime/check/sandbox.h"
#include "runtime/compile/builds.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

Runtime session_runtime;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t woken;
    pthread_once_t started;
    pid_t owner; /* the process that writes the reports, which a forked child is not */
    double start;
    atomic_int callers; /* threads that have ever taken the lock */
    int paused_calls;   /* that have released the lock to compile, or to wait for code */
    int draining_calls; /* that wait for there to be none of those */
    DeferredCall *deferred_calls;
    void (*exit_handler)(void);
    bool is_lost;
} session = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_ONCE_INIT};

typedef struct Thread {
    /* How deeply calls into troika are nested. A core's twin runs under the lock, and may call
     * troika again. */
    int depth;
    bool has_called;
    bool is_working_unlocked;
    bool is_interrupted; /* its paused call will never go on */
    jmp_buf *escape;

    /* The thread's floating-point state and errno when it took the lock, which unlocking
     * restores. */
    FloatState floats;
    int error_number;
} Thread;

static _Thread_local Thread thread;

/* In a shared library, each use of a thread-local variable is a call, and gcc would repeat it. */
static inline Thread *this_thread(void)
{
    Thread *self = &thread;
    __asm__("" : "+r"(self));
    return self;
}

/* ---- Failing ---- */

/* This skips the exit handlers, since they may start regions, and would find the runtime in the
 * middle of another. */
void session_fail(const Error *err)
{
    fflush(NULL);
    error_print(err);
    _exit(EXIT_FAILURE);
}

void arena_report_exhaustion(const Error *err)
{
    if (!thread.escape || thread.is_working_unlocked) session_fail(err);
    error_print(err);
    session.is_lost = true;
    session_wake();
    thread.depth = 1;
    longjmp(*thread.escape, 1);
}

static void stop_if_lost(void)
{
    if (!session.is_lost) return;
    Error err;
    error_coded(&err, ERROR_HOST_MEMORY, "troika cannot go on after it has run out of host memory");
    arena_report_exhaustion(&err);
}

jmp_buf *session_escape_to(jmp_buf *place)
{
    jmp_buf *earlier = thread.escape;
    thread.escape = place;
    return earlier;
}

bool session_is_lost(void)
{
    return session.is_lost;
}

/* ---- The lock ---- */

static void run_deferred_calls(void)
{
    DeferredCall *due = session.deferred_calls;
    session.deferred_calls = NULL;
    for (DeferredCall *next; due; due = next) {
        next = due->next;
        due->is_due = false;
        session_run_or_defer(due, true);
    }
}

static void enter(Thread *self)
{
    self->floats = float_mode_enter(0);
    self->error_number = errno;
    if (session.deferred_calls) run_deferred_calls();
}

static void relock_and_resume(void);

static void lock(Thread *self)
{
    if (!self->depth++) {
        pthread_mutex_lock(&session.lock);
        enter(self);
    } else if (self->is_working_unlocked) {
        /* A signal handler has called exit during a compile, and this is an exit handler. */
        self->is_interrupted = true;
        relock_and_resume();
    }
}

static void unlock(Thread *self)
{
    if (self->depth == 1) {
        float_state_write(self->floats);
        errno = self->error_number;
        pthread_mutex_unlock(&session.lock);
    }
    self->depth--;
}

void session_lock(void)
{
    Thread *self = this_thread();
    if (!self->has_called) {
        self->has_called = true;
        if (session.callers++) session_runtime.is_shared = true;
    }
    lock(self);
    if (session.is_lost && !self->escape) stop_if_lost();
}

void session_unlock(void)
{
    while (session_runtime.wanted_builds && session_may_unlock() && !session.is_lost)
        session_await_code();
    unlock(this_thread());
}

bool session_is_held(void)
{
    return thread.depth;
}

FloatMode session_float_mode(void)
{
    return float_mode_of(thread.floats);
}

/* ---- Letting other threads in ---- */

bool session_may_unlock(void)
{
    return thread.depth == 1 && !session.draining_calls;
}

bool session_has_paused_calls(void)
{
    return session.paused_calls;
}

/* Releases the lock in the middle of a call. The thread keeps its depth, so a signal handler that
 * reads a clock does not enter the runtime. */
static void pause_and_unlock(void)
{
    session.paused_calls++;
    pthread_mutex_unlock(&session.lock);
    thread.is_working_unlocked = true;
}

static void relock_and_resume(void)
{
    if (!thread.is_working_unlocked) return;
    thread.is_working_unlocked = false;
    pthread_mutex_lock(&session.lock);
    session.paused_calls--;
    session_wake();
    stop_if_lost();
}

/* A library's constructor keeps the lock, and only lends it. The constructor holds the loader's
 * lock, so it could never get ours back from a thread that had gone on to need the loader. */
static bool work_unlocked(ArenaWork *work, void *context, Error *err)
{
    bool keeps_lock = lock_loan_is_inside_loader();
    (keeps_lock ? lock_loan_offer : pause_and_unlock)();
    bool ok = arena_attempt(work, context, err);
    (keeps_lock ? lock_loan_withdraw : relock_and_resume)();
    return ok;
}

static bool run_build(void *build, Error *unused)
{
    build_run(build);
    return true;
}

void session_await_code(void)
{
    Build *build = builds_take(&session_runtime);
    if (!build) {
        session.paused_calls++;
        pthread_cond_wait(&session.woken, &session.lock);
        if (!--session.paused_calls) session_wake();
        stop_if_lost();
        return;
    }
    work_unlocked(run_build, build, &(Error){0});
    build_finish(build);
    session_wake();
}

bool session_run_unlocked(ArenaWork *work, void *context, Error *err)
{
    return (session_may_unlock() ? work_unlocked : arena_attempt)(work, context, err);
}

bool session_await_paused_calls(void)
{
    if (!thread.is_interrupted) session_sleep(0);
    return !thread.is_interrupted;
}

bool session_sleep(double most_seconds)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += most_seconds > 0 ? (time_t)most_seconds : INT32_MAX;
    bool is_woken = pthread_cond_timedwait(&session.woken, &session.lock, &end) == 0;
    stop_if_lost();
    return is_woken;
}

void session_wake(void)
{
    pthread_cond_broadcast(&session.woken);
}

/* ---- Libraries ---- */

/* This blocks on the mutex and does not just poll it, so that a busy thread cannot starve the
 * caller. Each wait is short, since the holder may offer to lend the lock at any time. */
bool session_lock_or_borrow(void)
{
    enum { WAIT_NANOSECONDS = 200000, SECOND_NANOSECONDS = 1000000000 };
    while (!thread.depth) {
        if (lock_loan_borrow()) return false;
        struct timespec end;
        clock_gettime(CLOCK_REALTIME, &end);
        end.tv_nsec += WAIT_NANOSECONDS;
        end.tv_sec += end.tv_nsec / SECOND_NANOSECONDS;
        end.tv_nsec %= SECOND_NANOSECONDS;
        if (pthread_mutex_timedlock(&session.lock, &end) == 0) break;
    }
    if (!thread.depth++) enter(&thread);
    return true;
}

void session_unlock_or_return(bool is_locked)
{
    if (is_locked)
        unlock(&thread);
    else
        lock_loan_return();
}

void session_run_or_defer(DeferredCall *call, bool is_locked)
{
    bool is_done = is_locked && !session.is_lost && call->run();
    if (is_done || call->is_due) return;
    *call = (DeferredCall){call->run, true, session.deferred_calls};
    session.deferred_calls = call;
}

/* ---- Starting and ending ---- */

static void start(void)
{
    Error err;
    RunOptions options;
    int error_number = errno;
    FloatState floats = float_mode_enter(0);
    if (!options_read(&options, &err) || !runtime_open(&session_runtime, options, &err))
        session_fail(&err);
    session_runtime.tuning.start = session.start;
    float_state_write(floats);
    errno = error_number;
}

void session_start(void)
{
    pthread_once(&session.started, start);
}

void session_at_exit(void (*exit_handler)(void))
{
    session.exit_handler = exit_handler;
}

void session_renew_exit_wait(ExitWait *wait)
{
    int64_t compiles = 0;
    for (const Queue *q = session_runtime.queues; q; q = q->next) compiles += q->device->compiles;
    if (compiles != wait->compiles) atexit(wait->handler);
    wait->compiles = compiles;
}

/* Takes the lock, and waits until no other thread is compiling, unless this one is inside a call.
 * Calls that start meanwhile keep the lock while they compile, so that the wait has an end. */
static void lock_when_idle(void)
{
    lock(&thread);
    session.draining_calls++;
    while (session.paused_calls && thread.depth == 1)
        pthread_cond_wait(&session.woken, &session.lock);
    session.draining_calls--;
}

static void finish(int status, void *unused)
{
    if (sandbox_is_inside()) _exit(EXIT_FAILURE);
    if (getpid() != session.owner) return;
    session_start();
    lock_when_idle();
    fflush(stdout);
    if (session.exit_handler && !session.is_lost) session.exit_handler();
    Error err;
    bool ok = events_report(session_runtime.events, &err);
    if (!ok) error_print(&err);
    ok &= !session_runtime.check_has_failed;
    unlock(&thread);
    if (status != 0 || ok) return;
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

/* A child must not inherit a launch or a build that is half done. A vendor's compiler that forks
 * in the middle of our build is left alone, since its child never calls us. */
static void before_fork(void)
{
    if (!thread.is_working_unlocked) lock_when_idle();
}

static void in_parent(void)
{
    if (!thread.is_working_unlocked) unlock(&thread);
}

/* The threads that were waiting in the parent do not exist in the child. */
static void in_child(void)
{
    if (thread.is_working_unlocked) return;
    session.woken = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    session.paused_calls = session.draining_calls = 0;
    runtime_after_fork(&session_runtime);
    unlock(&thread);
}

/* Registered before the program's own handlers and destructors, so `finish` runs after them. */
__attribute__((constructor)) static void arrange_finish(void)
{
    session.owner = getpid();
    session.start = clock_seconds();
    on_exit(finish, NULL);
    pthread_atfork(before_fork, in_parent, in_child);
}

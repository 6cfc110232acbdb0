/* The process's one runtime, which the entry points of all languages share, and the lock around it.
 *
 * This is the outermost layer of libtroika: here, and only here, an error ends the program. */
#ifndef TROIKA_API_SESSION_H
#define TROIKA_API_SESSION_H

#include "runtime/queue.h"

#include <setjmp.h>

/* It is usable after session_start, and under the lock. Its options never change after that. */
extern Runtime session_runtime;

/* Reads the settings and opens the runtime, once. */
void session_start(void);

/* Takes the lock, which one thread may do repeatedly. Under it, floating point has its default
 * mode, with no traps. The program gets its own mode, its raised exceptions and errno back
 * afterwards. The last unlock also runs any builds that the call has left behind. */
void session_lock(void);
void session_unlock(void);
bool session_is_held(void);         /* by this thread */
FloatMode session_float_mode(void); /* the program's, when it took the lock */

/* ---- Letting other threads in ---- */

/* Whether this thread may release the lock in the middle of its call. It must not when the call is
 * nested in another, as when a core's twin or a callback has called troika again. Launches set
 * Call.may_retry from this. */
bool session_may_unlock(void);

/* Call it after ERROR_NEEDS_CODE, and then repeat the launch. It releases the lock, and either runs
 * a build or waits for another thread's. */
void session_await_code(void);

/* Whether other threads are in the middle of calls that have released the lock for a compiler. */
bool session_has_paused_calls(void);

/* Sleeps until some paused call may have ended. False, at once, if this thread might be waiting for
 * itself, because a signal handler has ended the program in the middle of its own paused call. */
bool session_await_paused_calls(void);

/* Runs an arena_attempt, with the lock released if that is allowed. */
bool session_run_unlocked(ArenaWork *work, void *context, Error *err);

/* Releases the lock until another thread calls session_wake. False if none has within that many
 * seconds; 0 waits for ever. */
bool session_sleep(double most_seconds);
void session_wake(void);

/* ---- Libraries that are loaded and unloaded ---- */

/* A library's constructors and destructors use these in place of session_lock and session_unlock.
 * The first returns true if it has taken the lock, and false if it has only borrowed it, as
 * base/loader/lock_loan.h describes. Pass that result to the second. */
bool session_lock_or_borrow(void);
void session_unlock_or_return(bool is_locked);

/* Work on devices or kernels that a destructor needs done, but may be unable to do itself. */
typedef struct DeferredCall {
    bool (*run)(void); /* false if some of the work must wait still longer */
    bool is_due;
    struct DeferredCall *next;
} DeferredCall;

/* Runs the call now if the lock is held. For as long as it is not done, it runs again at the start
 * of each later call into the runtime. */
void session_run_or_defer(DeferredCall *call, bool is_locked);

/* ---- Failing and ending ---- */

/* The function is called at exit, under the lock and before the reports are written. */
void session_at_exit(void (*exit_handler)(void));

/* NVRTC registers exit handlers as it compiles, and crashes if it is used after they have run. So a
 * handler that may compile delayed launches is registered again after each compile. */
typedef struct ExitWait {
    void (*handler)(void);
    int64_t compiles; /* that had been made when it was last registered */
} ExitWait;

void session_renew_exit_wait(ExitWait *wait);

_Noreturn void session_fail(const Error *err);

/* When memory runs out in the runtime's own bookkeeping, that is left half done, and the session is
 * *lost*: it cannot be used again. By default this ends the program. An adapter whose calls return
 * errors sets a place for this thread to jump to instead. The thread arrives there holding the lock
 * once. NULL restores the default. Returns the previous place. */
jmp_buf *session_escape_to(jmp_buf *place);
bool session_is_lost(void);

#endif

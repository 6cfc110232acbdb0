/* The state that the entry points of all languages share, behind one lock, from first use to exit.
 *
 * This is the outermost layer of libtroika: here, and only here, an error ends the program. */
#ifndef TROIKA_API_SESSION_H
#define TROIKA_API_SESSION_H

#include "runtime/queue.h"

/* Reads the settings, once. */
void session_start(void);

/* Takes the lock, which one thread may do repeatedly. Under it floating point is plain, with no
 * traps. The program gets its own mode, raised exceptions and errno back afterwards. */
void session_lock(void);
void session_unlock(void);
bool session_is_held(void);         /* by this thread */
FloatMode session_float_mode(void); /* the program's, when it took the lock */

/* For a library's constructors and destructors, in place of the lock. The first returns true if it
 * has taken that, and false for a visit as base/loader/parking.h allows it. The second takes its
 * result.
 */
bool session_lock_or_visit(void);
void session_unlock_or_leave(bool is_locked);

/* What a visitor could not do. It is done before the next call into the runtime. */
typedef struct Errand {
    void (*run)(void);
    bool is_due;
    struct Errand *next;
} Errand;
void session_defer(Errand *errand);

/* Lets go of the lock until another thread calls session_wake; false if none has within that many
 * seconds. 0 waits for ever. */
bool session_sleep(double most_seconds);
void session_wake(void);

/* Called at exit, under the lock and before the reports are written. */
extern void (*session_last_words)(void);

_Noreturn void session_fail(const Error *err);

#endif

/* Decides once whether constructs may return before their work is done, and remembers the queue
 * that reading a clock has to wait for. */
#include "api/openmp/clocks.h"

#include "api/openmp/program_code.h"
#include "base/file.h"
#include "base/host.h"
#include "runtime/across/delay.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static bool are_all_clocks_hooked(void)
{
    Culprit culprit;
    if (!program_code_has_unhooked_clock(&culprit)) return true;
    char text[PATH_MAX + 300];
    Error ignored;
    snprintf(text, sizeof text,
             "==== Every region is waited for, to keep timers truthful: %s %s, and troika cannot "
             "see when.\n\n",
             culprit.object, culprit.reason);
    if (session_runtime.options.explain_path)
        file_append(session_runtime.options.explain_path, text, &ignored);
    return false;
}

/* A signal handler may read a clock while its thread is inside the runtime. */
void troika_await(void)
{
    if (!openmp.running || session_is_held()) return;
    session_lock();
    Error err;
    if (openmp.running && !queue_finish(openmp.running, &err)) session_fail(&err);
    openmp.running = NULL;
    session_unlock();
}

/* From here on, every construct waits for its work. This exit handler is registered after the
 * driver's, so it runs while the driver still works. */
static void await_at_exit(void)
{
    openmp.wait_policy = WAIT_ALWAYS;
    troika_await();
}

/* A forked child may be unable to use the parent's device, so its clocks do not wait for the
 * parent's work. */
static void wait_in_child(void)
{
    openmp.wait_policy = WAIT_ALWAYS;
    openmp.running = NULL;
}

__attribute__((cold, noinline)) static WaitPolicy choose_policy(void)
{
    bool is_safe = !session_runtime.options.wait && !HOST_IS_NARROW && are_all_clocks_hooked();
    return is_safe && atexit(await_at_exit) == 0 && pthread_atfork(NULL, NULL, wait_in_child) == 0
               ? WAIT_AT_CLOCKS
               : WAIT_ALWAYS;
}

bool clocks_all_wait(void)
{
    if (openmp.wait_policy == WAIT_UNDECIDED) openmp.wait_policy = choose_policy();
    return openmp.wait_policy == WAIT_AT_CLOCKS;
}

bool clocks_finish_construct(Queue *q, bool may_run_on, Error *err)
{
    bool has_work = q->device->limits.execution == IR_LOCKSTEP || q->multi || delay_is_holding(q);
    if (!may_run_on || !has_work || !clocks_all_wait()) return queue_finish(q, err);
    static ExitWait at_exit = {await_at_exit};
    if (delay_is_holding(q)) session_renew_exit_wait(&at_exit);
    atomic_store_explicit(&openmp.running, q, memory_order_release);
    return true;
}

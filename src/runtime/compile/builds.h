/* Compiling with no lock held.
 *
 * A compiler runs for a long time, and other threads should not have to wait for it. But the
 * runtime's lock cannot be released in the middle of a launch. So a launch that lacks its code
 * requests a build, and fails with ERROR_NEEDS_CODE before it has changed anything. The owner of
 * the lock then does this, and repeats the launch:
 *
 *     Build *build = builds_take(runtime);  unlock;  build_run(build);  lock;  build_finish(build);
 *
 * If builds_take gives NULL, another thread is running that build, and the caller waits for it.
 * Launches ask for this treatment with Call.may_retry. Without it, they compile where they are. */
#ifndef TROIKA_RUNTIME_COMPILE_BUILDS_H
#define TROIKA_RUNTIME_COMPILE_BUILDS_H

#include "runtime/runtime.h"

typedef struct Build Build;

typedef struct BuildJob {
    /* Runs without the lock, inside arena_attempt. It must touch nothing that other threads use. */
    ArenaWork *compile;

    /* Runs afterwards, under the lock, and only once. `failure` is NULL if `compile` succeeded. It
     * returns whether a compiler had to run, which the cache often makes needless. */
    bool (*install)(void *owner, const Error *failure);
    void *owner;
    Site *site; /* the site that is charged for the time, or NULL */
} BuildJob;

/* Requests a build, and always returns false, normally with ERROR_NEEDS_CODE. *slot holds the build
 * until it has been installed. If it holds one already, no second one is requested. */
bool build_request(Runtime *runtime, BuildJob job, Build **slot, Error *err);

/* These are for callers that cannot release the lock. build_now does the whole job at once.
 * build_complete finishes a requested build, which may mean waiting for the thread that runs it; it
 * accepts NULL. */
void build_now(BuildJob job);
void build_complete(Build *build);

Build *builds_take(Runtime *runtime);
void build_run(Build *build);
void build_finish(Build *build); /* frees it */

static inline bool builds_are_pending(const Runtime *runtime)
{
    return runtime->wanted_builds || runtime->running_builds;
}

#endif

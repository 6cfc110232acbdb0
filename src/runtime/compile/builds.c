/* Keeps the list of requested builds, and runs them. A build belongs to the runtime's list until a
 * thread takes it, and then to that thread. */
#include "runtime/compile/builds.h"

#include "base/clock.h"
#include "base/loader/lock_loan.h"

#include <semaphore.h>
#include <stdlib.h>

struct Build {
    Runtime *runtime;
    BuildJob job;
    Build **slot; /* NULL once it has been installed */
    Build *next;

    pthread_t taker;
    bool is_taken;
    sem_t has_run; /* posted once, after the fields below are set */
    bool ok;
    Error failure;
    double start, end;
};

bool build_request(Runtime *runtime, BuildJob job, Build **slot, Error *err)
{
    if (!*slot) {
        Build *build = malloc(sizeof *build), **end = &runtime->wanted_builds;
        if (!build) return error_coded(err, ERROR_HOST_MEMORY, "out of host memory for a compile");
        *build = (Build){runtime, job, slot};
        sem_init(&build->has_run, false, 0);
        while (*end) end = &(*end)->next;
        *end = *slot = build;
    }
    return error_coded(err, ERROR_NEEDS_CODE, "a kernel has not been compiled yet");
}

void build_now(BuildJob job)
{
    Error failure;
    lock_loan_offer();
    bool ok = arena_attempt(job.compile, job.owner, &failure);
    lock_loan_withdraw();
    job.install(job.owner, ok ? NULL : &failure);
}

static void take(Build *build)
{
    Build **link = &build->runtime->wanted_builds;
    while (*link != build) link = &(*link)->next;
    *link = build->next;
    build->is_taken = true;
    build->taker = pthread_self();
    build->runtime->running_builds++;
}

Build *builds_take(Runtime *runtime)
{
    Build *build = runtime->wanted_builds;
    if (build) take(build);
    return build;
}

void build_run(Build *build)
{
    build->start = clock_seconds();
    build->ok = arena_attempt(build->job.compile, build->job.owner, &build->failure);
    build->end = clock_seconds();
    sem_post(&build->has_run);
}

static void install(Build *build)
{
    const BuildJob *job = &build->job;
    *build->slot = NULL;
    build->slot = NULL;
    if (job->install(job->owner, build->ok ? NULL : &build->failure) && job->site)
        events_record(job->site, EVENT_COMPILE, build->start,
                      (Tally){1, .seconds = build->end - build->start});
}

void build_finish(Build *build)
{
    if (build->slot) install(build);
    build->runtime->running_builds--;
    sem_destroy(&build->has_run);
    free(build);
}

void build_complete(Build *build)
{
    if (!build) return;
    bool is_ours = !build->is_taken;
    if (is_ours) take(build);
    lock_loan_offer();

    /* A signal handler may have called exit in the middle of this thread's own run of it. */
    int posts = 0;
    sem_getvalue(&build->has_run, &posts);
    if (!posts && pthread_equal(build->taker, pthread_self())) build_run(build);
    while (sem_wait(&build->has_run) != 0) { /* a signal has interrupted it */
    }
    lock_loan_withdraw();
    (is_ours ? build_finish : install)(build);
}

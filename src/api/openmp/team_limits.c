/* The limits on teams and their threads for a `teams` construct that has no clause for them. */
#include "api/openmp/entry.h"
#include "base/settings.h"

#include <limits.h>

/* From the host's OpenMP library, if the program has one. It keeps the limits that the program has
 * set. */
extern int omp_get_max_teams(void) __attribute__((weak));
extern int omp_get_teams_thread_limit(void) __attribute__((weak));

/* `names` are the variables for all devices, for the host, and for devices only. */
static int limit_of(const char *const names[3], int (*on_host)(void))
{
    Error err;
    int64_t limit = 0;
    for (int i = 0; i < 3; i++) {
        if (!setting_integer(names[i], 1, INT_MAX, &limit, &err)) session_fail(&err);
        if (i == 1 && on_host && on_host() > 0) limit = on_host();
    }
    return (int)limit;
}

int troika_most_teams(void)
{
    static const char *const names[] = {"OMP_NUM_TEAMS_ALL", "OMP_NUM_TEAMS", "OMP_NUM_TEAMS_DEV"};
    return limit_of(names, omp_get_max_teams);
}

int troika_most_team_threads(void)
{
    static const char *const names[] = {"OMP_TEAMS_THREAD_LIMIT_ALL", "OMP_TEAMS_THREAD_LIMIT",
                                        "OMP_TEAMS_THREAD_LIMIT_DEV"};
    return limit_of(names, omp_get_teams_thread_limit);
}

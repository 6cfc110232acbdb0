/* Reads the rank from the environment. Open MPI, MPICH and Slurm each set their own variables. */
#include "base/mpi_rank.h"

#include "base/settings.h"

#include <string.h>

static const char *const variables[][4] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_NTASKS_PER_NODE"},
};

/* These variables are not troika's settings, so an unreadable value is not an error. */
static int number(const char *name, int least)
{
    int64_t value = least;
    Error ignored;
    return setting_integer(name, least, INT32_MAX, &value, &ignored) ? (int)value : least;
}

Ranks mpi_rank_find(void)
{
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *const *names = variables[i];
        if (setting_text(names[0], NULL))
            return (Ranks){number(names[0], 0), number(names[1], 1), number(names[2], 0),
                           number(names[3], 1)};
    }
    return (Ranks){0, 1, 0, 1};
}

const char *mpi_rank_path(Arena *arena, const char *path)
{
    if (!path) return NULL;
    Ranks ranks = mpi_rank_find();
    const char *mark = strstr(path, "%r");
    if (mark)
        return arena_printf(arena, "%.*s%d%s", (int)(mark - path), path, ranks.rank, mark + 2);
    if (ranks.count == 1 || strncmp(path, "/dev/", strlen("/dev/")) == 0) return path;
    const char *name = basename(path), *dot = strrchr(name, '.');
    if (!dot || dot == name) dot = name + strlen(name);
    return arena_printf(arena, "%.*s.%d%s", (int)(dot - path), path, ranks.rank, dot);
}

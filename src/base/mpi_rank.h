/* This process's place among those that an MPI launcher has started, from the environment. */
#ifndef TROIKA_BASE_MPI_RANK_H
#define TROIKA_BASE_MPI_RANK_H

#include "base/arena.h"

typedef struct Ranks {
    int rank, count;             /* in the whole job; 0 and 1 outside of one */
    int local_rank, local_count; /* on this machine */
} Ranks;

Ranks mpi_rank_find(void);

/* Gives each rank its own output file: `%r` in the path becomes the rank. In a job of several
 * ranks, a path without `%r` gets ".RANK" before its extension, unless it is a device such as
 * /dev/stderr. Accepts NULL. */
const char *mpi_rank_path(Arena *arena, const char *path);

#endif

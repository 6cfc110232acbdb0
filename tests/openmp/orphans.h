/* Device functions of orphans_library.c, whose constructs bind to their caller's team. */
#pragma omp declare target
void bump(int *row, int n);
void bump_through(int *row, int n);
void take_turns(int *counts);
void sum_up(int *total, int n);
void where(int *facts);
void fork_three(int *count);
void deposit(unsigned *state);
void deposit_named(unsigned *state);
#pragma omp end declare target

/* Slow enough that two threads would meet in it. */
#define COUNT_SLOWLY(state)                                                       \
    {                                                                             \
        unsigned seen = (state)[0];                                               \
        for (int k = 0; k < 20; k++) (state)[1] = (state)[1] * (state)[1] + seen; \
        (state)[0] = seen + 1;                                                    \
    }

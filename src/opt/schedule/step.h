/* A step is one loop rewrite with its operands, as data. Recipes construct steps, and a schedule
 * that a user has written is parsed into them. A step refers to loops and accesses by name, because
 * rewrites replace the nodes of the IR. docs/optimiser.md describes the text form. */
#ifndef TROIKA_OPT_SCHEDULE_STEP_H
#define TROIKA_OPT_SCHEDULE_STEP_H

#include "base/text.h"
#include "ir/ir.h"

/* Each comment gives the text form, with the fields of Step that the verb uses in capitals. */
typedef enum StepVerb {
    STEP_SPLIT,   /* split LOOP SIZES */
    STEP_REORDER, /* reorder LOOPS */
    STEP_BIND,    /* bind ROLE LOOPS */
    STEP_STAGE,   /* stage ACCESS around LOOP [SHARING] [gap GAP after GAP_AFTER] [over LOOPS] */
    STEP_PRIVATISE_SUMS,     /* privatise around LOOP over LOOPS */
    STEP_PRIVATISE_COUNTERS, /* privatise ACCESS in LOOP */
    STEP_PAD,                /* pad LOOP PADDING */
    STEP_STREAM,             /* stream ACCESS */
    STEP_VERB_COUNT
} StepVerb;

/* Who uses a staged copy. */
typedef enum StepSharing {
    STEP_PRIVATE,   /* each thread or item has its own copy */
    STEP_LOCAL,     /* a group fills and uses one copy */
    STEP_PREFETCHED /* the same, and it fetches the next iteration's elements while it computes */
} StepSharing;

typedef LIST(int64_t) StepSizes;

/* The fields that the verb does not use are zero. */
typedef struct Step {
    StepVerb verb;
    const char *loop;
    Strings loops;
    StepSizes sizes;
    const char *access; /* as schedule_access_name gives it */
    IrRole role;
    int64_t padding; /* in iterations */
    StepSharing sharing;
    int64_t gap;           /* in elements */
    const char *gap_after; /* a loop, or NULL if there is no gap */
} Step;

/* Lists for a step's fields. They last until the end of the enclosing block. */
#define STEP_NAMES(...) \
    ((Strings){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})
#define STEP_SIZES(...) \
    ((StepSizes){(int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__}))})

/* Appends the text form, without indentation or a newline. */
void step_print(Text *out, const Step *step);

/* The words of one line, up to a comment or a newline. */
Strings step_words(Arena *arena, const char *line);

/* The inverse of step_print. `known_loops` has the names of the loops that the step may refer to.
 */
bool step_parse(Arena *arena, Strings words, Strings known_loops, Step *step, Error *err);

/* Checks a step that was constructed as step_parse checks one that was written: it must have all
 * its operands, refer only to known loops, and list no loop twice. A step that passes can be
 * printed and parsed again. */
bool step_check(Arena *arena, const Step *step, Strings known_loops, Error *err);

#endif

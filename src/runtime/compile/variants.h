/* Runs a kernel on a device: picks the compiled variant whose guard the arguments pass, makes one
 * if there is none, and carries out its launches. */
#ifndef TROIKA_RUNTIME_COMPILE_VARIANTS_H
#define TROIKA_RUNTIME_COMPILE_VARIANTS_H

#include "runtime/compile/builds.h"
#include "runtime/compile/code.h"
#include "runtime/tune/schedule_folder.h"

typedef struct VariantOptions {
    bool rewrite;         /* false for TROIKA_OPT=0 */
    bool no_contraction;  /* overrides the module's float rules, for the check's second try */
    const char *schedule; /* to replay in place of the recipes, or NULL; borrowed */

    /* The user's kernel, whose stored schedules apply, or NULL; borrowed. The module may be a copy
     * of it that the check has altered. */
    const KernelIdentity *identity;
} VariantOptions;

typedef struct Variant {
    Guard guard;
    Guard size_guard;   /* the guard, without the sizes that have outgrown the variant's choices */
    OptRequest request; /* that gives the recipes' own choice */
    const char *launch; /* how stored schedules name the variant; NULL without a subject */
    ScheduleMatch stored;
    Code *code;
    bool was_selected;                  /* for a launch */
    struct OnlineTuning *online_tuning; /* the tuner's */
} Variant;

/* The variants of one kernel on one device, used by one thread at a time. */
typedef struct Variants Variants;

/* Borrows the linked module and the device until variants_free. */
Variants *variants_new(Runtime *runtime, const IrModule *linked, Device *device,
                       VariantOptions options);
void variants_free(Variants *variants); /* accepts NULL */

/* Does now that part of a first selection which needs no arguments. Returns the kernel's digest for
 * the memo, or NULL where that is not used. */
const char *variants_prepare(Variants *variants);

/* The variant for these arguments, or NULL on failure. If there is none yet, the first makes one,
 * and the second requests a build and fails with ERROR_NEEDS_CODE. The site may be NULL. */
Variant *variants_select(Variants *variants, const IrArg *args, Error *err);
Variant *variants_request(Variants *variants, const IrArg *args, Site *site, Error *err);

/* True for the first launch that asks about a variant. */
static inline bool variant_take_is_new(Variant *v)
{
    bool is_new = !v->was_selected;
    v->was_selected = true;
    return is_new;
}

/* Selects, and calls code_run. */
bool variants_run(Variants *variants, const IrArg *args, Cost *cost, Error *err);

#endif

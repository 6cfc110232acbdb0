/* A variant is a kernel compiled for the launches whose arguments pass a guard. This picks the
 * variant for a launch, makes one if there is none, and runs it. */
#ifndef TROIKA_RUNTIME_COMPILE_VARIANTS_H
#define TROIKA_RUNTIME_COMPILE_VARIANTS_H

#include "runtime/compile/builds.h"
#include "runtime/compile/code.h"
#include "runtime/tune/schedule_folder.h"

typedef struct VariantOptions {
    bool rewrite;         /* false for TROIKA_OPT=0 */
    bool no_contraction;  /* overrides the module's float rules, for the check's second try */
    const char *schedule; /* a schedule to use in place of the recipes, or NULL; borrowed */

    /* Identifies the user's kernel whose stored schedules apply, or is NULL; borrowed. The module
     * may be a copy of that kernel which the check has altered. */
    const KernelIdentity *identity;
} VariantOptions;

typedef struct Variant {
    Guard guard;
    Guard size_guard; /* the guard, narrowed to the sizes that the variant's schedule still suits */
    OptRequest request; /* makes the code that the recipes choose without tuning */
    const char *launch; /* how schedule files describe the variant; NULL without an identity */
    ScheduleMatch stored;
    Code *code;
    bool was_selected;                  /* some launch has selected it */
    struct OnlineTuning *online_tuning; /* owned by tune/online.c; or NULL */
} Variant;

/* The variants of one kernel on one device, used by one thread at a time. */
typedef struct Variants Variants;

/* Borrows the linked module and the device until variants_free. */
Variants *variants_new(Runtime *runtime, const IrModule *linked, Device *device,
                       VariantOptions options);
void variants_free(Variants *variants); /* accepts NULL */

/* Does ahead of time the part of a first selection that needs no arguments. Returns the kernel's
 * digest for the optimiser's cache, or NULL where that cache is not used. */
const char *variants_prepare(Variants *variants);

/* These return the variant for the arguments, or NULL on failure. If there is none yet,
 * variants_select makes one, while variants_request requests a build and fails with
 * ERROR_NEEDS_CODE. The site may be NULL. */
Variant *variants_select(Variants *variants, const IrArg *args, Error *err);
Variant *variants_request(Variants *variants, const IrArg *args, Site *site, Error *err);

/* Returns true only the first time that it is called for a variant. */
static inline bool variant_take_is_new(Variant *v)
{
    bool is_new = !v->was_selected;
    v->was_selected = true;
    return is_new;
}

/* Selects a variant, and passes its code to code_run. */
bool variants_run(Variants *variants, const IrArg *args, Cost *cost, Error *err);

#endif

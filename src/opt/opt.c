/* The table of passes, and the loop that runs them. After each pass the IR is verified, and printed
 * if TROIKA_DUMP names that pass. */
#include "opt/opt.h"

#include "base/settings.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "opt/analysis/dependence.h"
#include "opt/canonical/canonical.h"
#include "opt/lower/lower.h"
#include "opt/pipelines/pipelines.h"
#include "opt/prepare/prepare.h"
#include "opt/races/races.h"
#include "opt/recipe/recipe.h"
#include "opt/schedule/schedule.h"

#include <stdio.h>
#include <string.h>

static bool inline_calls(Opt *o)
{
    return opt_inline(o->b, o->err) && opt_resolve_geometry(o->b, o->err);
}

/* The source promises that the iterations of a concurrent loop are independent, so that need not be
 * proved. Its vector loops become parallel ones, since the schedule decides what is vectorised. */
static void mark_independent(IrNode *s)
{
    if (s->op == IR_FOR && s->role != IR_SEQUENTIAL && s->role != IR_UNROLLED)
        s->var->facts.independent = true;
    if (s->op == IR_FOR && s->role == IR_VECTORISED) s->role = IR_PARALLEL;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) mark_independent(*kid);
}

static bool canonicalise(Opt *o)
{
    LIST_FOR (func, o->b->module->funcs) opt_canonicalise(o->b, (*func)->body);
    return true;
}

static bool mark_independent_loops(Opt *o)
{
    mark_independent(o->kernel->body);
    return true;
}

static bool tidy(Opt *o)
{
    opt_tidy(o->b, o->kernel->body);
    return true;
}

static bool wrap_serial_code(Opt *o)
{
    lower_serial_code(o, o->kernel->body, IR_GROUP);
    return true;
}

/* When a pass runs: the kinds of device, and two flags. */
enum {
    /* The interpreter, but only for kernels that it cannot run as written, as it has no
     * sub-groups. */
    INTERPRETED = 1 << IR_AS_WRITTEN,
    PIPELINES = 1 << IR_PIPELINES,
    THREADS = 1 << IR_THREADS,
    LOCKSTEP = 1 << IR_LOCKSTEP,
    LAUNCHED = THREADS | LOCKSTEP,
    ALL = PIPELINES | LAUNCHED,
    OPTIONAL = 1 << 8, /* skipped if the user has turned the rewrites off */
    ANALYSED = 1 << 9, /* part of opt_canonical_form */
};

// clang-format off
static const struct {
    const char *name;
    bool (*run)(Opt *o);
    int when;
} passes[] = {
    {"inline",       inline_calls,               ALL | INTERPRETED | ANALYSED},
    {"quick",        lower_quick_math,           ALL},
    {"canonical",    canonicalise,               ALL | ANALYSED},
    {"promises",     mark_independent_loops,     ALL | ANALYSED},
    {"races",        races_repair,               ALL | INTERPRETED | ANALYSED},
    {"grids",        prepare_grids,              ALL | OPTIONAL | ANALYSED},
    {"boxes",        lower_linearise_grid,       ALL | INTERPRETED},
    {"exchanges",    lower_exchanges,            ALL | INTERPRETED},
    {"tidy",         tidy,                       ALL | ANALYSED},
    {"items",        lower_items_to_loops,       PIPELINES | THREADS | INTERPRETED},
    {"bounded",      pipelines_unroll_bounded,   PIPELINES | OPTIONAL},
    {"unroll",       lower_unrolled,             PIPELINES},
    {"shapes",       prepare_iteration_spaces,   LAUNCHED | OPTIONAL | ANALYSED},
    {"logic",        pipelines_unroll_logic,     PIPELINES | OPTIONAL},
    {"canonical",    canonicalise,               PIPELINES | OPTIONAL},
    {"windows",      prepare_unroll_short_loops, ALL | OPTIONAL | ANALYSED},
    {"canonical",    canonicalise,               ALL | ANALYSED},
    {"alternatives", prepare_alternatives,       ALL | ANALYSED},
    {"invariants",   prepare_invariants,         LAUNCHED | OPTIONAL},
    /* Again, since subscripts such as w[count++] have become constants. */
    {"windows",      prepare_unroll_short_loops, PIPELINES | OPTIONAL},
    {"canonical",    canonicalise,               PIPELINES | OPTIONAL},
    {"arrays",       pipelines_split_arrays,     PIPELINES | OPTIONAL},
    {"canonical",    canonicalise,               PIPELINES | OPTIONAL},
    {"accumulators", prepare_accumulators,       ALL | OPTIONAL},
    {"canonical",    canonicalise,               ALL | OPTIONAL},
    {"parallel",     prepare_parallel_loops,     ALL | OPTIONAL},
    {"contractions", prepare_contractions,       ALL | OPTIONAL},
    {"canonical",    canonicalise,               ALL | OPTIONAL},
    {"forward",      pipelines_forward_stores,   PIPELINES | OPTIONAL},
    {"canonical",    canonicalise,               PIPELINES | OPTIONAL},
    {"triangles",    prepare_triangles,          LAUNCHED | OPTIONAL},
    {"canonical",    canonicalise,               LAUNCHED | OPTIONAL},
    {"schedule",     recipe_schedule_nests,      LAUNCHED},
    {"tidy",         tidy,                       LAUNCHED},
    {"idle",         lower_idle_groups,          LAUNCHED | OPTIONAL},
    {"padding",      lower_padding,              LAUNCHED},
    {"partition",    lower_partition,            LAUNCHED},
    {"tidy",         tidy,                       LAUNCHED},
    {"peel",         lower_peel_edges,           THREADS | OPTIONAL},
    {"wide",         lower_wide_accesses,        LOCKSTEP},
    {"turn",         lower_transposed_loads,     THREADS},
    {"vectors",      lower_vectors,              THREADS},
    {"unroll",       lower_unrolled,             THREADS},
    {"boxes",        lower_linearise_grid,       LAUNCHED},
    {"tidy",         tidy,                       LAUNCHED},
    {"items",        lower_items_to_loops,       THREADS},
    {"atomics",      lower_private_atomics,      THREADS},
    {"canonical",    canonicalise,               THREADS},
    {"reductions",   lower_reductions,           LAUNCHED},
    {"halves",       lower_narrow_floats,        ALL},
    {"isolate",      wrap_serial_code,           LAUNCHED},
    {"lockstep",     lower_lockstep,             LOCKSTEP},
    {"tidy",         tidy,                       LAUNCHED},
    {"narrow",       lower_narrow_integers,      LOCKSTEP | OPTIONAL},
    {"launches",     lower_launches,             LAUNCHED},
};
// clang-format on

/* Stops after `last`, if that is not NULL. */
static bool run_passes(Opt *o, int wanted, bool (*last)(Opt *o))
{
    const char *dump = setting_text("TROIKA_DUMP", "");
    IrModule *module = o->b->module;
    for (int i = 0; i < COUNT_OF(passes); i++) {
        if (!(passes[i].when & wanted)) continue;
        if (module->as_written && (passes[i].when & OPTIONAL)) continue;
        if (!passes[i].run(o)) return false;
        edit_flatten(o->arena, o->kernel->body);
        if (strstr(dump, "passes") || strstr(dump, passes[i].name))
            fprintf(stderr, "# after %s\n%s\n", passes[i].name, ir_print(o->arena, module, false));
        if (!ir_verify(module, o->err))
            return ir_blame_maker(arena_printf(o->arena,
                                               "the pass '%s', which TROIKA_OPT=0 may avoid",
                                               passes[i].name),
                                  o->err);
        if (passes[i].run == last) break;
    }
    if (strstr(dump, "steps")) fputs(schedule_text(o->arena, o->schedule), stderr);
    return true;
}

const IrFunc *opt_take_driver(IrModule *module)
{
    module->funcs.capacity = --module->funcs.count;
    return *module->funcs.at++;
}

static bool run(Arena *arena, const OptRequest *request, int wanted, bool (*last)(Opt *o),
                OptResult *result, Error *err)
{
    IrBuilder b = {ir_module_clone(arena, request->linked)};
    Opt o = {arena,
             &b,
             b.module->funcs.at[0],
             request->limits,
             request->schedule,
             .err = err,
             .wanted_knobs = request->knobs,
             .schedule_path = request->schedule_path};
    guard_specialise(o.kernel, request->guard, request->args);
    bool ok = run_passes(&o, wanted, last);
    depend_close(&o);
    *result = (OptResult){
        b.module,           NULL, schedule_text(arena, o.schedule), o.knobs, o.remarks, o.race,
        .steps = o.schedule};
    if (ok && !last && (LAUNCHED & wanted)) result->driver = opt_take_driver(b.module);
    return ok;
}

bool opt_run(Arena *arena, const OptRequest *request, OptResult *result, Error *err)
{
    return run(arena, request, 1 << request->limits->execution, NULL, result, err);
}

RaceReport opt_find_races(Arena *arena, const OptRequest *request)
{
    OptResult result;
    Error ignored; /* nothing is found then */
    run(arena, request, 1 << request->limits->execution, races_repair, &result, &ignored);
    return result.race;
}

IrModule *opt_canonical_form(Arena *arena, const OptRequest *request, Error *err)
{
    OptResult result;
    if (!run(arena, request, ANALYSED, NULL, &result, err)) return NULL;
    if (!result.race.note && !result.race.has_waits) return result.module;
    error_set(err, "its threads may race");
    return NULL;
}

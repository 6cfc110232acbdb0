/* Compiles one OpenMP file: analyses and lowers each device construct, lowers the functions that
 * other files may call, and rewrites the text for the host compiler. */
#include "front/front.h"

#include "base/host.h"
#include "front/chains.h"
#include "front/openmp/device/device.h"
#include "front/openmp/host/host.h"
#include "front/openmp/team/team.h"
#include "ir/verify.h"

#include <string.h>

typedef struct Failure {
    int directive;
    const char *message;
} Failure;

typedef struct Front {
    Source source;
    Openmp openmp;
    IrBuilder builder;
    Lower lower;
    Bitcode code;
    Constructs constructs;
    Directives dropped;
    LIST(Failure) errors;
} Front;

bool front_has_flag(const FrontInput *in, const char *flag)
{
    LIST_FOR (given, in->flags)
        if (!strcmp(*given, flag)) return true;
    return false;
}

static void start_lowering(Front *f, Arena *arena, const FrontInput *in)
{
    f->builder.module = ir_module_new(arena);
    f->openmp = (Openmp){&f->source,
                         .features.arena = arena,
                         .declared.arena = arena,
                         .exported.arena = arena,
                         .in_system_headers.arena = arena,
                         .unlinkable.arena = arena,
                         .locks.arena = arena};
    f->lower = (Lower){.arena = arena,
                       .unit = &f->source.unit,
                       .b = &f->builder,
                       .code = &f->code,
                       .dialect = &openmp_dialect,
                       .dialect_state = &f->openmp};
    lower_start_file(&f->lower, in);
}

/* ---- Constructs ---- */

/* Errors are reported in the order of the text, whichever stage finds them. */
static void keep_error(Front *f, const Directive *d)
{
    const char *message = f->lower.error.message;
    LIST_FOR (earlier, f->errors)
        if (!strcmp(earlier->message, message)) return;
    LIST_PUSH(f->source.arena, f->errors, {0});
    int at = f->errors.count - 1;
    for (; at && f->errors.at[at - 1].directive > d->number; at--)
        f->errors.at[at] = f->errors.at[at - 1];
    f->errors.at[at] = (Failure){d->number, arena_strdup(f->source.arena, message)};
}

static void refuse(Front *f, const Directive *d, Place place, const char *cause)
{
    error_at(&f->lower.error, place, "%s", cause);
    keep_error(f, d);
}

/* Reports a directive that is missing from the tree. clang drops a statement that it cannot parse,
 * and with it the directive's probe. */
static void report_missing_probe(Front *f, const Directive *d)
{
    const UnitError *error = source_error_near(&f->source, d);
    if (d->error || !error)
        refuse(f, d, d->place,
               d->error ? d->error
                        : "this directive must stand before a statement in the body of a function; "
                          "move it");
    else
        refuse(f, d, error->place, error->message);
}

static void analyse(Lower *l, void *offload)
{
    offload_analyse(l, offload);
}

/* Returns an empty list if any instance fails. */
static Offloads analyse_instances(Front *f, Directive *d, Offloads peers)
{
    Offloads instances = {0};
    LIST_FOR (probe, d->instances) {
        Offload *o = NEW(f->source.arena, Offload);
        *o = (Offload){d, *probe, map_get(&f->source.functions, *probe), peers};
        if (!lower_attempt(&f->lower, analyse, o)) {
            keep_error(f, d);
            return (Offloads){0};
        }
        LIST_PUSH(f->source.arena, instances, o);
    }
    return instances;
}

static bool share_text(Offloads instances)
{
    LIST_FOR (o, instances)
        if (!host_can_share_text(instances.at[0], *o)) return false;
    return true;
}

static void analyse_construct(Front *f, Directive *d)
{
    if (!d->instances.count && d->keys.count && !d->error)
        LIST_PUSH(f->source.arena, f->dropped, d);
    else if (!d->instances.count)
        report_missing_probe(f, d);

    /* A second round gives all instances the same variables, and a third passes them alike. */
    Offloads peers = {0}, instances = analyse_instances(f, d, peers);
    for (int round = 2; round <= 3 && !share_text(instances); round++) {
        LIST_FOR (o, instances) LIST_PUSH(f->source.arena, peers, *o);
        instances = analyse_instances(f, d, peers);
    }
    if (!share_text(instances))
        refuse(
            f, d, d->place,
            "the instances of this template use different members or global variables here; name "
            "each in a clause, or give each kind of argument its own function");
    if (instances.count) LIST_PUSH(f->source.arena, f->constructs, instances);
}

/* OpenMP does not specify what a `target` inside another means. Early compilers treated the outer
 * one as `target data`, and programs written for them rely on that. */
static void reinterpret_nested_target(Front *f, Directive *d)
{
    if (d->leaves != LEAF_TARGET || !d->instances.count) return;
    LIST_FOR (clause, d->clauses)
        if (!(clause->leaves & LEAF_DATA)) return;
    LIST_FOR (each, f->source.directives) {
        const Directive *inner = *each;
        if (!(inner->leaves & LEAF_TARGET) || inner->shadow_begin <= d->shadow_begin ||
            inner->shadow_begin >= d->instances.at[0]->end)
            continue;
        d->leaves = LEAF_DATA;
        d->name = "target data";
        LIST_PUSH(f->source.arena, f->source.warnings,
                  arena_printf(f->source.arena,
                               "%s:%d:1: warning: this `target` holds another, so it is taken for "
                               "`target data` and its own code runs on the host; write that",
                               d->place.file, d->place.line));
        return;
    }
}

static void analyse_directives(Front *f)
{
    enum {
        OURS = LEAF_DECLARE_TARGET | LEAF_END_DECLARE_TARGET | LEAF_DECLARE_MAPPER | LEAF_REQUIRES
    };
    int region_end = 0;
    LIST_FOR (each, f->source.directives) {
        Directive *d = *each;
        if (d->leaves & OURS) {
            const char *fault = directive_fault(f->source.arena, d);
            if (fault) refuse(f, d, d->place, fault);
            LIST_PUSH(f->source.arena, f->dropped, d);
        } else if (d->shadow_begin < region_end) {
            continue;
        } else if (d->leaves & LEAVES_DEVICE) {
            reinterpret_nested_target(f, d);
            analyse_construct(f, d);
            if (d->leaves & LEAF_TARGET && d->instances.count) region_end = d->instances.at[0]->end;
        } else if (directive_asks_for_hardware(d)) {
            refuse(f, d, d->place,
                   "hardware stands in for a target region, and this is outside any; "
                   "put `#pragma omp target` with its map clauses before it");
        }
    }
}

static void lower_region(Lower *l, void *offload)
{
    offload_lower(l, offload);
}

static void lower_instances(Front *f, Offloads instances)
{
    unsigned features = 0;
    LIST_FOR (o, instances) features |= (*o)->features;
    LIST_FOR (o, instances) {
        if (features & (SEES_GEOMETRY | CALLS_OTHER_FILE)) capture_team_limits(&f->lower, *o);
        if (lower_attempt(&f->lower, lower_region, *o)) continue;
        keep_error(f, (*o)->directive);
        return;
    }

    /* The host has one copy of the region for all instances. */
    bool needs_threads = false;
    LIST_FOR (o, instances) needs_threads |= (*o)->needs_threads;
    LIST_FOR (o, instances) {
        (*o)->features = features;
        (*o)->needs_threads = needs_threads;
        if (needs_threads) (*o)->flags |= TROIKA_NO_REFERENCE;
    }
}

/* clang is not run for a file that only moves data. */
static bool lower_device_code(Front *f, Error *err)
{
    Constructs regions = {0};
    LIST_FOR (instances, f->constructs)
        if (instances->at[0]->directive->leaves & LEAF_TARGET)
            LIST_PUSH(f->source.arena, regions, *instances);
    bool has_code = regions.count;
    LIST_FOR (decl, f->source.declared)
        has_code |= (*decl)->is_function && (*decl)->is_defined && (*decl)->is_external;
    if (!has_code) return true;
    if (!device_compile(&f->lower, regions, err)) return f->errors.count;
    LIST_FOR (instances, regions) lower_instances(f, *instances);
    device_import_exported(&f->lower);
    return true;
}

/* ---- The result ---- */

/* The text that replaces a directive for which no runtime call is made. */
static const char *replacement_for(Host *h, const Directive *d)
{
    const Clause *order = directive_clause(d, CLAUSE_FENCE);
    if (order) return arena_printf(h->arena, "#pragma omp requires %s", order->text);
    return d->keys.count ? host_forbid_instances(h, d) : "";
}

static const char *rewrite(Front *f, Error *err)
{
    Arena *arena = f->source.arena;
    Host h = {arena,
              &f->source,
              &f->lower,
              {arena, f->source.input->text},
              .ahead = {.arena = arena},
              .end = {.arena = arena}};
    for (int i = f->constructs.count - 1; i >= 0; i--)
        if (!host_rewrite_construct(&h, f->constructs.at[i], err)) return NULL;
    LIST_FOR (d, f->dropped) host_replace_directive(&h, *d, replacement_for(&h, *d));
    return host_finish(&h, f->builder.module);
}

static TroikaRegion region_of(Arena *arena, const Offload *o)
{
    Place place = o->directive->place;
    TroikaItem *items = NEW_ARRAY(arena, TroikaItem, o->items.count + 1);
    for (int i = 0; i < o->items.count; i++) items[i] = o->items.at[i].fixed;
    return (TroikaRegion){{NULL, place.file, place.line, place.column, o->items.count, items},
                          o->flags,
                          o->holder->name,
                          o->kernel,
                          o->exact_kernel,
                          o->hardware,
                          o->refusal};
}

static bool report(const Front *f, Error *err)
{
    Text all = {.arena = f->source.arena};
    LIST_FOR (error, f->errors)
        if (!all.length || all.length + strlen(error->message) + 1 < sizeof err->message)
            text_printf(&all, "%s%s", all.length ? "\n" : "", error->message);
    memcpy(err->message, text_string(&all), all.length + 1);
    return false;
}

static bool fits_narrow_host(const IrNode *node, Place place, Error *err)
{
    if (node->place.file) place = node->place;
    const IrNode *moved = node->op == IR_LOAD                             ? node
                          : node->op == IR_STORE || node->op == IR_ATOMIC ? ir_kid(node, 1)
                                                                          : NULL;
    if (node->type.scalar == IR_LONG_DOUBLE)
        return error_at(err, place, "a 32-bit host has no long double in device code; use double");
    if (moved && moved->type.scalar == IR_PTR)
        return error_at(err, place,
                        "a 32-bit host has no pointers in device memory; copy this one to a local "
                        "variable before the region");
    LIST_FOR (kid, node->kids)
        if (!fits_narrow_host(*kid, place, err)) return false;
    return true;
}

static bool compile(Front *f, Arena *arena, const FrontInput *in, FrontOutput *out, Error *err)
{
    if (!source_parse(&f->source, err)) return false;
    start_lowering(f, arena, in);
    analyse_directives(f);
    if (!lower_device_code(f, err)) return false;
    if (f->errors.count) return report(f, err);
    LIST_FOR (func, f->builder.module->funcs)
        if (HOST_IS_NARROW && (*func)->body &&
            !fits_narrow_host((*func)->body, (*func)->place, err))
            return false;
    if (!ir_verify(f->builder.module, err)) return ir_blame_maker("the front end", err);
    *out = (FrontOutput){rewrite(f, err), f->builder.module, .warnings = f->source.warnings};
    LIST_FOR (each, f->lower.functions)
        out->has_weak_function |= (*each)->is_defined && (*each)->is_weak;
    LIST_FOR (instances, f->constructs)
        LIST_FOR (o, *instances)
            if ((*o)->directive->leaves & LEAF_TARGET)
                LIST_PUSH(arena, out->regions, region_of(arena, *o));
    return out->host_text != NULL;
}

/* A safety check that no target directive is left in the text. The host compiler would silently run
 * such a region on the host, so this simple scan confirms that the real one missed none. */
static bool is_free_of_targets(const char *text, const char *path, Error *err)
{
    for (Span rest = span_of(strstr(text, "directive") ? text : ""), found;
         (found = directive_find_attribute(rest)).begin; rest.begin = found.end)
        if (memmem(found.begin, (size_t)(found.end - found.begin), "target", strlen("target")))
            return error_set(err,
                             "%s spells a device directive as an attribute; write `%.*s` with "
                             "`#pragma omp`",
                             path, (int)(found.end - found.begin), found.begin);
    if (!strstr(text, "omp target")) return true;
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end))
        if (starts_with(t.begin, "#pragma omp target"))
            return error_set(err,
                             "a directive in %s was not understood: %.*s\n  this is a fault in "
                             "troika, not in your program; please report it",
                             path, (int)(t.end - t.begin), t.begin);
    return true;
}

bool front_compile(Arena *arena, const FrontInput *in, FrontOutput *out, Error *err)
{
    Front *f = NEW(arena, Front);
    Expansion *expansion = NEW(arena, Expansion);
    FrontInput whole = *in;
    whole.keeps_whole_library = true;
    if (!expand_directives(arena, in, expansion, err)) return false;
    in = &expansion->input;
    *out = (FrontOutput){expand_for_host(expansion, &(Edits){arena, in->text})};
    source_scan(&f->source, arena, in);
    f->source.expansion = expansion;
    f->source.warnings = expansion->warnings;
    bool ok = !f->source.concerns_devices ||
              (chains_check(arena, in->path, in->text, err) && compile(f, arena, in, out, err));
    unit_close(&f->source.unit);
    bitcode_close(&f->code);
    if (ok) return is_free_of_targets(out->host_text, in->path, err);
    if (in->language != FRONT_CXX || in->keeps_whole_library) return false;
    *err = (Error){0};
    return front_compile(arena, &whole, out, err);
}

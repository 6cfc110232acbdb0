/* Analyses one device construct: checks it, finds its items, and lowers a region to its kernels. */
#include "front/openmp/offload.h"

#include <ctype.h>
#include <string.h>

/* ---- Jumps out of a construct, which would skip its end ---- */

static bool has_label(const Node *tree, const char *name)
{
    if (!tree) return false;
    LIST_FOR (kid, tree->kids)
        if (has_label(*kid, name)) return true;
    return tree->kind == NODE_LABEL && !strcmp(tree->text, name);
}

static void check_jumps(Lower *l, const Offload *o, const Node *node, bool may_break,
                        bool may_continue)
{
    if (!node || node->kind == NODE_LAMBDA) return;
    const char *keyword = node->kind == NODE_RETURN                                     ? "return"
                          : node->kind == NODE_BREAK && !may_break                      ? "break"
                          : node->kind == NODE_CONTINUE && !may_continue                ? "continue"
                          : node->kind == NODE_GOTO && !has_label(o->probe, node->text) ? "goto"
                                                                                        : NULL;
    if (keyword)
        lower_fail(l, node->place,
                   "this `%s` leaves the `%s` construct of line %d, which must run "
                   "to its end; set a flag and test it afterwards",
                   keyword, o->directive->name, o->directive->place.line);
    bool is_loop = node->kind == NODE_FOR || node->kind == NODE_EACH || node->kind == NODE_DO ||
                   node->kind == NODE_UNSUPPORTED;
    LIST_FOR (kid, node->kids)
        check_jumps(l, o, *kid, may_break || is_loop || node->kind == NODE_SWITCH,
                    may_continue || is_loop);
}

/* ---- The clauses for hardware, which may stand on `target` or on a `parallel` inside it ---- */

static const char *only_word(Lower *l, const Directive *d, const Clause *clause)
{
    if (clause->words.count != 1)
        lower_fail(l, d->place, "the `%s` clause takes one name, as in %s(fir)", clause->name,
                   clause->name);
    const char *word = clause->words.at[0];
    return *word == '"' ? arena_strndup(l->arena, word + 1, strlen(word) - 2) : word;
}

static void read_hardware_clause(Lower *l, Offload *o, const Directive *d, const Clause *clause)
{
    if (clause->kind == CLAUSE_CHECK) o->flags |= TROIKA_CHECK;
    if (clause->kind == CLAUSE_CHECK && clause->words.count) o->compare = only_word(l, d, clause);
    if (clause->kind == CLAUSE_USE) o->flags |= TROIKA_SYNTHESIZE;
    if (clause->kind != CLAUSE_MODULE && clause->kind != CLAUSE_SYNTHESIZE) return;
    const char *name = only_word(l, d, clause);
    if (o->hardware && strcmp(o->hardware, name) != 0)
        lower_fail(l, d->place, "this region names both '%s' and '%s'; give each its own `target`",
                   o->hardware, name);
    o->hardware = name;
    o->flags |= clause->kind == CLAUSE_MODULE ? TROIKA_CORE : TROIKA_SYNTHESIZE;
}

static void read_hardware_clauses(Lower *l, Offload *o)
{
    Nodes probes = {0};
    ast_collect(l->arena, o->probe, NODE_PROBE, &probes);
    LIST_FOR (probe, probes) {
        if (directive_of(l, *probe)->leaves & LEAVES_DECLARATIVE) continue;
        const Directive *d = team_checked_directive(l, *probe);
        LIST_FOR (clause, d->clauses) read_hardware_clause(l, o, d, clause);
    }
    if (o->flags & TROIKA_CORE) o->flags &= ~(unsigned)TROIKA_SYNTHESIZE;
}

/* ---- Kernels ---- */

typedef struct Attempt {
    const Offload *offload;
    bool is_exact;
    IrFunc *kernel;
} Attempt;

static void bind_parameter(Lower *l, const Item *item)
{
    Variable variable = item->variable;
    bool is_address = item->passing == BY_ADDRESS;
    Value value = lower_parameter(
        l, variable.name, is_address ? ctype_pointer(l->unit, variable.type) : variable.type);
    IrNode *fixed = ir_use(l->b, l->func->params.at[l->func->params.count - 1]);
    if (variable.key == variable_this) l->frame->self = fixed;
    if (is_address) value = value_memory(variable.type, fixed);
    lower_bind(l, variable.key, item->is_variable ? value : value_scalar(variable.type, fixed));
}

static void define_kernel(Lower *l, void *context)
{
    const Attempt *attempt = context;
    const Offload *o = attempt->offload;
    const UnitError *error = unit_error_within(l->unit, o->probe->begin, o->probe->end - 1);
    if (error) lower_fail(l, error->place, "%s", error->message);
    Frame frame = {0};
    lower_begin_function(l, attempt->kernel, &frame);
    openmp_of(l)->region = o;
    *team_of(l) = (Team){.is_exact = attempt->is_exact};
    LIST_FOR (item, o->items)
        if (item->fixed.flags & TROIKA_PARAMETER) bind_parameter(l, item);
    unsupported_check_text(l, o->probe->begin, o->probe->end);
    team_lower_directive(l, o->probe);
    lower_end_function(l);
}

static const char *kernel_name(Lower *l, const Offload *o)
{
    char *stem = arena_printf(l->arena, "%s_line%d", o->holder->name, o->directive->place.line);
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    int earlier = 0;
    LIST_FOR (func, l->b->module->funcs) earlier += starts_with((*func)->name, stem);
    return earlier ? arena_printf(l->arena, "%s_%d", stem, earlier + 1) : stem;
}

static void remove_kernel(IrModule *module, const IrFunc *kernel)
{
    int kept = 0;
    LIST_FOR (func, module->funcs)
        if (*func != kernel) module->funcs.at[kept++] = *func;
    module->funcs.count = kept;
}

/* An error in a function is reported for each region that calls it, directly or not. */
static bool reaches_only_device_code(Lower *l, const Offload *o, IrFunc *kernel)
{
    lower_pending_functions(l);
    Functions reached = lower_reached_functions(l, kernel);
    LIST_FOR (function, reached) {
        if (!(*function)->error) continue;
        strcpy(l->error.message, (*function)->error); // NOLINT: it was copied from there
        return error_note(&l->error, "in '%s', which the region at %s:%d calls",
                          (*function)->decl->name, o->directive->place.file,
                          o->directive->place.line);
    }
    return true;
}

/* NULL, with l->error set, if it cannot be lowered in this form. */
static IrFunc *try_kernel(Lower *l, const Offload *o, bool is_exact)
{
    l->b->place = o->directive->place;
    Attempt attempt = {o, is_exact, ir_func_new(l->b, kernel_name(l, o), ir_type(IR_VOID))};
    attempt.kernel->is_kernel = true;
    openmp_of(l)->needs_exact = false;
    if (lower_attempt(l, define_kernel, &attempt) && reaches_only_device_code(l, o, attempt.kernel))
        return attempt.kernel;
    remove_kernel(l->b->module, attempt.kernel);
    return NULL;
}

/* Whether the code uses a static variable of the device. The host has a separate copy that the
 * check cannot synchronise, so such a region has no reference. */
static bool has_own_state(Lower *l, const IrNode *body)
{
    LIST_FOR (each, l->statics) {
        const IrVar *symbol = map_get(&l->symbols, each->decl);
        if (symbol && ir_mentions(body, symbol)) return true;
    }
    return false;
}

static void analyse_callees(Lower *l, Offload *o, IrFunc *kernel, bool is_exact)
{
    bool calls_other_files = false, has_state = has_own_state(l, kernel->body);
    Functions reached = lower_reached_functions(l, kernel);
    LIST_FOR (function, reached) {
        const IrNode *body = (*function)->ir->body;
        calls_other_files |=
            !body || (*function)->decl->is_weak ||
            team_function_features(l, (*function)->decl) & (HAS_CONSTRUCT | SEES_GEOMETRY);
        has_state |= body && has_own_state(l, body);
    }
    if (has_state || o->needs_threads || o->features & CALLS_CONSTRUCT)
        o->flags |= TROIKA_NO_REFERENCE;

    /* Only the linker will know whether functions of other files ask for their thread, so the exact
     * form is kept too. */
    const IrFunc *exact = calls_other_files && !is_exact && o->features & HAS_CONSTRUCT
                              ? try_kernel(l, o, true)
                              : NULL;
    if (exact) o->exact_kernel = exact->name;
}

static void lower_region(Lower *l, Offload *o)
{
    o->features = team_features(l, o->probe);
    IrFunc *kernel = try_kernel(l, o, false);
    bool is_exact = !kernel && openmp_of(l)->needs_exact;
    if (is_exact) kernel = try_kernel(l, o, true);
    if (!kernel && !(o->flags & TROIKA_CORE)) longjmp(*l->on_failure, 1);
    if (!kernel) {
        o->refusal = arena_strdup(l->arena, l->error.message);
        return;
    }
    o->kernel = kernel->name;
    if (o->flags & TROIKA_CORE) return;
    o->needs_threads = is_exact || o->features & HAS_TASK;
    analyse_callees(l, o, kernel, is_exact);
}

static void check_device_addresses(Lower *l, const Offload *o)
{
    LIST_FOR (clause, o->directive->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind < CLAUSE_IS_DEVICE_PTR || clause->kind > CLAUSE_USE_DEVICE_ADDR)
                continue;
            if (!variable_of(l->unit, ast_kid(o->probe, item->base.kid)).key)
                lower_fail(l, o->directive->place,
                           "'%s' is not a variable, so it cannot stand in "
                           "a `%s` clause; copy it to one",
                           item->text, clause->name);
        }
}

void offload_analyse(Lower *l, Offload *o)
{
    bool is_region = team_checked_directive(l, o->probe)->leaves & LEAF_TARGET;
    check_jumps(l, o, o->probe, false, false);
    check_device_addresses(l, o);
    if (is_region) read_hardware_clauses(l, o);
    l->b->place = o->directive->place;
    maps_add_clauses(l, o);
    if (!is_region) return;
    capture_variables(l, o);
    lower_region(l, o);
}

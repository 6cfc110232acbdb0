/* Analyses one device construct: checks it, and finds its items. */
#include "front/openmp/offload.h"

#include <string.h>

/* ---- Jumps out of a construct, which would skip its end ---- */

static bool has_label(const Node *tree, const char *name)
{
    if (!tree) return false;
    LIST_FOR (kid, tree->kids)
        if (has_label(*kid, name)) return true;
    return tree->kind == NODE_LABEL && !strcmp(tree->text, name);
}

static void check_jumps(Lower *l, const Node *probe, const Node *node, bool may_break,
                        bool may_continue)
{
    if (!node || node->kind == NODE_LAMBDA) return;
    const char *keyword = node->kind == NODE_RETURN                                  ? "return"
                          : node->kind == NODE_BREAK && !may_break                   ? "break"
                          : node->kind == NODE_CONTINUE && !may_continue             ? "continue"
                          : node->kind == NODE_GOTO && !has_label(probe, node->text) ? "goto"
                                                                                     : NULL;
    if (keyword)
        lower_fail(l, node->place,
                   "this `%s` leaves the `%s` construct of line %d, which must run "
                   "to its end; set a flag and test it afterwards",
                   keyword, directive_of(l, probe)->name, directive_of(l, probe)->place.line);
    bool is_loop = node->kind == NODE_FOR || node->kind == NODE_LOOP;
    LIST_FOR (kid, node->kids)
        check_jumps(l, probe, *kid, may_break || is_loop || node->kind == NODE_SWITCH,
                    may_continue || is_loop);
}

void construct_check(Lower *l, const Node *probe)
{
    const Directive *d = directive_of(l, probe);
    l->b->place = d->place;
    const char *fault = directive_fault(l->arena, d);
    if (fault) lower_fail(l, d->place, "%s", fault);
    const UnitError *error = unit_error_within(l->unit, probe->begin, ast_kid(probe, 0)->begin - 1);
    if (error) lower_fail(l, d->place, "in a clause of this directive: %s", error->message);
    if (probe->kids.count != d->probed.count + 1)
        lower_fail(l, d->place, "a clause of this directive is not a valid expression; check each");
    Nodes loops = source_loops(source_of(l), probe);
    check_jumps(l, probe, loops.count ? ast_kid(loops.at[loops.count - 1], 3) : probe, false,
                loops.count > 0);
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
        construct_check(l, *probe);
        const Directive *d = directive_of(l, *probe);
        LIST_FOR (clause, d->clauses) read_hardware_clause(l, o, d, clause);
    }
    if (o->flags & TROIKA_CORE) o->flags &= ~(unsigned)TROIKA_SYNTHESIZE;
}

/* ---- The construct ---- */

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
    bool is_region = o->directive->leaves & LEAF_TARGET;
    construct_check(l, o->probe);
    check_device_addresses(l, o);
    if (is_region) read_hardware_clauses(l, o);
    l->b->place = o->directive->place;
    maps_add_clauses(l, o);
    if (!is_region) return;
    capture_variables(l, o);
    const UnitError *error = unit_error_within(l->unit, o->probe->begin, o->probe->end - 1);
    if (error && !(o->flags & TROIKA_CORE)) lower_fail(l, error->place, "%s", error->message);
    unsupported_check_text(l, o->probe->begin, o->probe->end);
}

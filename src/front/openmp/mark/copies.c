/* The private copies that data-sharing clauses ask for, and the values that outlive them. clang
 * supplies their constructors, assignments and destructors. */
#include "front/openmp/mark/marker.h"

#include <string.h>

static Variable variable_in(Marker *m, const Clause *clause, const ListItem *item)
{
    Variable variable = variable_of(m->unit, ast_kid(m->site->probe, item->base.kid));
    if (!variable.key || item->sections.count || variable.key == variable_this)
        lower_fail(m->l, m->site->directive->place,
                   "'%s' is not a variable, so it cannot stand in a `%s` clause; copy it to one",
                   item->text, clause->name);
    return variable;
}

static Copied copied_of(Marker *m, const Clause *clause, const ListItem *item)
{
    Copied copied = {variable_in(m, clause, item)};
    LIST_FOR (probe, m->site->directive->instances)
        copied.is_array |= ast_kid(*probe, item->base.kid)->type->kind == CTYPE_ARRAY;
    return copied;
}

/* ---- Copying ---- */

static bool is_copied_as_bytes(const Marker *m, const Copied *copied)
{
    return copied->is_array &&
           (!m->unit->is_cxx || ctype_has_variable_length(copied->variable.type));
}

static void put_assignment(Marker *m, const Copied *copied, const char *to, const char *from)
{
    const char *box = arena_printf(m->arena, "__troika_box<__typeof__(%s)>", to);
    if (is_copied_as_bytes(m, copied))
        marker_put(m, "__builtin_memcpy((void*)&%s,(void*)&%s,sizeof %s);", to, from, to);
    else if (copied->is_array)
        marker_put(m, "*(%s*)&%s=*(%s*)&%s;", box, to, box, from);
    else
        marker_put(m, "%s=%s;", to, from);
}

static void declare_copy(Marker *m, const Copied *copied, bool is_private)
{
    const char *from = marker_original(m, copied->variable), *type = marker_new_name(m);
    marker_put(m, "typedef __typeof__(%s)%s;", from, type);
    const char *name = marker_redeclare(m, copied->variable, is_private);
    marker_put(m, "%s", marker_alignment(m, copied->variable));
    if (is_copied_as_bytes(m, copied)) {
        marker_put(m, "%s %s;", type, name);
        put_assignment(m, copied, name, from);
    } else if (copied->is_array) {
        marker_put(m, "__troika_box<%s>%s$$(*(__troika_box<%s>*)&%s);%s&%s=%s$$.value;", type, name,
                   type, from, type, name, name);
    } else {
        marker_put(m, m->unit->is_cxx ? "%s %s(%s);" : "%s %s=%s;", type, name, from);
    }
}

static void declare_private(Marker *m, Variable variable)
{
    const char *type = marker_type(m, variable);
    marker_put(m, "%s%s %s;", marker_alignment(m, variable), type,
               marker_redeclare(m, variable, true));
}

/* ---- Which variables need a copy ---- */

/* Whether the construct might change the original variable, which it can reach only through an
 * alias. */
static bool may_change(Marker *m, const Node *probe, const Decl *variable)
{
    const Directive *d = m->site->directive;
    if (!variable || directive_listing(d, CLAUSE_LASTPRIVATE, variable->name)) return true;
    if (variable->is_const && !variable->is_reference) return false;
    if (d->leaves & LEAF_TARGET) /* there the original is the runtime's own copy */
        return directive_listing(d, CLAUSE_MAP, variable->name);
    Node *function = ast_definition(m->unit, map_get(&m->source->functions, probe));
    return variable->is_static || variable->is_reference || ast_contains(function, NODE_LAMBDA) ||
           ast_uses(function, variable) & AST_ESCAPES;
}

typedef struct Needs {
    bool snapshot; /* before the teams or threads start, since they might change the original */
    bool own_copy;
} Needs;

/* Copying a scalar costs nothing. An aggregate that is only read needs at most one copy for all
 * threads. */
static Needs needs_of(Marker *m, const ListItem *item)
{
    const Directive *d = m->site->directive;
    Needs needs = {.own_copy = directive_listing(d, CLAUSE_ALLOCATE, item->base.text)};
    LIST_FOR (probe, d->instances) {
        Node *name = ast_kid(*probe, item->base.kid), *body = ast_kid(*probe, 0);
        const Decl *decl = ast_variable(name);
        bool is_last = directive_listing(d, CLAUSE_LASTPRIVATE, item->base.text);
        bool notices = d->leaves != LEAF_TARGET && ctype_notices_copies(m->unit, name->type);
        needs.own_copy |= notices;
        if (decl && !is_last &&
            ((decl->is_const && !decl->is_reference) || !ast_mentions(body, decl)))
            continue;
        bool forks = d->leaves & (LEAF_TEAMS | LEAF_PARALLEL),
             changes = may_change(m, *probe, decl);
        bool is_shared = !ctype_is_scalar(name->type) && decl && ast_uses(body, decl) <= AST_READ;
        needs.snapshot |= forks && changes;
        needs.own_copy |= is_shared ? changes && !forks : changes || d->leaves != LEAF_TARGET;
    }
    return needs;
}

/* Whether each thread has its own variable where a task is created. */
static bool is_private_here(Marker *m, Variable variable)
{
    const Site *fork = m->site->outer;
    while (fork && !(fork->directive->leaves & (LEAF_TEAMS | LEAF_PARALLEL))) fork = fork->outer;
    if (m->site->directive->leaves & LEAF_PARALLEL) return false;
    const Spelling *spelling = marker_spelling(m, variable);
    if (spelling)
        return spelling->is_private &&
               (!fork || spelling - m->spellings.at >= fork->first_own_spelling);
    if (variable.decl->is_static || variable.decl->is_reference) return false;
    return fork ? variable.decl->begin >= fork->probe->begin
                : !m->region || offload_declares(m->region, variable.decl);
}

/* A task gets its own copy of whatever is not shared where it is created. */
static void copy_for_task(Marker *m)
{
    Node *probe = m->site->probe, *body = ast_kid(probe, 0);
    const Directive *d = m->site->directive;
    if (!(d->leaves & (LEAF_TASK | LEAF_TASKLOOP)) || directive_clause(d, CLAUSE_DEFAULT)) return;
    Nodes names = {0};
    Map seen = {0};
    ast_collect(m->arena, body, NODE_NAME, &names);
    LIST_FOR (name, names) {
        Variable variable = variable_of(m->unit, *name);
        const Decl *decl = variable.decl;
        if (!decl || map_get(&seen, decl) || decl->begin >= probe->begin) continue;
        map_put(m->arena, &seen, decl, *name);
        bool is_listed = loops_count_with(m, variable);
        LIST_FOR (clause, d->clauses) is_listed |= !!directive_listing(d, clause->kind, decl->name);
        if (!is_listed && is_private_here(m, variable) &&
            (ast_uses(body, decl) > AST_READ || may_change(m, probe, decl) ||
             ctype_notices_copies(m->unit, variable.type)))
            declare_copy(m, &(Copied){variable, .is_array = variable.type->kind == CTYPE_ARRAY},
                         true);
    }
}

/* ---- The pieces ---- */

void copies_put_broadcasts(Marker *m)
{
    LIST_FOR (clause, m->site->directive->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind != CLAUSE_COPYPRIVATE) continue;
            Copied copied = copied_of(m, clause, item);
            if (ctype_has_variable_length(copied.variable.type))
                lower_fail(m->l, m->site->directive->place,
                           "`copyprivate` cannot pass '%s' on here; write the value to a shared "
                           "variable and read it back",
                           item->text);
            int index = m->site->marking->broadcast_count++;
            const char *own = marker_variable(m, copied.variable);
            const char *shared = arena_printf(
                m->arena, "(*(__typeof__(%s)*)__troika_given_address(%d))", own, GIVEN_OUT);
            marker_open(m, PIECE_SIZE, index);
            marker_put_number(m, arena_printf(m->arena, "(long long)sizeof(%s)", own));
            marker_put(m, "}");
            marker_open(m, PIECE_SEND, index);
            marker_put(m, "__builtin_memcpy((void*)&%s,(void*)&%s,sizeof %s);}", shared, own, own);
            marker_open(m, PIECE_RECEIVE, index);
            put_assignment(m, &copied, own, shared);
            marker_put(m, "}");
        }
}

/* A variable whose last value cannot be found by the iteration's number gets no copy. The
 * iterations then run in order, and set the original. */
static bool is_in_place(const Site *site, const Clause *clause)
{
    return site->loops.count &&
           (!site->marking->is_rectangular || clause_has_word(clause, "conditional") ||
            (clause->kind == CLAUSE_LINEAR && !site->marking->is_perfect));
}

static void prepare_last_value(Marker *m, const Clause *clause, const ListItem *item)
{
    Site *site = m->site;
    Copied copied = copied_of(m, clause, item);
    if (loops_count_with(m, copied.variable)) return;
    site->marking->has_last_values = true;
    site->marking->needs_order |= is_in_place(site, clause);
    if (is_in_place(site, clause)) return;
    copied.original = marker_original(m, copied.variable);
    if (clause->kind == CLAUSE_LINEAR) {
        copied.start = marker_new_name(m), copied.step = marker_new_name(m);
        marker_put(m, "__typeof__(%s)%s=%s;long long %s=%s;", copied.original, copied.start,
                   copied.original, copied.step,
                   clause->value.kid ? marker_operand(m, clause->value) : "1");
        site->marking->has_linear = true;
    }
    site->marking->reads_originals |=
        copied.start || directive_listing(site->directive, CLAUSE_FIRSTPRIVATE, item->base.text);
    LIST_PUSH(m->arena, site->last_values, copied);
}

static bool is_set_in_place(const Site *site, const ListItem *item)
{
    const Clause *last = directive_listing(site->directive, CLAUSE_LASTPRIVATE, item->base.text);
    return last && is_in_place(site, last);
}

void copies_prepare(Marker *m)
{
    const Directive *d = m->site->directive;
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items)
            if (clause->kind == CLAUSE_LASTPRIVATE || clause->kind == CLAUSE_LINEAR)
                prepare_last_value(m, clause, item);
    marker_put(m, "{");
    m->site->open_braces++;
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind != CLAUSE_FIRSTPRIVATE || is_set_in_place(m->site, item)) continue;
            Copied copied = copied_of(m, clause, item);
            if (needs_of(m, item).snapshot) declare_copy(m, &copied, false);
        }
    m->site->first_own_spelling = m->spellings.count;
}

static void declare_privates(Marker *m)
{
    const Site *site = m->site;
    const Directive *d = site->directive;
    Nodes counters = loops_further_counters(m);
    LIST_FOR (counter, counters) {
        Variable variable = variable_of(m->unit, *counter);
        if (d->leaves & (LEAF_DISTRIBUTE | LEAF_FOR | LEAF_LOOP) &&
            !directive_listing(d, CLAUSE_PRIVATE, variable.text) &&
            !directive_listing(d, CLAUSE_LASTPRIVATE, variable.text))
            declare_private(m, variable);
    }
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items)
            if (clause->kind == CLAUSE_PRIVATE &&
                !loops_count_with(m, variable_in(m, clause, item)))
                declare_private(m, variable_in(m, clause, item));

    /* The copy of `sections` starts from the original, so it is right whichever section sets it
     * last, or if none does. */
    LIST_FOR (last, site->last_values) {
        if (last->start || directive_listing(d, CLAUSE_FIRSTPRIVATE, last->variable.text)) continue;
        if (d->leaves & LEAF_SECTIONS)
            declare_copy(m, last, true);
        else
            declare_private(m, last->variable);
    }
}

void copies_open_scopes(Marker *m)
{
    marker_open_scope(m, PIECE_FIRSTPRIVATE);
    LIST_FOR (clause, m->site->directive->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind != CLAUSE_FIRSTPRIVATE || is_set_in_place(m->site, item)) continue;
            Copied copied = copied_of(m, clause, item);
            if (needs_of(m, item).own_copy) declare_copy(m, &copied, true);
        }
    copy_for_task(m);
    marker_open_scope(m, PIECE_PRIVATE);
    declare_privates(m);
}

void copies_declare_linear(Marker *m)
{
    LIST_FOR (last, m->site->last_values)
        if (last->start)
            marker_put(m, "__typeof__(%s)%s=%s+__troika_given(%d)*%s;", last->start,
                       marker_redeclare(m, last->variable, true), last->start, GIVEN_TRIP,
                       last->step);
}

void copies_put_last_values(Marker *m)
{
    if (!m->site->last_values.count) return;
    marker_open(m, PIECE_LAST_VALUES, 0);
    LIST_FOR (last, m->site->last_values)
        put_assignment(m, last, last->original, marker_variable(m, last->variable));
    marker_put(m, "}");
}

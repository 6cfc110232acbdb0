/* The host's copy of a region: the check's reference, a core's twin, and what runs on the host.
 *
 * Usually its directives are dropped, so that it runs in order, and its variables are reached
 * through the parameters that the runtime gives. A region that can tell its threads apart is never
 * a reference. It keeps the host's variables, and leaves `parallel` to the host compiler. */
#include "front/openmp/host.h"

#include <string.h>

typedef struct Spelling {
    const void *key;
    const char *text;
} Spelling;

typedef struct Copy {
    Host *h;
    Unit *unit;
    const Offload *offload;
    bool is_template, may_contract;
    LIST(Spelling) spellings; /* of variables, innermost last */
    int serial;
    bool is_in_parallel, has_thread_limit, has_teams;
} Copy;

/* What stands before and after a statement. */
typedef struct Brackets {
    Text *before;
    const char *after;
} Brackets;

static void open_with(Copy *c, Brackets *b, const char *before, const char *after)
{
    text_printf(b->before, "%s", before);
    b->after = arena_printf(c->h->arena, "%s%s", after, b->after);
}

/* ---- Variables ---- */

static const char *spelling_of(const Copy *c, Variable variable)
{
    for (int i = c->spellings.count - 1; i >= 0; i--)
        if (c->spellings.at[i].key == variable.key) return c->spellings.at[i].text;
    return variable.text;
}

static const char *new_name(Copy *c)
{
    return arena_printf(c->h->arena, "__troika_v%d", c->serial++);
}

/* Declares what the variable means from here on. It keeps its name, unless C++ may qualify that. */
static const char *redeclare(Copy *c, Brackets *b, Variable variable, const char *type,
                             const char *rest)
{
    bool keeps_name =
        !c->unit->is_cxx || (variable.decl && variable.decl->is_local) || c->offload->needs_threads;
    const char *name = keeps_name ? variable.name : new_name(c);
    open_with(c, b, arena_printf(c->h->arena, "{%s %s%s;", type, name, rest), "}");
    LIST_PUSH(c->h->arena, c->spellings, {variable.key, name});
    return name;
}

static const char *type_of(Copy *c, Variable variable)
{
    return arena_printf(c->h->arena, "__typeof__(%s)", spelling_of(c, variable));
}

/* Returns the name of a pointer to an object of the variable's type. */
static const char *point_at(Copy *c, Brackets *b, Variable variable, const char *address)
{
    const char *name = new_name(c), *type = type_of(c, variable);
    open_with(c, b, arena_printf(c->h->arena, "{%s*%s=(%s*)%s;", type, name, type, address), "}");
    return name;
}

static const char *point_at_original(Copy *c, Brackets *b, Variable variable)
{
    return point_at(c, b, variable, arena_printf(c->h->arena, "&%s", spelling_of(c, variable)));
}

static void copy_from(Copy *c, Brackets *b, Variable variable, const char *pointer)
{
    if (variable.type->kind != CTYPE_ARRAY) {
        redeclare(c, b, variable, type_of(c, variable), arena_printf(c->h->arena, "=*%s", pointer));
        return;
    }
    if (variable.decl && variable.decl->is_const) return;
    const char *name = redeclare(c, b, variable, type_of(c, variable), "");
    text_printf(b->before, "__builtin_memcpy((void*)%s,(void*)%s,sizeof %s);", name, pointer, name);
}

static void bind_parameter(Copy *c, Brackets *b, const Item *item, int number)
{
    Arena *arena = c->h->arena;
    Variable variable = item->variable;
    bool is_own = item->fixed.kind == TROIKA_COPY || (item->passing == BY_VALUE && variable.decl);
    if (!item->is_variable || (c->offload->needs_threads && !is_own)) return;
    const char *slot = arena_printf(arena, "%s__troika_parameters[%d]",
                                    item->passing == BY_ADDRESS ? "*(void**)" : "", number);
    const char *pointer = point_at(c, b, variable, slot);
    if (variable.key != variable_this && (item->passing == BY_VALUE || c->offload->needs_threads))
        copy_from(c, b, variable, pointer);
    else if (c->unit->is_cxx && variable.decl && variable.decl->is_local)
        redeclare(c, b, variable, arena_printf(arena, "%s&", type_of(c, variable)),
                  arena_printf(arena, "=*%s", pointer));
    else
        LIST_PUSH(arena, c->spellings, {variable.key, arena_printf(arena, "(*%s)", pointer)});
}

/* ---- Directives that are dropped ---- */

/* A sum or a product starts afresh, in a wider type: the rounding errors of a long sum in order
 * would swamp those of any device. Other reductions work on the original. */
static void reduce(Copy *c, Brackets *b, Node *probe, const Clause *clause, Variable variable)
{
    bool multiplies = clause_has_word(clause, "*");
    IrScalar scalar = variable.type->ir.scalar;
    if (!multiplies && !clause_has_word(clause, "+") && !clause_has_word(clause, "-")) return;
    if (variable.type->kind != CTYPE_NUMBER || scalar == IR_BOOL || c->is_template) return;
    const char *type = type_of(c, variable);
    if (ir_is_float(variable.type->ir) && variable.decl && !c->offload->needs_threads &&
        !(ast_uses(ast_kid(probe, 0), variable.decl) & AST_ESCAPES)) {
        type = scalar == IR_F32 ? "double" : "long double";
        open_with(c, b,
                  "\n#pragma GCC diagnostic push\n"
                  "#pragma GCC diagnostic ignored \"-Wdouble-promotion\"\n"
                  "#pragma GCC diagnostic ignored \"-Wconversion\"\n"
                  "#pragma GCC diagnostic ignored \"-Wfloat-conversion\"\n",
                  "\n#pragma GCC diagnostic pop\n");
    }
    const char *original = point_at_original(c, b, variable);
    const char *own = redeclare(c, b, variable, type, multiplies ? "=1" : "=0");
    open_with(c, b, "",
              arena_printf(c->h->arena, "*%s%s=%s;", original, multiplies ? "*" : "+", own));
}

static void privatise(Copy *c, Brackets *b, Node *probe)
{
    const Directive *d = source_directive(c->h->source, probe);
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items) {
            if (!item->base.kid || item->sections.count) continue;
            Variable variable = variable_of(c->unit, ast_kid(probe, item->base.kid));
            if (!variable.key || (variable.decl && variable.decl->is_const)) continue;
            if (clause->kind == CLAUSE_REDUCTION) reduce(c, b, probe, clause, variable);
            bool is_copied = probe == c->offload->probe && !c->has_teams;
            if (clause->kind == CLAUSE_FIRSTPRIVATE && !is_copied &&
                !directive_listing(d, CLAUSE_LASTPRIVATE, item->base.text))
                copy_from(c, b, variable, point_at_original(c, b, variable));
        }
    Nodes privates = source_privates(c->h->source, probe);
    LIST_FOR (name, privates) {
        Variable variable = variable_of(c->unit, *name);
        bool is_counter = !directive_listing(d, CLAUSE_PRIVATE, variable.name);
        bool keeps_last = is_counter && (d->leaves == LEAF_SIMD || d->leaves == LEAF_LOOP) &&
                          strcmp(spelling_of(c, variable), variable.text) != 0;
        if (variable.key && !keeps_last) redeclare(c, b, variable, type_of(c, variable), "");
    }
}

/* ---- Teams and threads, for a region that can tell ---- */

/* Teams run one after another. Where work is shared among them, or a function may ask for its
 * team, there is one. */
static void open_teams(Copy *c, Brackets *b, const Directive *d)
{
    const Clause *count = directive_clause(d, CLAUSE_NUM_TEAMS);
    const Clause *limit = directive_clause(d, CLAUSE_THREAD_LIMIT);
    if (limit) {
        open_with(c, b, arena_printf(c->h->arena, "{long __troika_limit=%s;", limit->value.text),
                  "}");
        c->has_thread_limit = true;
    }
    if (!count || c->offload->features & (SHARES_AMONG_TEAMS | CALLS_FOR_TEAM)) return;
    open_with(c, b,
              arena_printf(c->h->arena,
                           "{int __troika_teams=%s,__troika_team;"
                           "for(__troika_team=0;__troika_team<__troika_teams;__troika_team++){",
                           count->value.text),
              "}}");
    c->has_teams = true;
}

static bool is_for_host_compiler(const Clause *clause, unsigned leaves)
{
    if (clause->kind == CLAUSE_IF)
        return !clause->words.count || clause_has_word(clause, "parallel");
    return clause->leaves & leaves && clause->kind > CLAUSE_ORDER &&
           clause->kind != CLAUSE_DEFAULT && clause->kind != CLAUSE_NOWAIT &&
           clause->kind != CLAUSE_NUM_THREADS && clause->kind < CLAUSE_USE;
}

static void keep_parallel(Copy *c, Brackets *b, const Directive *d)
{
    unsigned leaves = d->leaves & ~(unsigned)(LEAF_TARGET | LEAF_TEAMS | LEAF_DISTRIBUTE);
    text_printf(b->before, "\n#pragma omp %s", strstr(d->name, "parallel"));
    LIST_FOR (clause, d->clauses)
        if (is_for_host_compiler(clause, leaves)) text_printf(b->before, " %s", clause->text);
    const Clause *threads = directive_clause(d, CLAUSE_NUM_THREADS);
    if (threads && c->has_thread_limit)
        text_printf(b->before, " num_threads((%s)<__troika_limit?(%s):__troika_limit)",
                    threads->value.text, threads->value.text);
    else if (threads || c->has_thread_limit)
        text_printf(b->before, " num_threads(%s)",
                    threads ? threads->value.text : "__troika_limit");
    text_printf(b->before, "\n");
    c->is_in_parallel = true;
}

/* ---- The walk ---- */

static void walk(Copy *c, Node *node);

static bool stays_as_written(const Copy *c, const Directive *d)
{
    if (d->leaves & LEAF_DECLARE_REDUCTION) return true;
    if (d->leaves & LEAF_ATOMIC) /* the host's threads may run their regions at once */
        return c->is_in_parallel || !directive_has_clause(d, "compare");
    if (!c->offload->needs_threads || d->leaves & LEAF_PARALLEL) return false;
    return c->is_in_parallel ||
           d->leaves & (LEAF_TASK | LEAF_TASKLOOP | LEAF_TASKGROUP | LEAF_TASKWAIT);
}

static void walk_construct(Copy *c, Node *probe, Brackets *b)
{
    const Directive *d = source_directive(c->h->source, probe);
    Copy outer = *c;
    bool has_threads = c->offload->needs_threads;
    if (has_threads) open_teams(c, b, d);
    if (has_threads && d->leaves & LEAF_PARALLEL)
        keep_parallel(c, b, d);
    else if (!stays_as_written(c, d))
        privatise(c, b, probe);
    c->may_contract &= !(d->leaves & LEAF_ATOMIC);
    if (!(d->leaves & LEAVES_DECLARATIVE)) walk(c, ast_kid(probe, 0));
    outer.serial = c->serial;
    *c = outer;
}

static void walk_probe(Copy *c, Node *probe)
{
    const Directive *d = source_directive(c->h->source, probe);
    if (d->leaves & LEAVES_DECLARATIVE) return;
    Text before = {.arena = c->h->arena};
    Brackets b = {&before, ""};
    walk_construct(c, probe, &b);
    if (!stays_as_written(c, d)) host_replace_directive(c->h, d, text_string(&before));
    host_append(c->h, probe, b.after);
}

/* gcc has no way to turn contraction off for one statement, so each product is made opaque. */
static bool is_contractible(const Copy *c, Node *node)
{
    return c->may_contract && ast_is_binary(node, CXBinaryOperator_Mul) &&
           node->type->kind == CTYPE_NUMBER && ir_is_float(node->type->ir) &&
           !ast_is_plain_data(c->unit, node);
}

static void walk(Copy *c, Node *node)
{
    Host *h = c->h;
    const Node *region = c->offload->probe;
    if (!node || node->begin < region->begin || node->end > region->end) return;
    if (node->kind == NODE_PROBE) {
        walk_probe(c, node);
        return;
    }
    const char *answer = c->has_teams && node->kind == NODE_CALL ? team_host_answer(node) : NULL;
    if (answer) host_replace_node(h, node, answer);
    Variable variable = variable_of(c->unit, node);
    const char *text = variable.key ? spelling_of(c, variable) : NULL;
    if (text && strcmp(text, variable.text) != 0) {
        bool is_implied = node->begin == node->end; /* `this` */
        host_replace_node(h, node, is_implied ? arena_printf(h->arena, "%s->", text) : text);
        return;
    }
    bool is_product = is_contractible(c, node) && !map_get(&h->replaced, node);
    if (is_product) {
        map_put(h->arena, &h->replaced, node, node);
        edits_insert(
            &h->edits, source_offset(h->source, node->begin),
            arena_printf(h->arena, "__troika_rounded_%s(", ir_scalars[node->type->ir.scalar].name));
    }
    LIST_FOR (kid, node->kids) walk(c, *kid);
    if (is_product) edits_insert(&h->edits, source_offset(h->source, node->end), ")");
}

void host_copy_region(Host *h, const Offload *o, bool is_template, Text *before, Text *after)
{
    Copy c = {h, &h->source->unit, o, is_template};
    c.may_contract = host_may_contract(h) && !is_template && !o->needs_threads;
    Brackets b = {before, ""};
    int number = 0;
    LIST_FOR (item, o->items)
        if (item->fixed.flags & TROIKA_PARAMETER) bind_parameter(&c, &b, item, number++);
    if (o->needs_threads && o->features & HAS_TASK)
        open_with(&c, &b, "\n#pragma omp taskgroup\n{", "}");
    walk_construct(&c, o->probe, &b);
    text_printf(after, "%s", b.after);
}

/* Writes the host's copy of a region. It is the check's reference, the software twin of a core, and
 * what runs when the region stays on the host.
 *
 * Usually its directives are dropped, so that it runs in order, and it reaches its variables
 * through parameters that the runtime supplies. A region that can tell its threads apart is never
 * used as a reference. Its copy keeps the host's variables, and leaves `parallel` to the host
 * compiler. */
#include "front/openmp/header.h"
#include "front/openmp/host/host.h"
#include "front/syntax/lambdas.h"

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
    const Directive *directive; /* the innermost */
    LIST(Spelling) spellings;   /* of variables, innermost last */
    Nodes rewritten;            /* nodes that were replaced whole, with their variables */
    int serial;
    bool is_in_parallel, has_thread_limit, has_teams;
} Copy;

/* The text to put before and after a statement. */
typedef struct Surround {
    Text *before;
    const char *after;
} Surround;

static void surround_with(Copy *c, Surround *b, const char *before, const char *after)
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

/* Declares a new variable that stands for this one from here on. It keeps the name, unless C++ code
 * may refer to it by a qualified name. */
static const char *redeclare(Copy *c, Surround *b, Variable variable, const char *type,
                             const char *rest)
{
    bool keeps_name = !c->unit->is_cxx || (variable.decl && !variable.decl->is_static) ||
                      c->offload->needs_threads;
    const char *name = keeps_name ? variable.name : new_name(c);
    surround_with(c, b,
                  arena_printf(c->h->arena, "{%s %s%s%s;", type, name,
                               directive_alignment(c->h->arena, c->directive, variable.name), rest),
                  "}");
    LIST_PUSH(c->h->arena, c->spellings, {variable.key, name});
    return name;
}

static const char *integer_name(Copy *c, int64_t size_bytes, bool is_signed)
{
    static const char *const widths[] = {
        [1] = "char", [2] = "short", [4] = "int", [8] = "long long"};
    return arena_printf(c->h->arena, "%s %s", is_signed ? "signed" : "unsigned",
                        widths[size_bytes]);
}

static const char *type_of(Copy *c, Variable variable)
{
    return arena_printf(c->h->arena, "__typeof__(%s)", spelling_of(c, variable));
}

/* Returns the name of a pointer to an object of the variable's type. */
static const char *point_at(Copy *c, Surround *b, Variable variable, const char *address)
{
    const char *name = new_name(c), *type = type_of(c, variable);
    surround_with(c, b, arena_printf(c->h->arena, "{%s*%s=(%s*)%s;", type, name, type, address),
                  "}");
    return name;
}

static const char *point_at_original(Copy *c, Surround *b, Variable variable)
{
    return point_at(c, b, variable, arena_printf(c->h->arena, "&%s", spelling_of(c, variable)));
}

static void copy_from(Copy *c, Surround *b, Variable variable, const char *pointer)
{
    if (variable.type->kind != CTYPE_ARRAY) {
        redeclare(c, b, variable, type_of(c, variable), arena_printf(c->h->arena, "=*%s", pointer));
        return;
    }
    if (variable.decl && variable.decl->is_const) { /* it can change only if it is a reference */
        if (!variable.decl->is_reference) return;
        const char *bytes = new_name(c), *type = type_of(c, variable);
        surround_with(
            c, b,
            arena_printf(c->h->arena,
                         "{char "
                         "%s[sizeof*%s]__attribute__((aligned(__alignof__(*%s))));__builtin_"
                         "memcpy(%s,%s,sizeof %s);",
                         bytes, pointer, pointer, bytes, pointer, bytes),
            "}");
        redeclare(c, b, variable, arena_printf(c->h->arena, "%s&", type),
                  arena_printf(c->h->arena, "=*(__typeof__(%s))(void*)%s", pointer, bytes));
        return;
    }
    const char *name = redeclare(c, b, variable, type_of(c, variable), "");
    text_printf(b->before, "__builtin_memcpy((void*)%s,(void*)%s,sizeof %s);", name, pointer, name);
}

static void bind_parameter(Copy *c, Surround *b, const Item *item, int number)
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
    else if (c->unit->is_cxx && variable.decl && !variable.decl->is_static)
        redeclare(c, b, variable, arena_printf(arena, "%s&", type_of(c, variable)),
                  arena_printf(arena, "=*%s", pointer));
    else
        LIST_PUSH(arena, c->spellings, {variable.key, arena_printf(arena, "(*%s)", pointer)});
}

/* ---- Directives that are dropped ---- */

/* The text of a clause's expression, with its variables as they are spelled here. */
static const char *respelled(Copy *c, Node *tree, const char *text)
{
    if (!tree) return text;
    Variable variable = variable_of(c->unit, tree);
    if (variable.key)
        return token_replace_name(c->h->arena, text, variable.text, spelling_of(c, variable));
    LIST_FOR (kid, tree->kids) text = respelled(c, *kid, text);
    return text;
}

static const char *operand_text(Copy *c, Node *probe, Operand operand)
{
    return arena_printf(c->h->arena, "(%s)",
                        respelled(c, ast_kid(probe, operand.kid), operand.text));
}

/* Declares `name` as the type of a list item's elements, and NAME_first and NAME_count. */
static void find_elements(Copy *c, Text *code, Node *probe, const ListItem *item, const char *name)
{
    Arena *arena = c->h->arena;
    const char *object = operand_text(c, probe, item->base), *parts = "1";
    const CType *type = ast_kid(probe, item->base.kid)->type;
    LIST_FOR (section, item->sections) {
        const char *lower = section->lower.kid ? operand_text(c, probe, section->lower) : "0";
        const char *length = section->length.kid ? operand_text(c, probe, section->length)
                                                 : arena_printf(arena, "(sizeof%s/sizeof%s[0]-%s)",
                                                                object, object, lower);
        parts = arena_printf(arena, "%s*%s", parts, length);
        object = arena_printf(arena, "%s[%s]", object, lower);
        type = type->element;
    }
    const char *size = arena_printf(arena, "sizeof%s*%s", object, parts);
    for (; type->kind == CTYPE_ARRAY; type = type->element)
        object = arena_printf(arena, "%s[0]", object);
    text_printf(code, "{typedef __typeof__(%s)%s;%s*%s_first=&%s;long %s_count=(%s)/sizeof(%s);",
                object, name, name, name, object, name, size, name);
}

/* Saves the original's value, and lets the original serve as the private copy. The host compiler
 * knows the operator's identity and combiner, and a `simd` loop of one iteration makes it apply
 * them. */
static void reduce_in_place(Copy *c, Surround *b, Node *probe, const Clause *clause,
                            const ListItem *item)
{
    Arena *arena = c->h->arena;
    const char *name = new_name(c), *operation = clause->words.at[clause->words.count - 1];
    CType *element = ast_kid(probe, item->base.kid)->type;
    element = ctype_innermost(item->sections.count ? element->element : element);

    /* C++ has no built-in reductions for an enumeration. */
    bool is_integer =
        ctype_is_integer(element) && !c->is_template && reduction_is_built_in(operation);
    const char *type =
        is_integer ? integer_name(c, element->size_bytes, ir_is_signed(element->ir)) : name;
    const char *each = arena_printf(
        arena,
        "{long __troika_k;int __troika_once;for(__troika_k=0;__troika_k<%s_count;__troika_k++){"
        "%s __troika_own=%s_kept[__troika_k];%s*__troika_at=%s_first+__troika_k;"
        "\n#pragma omp simd safelen(1) reduction(%s:__troika_own)\n"
        "for(__troika_once=0;__troika_once<1;__troika_once++)",
        name, type, name, name, name, operation);
    find_elements(c, b->before, probe, item, name);
    text_printf(b->before, "%s*%s_kept=(%s*)__builtin_malloc(%s_count*sizeof(%s));", name, name,
                name, name, name);
    text_printf(b->before, "__builtin_memcpy((void*)%s_kept,(void*)%s_first,%s_count*sizeof(%s));",
                name, name, name, name);
    surround_with(
        c, b, arena_printf(arena, "%s*__troika_at=(%s)__troika_own;}}", each, name),
        arena_printf(
            arena,
            "%s "
            "__troika_own=*__troika_at;*__troika_at=(%s)__troika_own;}}__builtin_free(%s_kept);}",
            each, name, name));
}

/* A sum or a product of scalars gets a private accumulator, of a wider type for floats. Otherwise
 * the rounding errors of a long sequential sum would exceed those of any device. */
static void reduce(Copy *c, Surround *b, Node *probe, const Clause *clause, const ListItem *item)
{
    Variable variable = variable_of(c->unit, ast_kid(probe, item->base.kid));
    bool multiplies = clause_has_word(clause, "*");
    bool adds = clause_has_word(clause, "+") || clause_has_word(clause, "-");
    if (!variable.key || !(multiplies || adds) || variable.type->kind != CTYPE_NUMBER ||
        variable.type->ir.scalar == IR_BOOL || c->is_template) {
        reduce_in_place(c, b, probe, clause, item);
        return;
    }
    IrScalar scalar = variable.type->ir.scalar;
    const char *type = type_of(c, variable);
    if (ir_is_float(variable.type->ir) && variable.decl && !c->offload->needs_threads &&
        !(ast_uses(ast_kid(probe, 0), variable.decl) & AST_ESCAPES)) {
        type = ir_scalars[scalar].size_bytes <= 4 ? "double" : "long double";
        surround_with(c, b,
                      "\n#pragma GCC diagnostic push\n"
                      "#pragma GCC diagnostic ignored \"-Wdouble-promotion\"\n"
                      "#pragma GCC diagnostic ignored \"-Wconversion\"\n"
                      "#pragma GCC diagnostic ignored \"-Wfloat-conversion\"\n",
                      "\n#pragma GCC diagnostic pop\n");
    }
    const char *original = point_at_original(c, b, variable);
    const char *own = redeclare(c, b, variable, type, multiplies ? "=1" : "=0");
    surround_with(c, b, "",
                  arena_printf(c->h->arena, "*%s%s=%s;", original, multiplies ? "*" : "+", own));
}

static bool is_redeclared(const Copy *c, const void *key)
{
    LIST_FOR (spelling, c->spellings)
        if (spelling->key == key) return true;
    return false;
}

/* Whether the region has access to the variable itself, and not only to private copies of it. */
static bool is_reached(const Copy *c, Variable variable)
{
    LIST_FOR (item, c->offload->items)
        if (item->variable.key == variable.key) return true;
    return is_redeclared(c, variable.key) ||
           (variable.decl && variable.decl->begin >= c->offload->probe->begin);
}

static void privatise(Copy *c, Surround *b, Node *probe)
{
    const Directive *d = source_directive(c->h->source, probe);
    LIST_FOR (clause, d->clauses)
        if (!c->offload->needs_threads && clause_has_effect(c->h->lower, probe, clause))
            surround_with(
                c, b,
                arena_printf(c->h->arena, "{(void)%s;", operand_text(c, probe, clause->value)),
                "}");
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items) {
            /* A scan is written so that the loop computes it when it runs in order. */
            if (clause->kind == CLAUSE_REDUCTION && clause->words.count &&
                !clause_has_word(clause, "inscan"))
                reduce(c, b, probe, clause, item);
            if (!item->base.kid || item->sections.count) continue;
            Variable variable = variable_of(c->unit, ast_kid(probe, item->base.kid));
            if (!variable.key ||
                (variable.decl && variable.decl->is_const && !variable.decl->is_reference))
                continue;
            bool is_copied = probe == c->offload->probe && !c->has_teams;
            if (clause->kind == CLAUSE_FIRSTPRIVATE && !is_copied &&
                !directive_listing(d, CLAUSE_LASTPRIVATE, item->base.text))
                copy_from(c, b, variable, point_at_original(c, b, variable));
        }
    Nodes privates = source_privates(c->h->source, probe);
    LIST_FOR (name, privates) {
        Variable variable = variable_of(c->unit, *name);
        bool is_counter = !directive_listing(d, CLAUSE_PRIVATE, variable.name);
        bool keeps_last =
            is_counter && d->leaves & (LEAF_SIMD | LEAF_LOOP) && is_reached(c, variable);
        if (variable.key && !keeps_last) redeclare(c, b, variable, type_of(c, variable), "");
    }
}

/* The instances of a template share one text but may have different types and constants, so more
 * loops there count as overflowing. */
static bool may_overflow(Copy *c, const Header *header)
{
    return header_may_overflow(c->unit, header) ||
           (c->is_template && header->comparison != CXBinaryOperator_NE &&
            (header->step || header_is_inclusive(header)));
}

/* OpenMP computes the trip count beforehand, so a loop ends where its counter would overflow. The
 * sequential copy must test for that. */
static void stop_at_overflow(Copy *c, Surround *b, Node *loop)
{
    Host *h = c->h;
    Header header;
    if (header_read(&header, loop) || !may_overflow(c, &header)) return;
    Node *test = ast_kid(loop, 1), *step = ast_kid(loop, 2);
    const char *name = new_name(c), *amount = "1";
    if (header.step)
        amount = respelled(c, header.step,
                           span_string(h->arena, (Span){c->unit->text + header.step->begin,
                                                        c->unit->text + header.step->end}));
    amount = arena_printf(h->arena, "(0ULL%c(unsigned long long)(%s))",
                          header.rises == header.subtracts ? '-' : '+', amount);
    const char *counter = spelling_of(c, variable_of(c->unit, ast_bare(ast_kid(step, 0))));
    surround_with(c, b, arena_printf(h->arena, "{int %s=0;", name), "}");
    edits_insert(&h->edits, source_offset(h->source, test->begin),
                 arena_printf(h->arena, "%s?(%s=0,0):", name, name));
    LIST_PUSH(h->arena, c->rewritten, step);
    if (c->is_template) {
        host_replace_node(h, step,
                          arena_printf(h->arena, "%s=__troika_step(%s,%s,%d)", name, counter,
                                       amount, header.rises));
        return;
    }

    /* The builtin cannot store to a counter that is `register`, or an enumeration. */
    const CType *type = header.counter->type;
    text_printf(b->before, "%s %s_next;", integer_name(c, type->size_bytes, ir_is_signed(type->ir)),
                name);
    host_replace_node(
        h, step,
        arena_printf(h->arena, "%s=__builtin_%s_overflow(%s,(%s)%s,&%s_next),%s=%s_next", name,
                     header.rises ? "add" : "sub", counter,
                     integer_name(c, type->size_bytes, false), amount, name, counter, name));
}

/* ---- Teams and threads, for a region that can tell them apart ---- */

/* Teams run one after another. There is only one if they share work, or if a called function may
 * ask for its team. */
static void open_teams(Copy *c, Surround *b, const Directive *d)
{
    const Clause *count = directive_clause(d, CLAUSE_NUM_TEAMS);
    const Clause *limit = directive_clause(d, CLAUSE_THREAD_LIMIT);
    if (limit) {
        surround_with(
            c, b, arena_printf(c->h->arena, "{long __troika_limit=%s;", limit->value.text), "}");
        c->has_thread_limit = true;
    }
    if (!count || c->offload->features & (SHARES_AMONG_TEAMS | CALLS_FOR_TEAM)) return;
    surround_with(c, b,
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

static void keep_parallel(Copy *c, Surround *b, const Directive *d)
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

static bool is_named_by(Copy *c, Node *probe, const Decl *variable)
{
    const Directive *d = source_directive(c->h->source, probe);
    LIST_FOR (clause, d->clauses)
        if (directive_listing(d, clause->kind, variable->name)) return true;
    Nodes privates = source_privates(c->h->source, probe);
    LIST_FOR (name, privates)
        if (ast_variable(*name) == variable) return true;
    return false;
}

/* A region's tasks share what it maps. The host compiler sees no region, and would make the
 * function's local variables firstprivate, so they are listed as shared. */
static void keep_task(Copy *c, Surround *b, Node *probe)
{
    const Directive *d = source_directive(c->h->source, probe);
    text_printf(b->before, "\n#pragma omp %s", d->text);
    LIST_FOR (item, c->offload->items) {
        const Decl *decl = item->variable.decl;
        bool is_mapped = item->fixed.flags & TROIKA_PARAMETER && item->fixed.kind == TROIKA_MAP &&
                         item->passing == BY_ADDRESS;
        if (is_mapped && decl && !decl->is_static && ast_mentions(probe, decl) &&
            !is_named_by(c, probe, decl) && !is_redeclared(c, decl))
            text_printf(b->before, " shared(%s)", decl->name);
    }
    text_printf(b->before, "\n");
}

/* ---- The walk ---- */

static void walk(Copy *c, Node *node);

static bool stays_as_written(const Copy *c, const Directive *d)
{
    if (d->leaves & LEAF_DECLARE_REDUCTION) return true;
    if (d->leaves & LEAF_ATOMIC) /* several host threads may run the region at once */
        return c->is_in_parallel || !directive_has_clause(d, "compare");
    if (!c->offload->needs_threads || d->leaves & LEAF_PARALLEL) return false;
    return c->is_in_parallel || d->leaves & (LEAF_TASKGROUP | LEAF_TASKWAIT);
}

/* gcc refuses that, so such a `parallel` gets one thread. */
static bool reduces_parts_of_one_array(Copy *c, Node *probe)
{
    Map seen = {0};
    LIST_FOR (clause, source_directive(c->h->source, probe)->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind != CLAUSE_REDUCTION) continue;
            const void *key =
                variable_of(c->unit, reduction_variable(ast_kid(probe, item->base.kid))).key;
            if (map_get(&seen, key)) return true;
            map_put(c->h->arena, &seen, key, item);
        }
    return false;
}

static void walk_construct(Copy *c, Node *probe, Surround *b)
{
    const Directive *d = source_directive(c->h->source, probe);
    Copy outer = *c;
    c->directive = d;
    bool has_threads = c->offload->needs_threads;
    if (has_threads) open_teams(c, b, d);
    if (has_threads && d->leaves & LEAF_PARALLEL && !reduces_parts_of_one_array(c, probe))
        keep_parallel(c, b, d);
    else if (has_threads && !c->is_in_parallel && d->leaves & (LEAF_TASK | LEAF_TASKLOOP))
        keep_task(c, b, probe);
    else if (!stays_as_written(c, d))
        privatise(c, b, probe);
    Nodes loops = source_loops(c->h->source, probe);
    LIST_FOR (loop, loops)
        if (!c->is_in_parallel && !(d->leaves & LEAF_TASKLOOP)) stop_at_overflow(c, b, *loop);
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
    Surround b = {&before, ""};
    walk_construct(c, probe, &b);
    if (!stays_as_written(c, d)) host_replace_directive(c->h, d, text_string(&before));
    host_append(c->h, probe, b.after);
}

/* libclang takes each function of gcc's <tgmath.h> for a pointer to one that gives a double. */
static bool has_doubtful_type(const Node *node)
{
    if (!node) return false;
    if (node->kind == NODE_CALL) return !node->decl;
    LIST_FOR (kid, node->kids)
        if (has_doubtful_type(*kid)) return true;
    return false;
}

/* gcc has no way to turn contraction off for one statement, so each product is made opaque. */
static bool is_contractible(const Copy *c, Node *node)
{
    return c->may_contract && ast_is_binary(node, CXBinaryOperator_Mul) &&
           node->type->kind == CTYPE_NUMBER && ir_is_float(node->type->ir) &&
           !ast_is_plain_data(c->unit, node) && !has_doubtful_type(node);
}

static void collect_new_names(Copy *c, Node *tree, Strings *names)
{
    if (!tree) return;
    Variable variable = variable_of(c->unit, tree);
    const char *name = variable.key ? strstr(spelling_of(c, variable), "__troika_v") : NULL;
    if (name) LIST_PUSH(c->h->arena, *names, span_string(c->h->arena, token_next(name)));
    LIST_FOR (kid, tree->kids) collect_new_names(c, *kid, names);
}

/* A lambda needs no capture for a global variable, but does for what stands for it here. */
static void capture_new_names(Copy *c, Node *lambda)
{
    const char *text = c->unit->text, *bracket = text + lambda->begin;
    Strings names = {0};
    collect_new_names(c, lambda, &names);
    if (!names.count) return;
    edits_insert(&c->h->edits,
                 source_offset(c->h->source, (int)(token_group(bracket).end - 1 - text)),
                 lambda_more_captures(c->h->arena, bracket, names));
}

static void walk(Copy *c, Node *node)
{
    Host *h = c->h;
    const Node *region = c->offload->probe;
    if (!node || node->begin < region->begin || node->end > region->end) return;
    LIST_FOR (done, c->rewritten)
        if (*done == node) return;
    if (node->kind == NODE_PROBE) {
        walk_probe(c, node);
        return;
    }
    if (node->kind == NODE_LAMBDA) capture_new_names(c, node);
    const char *answer =
        c->has_teams && node->kind == NODE_CALL ? team_host_replacement(node) : NULL;
    if (answer) host_replace_node(h, node, answer);
    Variable variable = variable_of(c->unit, node);
    const char *text = variable.key ? spelling_of(c, variable) : NULL;
    if (text && strcmp(text, variable.text) != 0) {
        bool is_implied = node->begin == node->end; /* an implicit `this` */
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
    Copy c = {h, &h->source->unit, o, is_template, .directive = o->directive};
    c.may_contract = host_may_contract(h) && !is_template && !o->needs_threads;
    Surround b = {before, ""};
    int number = 0;
    LIST_FOR (item, o->items)
        if (item->fixed.flags & TROIKA_PARAMETER) bind_parameter(&c, &b, item, number++);
    if (o->needs_threads && o->features & HAS_TASK)
        surround_with(&c, &b, "\n#pragma omp taskgroup\n{", "}");
    walk_construct(&c, o->probe, &b);
    text_printf(after, "%s", b.after);
}

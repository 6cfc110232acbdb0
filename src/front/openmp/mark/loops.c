/* The loops that a construct governs. Their headers leave the text, and become pieces that give
 * each loop's first value, bound and step. The body declares the counters from what the lowering
 * gives it. */
#include "front/openmp/header.h"
#include "front/openmp/mark/marker.h"

#include <string.h>

static Span span_of_node(const Marker *m, const Node *node)
{
    return node ? (Span){m->unit->text + node->begin, m->unit->text + node->end} : (Span){0};
}

static Span header_of(const Marker *m, const Node *loop)
{
    return token_group(strchr(m->unit->text + loop->begin, '('));
}

/* ---- Reading a header ---- */

static void read_start(Marker *m, Node *loop, Span init, Level *level)
{
    Nodes names = {0};
    const Decl *counter = source_loop_counter(loop);
    if (counter && ast_kid(loop, 0)->kind == NODE_SEQUENCE) {
        const char *name = m->unit->text + cursor_offset(counter->cursor);
        Span after = token_next(token_next(name).end);
        level->name = counter->name;
        level->type = (Span){init.begin, name};
        level->type_end = (Span){after.begin, after.begin};
        if (*after.begin == ')') { /* as in `int (*row)[3] = a` */
            while (after.end < init.end && !strchr("={", *after.begin))
                after = token_next(after.end);
            level->type_end.end = after.begin;
        }
        level->first = *after.begin == '=' ? token_next(after.end) : after;
        bool is_bracketed = *level->first.begin == '{' || *after.begin == '(';
        level->first = is_bracketed ? span_inside(token_group(level->first.begin))
                                    : (Span){level->first.begin, init.end};
        return;
    }
    const char *equals = token_find(init, '=');
    ast_collect(m->arena, ast_kid(loop, 0), NODE_NAME, &names);
    if (!equals || !names.count || m->unit->text + names.at[0]->end > equals) return;
    level->variable = variable_of(m->unit, names.at[0]);
    level->name = level->variable.name;
    level->first = (Span){equals + 1, init.end};
}

/* libclang shows the operators of an iterator as calls, so its test and step are read as text. */
static bool read_iterator(Marker *m, Span test, Span step, Level *level, LoopForm *form)
{
    static const struct {
        const char *text;
        int comparison;
    } tests[] = {{"!=", CXBinaryOperator_NE},
                 {"<=", CXBinaryOperator_LE},
                 {">=", CXBinaryOperator_GE},
                 {"<", CXBinaryOperator_LT},
                 {">", CXBinaryOperator_GT}};
    Span left = token_next(test.begin), sign = token_next(left.end);
    for (int i = COUNT_OF(tests) - 1; i >= 0; i--) {
        if (!span_is(left, level->name) || !starts_with(sign.begin, tests[i].text)) continue;
        form->comparison = tests[i].comparison;
        level->bound = (Span){sign.begin + strlen(tests[i].text), test.end};
    }
    Span one = token_next(step.begin);
    sign = span_is(one, level->name) ? token_next(one.end) : one;
    form->subtracts = *sign.begin == '-';
    if (!level->bound.begin || token_find(level->bound, '&') || token_find(level->bound, '|') ||
        token_find(step, ',') || !strchr("+-", *sign.begin))
        return false;
    if (sign.begin[1] == '=') level->step = (Span){sign.begin + 2, step.end};
    if (one.begin != sign.begin) return sign.begin[1] == '=' || sign.begin[1] == *sign.begin;
    return sign.begin[1] == *sign.begin && span_is(token_next(sign.begin + 2), level->name);
}

static Level read_level(Marker *m, Node *loop, LoopForm *form)
{
    Level level = {0};
    Spans parts = token_split(m->arena, span_inside(header_of(m, loop)), ';');
    if (parts.count == 3 && ast_kid(loop, 0)) read_start(m, loop, parts.at[0], &level);
    const Decl *counter = level.variable.key ? level.variable.decl : source_loop_counter(loop);
    Header header;
    const char *fault = header_read(&header, loop);
    *form = (LoopForm){level.name, loop->place,
                       hints_at(m->source->hints, source_offset(m->source, loop->begin)),
                       header.comparison, header.subtracts};
    if (!fault) {
        level.bound = span_of_node(m, header.bound);
        level.step = span_of_node(m, header.step);
    } else if (counter && counter->type->kind == CTYPE_RECORD) {
        fault = read_iterator(m, parts.at[1], parts.at[2], &level, form)
                    ? NULL
                    : "compare and step its iterator as in `it != end; ++it`";
    }
    if (fault)
        lower_fail(m->l, loop->place, "a loop whose iterations are shared out must %s", fault);
    Node *body = ast_kid(loop, 3);
    if (ast_uses(body, counter) & AST_WRITTEN)
        lower_fail(m->l, body->place,
                   "this loop's body changes its counter '%s', so its iterations cannot be shared "
                   "out; change a copy instead",
                   level.name);
    return level;
}

static int64_t depth_in(Marker *m, ClauseKind kind)
{
    const Directive *d = m->site->directive;
    const Clause *clause = directive_clause(d, kind);
    int64_t first = 0, depth = 1;
    LIST_FOR (probe, d->instances) {
        if (clause && clause->value.kid &&
            (!ast_integer(m->unit, ast_kid(*probe, clause->value.kid), &depth) || depth < 1))
            lower_fail(m->l, d->place, "the number in `%s` must be a positive constant",
                       clause->name);
        if (first && depth != first)
            lower_fail(m->l, d->place,
                       "the instances of this template differ in the number in `%s`; give each "
                       "number its own function",
                       clause->name);
        first = depth;
    }
    return depth;
}

static Nodes further_loops(Marker *m)
{
    const Site *site = m->site;
    Nodes further = {0};
    int64_t collapsed = depth_in(m, CLAUSE_COLLAPSE), ordered = depth_in(m, CLAUSE_ORDERED);
    ast_collect(m->arena, ast_kid(site->loops.at[site->loops.count - 1], 3), NODE_FOR, &further);
    if (collapsed > site->loops.count && !further.count)
        lower_fail(m->l, site->directive->place,
                   "collapse(%d) asks for more loops than the %d here; lower it", (int)collapsed,
                   site->loops.count);
    int64_t missing = (ordered > collapsed ? ordered : collapsed) - site->loops.count;
    if (further.count > missing) further.count = (int)missing;
    return further;
}

Nodes loops_further_counters(Marker *m)
{
    Nodes counters = {0}, further = m->site->loops.count ? further_loops(m) : (Nodes){0};
    LIST_FOR (loop, further)
        if (source_loop_counter(*loop) && ast_kid(*loop, 0)->kind == NODE_ASSIGN)
            LIST_PUSH(m->arena, counters, ast_bare(ast_kid(ast_kid(*loop, 0), 0)));
    return counters;
}

bool loops_count_with(Marker *m, Variable variable)
{
    LIST_FOR (level, m->site->levels)
        if (level->variable.key == variable.key) return true;
    return false;
}

/* ---- Writing the pieces ---- */

static const char *declared_type(Marker *m, const Level *level)
{
    if (level->variable.key) return marker_type(m, level->variable);
    Text type = {.arena = m->arena};
    for (Span t = token_next(level->type.begin); t.begin < level->type.end; t = token_next(t.end))
        if ((span_is(t, "auto") && m->unit->is_cxx) || span_is(t, "__auto_type"))
            return arena_printf(m->arena, "__typeof__(%s(%s))",
                                m->unit->is_cxx ? "__troika_decayed" : "(void)0,",
                                marker_spelled(m, level->first));
    Span start = span_inside(span_of(marker_spelled(m, level->type)));
    Span end = span_inside(span_of(marker_spelled(m, level->type_end)));
    text_printf(&type, "__typeof__(%s%s)", span_string(m->arena, start),
                span_string(m->arena, end));
    return token_replace_name(m->arena, text_string(&type), "register", "");
}

static const char *put_type(Marker *m, const Level *level)
{
    const char *type = marker_new_name(m);
    marker_put(m, "typedef %s %s;", declared_type(m, level), type);
    return type;
}

static const char *given_counter(Marker *m, int depth, const char *type)
{
    return arena_printf(
        m->arena, "(%s)(__troika_if(__troika_is_integer(*(%s*)0),0,(%s)%s)+__troika_given(%d))",
        type, type, type, marker_spelled(m, m->site->levels.at[depth].first),
        GIVEN_COUNTER + depth);
}

static void declare_counters(Marker *m, int count)
{
    for (int depth = 0; depth < count; depth++) {
        const Level *level = &m->site->levels.at[depth];
        const char *type = put_type(m, level), *value = given_counter(m, depth, type);
        marker_put(m, "%s %s=%s;", type,
                   level->variable.key ? marker_redeclare(m, level->variable, true) : level->name,
                   value);
    }
}

void loops_declare_counters(Marker *m)
{
    declare_counters(m, m->site->levels.count);
}

/* Opens a piece of one level, and returns the type of its counter. */
static const char *open_level(Marker *m, PieceKind kind, int depth)
{
    marker_open(m, kind, depth);
    if (m->site->marking->loops.at[depth].depends_on_outer) declare_counters(m, depth);
    return put_type(m, &m->site->levels.at[depth]);
}

static void put_limit(Marker *m, PieceKind kind, int depth)
{
    const Level *level = &m->site->levels.at[depth];
    int spellings = m->spellings.count;
    const char *type = open_level(m, kind, depth);
    const char *is_integer = arena_printf(m->arena, "__troika_is_integer(*(%s*)0)", type);
    const char *first = arena_printf(m->arena, "(%s)%s", type, marker_spelled(m, level->first));
    if (kind == PIECE_FIRST) {
        marker_put_number(m, arena_printf(m->arena, "__troika_if(%s,%s,0LL)", is_integer, first));
    } else if (kind == PIECE_STEP) {
        marker_put_number(m,
                          arena_printf(m->arena, "(long long)%s", marker_spelled(m, level->step)));
    } else {
        const char *bound = marker_spelled(m, level->bound);
        const char *distance = arena_printf(m->arena, "%s-%s", bound, first);
        marker_put_number(m, arena_printf(m->arena, "(__typeof__(%s))__troika_if(%s,%s,(%s))",
                                          distance, is_integer, bound, distance));
    }
    marker_put(m, "}");
    m->spellings.count = spellings;
}

/* The counters of `simd` and `loop` are lastprivate without a clause, unless their value is
 * unspecified or the region has no variable to take it. */
static bool keeps_counter(Marker *m, const Level *level)
{
    const Directive *d = m->site->directive;
    Variable counter = level->variable;
    if (!counter.key) return false;
    if (directive_listing(d, CLAUSE_LASTPRIVATE, counter.text) ||
        directive_listing(d, CLAUSE_LINEAR, counter.text))
        return true;
    bool is_reached =
        !m->region || marker_spelling(m, counter) || offload_declares(m->region, counter.decl);
    bool is_shared_out = d->leaves & (LEAF_DISTRIBUTE | LEAF_FOR | LEAF_LOOP);
    return d->leaves & (LEAF_SIMD | LEAF_LOOP) && is_reached &&
           !directive_listing(d, CLAUSE_PRIVATE, counter.text) &&
           (m->site->marking->is_rectangular || !is_shared_out);
}

static void put_level(Marker *m, int depth)
{
    const Level *level = &m->site->levels.at[depth];
    marker_go_to_line(m, m->site->loops.at[depth]->place.line);
    put_limit(m, PIECE_FIRST, depth);
    put_limit(m, PIECE_BOUND, depth);
    if (level->step.begin) put_limit(m, PIECE_STEP, depth);
    if (!keeps_counter(m, level)) return;
    int spellings = m->spellings.count;
    const char *type = open_level(m, PIECE_LAST_COUNTER, depth);
    marker_put(m, "%s=%s;}", marker_variable(m, level->variable), given_counter(m, depth, type));
    m->spellings.count = spellings;
    m->site->marking->has_last_values = true;
}

static bool mentions(Span text, const char *name)
{
    bool is_member = false;
    for (Span t = token_next(text.begin); t.begin < text.end; t = token_next(t.end)) {
        if (!is_member && span_is(t, name)) return true;
        is_member = span_is(t, ".") || (span_is(t, ">") && t.begin[-1] == '-');
    }
    return false;
}

void loops_mark(Marker *m)
{
    Site *site = m->site;
    const Directive *d = site->directive;
    Marking *marking = site->marking;
    if (!(d->leaves & LEAVES_LOOP)) return;
    site->loops = source_loops(m->source, site->probe);
    if (!site->loops.count)
        lower_fail(m->l, d->place, "`%s` must be followed by a `for` loop", d->name);
    marking->is_perfect = depth_in(m, CLAUSE_COLLAPSE) == site->loops.count;
    marking->is_rectangular = true;
    LIST_FOR (loop, site->loops) {
        LoopForm form;
        Level level = read_level(m, *loop, &form);
        LIST_FOR (outer, site->levels)
            form.depends_on_outer |= mentions(header_of(m, *loop), outer->name);
        marking->is_rectangular &= !form.depends_on_outer;
        LIST_PUSH(m->arena, site->levels, level);
        LIST_PUSH(m->arena, marking->loops, form);
    }
    further_loops(m);
    for (int depth = 0; depth < site->loops.count; depth++) put_level(m, depth);
    marker_go_to_line(m, d->place.line);
}

/* Spaces keep the columns of the body. */
void loops_remove_headers(Marker *m)
{
    LIST_FOR (loop, m->site->loops) {
        int end = (int)(header_of(m, *loop).end - m->unit->text);
        marker_replace(m, (*loop)->begin, end,
                       arena_printf(m->arena, "%*s", end - (*loop)->begin, ""));
    }
}

/* Expands `tile` and `unroll`, and turns a range-based `for` under a loop directive into a counted
 * loop. Only the heads of loops change; each body gets a first line that declares the user's
 * variables. OpenMP leaves open how often a loop's bounds are evaluated, so their text is repeated.
 */
#include "front/openmp/expand/expander.h"
#include "front/syntax/lines.h"

#include <limits.h>
#include <string.h>

static const char *text_of(Expander *x, const char *begin, const char *end)
{
    return span_string(x->arena, span_of(lines_joined(x->arena, (Span){begin, end})));
}

static void begin_body_with(Expander *x, Span last_head, const char *declarations)
{
    expand_insert(x, last_head.end, arena_printf(x->arena, "{%s", declarations));
    expand_insert(x, statement_end(last_head.end), "}");
}

static Spans sizes_of(Expander *x, const Pragma *tile)
{
    const Term *sizes = terms_find(tile->terms, "sizes");
    if (sizes && sizes->argument.begin) return token_split(x->arena, sizes->argument, ',');
    expand_fail(x, tile->line.begin, "`tile` needs a clause such as sizes(8, 8); add one");
    return (Spans){0};
}

/* The number of loops that a directive applies to. */
static int depth_of(Expander *x, const Pragma *pragma)
{
    if (!pragma) return 0;
    if (pragma_is(pragma, "tile")) return sizes_of(x, pragma).count;
    return pragma->leaves & LEAVES_LOOP ? pragma_loop_count(pragma) : pragma_is(pragma, "unroll");
}

static const Pragma *loop_directive_before(Expander *x, const Pragma *pragma)
{
    const Pragma *before = pragma_before(x, pragma);
    return depth_of(x, before) ? before : NULL;
}

static bool is_transformation(const Pragma *pragma)
{
    return pragma_is(pragma, "tile") || pragma_is(pragma, "unroll");
}

/* ---- Range-based loops ---- */

/* The host compiler knows these loops, so those that only it can run stay as they are. */
static bool may_run_on_device(Expander *x, const Pragma *pragma)
{
    return x->has_device_directive &&
           (pragma_is_in_region(x, pragma) || !(pragma->leaves & LEAF_PARALLEL) ||
            strstr(x->text, "omp declare target"));
}

static void count_through_ranges(Expander *x, Spans heads)
{
    Text declarations = {.arena = x->arena};
    LIST_FOR (head, heads) {
        Span inside = span_inside(*head);
        const char *colon = token_find(inside, ':');
        if (!colon || token_find(inside, ';')) continue;
        const char *index = arena_printf(x->arena, "__troika_index%d", (int)(colon - x->text));
        const char *range = text_of(x, colon + 1, inside.end);
        expand_replace(x, *head,
                       arena_printf(x->arena, "(long %s=0;%s<::__troika_length(%s);%s++)", index,
                                    index, range, index));
        text_printf(&declarations, "auto&&%s_range=%s;%s=*(::__troika_begin(%s_range,0)+%s);",
                    index, range, text_of(x, inside.begin, colon), index, index);
    }
    if (declarations.length)
        begin_body_with(x, heads.at[heads.count - 1], text_string(&declarations));
}

void expand_range_loops(Expander *x)
{
    LIST_FOR (pragma, x->pragmas) {
        bool has_inner =
            pragma + 1 < x->pragmas.at + x->pragmas.count && pragma_before(x, pragma + 1) == pragma;
        if (!x->is_cxx || has_inner || !depth_of(x, pragma)) continue;
        if (is_transformation(pragma) || may_run_on_device(x, pragma))
            count_through_ranges(
                x, statement_loop_heads(x->arena, pragma->line.end, depth_of(x, pragma)));
    }
}

/* ---- Loops in canonical form ---- */

typedef struct Loop {
    const char *type; /* NULL if the counter is declared before the loop */
    const char *counter, *first, *bound;
    const char *step;       /* with its sign */
    const char *comparison; /* with the counter on the left */
} Loop;

static bool read_start(Expander *x, Loop *loop, Span start)
{
    const char *equals = token_find(start, '=');
    if (!equals) return false;
    Span name = {0};
    for (Span t = token_next(start.begin); t.begin < equals; t = token_next(t.end)) name = t;
    if (!name.begin || !span_is_identifier(name)) return false;
    loop->counter = span_string(x->arena, name);
    loop->first = text_of(x, equals + 1, start.end);
    if (token_next(start.begin).begin < name.begin)
        loop->type = text_of(x, start.begin, name.begin);
    if (!loop->type || !strstr(loop->type, "auto"))
        loop->first = arena_printf(x->arena, "(__typeof__(%s))(%s)",
                                   loop->type ? loop->type : loop->counter, loop->first);
    return true;
}

/* If the text is `counter operator rest`, or `rest operator counter`, returns the rest. */
static const char *other_operand(Expander *x, const char *text, const char *counter,
                                 const char *operator, bool is_left)
{
    Span first = token_next(text), last = first;
    if (is_left) {
        const char *next = token_next(first.end).begin;
        return span_is(first, counter) && starts_with(next, operator) ? next + strlen(operator)
                                                                      : NULL;
    }
    while (*token_next(last.end).begin) last = token_next(last.end);
    const char *rest = span_string(x->arena, (Span){text, last.begin});
    size_t length = strlen(rest), own = strlen(operator);
    if (!span_is(last, counter) || length <= own || strcmp(rest + length - own, operator) != 0)
        return NULL;
    return arena_strndup(x->arena, rest, length - own);
}

static bool read_test(Expander *x, Loop *loop, const char *test)
{
    static const char *const mirrored[][2] = {
        {"<=", ">="}, {">=", "<="}, {"!=", "!="}, {"<", ">"}, {">", "<"}};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < COUNT_OF(mirrored); i++) {
            loop->comparison = mirrored[i][0];
            loop->bound = other_operand(x, test, loop->counter, mirrored[i][side], !side);
            if (loop->bound)
                return !token_find(span_of(loop->bound), '?') && !strstr(loop->bound, "&&") &&
                       !strstr(loop->bound, "||");
        }
    return false;
}

/* In `i = i - a + b`, all that follows the counter is the step. */
static bool read_step(Expander *x, Loop *loop, const char *step)
{
    const char *counter = loop->counter, *rest;
    const char *sum = other_operand(x, step, counter, "=", true);
    if (token_find(span_of(step), ',')) return false;
    if (strstr(step, "++") || strstr(step, "--"))
        loop->step = strstr(step, "++") ? "1L" : "-1L";
    else if ((rest = other_operand(x, step, counter, "+=", true)) ||
             (sum && (rest = other_operand(x, sum, counter, "+", false))))
        loop->step = arena_printf(x->arena, "(long)(%s)", rest);
    else if ((rest = other_operand(x, step, counter, "-=", true)))
        loop->step = arena_printf(x->arena, "-(long)(%s)", rest);
    else if (sum && (other_operand(x, sum, counter, "+", true) ||
                     other_operand(x, sum, counter, "-", true)))
        loop->step = arena_printf(x->arena, "(long)(0L%s)", token_next(sum).end);
    return loop->step;
}

static bool read_loop(Expander *x, Loop *loop, Span head)
{
    Spans parts = token_split(x->arena, span_inside(head), ';');
    return parts.count == 3 && read_start(x, loop, parts.at[0]) &&
           read_test(x, loop, text_of(x, parts.at[1].begin, parts.at[1].end)) &&
           read_step(x, loop, text_of(x, parts.at[2].begin, parts.at[2].end));
}

/* Adding 0L widens a narrow integer, and leaves a pointer or an iterator as it is. */
static const char *trips_of(Expander *x, const Loop *loop)
{
    bool rises = *loop->comparison == '!' ? *loop->step != '-' : *loop->comparison == '<';
    bool is_inclusive = loop->comparison[1] && *loop->comparison != '!';
    const char *distance =
        arena_printf(x->arena, "(long)((%s)-((%s)+0L))", rises ? loop->bound : loop->first,
                     rises ? loop->first : loop->bound);
    return arena_printf(x->arena, "((%s)%s(%s)?(%s-%d)/(%s(%s))+1:0)", loop->first,
                        loop->comparison, loop->bound, distance, !is_inclusive, rises ? "" : "-",
                        loop->step);
}

static const char *value_at(Expander *x, const Loop *loop, const char *trip)
{
    return arena_printf(x->arena, "(__typeof__(%s))((%s)+(%s)*(%s))", loop->first, loop->first,
                        trip, loop->step);
}

static bool mentions(Expander *x, const char *text, const char *name)
{
    return strcmp(token_replace_name(x->arena, text, name, ""), text) != 0;
}

static Loop *read_nest(Expander *x, const Pragma *pragma, Spans heads, int count)
{
    Loop *loops = NEW_ARRAY(x->arena, Loop, count);
    for (int i = 0; i < count; i++) {
        bool is_fit = i < heads.count && read_loop(x, &loops[i], heads.at[i]);
        for (int outer = 0; is_fit && outer < i; outer++)
            is_fit = !mentions(x, trips_of(x, &loops[i]), loops[outer].counter);
        if (is_fit) continue;
        expand_fail(
            x, pragma->line.begin,
            "`%s` needs %d perfectly nested loops such as `for (int i = 0; i < n; i++)`, whose "
            "bounds do not depend on each other; rewrite loop %d",
            span_string(x->arena, pragma->terms.at[0].name), count, i + 1);
        return NULL;
    }
    return loops;
}

/* ---- Transformations ---- */

static void check_outer_clauses(Expander *x, const Pragma *outer, const Loop *loop)
{
    LIST_FOR (term, outer->terms)
        if (span_is_among(term->name, "lastprivate linear") && term->argument.begin &&
            mentions(x, span_string(x->arena, term->argument), loop->counter))
            expand_fail(
                x, outer->line.begin,
                "'%s' counts a loop that is transformed, so it cannot stand in `%s`; compute "
                "its last value after the loop",
                loop->counter, span_string(x->arena, term->whole));
}

/* The head of the loop within a tile. If a directive applies to it too, it must have fixed bounds,
 * and `guard` skips what is beyond the end. */
static void add_tile_loop(Text *heads, Text *guard, const char *tile, const char *size,
                          const char *trips, bool has_fixed_bounds)
{
    if (has_fixed_bounds) {
        text_printf(heads, "for(long %s_at=0;%s_at<%s;%s_at++)", tile, tile, size, tile);
        text_printf(guard, "if(%s+%s_at>=%s)continue;", tile, tile, trips);
    } else {
        text_printf(heads, "for(long %s_at=0;%s_at<(%s-%s<%s?%s-%s:%s);%s_at++)", tile, tile, trips,
                    tile, size, trips, tile, size, tile);
    }
}

/* The user's heads become the loops over tiles, and the loops within a tile follow the last one. */
static void tile(Expander *x, const Pragma *pragma, Spans sizes, const Pragma *outer)
{
    Arena *arena = x->arena;
    Spans heads = statement_loop_heads(arena, pragma->line.end, sizes.count);
    const Loop *loops = sizes.count ? read_nest(x, pragma, heads, sizes.count) : NULL;
    if (!loops) return;
    const Pragma *top = pragma, *sharer = outer;
    for (; sharer && is_transformation(sharer); sharer = loop_directive_before(x, top))
        top = sharer;
    Text inner = {.arena = arena}, guard = {.arena = arena}, counters = {.arena = arena};
    const char *last_values = "";
    for (int i = sizes.count - 1; i >= 0; i--) {
        const Loop *loop = &loops[i];
        const char *trips = trips_of(x, loop);
        if (*last_values) last_values = arena_printf(arena, "if(%s>0){%s}", trips, last_values);
        if (!loop->type && !sharer)
            last_values = arena_printf(arena, "%s%s=%s;", last_values, loop->counter,
                                       value_at(x, loop, trips));
    }
    for (int i = 0; i < sizes.count; i++) {
        const Loop *loop = &loops[i];
        const char *name = arena_printf(arena, "__troika_tile%d_%d_%d", x->pragmas.count,
                                        (int)(pragma - x->pragmas.at), i);
        const char *size = arena_printf(arena, "(long)(%s)", span_string(arena, sizes.at[i]));
        const char *trips = trips_of(x, loop);
        expand_replace(
            x, heads.at[i],
            arena_printf(arena, "(long %s=0;%s<%s;%s+=%s)", name, name, trips, name, size));
        add_tile_loop(&inner, &guard, name, size, trips, depth_of(x, outer) > sizes.count + i);
        if (sharer) check_outer_clauses(x, sharer, loop);
        if (loop->type || sharer)
            text_printf(&counters, "__attribute__((unused))__typeof__(%s)", loop->first);
        text_printf(&counters, "%s=%s;", loop->counter,
                    value_at(x, loop, arena_printf(arena, "%s+%s_at", name, name)));
    }
    if (*last_values) expand_insert(x, top->line.begin, "{\n");
    expand_replace(x, pragma->line, "");
    Span last_head = heads.at[sizes.count - 1];
    expand_insert(x, last_head.end, text_string(&inner));
    begin_body_with(x, last_head,
                    arena_printf(arena, "%s%s", text_string(&guard), text_string(&counters)));
    if (*last_values)
        expand_insert(x, statement_end(pragma->line.end),
                      arena_printf(arena, "\n%s}", last_values));
}

/* Unrolling changes no result, so it is a hint, unless another directive applies to the unrolled
 * loop. One trip of that is then a tile. */
static void unroll(Expander *x, const Pragma *pragma, const Pragma *outer)
{
    const Term *partial = terms_find(pragma->terms, "partial");
    Span factor = partial && partial->argument.begin ? partial->argument : span_of("1");
    long count;
    if (outer && partial) {
        tile(x, pragma, (Spans){&factor, 1}, outer);
    } else if (outer) {
        expand_fail(x, pragma->line.begin,
                    "the directive before this `unroll` needs a loop, which only `partial` leaves; "
                    "add that clause");
    } else if (partial && partial->argument.begin && span_number(factor, &count) &&
               count < SHRT_MAX) {
        expand_replace(x, pragma->line, arena_printf(x->arena, "#pragma GCC unroll %ld", count));
    } else {
        expand_by_side(x, pragma->line, terms_find(pragma->terms, "full") ? "#pragma unroll" : "",
                       "");
    }
}

/* A transformation waits for those inside its loops, whose results it may apply to. */
void expand_transformations(Expander *x)
{
    const char *last_begin = NULL;
    for (int i = x->pragmas.count - 1; i >= 0; i--) {
        const Pragma *pragma = &x->pragmas.at[i];
        if (!is_transformation(pragma)) continue;
        if (last_begin && last_begin < statement_end(pragma->line.end)) continue;
        last_begin = pragma->line.begin;
        const Pragma *outer = loop_directive_before(x, pragma);
        if (pragma_is(pragma, "tile"))
            tile(x, pragma, sizes_of(x, pragma), outer);
        else
            unroll(x, pragma, outer);
    }
}

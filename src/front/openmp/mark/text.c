/* Walks the shadow, and writes each construct as its pieces. */
#include "front/openmp/mark/marker.h"

#include <string.h>

void marker_put(Marker *m, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    text_vprintf(&m->text, format, args);
    va_end(args);
}

void marker_open(Marker *m, PieceKind kind, int index)
{
    marker_put(m, "if(__troika_piece(%d,%d,%d)){", m->site->directive->number, kind, index);
}

void marker_open_scope(Marker *m, PieceKind kind)
{
    marker_open(m, kind, 0);
    m->site->open_braces++;
}

void marker_put_number(Marker *m, const char *value)
{
    marker_put(m,
               "__auto_type __troika_n=%s;__troika_number(__troika_kind(__troika_n),__troika_n);",
               value);
}

void marker_go_to_line(Marker *m, int line)
{
    marker_put(m, "\n# %d\n", line);
}

const char *marker_new_name(Marker *m)
{
    return arena_printf(m->arena, "__troika_%d", m->serial++);
}

static void write_range(Marker *m, int begin, int end);

/* ---- Clauses with a value ---- */

/* A clause of `teams` may be meant for the host, so the device must not follow a pointer in it. */
static bool is_cheap_to_read(Unit *unit, Node *count, bool may_follow_pointers)
{
    if (!count || ast_is_plain_data(unit, count)) return true;
    if (count->kind == NODE_CALL || (count->type->kind == CTYPE_POINTER && !may_follow_pointers))
        return false;
    LIST_FOR (kid, count->kids)
        if (!is_cheap_to_read(unit, *kid, may_follow_pointers)) return false;
    return count->kind != NODE_THIS && count->kind != NODE_OTHER;
}

static bool is_evaluated_here(const Marker *m, const Clause *clause)
{
    if (!clause->value.kid || clause->kind == CLAUSE_HINT || clause->kind == CLAUSE_COLLAPSE ||
        clause->kind == CLAUSE_ORDERED || clause->kind == CLAUSE_LINEAR)
        return false;
    if (!m->region || m->region->directive != m->site->directive) return true;
    return clause_is_evaluated_by_host(clause) ? region_parameter(m->region, clause) < 0
                                               : !(clause->leaves & LEAF_TARGET);
}

static void put_values(Marker *m)
{
    const Site *site = m->site;
    LIST_FOR (clause, site->directive->clauses) {
        if (!is_evaluated_here(m, clause)) continue;
        marker_open(m, PIECE_VALUE, clause->value.kid);
        marker_put_number(m, arena_printf(m->arena, "(long long)%s%s",
                                          clause->kind == CLAUSE_IF ? "!!" : "",
                                          marker_operand(m, clause->value)));
        marker_put(m, "}");
        if (is_cheap_to_read(m->unit, ast_kid(site->probe, clause->value.kid),
                             clause->kind == CLAUSE_NUM_THREADS))
            LIST_PUSH(m->arena, site->marking->cheap_counts, clause);
    }
}

/* ---- Constructs ---- */

/* The loop around a shared loop's body gives its `continue` somewhere to go. */
static void put_body(Marker *m)
{
    const Site *site = m->site;
    const Directive *d = site->directive;
    const char *start = d->leaves & LEAF_ATOMIC ? atomic_mark(m) : "";
    marker_open_scope(m, PIECE_BODY);
    loops_declare_counters(m);
    copies_declare_linear(m);
    loops_remove_headers(m);
    marker_put(m, "%s%s{", start, site->loops.count ? "do" : "");
    marker_go_to_line(m, d->place.line);
    write_range(m, d->shadow_end, site->probe->end);
    marker_put(m, "}%s", site->loops.count ? "while(0);" : "");
    copies_put_last_values(m);
}

static void put_construct(Lower *l, void *marker)
{
    Marker *m = marker;
    Site *site = m->site;
    Directive *d = site->directive;
    LIST_FOR (probe, d->instances) construct_check(l, *probe);
    marker_put(m, "{");
    if (d->leaves & LEAF_TARGET) region_open(m);
    marker_open_scope(m, PIECE_CONSTRUCT);
    if (!d->stands_alone) {
        put_values(m);
        loops_mark(m);
        copies_put_broadcasts(m);
        copies_prepare(m);
        reductions_open_scope(m);
        copies_open_scopes(m);
        put_body(m);
    }
    for (int i = 0; i <= site->open_braces; i++) marker_put(m, "}");
    d->marking = site->marking;
}

/* The statement stays, since it may hold other regions. It is an error only if device code reaches
 * it. */
static int put_refusal(Marker *m, const Directive *d, const Error *error)
{
    LIST_PUSH(m->arena, m->result.refusals, arena_copy(m->arena, error, sizeof *error));
    marker_put(m, "if(__troika_refuse(%d));else %s", m->result.refusals.count - 1,
               d->stands_alone ? ";" : "");
    return d->shadow_end;
}

static int refuse(Marker *m, const Directive *d, const char *cause)
{
    Error error;
    error_at(&error, d->place, "`%s` %s", d->name, cause);
    return put_refusal(m, d, &error);
}

static Offloads region_of(const Marker *m, const Directive *d)
{
    LIST_FOR (instances, m->regions)
        if (instances->at[0]->directive == d && d->leaves & LEAF_TARGET && !m->region)
            return *instances;
    return (Offloads){0};
}

/* Returns where the text goes on. */
static int write_construct(Marker *m, Directive *d)
{
    Offloads region = region_of(m, d);
    if (d->leaves & LEAVES_DEVICE && !region.count)
        return refuse(m, d,
                      "cannot stand in code that already runs on a device; move it to the host's "
                      "code, or remove it");
    if (!d->instances.count)
        return refuse(m, d,
                      d->error ? d->error
                               : "stands where troika cannot read it; move it to a function");
    if (!m->site || region.count) m->has_one_instance = d->instances.count == 1;
    LIST_FOR (probe, d->instances)
        if (!m->site || region.count) marker_find_occurrences(m, *probe, false);

    Site site = {m->site, d, d->instances.at[0], NEW(m->arena, Marking), m->spellings.count};
    const Offload *outer_region = m->region;
    size_t length = m->text.length;
    m->site = &site;
    if (region.count) m->region = region.at[0];
    bool is_marked = lower_attempt(m->l, put_construct, m);
    m->site = site.outer;
    m->region = outer_region;
    m->spellings.count = site.first_spelling;
    if (is_marked) return site.probe->end;
    m->text.length = length;
    LIST_FOR (o, region) (*o)->refusal = arena_strdup(m->arena, m->l->error.message);
    return put_refusal(m, d, &m->l->error);
}

static int write_directive(Marker *m, Directive *d)
{
    if (d->leaves & LEAF_DECLARE_REDUCTION) reductions_define(m, d);
    return d->leaves & LEAVES_DECLARATIVE ? d->shadow_end : write_construct(m, d);
}

static void write_range(Marker *m, int begin, int end)
{
    const char *text = m->unit->text;
    for (Span t = token_next(text + begin); t.begin < text + end; t = token_next(t.end)) {
        Directive *d = map_get(&m->directives, t.begin);
        if (!d && !map_get(&m->occurrences, t.begin)) continue;
        text_append(&m->text, text + begin, (size_t)(t.begin - text - begin));
        begin = (int)(t.begin - text);
        int after = d ? write_directive(m, d) : marker_respell(m, &m->text, begin);
        if (after > begin) t.end = text + (begin = after);
    }
    text_append(&m->text, text + begin, (size_t)(end - begin));
}

/* A directive of the host's that holds a region is dropped, so that it cannot get in the way. */
static bool holds_device_construct(const Marker *m, const Directive *d)
{
    for (int i = d->number + 1; d->instances.count && i < m->source->directives.count; i++) {
        const Directive *inner = m->source->directives.at[i];
        if (inner->shadow_begin >= d->instances.at[0]->end) break;
        if (inner->leaves & LEAVES_DEVICE) return !(d->leaves & LEAVES_DEVICE);
    }
    return false;
}

MarkedText mark_text(Lower *l, Constructs regions)
{
    Source *source = source_of(l);
    Marker m = {l, l->arena, source, l->unit, regions, .text.arena = l->arena};
    const char *text = m.unit->text;
    LIST_FOR (d, source->directives)
        if ((*d)->shadow_end > (*d)->shadow_begin)
            map_put(m.arena, &m.directives, text + (*d)->shadow_begin, *d);
    int done = 0;
    LIST_FOR (each, source->directives) {
        Directive *d = *each;
        if (d->shadow_begin < done || d->shadow_end == d->shadow_begin) continue;
        text_append(&m.text, text + done, (size_t)(d->shadow_begin - done));
        done = holds_device_construct(&m, d) ? d->shadow_end : write_directive(&m, d);
    }
    text_append(&m.text, text + done, strlen(text + done));
    m.result.text = text_string(&m.text);
    return m.result;
}

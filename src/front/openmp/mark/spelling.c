/* How variables are spelled inside a construct.
 *
 * A new declaration of the same name serves for a local variable. It cannot stand for a member or a
 * qualified name, nor in C for something that is reached through a pointer, so the uses of those
 * are spelled anew. A name that ends in $ cannot clash with the user's. */
#include "front/openmp/mark/marker.h"

#include "front/syntax/lambdas.h"
#include "front/syntax/lines.h"

#include <string.h>

/* Several may start at one offset, such as a member and its `this`. The outer comes first. */
typedef struct Occurrence {
    const char *id;
    const char *text; /* if it has no id */
    int end;
    bool is_in_lambda;
    struct Occurrence *inner;
    Node *lambda; /* whose capture list ends here */
} Occurrence;

const char *marker_id(Marker *m, Variable variable)
{
    if (variable.decl && m->has_one_instance)
        return arena_printf(m->arena, "%p", (void *)variable.decl);
    if (!variable.decl || ast_is_member(variable.decl) || strchr(variable.text, '<'))
        return variable.text;
    return arena_printf(m->arena, "%d", cursor_offset(variable.decl->cursor));
}

static void add_occurrence(Marker *m, int begin, Occurrence added)
{
    Occurrence *last = NULL, *copy = arena_copy(m->arena, &added, sizeof added);
    for (Occurrence *o = map_get(&m->occurrences, m->unit->text + begin); o; o = o->inner) {
        if (o->id && !strcmp(o->id, added.id)) return;
        last = o;
    }
    if (last)
        last->inner = copy;
    else
        map_put(m->arena, &m->occurrences, m->unit->text + begin, copy);
}

/* A lambda reaches members through `this`. */
void marker_find_occurrences(Marker *m, Node *tree, bool is_in_lambda)
{
    if (!tree) return;
    Variable variable = variable_of(m->unit, tree);
    if (variable.key && !(tree->kind == NODE_MEMBER && is_in_lambda))
        add_occurrence(m, tree->begin,
                       (Occurrence){marker_id(m, variable), NULL, tree->end, is_in_lambda});
    if (tree->kind == NODE_LAMBDA) {
        const char *bracket = token_group(m->unit->text + tree->begin).end - 1;
        Occurrence list = {.end = (int)(bracket + 1 - m->unit->text), .lambda = tree};
        if (!map_get(&m->occurrences, bracket)) add_occurrence(m, list.end - 1, list);
    }
    LIST_FOR (kid, tree->kids)
        marker_find_occurrences(m, *kid, is_in_lambda || tree->kind == NODE_LAMBDA);
}

void marker_replace(Marker *m, int begin, int end, const char *text)
{
    Occurrence replaced = {NULL, text, end,
                           .inner = map_get(&m->occurrences, m->unit->text + begin)};
    map_put(m->arena, &m->occurrences, m->unit->text + begin,
            arena_copy(m->arena, &replaced, sizeof replaced));
}

static const Spelling *spelling_of(const Marker *m, const char *id)
{
    for (int i = m->spellings.count - 1; i >= 0; i--)
        if (!strcmp(m->spellings.at[i].id, id)) return &m->spellings.at[i];
    return NULL;
}

/* A lambda needs no capture for a global variable, but does for a private copy of one. */
static const char *end_of_captures(Marker *m, Node *lambda)
{
    Nodes uses = {0};
    Strings names = {0};
    ast_collect(m->arena, lambda, NODE_NAME, &uses);
    LIST_FOR (use, uses) {
        Variable variable = variable_of(m->unit, *use);
        const Spelling *copy = variable.key ? marker_spelling(m, variable) : NULL;
        if (copy && variable.decl->is_static && !copy->in_lambda &&
            span_is_identifier(span_of(copy->text)))
            LIST_PUSH(m->arena, names, copy->text);
    }
    return arena_printf(m->arena, "%s]",
                        lambda_more_captures(m->arena, m->unit->text + lambda->begin, names));
}

int marker_respell(Marker *m, Text *text, int offset)
{
    const char *source = m->unit->text;
    for (const Occurrence *o = map_get(&m->occurrences, source + offset); o; o = o->inner) {
        if (o->lambda) {
            text_printf(text, "%s", end_of_captures(m, o->lambda));
            return o->end;
        }
        const Spelling *spelling = o->id ? spelling_of(m, o->id) : NULL;
        if (o->id && !spelling) continue;
        const char *spelled = !o->id                                   ? o->text
                              : o->is_in_lambda && spelling->in_lambda ? spelling->in_lambda
                                                                       : spelling->text;
        bool is_implied = o->end == offset; /* an implicit `this` */
        text_printf(text, "%s%s%s", spelled, is_implied ? "->" : "",
                    lines_only(m->arena, (Span){source + offset, source + o->end}));
        return o->end;
    }
    return -1;
}

const char *marker_spelled(Marker *m, Span span)
{
    const char *source = m->unit->text;
    Text text = {.arena = m->arena};
    for (Span t = token_next(span.begin); t.begin < span.end; t = token_next(t.end)) {
        text_append(&text, span.begin, (size_t)(t.begin - span.begin));
        span.begin = t.begin;
        int after = marker_respell(m, &text, (int)(t.begin - source));
        if (source + after > t.begin) span.begin = t.end = source + after;
    }
    text_append(&text, span.begin, (size_t)(span.end - span.begin));
    return arena_printf(m->arena, "(%s)", lines_joined(m->arena, span_of(text_string(&text))));
}

const char *marker_node(Marker *m, const Node *node)
{
    return marker_spelled(m, (Span){m->unit->text + node->begin, m->unit->text + node->end});
}

/* The probe's condition has a marker, and then `(void)(operand)` for each. */
const char *marker_operand(Marker *m, Operand operand)
{
    const char *open = strchr(m->unit->text + m->site->directive->shadow_begin, '(');
    Span cast = token_split(m->arena, span_inside(token_group(open)), ',').at[operand.kid];
    return marker_spelled(m, span_inside(token_group(cast.begin + strlen("(void)"))));
}

const Spelling *marker_spelling(Marker *m, Variable variable)
{
    return spelling_of(m, marker_id(m, variable));
}

const char *marker_variable(Marker *m, Variable variable)
{
    const Spelling *spelling = marker_spelling(m, variable);
    return spelling ? spelling->text : variable.text;
}

/* The lengths in a type from outside the region are those that the host has passed. */
static const char *rebuilt_type(Marker *m, const char *object, const CType *type)
{
    if (!ctype_has_variable_length(type)) return arena_printf(m->arena, "__typeof__(%s)", object);
    const char *element = marker_new_name(m);
    marker_put(m, "typedef %s %s;",
               rebuilt_type(m, arena_printf(m->arena, "(%s)[0]", object), type->element), element);
    const char *suffix =
        type->kind == CTYPE_POINTER ? "*"
        : type->count == CTYPE_OPEN ? "[]"
        : type->count == CTYPE_VARIABLE
            ? arena_printf(m->arena, "[__troika_length(%d)]", region_parameter(m->region, type))
            : arena_printf(m->arena, "[%lld]", (long long)type->count);
    return arena_printf(m->arena, "__typeof__(%s%s)", element, suffix);
}

const char *marker_type(Marker *m, Variable variable)
{
    if (m->region && !marker_spelling(m, variable) && !offload_declares(m->region, variable.decl))
        return rebuilt_type(m, variable.text, variable.type);
    return arena_printf(m->arena, "__typeof__(%s)", marker_variable(m, variable));
}

/* Variables of different scopes or instances may have one name. */
static const char *unused_name(Marker *m, const char *name)
{
    name = arena_printf(m->arena, "%s$", name);
    LIST_FOR (spelling, m->spellings)
        if (!strcmp(spelling->text, name)) return unused_name(m, name);
    return name;
}

const char *marker_redeclare(Marker *m, Variable variable, bool is_private)
{
    bool keeps_name = !m->unit->is_cxx || (variable.decl && !variable.decl->is_static);
    const char *name = keeps_name ? variable.name : unused_name(m, variable.name);
    LIST_PUSH(m->arena, m->spellings, {marker_id(m, variable), name, NULL, is_private});
    return name;
}

const char *marker_alignment(Marker *m, Variable variable)
{
    return directive_alignment(m->arena, m->site->directive, variable.name);
}

const char *marker_original(Marker *m, Variable variable)
{
    const char *name = marker_new_name(m);
    marker_put(m, "%s*%s=__builtin_addressof(%s);", marker_type(m, variable), name,
               marker_variable(m, variable));
    return arena_printf(m->arena, "(*%s)", name);
}

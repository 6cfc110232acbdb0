/* Walks a file's declarations once, to find the functions that contain directives and everything
 * that `declare target` covers. */
#include "front/openmp/source.h"

#include <string.h>

typedef struct Walk {
    Source *source;
    Map walked;
} Walk;

/* The number of the first directive at or after the offset. */
static int first_directive_from(const Source *source, int offset)
{
    int low = 0, high = source->directives.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (source->directives.at[middle]->shadow_begin < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds_directive(const Source *source, CXCursor cursor)
{
    int first = first_directive_from(source, cursor_begin(cursor));
    if (first < source->directives.count &&
        source->directives.at[first]->shadow_begin < cursor_end(cursor))
        return true;

    /* The function that stands for a `declare reduction` begins where its directive does. */
    return first > 0 && source->directives.at[first - 1]->shadow_begin == cursor_begin(cursor);
}

static void collect_probes(Walk *w, CXCursor cursor)
{
    Source *source = w->source;
    Decl *holder = ast_decl(&source->unit, cursor);
    if (map_get(&w->walked, holder)) return;
    map_put(source->arena, &w->walked, holder, holder);
    Nodes probes = {0};
    ast_collect(source->arena, ast_definition(&source->unit, holder), NODE_PROBE, &probes);
    LIST_FOR (probe, probes) {
        if ((*probe)->op >= source->directives.count) continue;
        Directive *d = source_directive(source, *probe);
        if (templates_is_pattern(d, *probe)) continue;
        LIST_PUSH(source->arena, d->instances, *probe);
        map_put(source->arena, &source->functions, *probe, holder);
    }
}

static bool opens_range(const Directive *d)
{
    return d->leaves & LEAF_DECLARE_TARGET && !d->argument && !directive_clause(d, CLAUSE_TO) &&
           !directive_clause(d, CLAUSE_LINK);
}

static bool is_for_host(const Directive *d)
{
    return clause_has_word(directive_clause(d, CLAUSE_DEVICE_TYPE), "host");
}

/* Compares only the last part of a listed name, since it may be qualified. */
static bool ends_with_name(const char *listed, const char *name)
{
    const char *colon = strrchr(listed, ':');
    return span_is(token_next(colon ? colon + 1 : listed), name);
}

static bool lists(Source *source, const Directive *d, ClauseKind kind, const char *name)
{
    if (kind == CLAUSE_TO && d->argument) {
        Spans names = token_split(source->arena, span_of(d->argument), ',');
        LIST_FOR (each, names)
            if (ends_with_name(span_string(source->arena, *each), name)) return true;
    }
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items)
            if (clause->kind == kind && item->base.text && ends_with_name(item->base.text, name))
                return true;
    return false;
}

static Residence declared_residence(Source *source, CXCursor cursor)
{
    const char *name = NULL;
    int begin = cursor_begin(cursor), open_ranges = 0;
    LIST_FOR (each, source->declarations) {
        const Directive *d = *each;
        if (opens_range(d) || d->leaves & LEAF_END_DECLARE_TARGET) {
            if (d->shadow_begin < begin)
                open_ranges += opens_range(d) ? !is_for_host(d) : -(open_ranges > 0);
            continue;
        }
        if (!name) name = unit_string(&source->unit, clang_getCursorSpelling(cursor));
        if (lists(source, d, CLAUSE_LINK, name)) return ON_DEVICE_WHEN_MAPPED;
        if (lists(source, d, CLAUSE_TO, name) && !is_for_host(d)) return ON_DEVICE;
    }
    return open_ranges ? ON_DEVICE : ON_HOST;
}

/* Its argument is not evaluated, since accepting the host's pointers does no harm. */
static bool is_declared_indirect(Source *source, const Decl *function, int begin)
{
    int depth = 0, indirect_from_depth = 0;
    LIST_FOR (each, source->declarations) {
        const Directive *d = *each;
        bool has_clause = directive_clause(d, CLAUSE_INDIRECT);
        if (has_clause && lists(source, d, CLAUSE_TO, function->name)) return true;
        if (d->shadow_begin >= begin) continue;
        depth += opens_range(d) - !!(d->leaves & LEAF_END_DECLARE_TARGET);
        if (depth < indirect_from_depth) indirect_from_depth = 0;
        if (has_clause && opens_range(d) && !indirect_from_depth) indirect_from_depth = depth;
    }
    return indirect_from_depth > 0;
}

static Residence noted_residence(const Source *source, const Decl *decl)
{
    const Residence *residence = map_get(&source->residences, decl);
    return residence ? *residence : ON_HOST;
}

static void set_residence(Source *source, Decl *decl, Residence residence)
{
    if (noted_residence(source, decl) == ON_HOST) LIST_PUSH(source->arena, source->declared, decl);
    map_put(source->arena, &source->residences, decl,
            arena_copy(source->arena, &residence, sizeof residence));
}

void source_declare(Source *source, Decl *variable)
{
    if (noted_residence(source, variable) == ON_HOST) set_residence(source, variable, ON_DEVICE);
}

static void note_residence(Source *source, CXCursor cursor)
{
    Residence residence = declared_residence(source, cursor);
    if (residence == ON_HOST) return;
    Decl *decl = ast_decl(&source->unit, cursor);
    if (decl->is_function && is_declared_indirect(source, decl, cursor_begin(cursor)))
        LIST_PUSH(source->arena, source->indirect, decl);
    set_residence(source, decl, residence);
}

/* The walk never reaches instances of class templates, so their static members are recorded when
 * they are first asked about. */
Residence source_residence(Source *source, const Decl *decl)
{
    if (decl->is_static && !decl->is_const && ast_is_member(decl) && !decl->is_in_system_header &&
        noted_residence(source, decl) == ON_HOST)
        note_residence(source, clang_getCanonicalCursor(decl->cursor));
    return noted_residence(source, decl);
}

static bool holds_declarations(CXCursor cursor)
{
    return cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec ||
           cursor.kind == CXCursor_UnexposedDecl || cursor.kind == CXCursor_StructDecl ||
           cursor.kind == CXCursor_ClassDecl;
}

static void walk(Walk *w, CXCursor parent)
{
    Source *source = w->source;
    Cursors children = unit_children(&source->unit, parent);
    LIST_FOR (child, children) {
        if (holds_declarations(*child)) walk(w, *child);
        bool is_function = cursor_is_function(*child);
        if (!is_function && child->kind != CXCursor_VarDecl) continue;
        CXCursor owner = clang_getCursorSemanticParent(*child);
        if (owner.kind == CXCursor_ClassTemplate ||
            owner.kind == CXCursor_ClassTemplatePartialSpecialization)
            continue;
        ast_redeclare(&source->unit, *child);
        if (source->declarations.count) note_residence(source, *child);
        if (holds_directive(source, *child)) collect_probes(w, *child);
    }
}

void source_find_declarations(Source *source)
{
    LIST_FOR (d, source->directives)
        if ((*d)->leaves & (LEAF_DECLARE_TARGET | LEAF_END_DECLARE_TARGET))
            LIST_PUSH(source->arena, source->declarations, *d);
    Walk w = {source};
    walk(&w, clang_getTranslationUnitCursor(source->unit.parsed));

    bool lacks_some = false;
    LIST_FOR (d, source->directives)
        lacks_some |=
            !((*d)->leaves & LEAVES_DECLARATIVE) && ((*d)->keys.count || !(*d)->instances.count);
    if (!lacks_some || !source->unit.is_cxx) return;
    Cursors holders = unit_functions_naming(&source->unit, "__troika_key");
    LIST_FOR (holder, holders)
        if (holds_directive(source, *holder)) collect_probes(&w, *holder);
}

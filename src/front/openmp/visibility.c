/* A directive in a function is visible to the end of its block. Any other belongs to a class, a
 * namespace or the file, as does the function that stands in for it in the shadow. */
#include "front/openmp/visibility.h"

#include <limits.h>

bool visibility_reaches(const Unit *unit, int declared, int used)
{
    int depth = 0;
    for (Span t = token_next(unit->text + declared); t.begin < unit->text + used && depth >= 0;
         t = token_next(t.end))
        depth += span_is(t, "{") - span_is(t, "}");
    return declared < used && depth >= 0;
}

/* `extern "C"` opens no scope. */
static CXCursor scope_around(CXCursor cursor)
{
    do cursor = clang_getCursorSemanticParent(cursor);
    while (cursor.kind == CXCursor_LinkageSpec || cursor.kind == CXCursor_UnexposedDecl);
    return clang_getCanonicalCursor(cursor);
}

enum { IN_FUNCTION = 0, ELSEWHERE = INT_MAX - 1, HIDDEN };

/* How many scopes lie between the function of a use and the declaration. */
static int distance(Lower *l, const Node *user, const Node *declaration)
{
    const Map *holders = &source_of(l)->functions;
    const Decl *using = map_get(holders, user), *declaring = map_get(holders, declaration);
    int declared = directive_of(l, declaration)->shadow_begin;
    if (!starts_with(declaring->name, "__troika_")) {
        bool is_other_instance = using != declaring && using->begin == declaring->begin;
        return !is_other_instance && visibility_reaches(l->unit, declared, user->begin)
                   ? IN_FUNCTION
                   : HIDDEN;
    }
    CXCursor home = scope_around(declaring->cursor), scope = scope_around(using->cursor);
    for (int steps = 1; !clang_isInvalid(scope.kind); steps++, scope = scope_around(scope))
        if (clang_equalCursors(scope, home)) return steps;
    return ELSEWHERE;
}

bool visibility_is_around(Lower *l, const Node *user, const Node *declaration)
{
    return distance(l, user, declaration) < ELSEWHERE;
}

/* C++ also looks in base classes, in namespaces that `using` names, and in the namespace of the
 * type. So a declaration outside the enclosing scopes is accepted if it is the only one. */
Node *visibility_nearest(Lower *l, const Node *user, Nodes declarations)
{
    Node *nearest = NULL, *rival = NULL;
    int least = HIDDEN;
    LIST_FOR (each, declarations) {
        int steps = distance(l, user, *each);
        if (steps == HIDDEN || steps > least) continue;
        bool is_other = steps == least && (*each)->op != nearest->op;
        if (is_other && steps == ELSEWHERE) rival = nearest;
        if (steps < least || (*each)->begin > nearest->begin) nearest = *each;
        least = steps;
    }
    if (rival && least == ELSEWHERE)
        lower_fail(l, directive_of(l, user)->place,
                   "the declarations at lines %d and %d both fit here, and neither is in a scope "
                   "around this directive; give them different names",
                   directive_of(l, rival)->place.line, directive_of(l, nearest)->place.line);
    return nearest;
}

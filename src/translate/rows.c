/* A kernel that never asks for threadIdx.y or .z, but is launched with several rows of threads,
 * does everything several times over. If it updates memory that is a race, which a GPU's warps win
 * by running side by side, and work-items that take turns lose. One row gives what the GPU gave. */
#include "translate/translation.h"

#include <string.h>

typedef struct Survey {
    Translation *t;
    Map seen;
    bool updates_memory, tells_rows_apart;
} Survey;

static bool is_about_threads(Survey *s, CXCursor node)
{
    return node.kind == CXCursor_DeclRefExpr &&
           word_is_among(name_of(s->t, node), "threadIdx blockDim");
}

static void survey(Survey *s, CXCursor node);

static void survey_call(Survey *s, CXCursor call)
{
    CXCursor callee = clang_getCursorDefinition(clang_getCursorReferenced(call));
    const char *name = name_of(s->t, call);
    s->tells_rows_apart |=
        starts_with(name, "atomic") || starts_with(name, "__sync") || !strcmp(name, "printf");
    if (is_null(callee) || map_get(&s->seen, key_of(callee))) return;
    map_put(s->t->arena, &s->seen, key_of(callee), s);
    if (location_of(s->t, callee)) survey(s, callee);
}

static void survey(Survey *s, CXCursor node)
{
    Cursors children = unit_children(&s->t->unit, node);
    if (node.kind == CXCursor_MemberRefExpr && children.count == 1 &&
        is_about_threads(s, children.at[0]) && !strcmp(name_of(s->t, node), "x"))
        return;
    s->tells_rows_apart |= is_about_threads(s, node);
    s->updates_memory |= node.kind == CXCursor_CompoundAssignOperator && children.count &&
                         children.at[0].kind == CXCursor_ArraySubscriptExpr;
    if (node.kind == CXCursor_CallExpr) survey_call(s, node);
    LIST_FOR (child, children) survey(s, *child);
}

bool rows_repeat_updates(Translation *t, Functions instances)
{
    Survey s = {t};
    LIST_FOR (f, instances) survey(&s, (*f)->cursor);
    return s.updates_memory && !s.tells_rows_apart;
}

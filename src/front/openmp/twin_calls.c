/* Decides which functions to inline into a software twin, which is the body of a region that a core
 * implements.
 *
 * The twin's functions may use static variables that the region maps. Once inlined into the kernel,
 * they see the mapped copies under those names, so the twin can be device code. */
#include "front/openmp/offload.h"

typedef struct Search {
    Lower *l;
    const Offload *region;
    Map visited;
    bool names_mapped;
    /* It writes a variable that the kernel gets by value; as host code the twin keeps that
     * write. */
    bool sets_copy;
} Search;

static void search_function(Search *s, Decl *function);

static void search_tree(Search *s, const Node *tree)
{
    if (!tree) return;
    if ((tree->kind == NODE_CALL || tree->kind == NODE_CONSTRUCT) && tree->decl)
        search_function(s, tree->decl);
    LIST_FOR (kid, tree->kids) search_tree(s, *kid);
}

static void search_function(Search *s, Decl *function)
{
    if (function->is_in_system_header || map_get(&s->visited, function)) return;
    map_put(s->l->arena, &s->visited, function, function);
    const Node *body = ast_definition(s->l->unit, function);
    LIST_FOR (item, s->region->items) {
        const Decl *variable = item->variable.decl;
        if (!variable || !variable->is_static || !ast_mentions(body, variable)) continue;
        bool is_mapped = item->fixed.kind == TROIKA_MAP;
        s->names_mapped |= is_mapped;
        if (!is_mapped || item->passing == BY_VALUE)
            s->sets_copy |= ast_uses(body, variable) != AST_READ;
    }
    search_tree(s, body);
}

bool twin_calls_inline(Lower *l, const Offload *region, Decl *function)
{
    if (!(region->flags & TROIKA_CORE)) return false;
    Search s = {l, region};
    search_function(&s, function);
    return s.names_mapped && !s.sets_copy;
}

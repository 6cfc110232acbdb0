/* Finds the lambdas whose closures a device construct may send to a device, and gives them the
 * explicit capture lists of syntax/lambdas.h. */
#include "front/openmp/source.h"
#include "front/syntax/lambdas.h"

static void find_in_type(Lambdas *lambdas, const CType *type)
{
    while (type->element) type = type->element;
    lambdas_find(lambdas, type->source);
}

static void find_in_tree(Lambdas *lambdas, const Node *probe, const Node *node)
{
    if (!node) return;
    bool is_outer_variable = node->kind == NODE_NAME && !node->decl->is_function &&
                             (node->decl->begin < probe->begin || node->decl->begin >= probe->end);
    if (is_outer_variable || node->kind == NODE_THIS) find_in_type(lambdas, node->type);
    LIST_FOR (kid, node->kids) find_in_tree(lambdas, probe, *kid);
}

bool closures_list_captures(Source *source, bool *changes_layout, Error *err)
{
    Lambdas lambdas = {&source->unit};
    LIST_FOR (each, source->directives) {
        const Directive *d = *each;
        if (!(d->leaves & LEAVES_DEVICE)) continue;
        LIST_FOR (probe, d->instances) {
            find_in_tree(&lambdas, *probe, *probe);
            LIST_FOR (key, d->keys)
                if (key->kid < (*probe)->kids.count)
                    find_in_type(&lambdas, ast_kid(*probe, key->kid)->type);
        }
    }
    if (!lambdas_list_captures(&lambdas, err)) return false;
    LIST_FOR (lambda, lambdas.list) {
        if (!lambda->captures) continue;
        LIST_PUSH(source->arena, source->shared_edits,
                  {source_offset(source, lambda->begin),
                   source_offset(source, lambda->captures_end), lambda->captures});
        *changes_layout |= lambda->changes_layout;
    }
    return true;
}

/* Makes the edits that the host's and the device's text share. Each lambda whose closure a
 * construct may send to a device gets the explicit capture list of syntax/lambdas.h, and each
 * unnamed type among a template's arguments gets a name. */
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

/* The linker's name of an unnamed type depends on the order in which clang comes to need it. */
static void name_unnamed_types(Source *source, CXType type)
{
    if (type.kind == CXType_Invalid) return;
    type = clang_getCanonicalType(type);
    name_unnamed_types(source, clang_getPointeeType(type));
    name_unnamed_types(source, clang_getArrayElementType(type));
    if ((type.kind != CXType_Record && type.kind != CXType_Enum) ||
        lambda_is_closure(&source->unit, type))
        return;
    for (int i = 0; i < clang_Type_getNumTemplateArguments(type); i++)
        name_unnamed_types(source, clang_Type_getTemplateArgumentAsType(type, (unsigned)i));
    CXCursor declaration = clang_getTypeDeclaration(type);
    name_unnamed_types(source, clang_getCursorType(clang_getCursorSemanticParent(declaration)));
    if (!clang_Cursor_isAnonymous(declaration)) return;
    const char *text = source->unit.text;
    int end = (int)(token_next(text + cursor_offset(declaration)).end - text);
    source_share_edit(source, end, end, arena_printf(source->arena, " __troika_unnamed%d ", end));
}

/* In the device's text, the code for a directive may name the captures in another order. */
static bool holds_directive(const Source *source, const Lambda *lambda)
{
    LIST_FOR (d, source->directives)
        if ((*d)->shadow_begin > lambda->begin && (*d)->shadow_begin < lambda->end) return true;
    return false;
}

bool closures_share_edits(Source *source, bool *changes_shadow, Error *err)
{
    Lambdas lambdas = {&source->unit};
    LIST_FOR (each, source->directives) {
        const Directive *d = *each;
        if (!(d->leaves & LEAVES_DEVICE)) continue;
        if (d->leaves & LEAF_TARGET && !meanings_keep(source, d, err)) return false;
        LIST_FOR (probe, d->instances) {
            find_in_tree(&lambdas, *probe, *probe);
            LIST_FOR (key, d->keys) {
                if (key->kid >= (*probe)->kids.count) continue;
                CXType arguments = ast_kid(*probe, key->kid)->type->element->source;
                lambdas_find(&lambdas, arguments);
                name_unnamed_types(source, arguments);
            }
        }
    }
    *changes_shadow = source->shared_edits.count;
    if (!lambdas_list_captures(&lambdas, err)) return false;
    LIST_FOR (lambda, lambdas.list) {
        if (!lambda->captures) continue;
        source_share_edit(source, lambda->begin, lambda->captures_end, lambda->captures);
        *changes_shadow |= lambda->changes_layout || holds_directive(source, lambda);
    }
    return true;
}

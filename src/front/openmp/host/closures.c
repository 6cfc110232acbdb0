/* Makes the edits that the host's and the device's text share. Each lambda whose closure a
 * construct may send to a device gets the explicit capture list of syntax/lambdas.h, and each
 * unnamed type among a template's arguments gets a name. Inside a region, what would change its
 * meaning when the variables are declared anew is spelled in another way. */
#include "front/openmp/source.h"
#include "front/syntax/lambdas.h"
#include "front/syntax/query.h"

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

static void share_edit(Source *source, int begin, int end, const char *text)
{
    Edit edit = {source_offset(source, begin), source_offset(source, end), text};
    LIST_FOR (earlier, source->shared_edits)
        if (earlier->begin == edit.begin) return;
    LIST_PUSH(source->arena, source->shared_edits, edit);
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
    share_edit(source, end, end, arena_printf(source->arena, " __troika_unnamed%d ", end));
}

/* A mapped variable is declared anew as a reference, which `decltype` would show. */
static void hide_references(Source *source, Node *region)
{
    const char *text = source->unit.text;
    Nodes names = {0};
    for (Span t = token_next(text + ast_kid(region, 0)->begin); t.begin < text + region->end;
         t = token_next(t.end)) {
        if (!span_is(t, "decltype")) continue;
        Span operand = token_next(token_next(t.end).end);
        if (!span_is(token_next(operand.end), ")")) continue;
        if (!names.count) ast_collect(source->arena, region, NODE_NAME, &names);
        bool is_outer = false, is_reference = false;
        LIST_FOR (name, names) {
            const Decl *decl = (*name)->decl;
            if (decl->is_static || !span_is(operand, decl->name)) continue;
            is_outer |= decl->begin < region->begin;
            is_reference |= decl->is_reference && decl->cursor.kind != CXCursor_UnexposedDecl;
        }
        if (is_outer && !is_reference)
            share_edit(source, (int)(t.begin - text), (int)(t.end - text), "__typeof__");
    }
}

/* Each `this` in a region becomes the device's object, so a lambda that copies `*this` must name
 * its copy otherwise. */
static bool name_copies_of_this(Source *source, Node *region, Error *err)
{
    const char *text = source->unit.text;
    Nodes lambdas = {0};
    ast_collect(source->arena, region, NODE_LAMBDA, &lambdas);
    LIST_FOR (lambda, lambdas) {
        Spans captures =
            token_split(source->arena, span_inside(token_group(text + (*lambda)->begin)), ',');
        LIST_FOR (capture, captures) {
            Span star = token_next(capture->begin);
            if (!span_is(star, "*")) continue;
            if (ast_contains(ast_kid(*lambda, 0), NODE_LAMBDA))
                return error_at(err, (*lambda)->place,
                                "in a region, a lambda that copies `*this` cannot hold another; "
                                "name the copy, as in `[self = *this]`");
            share_edit(source, (int)(star.begin - text), (int)(star.end - text), "__troika_self=*");
            Nodes uses = {0};
            ast_collect(source->arena, *lambda, NODE_THIS, &uses);
            LIST_FOR (use, uses)
                share_edit(source, (*use)->begin, (*use)->end,
                           (*use)->begin == (*use)->end ? "__troika_self."
                                                        : "(__builtin_addressof(__troika_self))");
        }
    }
    return true;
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
        LIST_FOR (probe, d->instances) {
            find_in_tree(&lambdas, *probe, *probe);
            if (d->leaves & LEAF_TARGET) {
                hide_references(source, *probe);
                if (!name_copies_of_this(source, *probe, err)) return false;
            }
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
        share_edit(source, lambda->begin, lambda->captures_end, lambda->captures);
        *changes_shadow |= lambda->changes_layout || holds_directive(source, lambda);
    }
    return true;
}

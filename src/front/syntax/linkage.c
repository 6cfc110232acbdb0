/* What a declaration tells the linker. libclang exposes neither `weak` nor `alias`, so they are
 * read from the text. */
#include "front/syntax/convert.h"

#include <string.h>

/* The attribute's name in the text, or NULL. */
static const char *attribute_named(Unit *unit, CXCursor declaration, const char *name)
{
    if (!clang_Cursor_hasAttrs(declaration)) return NULL;
    Cursors children = unit_children(unit, declaration);
    LIST_FOR (child, children) {
        if (child->kind != CXCursor_UnexposedAttr) continue;
        Span word = token_next(unit->text + cursor_begin(*child));
        if (span_is(token_next(word.end), "::")) word = token_next(token_next(word.end).end);
        if (span_is(word, name) ||
            (starts_with(word.begin, "__") && span_is((Span){word.begin + 2, word.end - 2}, name)))
            return word.begin;
    }
    return NULL;
}

/* What follows the name in `#pragma weak NAME`, or NULL. */
static const char *weak_pragma(Unit *unit, const char *name)
{
    static const char pragma[] = "\n#pragma weak ";
    if (!map_get(&unit->decls, pragma)) { /* the text is searched once */
        char *first = strstr(unit->text, pragma);
        map_put(unit->arena, &unit->decls, pragma, first ? first : "");
    }
    for (const char *at = map_get(&unit->decls, pragma); (at = strstr(at, pragma)); at++) {
        Span word = token_next(at + strlen(pragma));
        if (span_is(word, name)) return word.end;
    }
    return NULL;
}

/* An asm label comes with a mark in front. */
static const char *link_name(Unit *unit, CXCursor declaration)
{
    const char *name = unit_string(unit, clang_Cursor_getMangling(declaration));
    return *name ? name + (*name == '\1') : unit_string(unit, clang_getCursorSpelling(declaration));
}

static CXCursor function_linked_as(Unit *unit, CXCursor scope, const char *name)
{
    Cursors children = unit_children(unit, scope);
    LIST_FOR (child, children) {
        if (child->kind == CXCursor_FunctionDecl && clang_isCursorDefinition(*child) &&
            !strcmp(link_name(unit, *child), name))
            return *child;
        if (child->kind != CXCursor_Namespace && child->kind != CXCursor_LinkageSpec) continue;
        CXCursor found = function_linked_as(unit, *child, name);
        if (!clang_Cursor_isNull(found)) return found;
    }
    return clang_getNullCursor();
}

/* Empty if the declaration is no alias. */
static Span aliased_name(Unit *unit, CXCursor declaration, const char *name)
{
    const char *attribute = attribute_named(unit, declaration, "alias");
    if (attribute) return span_inside(token_next(strchr(attribute, '(') + 1));
    const char *rest = weak_pragma(unit, name);
    Span sign = rest ? token_next(rest) : (Span){0};
    return rest && span_is(sign, "=") ? token_next(sign.end) : (Span){0};
}

CXCursor convert_linkage(Unit *unit, Decl *decl, CXCursor declaration)
{
    CXCursor definition = clang_getCursorDefinition(declaration);
    CXCursor own = decl->named_by = clang_Cursor_isNull(definition) ? declaration : definition;
    decl->is_external = clang_getCursorLinkage(own) == CXLinkage_External;
    decl->is_weak =
        decl->is_external && (attribute_named(unit, own, "weak") || weak_pragma(unit, decl->name));
    if (!clang_Cursor_isNull(definition) || own.kind != CXCursor_FunctionDecl) return definition;
    Span aliased = aliased_name(unit, own, decl->name);
    return aliased.begin ? function_linked_as(unit, clang_getTranslationUnitCursor(unit->parsed),
                                              span_string(unit->arena, aliased))
                         : definition;
}

const char *ast_link_name(Unit *unit, const Decl *decl)
{
    return link_name(unit, decl->named_by);
}

bool ast_is_member(const Decl *decl)
{
    enum CXCursorKind owner = clang_getCursorSemanticParent(decl->cursor).kind;
    return owner == CXCursor_StructDecl || owner == CXCursor_ClassDecl ||
           owner == CXCursor_UnionDecl;
}

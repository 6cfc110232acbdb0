/* Cursors of variables and functions to Decls. Bodies and initialisers are read when asked for. */
#include "front/syntax/convert.h"
#include "front/syntax/lambdas.h"

#include <string.h>

/* ---- Linkage. libclang exposes neither `weak` nor `alias`, so they are read from the text. ----
 */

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

/* Fills in the Decl's linkage. Returns its definition, which for an alias is that of the target, or
 * a null cursor. */
static CXCursor describe_linkage(Unit *unit, Decl *decl, CXCursor declaration)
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

/* ---- Decls ---- */

static bool is_inside_function(CXCursor cursor)
{
    CXCursor parent = clang_getCursorSemanticParent(cursor);
    return cursor_is_function(parent) || parent.kind == CXCursor_FunctionTemplate;
}

static void describe_function(Unit *unit, Decl *decl)
{
    CXCursor cursor = decl->cursor;
    CXType result = clang_getResultType(clang_getCanonicalType(clang_getCursorType(cursor)));
    decl->is_function = true;
    decl->type = ctype_of(unit, result);
    decl->is_reference = ctype_is_reference(result);
    decl->has_object = cursor.kind != CXCursor_FunctionDecl && !clang_CXXMethod_isStatic(cursor);
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++)
        LIST_PUSH(unit->arena, decl->params,
                  ast_decl(unit, clang_Cursor_getArgument(cursor, (unsigned)i)));
}

static void describe_variable(Unit *unit, Decl *decl)
{
    CXCursor cursor = decl->cursor;
    CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    decl->type = ctype_of(unit, type);
    decl->is_reference = ctype_is_reference(type);
    if (decl->is_reference) type = clang_getPointeeType(type);
    decl->is_const = clang_isConstQualifiedType(type);
    decl->is_volatile = clang_isVolatileQualifiedType(type);
    decl->is_shared = unit->is_cuda && unit_annotation(unit, cursor, "shared");
    /* A structured binding names a part of another object. */
    bool is_binding =
        cursor.kind == CXCursor_UnexposedDecl && clang_Cursor_hasVarDeclGlobalStorage(cursor) < 0;
    decl->is_reference |= is_binding;
    decl->is_parameter = cursor.kind == CXCursor_ParmDecl;
    decl->is_static = clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1 ||
                      (is_binding && !is_inside_function(cursor));
    bool is_extern = clang_Cursor_hasVarDeclExternalStorage(cursor) == 1;
    decl->is_local = !decl->is_static || (is_inside_function(cursor) && !is_extern);

    /* A tentative definition, and a constant given its value in a class, count too. */
    decl->is_defined |= decl->is_parameter || (!unit->is_cxx && !is_extern);
    decl->is_defined |=
        decl->is_const && !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor));
    if (decl->is_parameter && !decl->is_reference &&
        ctype_decayed(unit, decl->type) != decl->type) {
        decl->type = ctype_decayed(unit, decl->type);
        decl->is_const = decl->is_volatile = false;
    }
}

static void describe(Unit *unit, Decl *decl, CXCursor declaration)
{
    *decl = (Decl){.name = unit_string(unit, clang_getCursorSpelling(declaration))};
    CXCursor definition = describe_linkage(unit, decl, declaration);
    decl->is_defined = !clang_Cursor_isNull(definition);
    CXCursor cursor = decl->cursor = decl->is_defined ? definition : declaration;
    CXSourceLocation location = clang_getCursorLocation(cursor);
    decl->place = unit_place(unit, location);
    decl->begin = cursor_begin(cursor);
    decl->end = cursor_end(cursor);
    decl->is_in_system_header = clang_Location_isInSystemHeader(location);
    if (cursor_is_function(cursor))
        describe_function(unit, decl);
    else
        describe_variable(unit, decl);
}

Decl *ast_decl(Unit *unit, CXCursor declaration)
{
    const void *key = clang_getCanonicalCursor(declaration).data[0];
    Decl *decl = map_get(&unit->decls, key);
    if (decl) return decl;
    decl = NEW(unit->arena, Decl);
    map_put(unit->arena, &unit->decls, key, decl);
    describe(unit, decl, declaration);
    return decl;
}

void ast_redeclare(Unit *unit, CXCursor function)
{
    if (function.kind != CXCursor_FunctionDecl || !clang_Cursor_hasAttrs(function) ||
        clang_Location_isInSystemHeader(clang_getCursorLocation(function)))
        return;
    Decl *decl = ast_decl(unit, function);
    if (!decl->is_defined) describe(unit, decl, function);
}

Node *convert_declaration(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_DECLARE, cursor);
    CXCursor initialiser = clang_getNullCursor();
    if (cursor_is_variable(cursor)) node->decl = ast_decl(unit, cursor);
    if (cursor.kind != CXCursor_ParmDecl) initialiser = clang_Cursor_getVarDeclInitializer(cursor);
    convert_add(unit, node, clang_Cursor_isNull(initialiser) ? NULL : ast_node(unit, initialiser));
    convert_add_lengths(unit, node, cursor, initialiser);
    return node;
}

/* Inside a lambda, `this` is that of the function around it. */
static CType *type_of_this(Unit *unit, CXCursor function)
{
    CXCursor owner = clang_getCursorSemanticParent(function);
    CXType type = clang_getCursorType(owner);
    if (type.kind != CXType_Record || clang_CXXMethod_isStatic(function)) return NULL;
    if (!lambda_is_closure(unit, type)) return ctype_pointer(unit, ctype_of(unit, type));
    CXCursor outer = clang_getCursorSemanticParent(owner);
    return type_of_this(unit, cursor_is_function(outer) ? outer : owner);
}

static Node *function_body(Unit *unit, Decl *decl)
{
    Cursors children = unit_children(unit, decl->cursor);
    Node *body = NULL;
    unit->self = type_of_this(unit, decl->cursor);
    LIST_FOR (child, children)
        if (child->kind == CXCursor_CompoundStmt || child->kind == CXCursor_CXXTryStmt)
            body = ast_node(unit, *child);
    return body;
}

Node *ast_definition(Unit *unit, Decl *decl)
{
    if (decl->is_read || !decl->is_defined) return decl->definition;
    decl->is_read = true;
    decl->definition =
        decl->is_function ? function_body(unit, decl) : convert_declaration(unit, decl->cursor);
    return decl->definition;
}

const char *ast_qualified_name(Unit *unit, const Decl *decl)
{
    const char *name = decl->name;
    CXCursor scope = clang_getCursorSemanticParent(decl->cursor);
    for (; clang_isDeclaration(scope.kind); scope = clang_getCursorSemanticParent(scope)) {
        const char *outer = unit_string(unit, clang_getCursorSpelling(scope));
        if (*outer) name = arena_printf(unit->arena, "%s::%s", outer, name);
    }
    return name;
}

/* Cursors of variables and functions to Decls. Bodies and initialisers are read when asked for. */
#include "front/syntax/convert.h"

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
    decl->is_parameter = cursor.kind == CXCursor_ParmDecl;
    decl->is_static = clang_Cursor_hasVarDeclGlobalStorage(cursor) == 1;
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
    CXCursor definition = convert_linkage(unit, decl, declaration);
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
    if (cursor.kind != CXCursor_TypedefDecl) {
        node->decl = ast_decl(unit, cursor);
        if (cursor.kind != CXCursor_ParmDecl)
            initialiser = clang_Cursor_getVarDeclInitializer(cursor);
    }
    bool is_initialised = !clang_Cursor_isNull(initialiser);
    convert_add(unit, node, is_initialised ? ast_node(unit, initialiser) : NULL);
    if (!ctype_has_variable_length(node->type)) return node;

    /* The lengths come innermost first, and before the initialiser. */
    Cursors lengths = convert_operands(unit, cursor);
    for (int i = lengths.count - 1 - is_initialised; i >= 0; i--)
        convert_add(unit, node, ast_node(unit, lengths.at[i]));
    return node;
}

CType *convert_owner(Unit *unit, CXCursor member)
{
    CXCursor owner = clang_getCursorSemanticParent(member);
    while (clang_Cursor_isAnonymousRecordDecl(owner)) owner = clang_getCursorSemanticParent(owner);
    return ctype_of(unit, clang_getCursorType(owner));
}

Field *convert_field(Unit *unit, CType *record, CXCursor declaration)
{
    Field *field = NEW(unit->arena, Field);
    return ctype_find_field(unit, record, declaration, field) ? field : NULL;
}

/* A constructor's children hold each member followed by its value. A value with no member before it
 * constructs a base class, or the whole object. */
static Node *function_body(Unit *unit, Decl *decl)
{
    Cursors children = unit_children(unit, decl->cursor);
    Node *body = NULL;
    LIST_FOR (child, children) {
        if (child->kind == CXCursor_CompoundStmt || child->kind == CXCursor_CXXTryStmt)
            body = ast_node(unit, *child);
        if (decl->cursor.kind != CXCursor_Constructor || !clang_isExpression(child->kind)) continue;
        Node *init = convert_new(unit, NODE_FIELD, *child);
        if (child > children.at && child[-1].kind == CXCursor_MemberRef)
            init->field = convert_field(unit, convert_owner(unit, decl->cursor),
                                        clang_getCursorReferenced(child[-1]));
        convert_add(unit, init, ast_node(unit, *child));
        LIST_PUSH(unit->arena, decl->member_inits, init);
    }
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

Node *ast_field_default(Unit *unit, const Field *field)
{
    Cursors operands = convert_operands(unit, field->cursor);
    if (!unit->is_cxx || !operands.count) return NULL;
    CXCursor last = operands.at[operands.count - 1];

    /* The other operands are an array's lengths and a bit-field's width. */
    const char *at = unit->text + cursor_begin(last), *before = at - 1;
    while (*before == ' ' || *before == '\n') before--;
    return *at == '{' || *before == '=' ? ast_node(unit, last) : NULL;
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

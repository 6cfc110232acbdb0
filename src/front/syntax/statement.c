/* Cursors of statements to nodes, and the probes that stand for directives. */
#include "base/text.h"
#include "front/syntax/convert.h"
#include "front/syntax/query.h"
#include "ir/verify.h"

#include <stdlib.h>
#include <string.h>

static const char probe_opening[] = "if((void)\"troika:";

const char *ast_probe_text(Arena *arena, int number, Strings expressions)
{
    Text text = {.arena = arena};
    text_printf(&text, "%s%d\"", probe_opening, number);
    LIST_FOR (expression, expressions) text_printf(&text, ",(void)(%s)", *expression);
    text_printf(&text, ",0);else ");
    return text_string(&text);
}

Node *convert_new(Unit *unit, NodeKind kind, CXCursor cursor)
{
    Node *node = NEW(unit->arena, Node);
    node->kind = kind;
    node->type = ctype_of(unit, clang_getCursorType(cursor));
    node->is_volatile = unit->is_cuda && clang_isVolatileQualifiedType(
                                             clang_getCanonicalType(clang_getCursorType(cursor)));
    node->place = unit_place(unit, clang_getRangeStart(clang_getCursorExtent(cursor)));
    node->begin = cursor_begin(cursor);
    node->end = cursor_end(cursor);
    return node;
}

void convert_add(Unit *unit, Node *parent, Node *kid)
{
    LIST_PUSH(unit->arena, parent->kids, kid);
}

Cursors convert_operands(Unit *unit, CXCursor cursor)
{
    Cursors all = unit_children(unit, cursor), kept = {all.at, 0, all.capacity};
    LIST_FOR (child, all)
        if (clang_isExpression(child->kind) || clang_isStatement(child->kind))
            kept.at[kept.count++] = *child;
    return kept;
}

Node *convert_with_kids(Unit *unit, NodeKind kind, CXCursor cursor)
{
    Node *node = convert_new(unit, kind, cursor);
    Cursors operands = convert_operands(unit, cursor);
    LIST_FOR (operand, operands) convert_add(unit, node, ast_node(unit, *operand));
    return node;
}

Node *convert_unsupported(Unit *unit, CXCursor cursor, const char *what)
{
    Node *node = convert_with_kids(unit, NODE_UNSUPPORTED, cursor);
    node->text = what;
    return node;
}

/* The condition is `marker, (void)(a), (void)(b), 0`. */
static void add_probed(Unit *unit, Node *probe, const Node *comma)
{
    if (comma->kind != NODE_BINARY || comma->op != CXBinaryOperator_Comma) return;
    add_probed(unit, probe, ast_kid(comma, 0));
    Node *probed = ast_kid(comma, 1);
    if (probed->kind == NODE_CAST && probed->op != CAST_IMPLICIT)
        convert_add(unit, probe, ast_bare(ast_kid(probed, 0)));
}

static Node *probe(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_PROBE, cursor);
    Cursors parts = convert_operands(unit, cursor);
    if (parts.count != 3) return convert_unsupported(unit, cursor, "a directive with no statement");
    node->op = (int)strtol(unit->text + node->begin + strlen(probe_opening), NULL, 10);
    convert_add(unit, node, ast_node(unit, parts.at[2]));
    add_probed(unit, node, ast_bare(ast_node(unit, parts.at[0])));

    /* The extent of a statement that ends with an expression leaves out its semicolon. */
    Span next = token_next(unit->text + node->end);
    if (unit->text[node->end - 1] != ';' && span_is(next, ";"))
        node->end = (int)(next.end - unit->text);
    return node;
}

/* What stands between the parentheses after a statement's keyword. */
static Span header_of(const Unit *unit, const Node *statement)
{
    Span token = token_next(unit->text + statement->begin);
    while (*token.begin && !span_is(token, "(")) token = token_next(token.end);
    return span_inside(token_group(token.begin));
}

/* In C++, `if` and `switch` may start with declarations, which go into a block around them. */
static Node *selection(Unit *unit, NodeKind kind, CXCursor cursor)
{
    Node *node = convert_new(unit, kind, cursor), *scope = convert_new(unit, NODE_BLOCK, cursor);
    const char *semicolon = unit->is_cxx ? token_find(header_of(unit, node), ';') : NULL;
    Cursors children = unit_children(unit, cursor);
    Node *variable = NULL;
    LIST_FOR (child, children) {
        if (child->kind == CXCursor_VarDecl)
            variable = convert_declaration(unit, *child);
        else if (semicolon && unit->text + cursor_begin(*child) <= semicolon)
            convert_add(unit, scope, ast_node(unit, *child));
        else
            convert_add(unit, node, ast_node(unit, *child));
    }
    if (semicolon && !scope->kids.count) node->kind = NODE_UNSUPPORTED;
    if (node->kids.count < 2) node->kind = NODE_UNSUPPORTED;
    node->text = "this form of `if` or `switch`";
    if (variable) convert_add(unit, scope, variable);
    if (kind == NODE_IF && node->kids.count == 2) convert_add(unit, node, NULL);
    if (!scope->kids.count) return node;
    convert_add(unit, scope, node);
    return scope;
}

/* libclang leaves out the clauses that are missing; the semicolons tell which those are. */
static Node *loop(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_FOR, cursor);
    Spans clauses = token_split(unit->arena, header_of(unit, node), ';');
    Cursors children = unit_children(unit, cursor);
    for (int i = 0; i < 4; i++) convert_add(unit, node, NULL);
    int first_slot = cursor.kind == CXCursor_WhileStmt ? 1 : 0;
    LIST_FOR (child, children) {
        if (child->kind == CXCursor_VarDecl)
            return convert_unsupported(unit, cursor, "a declaration as a loop's condition");
        const char *at = unit->text + cursor_begin(*child);
        int clause = 0;
        while (clause < clauses.count && at > clauses.at[clause].end) clause++;
        int slot = clause < clauses.count && clause < 3 ? first_slot + clause : 3;
        node->kids.at[slot] = ast_node(unit, *child);
    }
    return ast_kid(node, 3) ? node : convert_unsupported(unit, cursor, "a loop with no body");
}

/* The declaration of the variable that another's initialiser starts from, or NULL. */
static Node *declared_from(Unit *unit, Node *declaration)
{
    Nodes names = {0};
    ast_collect(unit->arena, declaration, NODE_NAME, &names);
    return names.count ? convert_declaration(unit, names.at[0]->decl->cursor) : NULL;
}

/* The hidden iterator and range can be reached through the variable, but the end cannot. So the
 * type must tell the length. */
static Node *range_loop(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_EACH, cursor);
    Cursors parts = unit_children(unit, cursor);
    bool is_plain = parts.count == 3 && !token_find(header_of(unit, node), ';') &&
                    parts.at[0].kind == CXCursor_VarDecl;
    Node *variable = is_plain ? convert_declaration(unit, parts.at[0]) : NULL;
    Node *iterator = declared_from(unit, variable), *range = declared_from(unit, iterator);
    CType *array = range ? range->type : node->type;
    if (starts_with(ctype_name(unit, array), "std::array<") && ctype_fields(unit, array).count)
        array = array->fields.at[0].type;
    if (!range || array->kind != CTYPE_ARRAY || array->count < 0)
        return convert_unsupported(unit, cursor, "a range-based `for` over anything but an array");
    node->length = array->count;
    convert_add(unit, node, range);
    convert_add(unit, node, iterator);
    convert_add(unit, node, variable);
    convert_add(unit, node, ast_node(unit, parts.at[2]));
    return node;
}

static Node *case_label(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_CASE, cursor);
    Cursors parts = convert_operands(unit, cursor);
    if (!parts.count) return convert_unsupported(unit, cursor, "this case");
    convert_add(unit, node, ast_node(unit, parts.at[parts.count - 1]));
    for (int i = 0; i + 1 < parts.count; i++) {
        Node *value = convert_new(unit, NODE_CONSTANT, parts.at[i]);
        if (!ast_evaluate(parts.at[i], value->type, &value->value))
            return convert_unsupported(unit, cursor, "this case");
        convert_add(unit, node, value);
    }
    return node;
}

static Node *declarations(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_SEQUENCE, cursor);
    Cursors children = unit_children(unit, cursor);
    LIST_FOR (child, children) {
        if (child->kind == CXCursor_VarDecl || child->kind == CXCursor_TypedefDecl)
            convert_add(unit, node, convert_declaration(unit, *child));
        else if (child->kind == CXCursor_UnexposedDecl && convert_operands(unit, *child).count)
            convert_add(unit, node, convert_unsupported(unit, *child, "a structured binding"));
    }
    return node;
}

static Node *labelled(Unit *unit, NodeKind kind, CXCursor cursor, CXCursor label)
{
    Node *node = convert_with_kids(unit, kind, cursor);
    node->text = unit_string(unit, clang_getCursorSpelling(label));
    return node;
}

/* A statement with attributes or a loop hint, neither of which changes what it does. */
static Node *attributed(Unit *unit, CXCursor cursor)
{
    Cursors parts = convert_operands(unit, cursor);
    if (!parts.count) return convert_unsupported(unit, cursor, "this statement");
    return ast_node(unit, parts.at[parts.count - 1]);
}

static Node *convert(Unit *unit, CXCursor cursor)
{
    if (clang_isExpression(cursor.kind)) return convert_expression(unit, cursor);
    switch (cursor.kind) {
    case CXCursor_CompoundStmt: return convert_with_kids(unit, NODE_BLOCK, cursor);
    case CXCursor_NullStmt: return convert_new(unit, NODE_SEQUENCE, cursor);
    case CXCursor_DeclStmt: return declarations(unit, cursor);
    case CXCursor_IfStmt:
        if (starts_with(unit->text + cursor_begin(cursor), probe_opening))
            return probe(unit, cursor);
        return selection(unit, NODE_IF, cursor);
    case CXCursor_SwitchStmt: return selection(unit, NODE_SWITCH, cursor);
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt: return loop(unit, cursor);
    case CXCursor_DoStmt: return convert_with_kids(unit, NODE_DO, cursor);
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt: return case_label(unit, cursor);
    case CXCursor_LabelStmt: return labelled(unit, NODE_LABEL, cursor, cursor);
    case CXCursor_GotoStmt:
        return labelled(unit, NODE_GOTO, cursor, clang_getCursorReferenced(cursor));
    case CXCursor_BreakStmt: return convert_new(unit, NODE_BREAK, cursor);
    case CXCursor_ContinueStmt: return convert_new(unit, NODE_CONTINUE, cursor);
    case CXCursor_ReturnStmt: return convert_with_kids(unit, NODE_RETURN, cursor);
    case CXCursor_UnexposedStmt: return attributed(unit, cursor);
    case CXCursor_GCCAsmStmt: return convert_unsupported(unit, cursor, "inline assembly");
    case CXCursor_IndirectGotoStmt: return convert_unsupported(unit, cursor, "a computed goto");
    case CXCursor_CXXTryStmt: return convert_unsupported(unit, cursor, "`try`");
    case CXCursor_CXXForRangeStmt: return range_loop(unit, cursor);
    default: return convert_unsupported(unit, cursor, "this statement");
    }
}

/* Brackets and implicit casts count here, and not in the IR, whose own limit usually comes first.
 */
Node *ast_node(Unit *unit, CXCursor cursor)
{
    bool is_too_deep = ++unit->depth > 2 * IR_MAX_DEPTH;
    Node *node = is_too_deep ? convert_new(unit, NODE_UNSUPPORTED, cursor) : convert(unit, cursor);
    if (is_too_deep)
        node->text =
            arena_printf(unit->arena, "code that is nested more than %d deep", IR_MAX_DEPTH);
    unit->depth--;
    return node;
}

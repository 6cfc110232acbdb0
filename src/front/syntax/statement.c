/* Cursors of statements to nodes, and the probes that stand for directives. */
#include "base/text.h"
#include "front/syntax/convert.h"
#include "front/syntax/query.h"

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

void ast_reveal_init_statement(Edits *shadow, Span keyword)
{
    Span open = token_next(keyword.end);
    if (*open.begin != '(') return;
    Span header = span_inside(token_group(open.begin));
    const char *semicolon = token_find(header, ';'), *text = shadow->source;
    if (!semicolon || token_find((Span){semicolon + 1, header.end}, ';')) return;
    edits_replace(shadow, (int)(keyword.begin - text), (int)(keyword.end - text), "if");
    edits_replace(shadow, (int)(semicolon - text), (int)(semicolon + 1 - text),
                  arena_printf(shadow->arena, ";0);else %s(", span_string(shadow->arena, keyword)));
}

static Node *node_at(Unit *unit, NodeKind kind, CXCursor cursor, CXSourceLocation start, int end)
{
    Node *node = NEW(unit->arena, Node);
    *node = (Node){kind,
                   kind == NODE_OTHER ? (int)cursor.kind : 0,
                   ctype_of(unit, clang_getCursorType(cursor)),
                   unit_place(unit, start),
                   location_offset(start),
                   end};
    return node;
}

Node *convert_new(Unit *unit, NodeKind kind, CXCursor cursor)
{
    CXSourceRange extent = clang_getCursorExtent(cursor);
    return node_at(unit, kind, cursor, clang_getRangeStart(extent),
                   location_offset(clang_getRangeEnd(extent)));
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

static bool is_same_statement(CXCursor a, CXCursor b)
{
    return a.kind == b.kind && a.data[1] == b.data[1];
}

static bool declares_value_or_type(CXCursor cursor)
{
    return cursor_is_variable(cursor) || cursor.kind == CXCursor_TypedefDecl ||
           cursor.kind == CXCursor_TypeAliasDecl;
}

/* The methods of a local class are functions of their own, and are left out. */
static void add_child(Unit *unit, Node *parent, CXCursor child)
{
    if (clang_isExpression(child.kind) || clang_isStatement(child.kind)) {
        convert_add(unit, parent, ast_node(unit, child));
    } else if (declares_value_or_type(child)) {
        convert_add(unit, parent, convert_declaration(unit, child));
    } else if (child.kind == CXCursor_TypeRef &&
               ctype_has_variable_length(ctype_of(unit, clang_getCursorType(child)))) {
        Node *name = convert_new(unit, NODE_TYPE_NAME, child);
        name->decl = ast_decl(unit, clang_getCursorReferenced(child));
        convert_add(unit, parent, name);
    }
}

Node *convert_with_kids(Unit *unit, NodeKind kind, CXCursor cursor)
{
    Node *node = convert_new(unit, kind, cursor);
    Cursors children = unit_children(unit, cursor);
    LIST_FOR (child, children) {
        bool is_repeated = false; /* as the lengths in `sizeof(int[n][m])` are */
        for (CXCursor *earlier = children.at; kind == NODE_SIZEOF && earlier < child; earlier++)
            is_repeated |= is_same_statement(*earlier, *child);
        if (!is_repeated) add_child(unit, node, *child);
    }
    return node;
}

void convert_add_lengths(Unit *unit, Node *node, CXCursor cursor, CXCursor except)
{
    if (!ctype_has_variable_length(node->type)) return;
    Cursors children = unit_children(unit, cursor);
    LIST_FOR (child, children)
        if (!is_same_statement(*child, except)) add_child(unit, node, *child);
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
    if (parts.count != 3) return convert_with_kids(unit, NODE_OTHER, cursor);
    node->op = (int)strtol(unit->text + node->begin + strlen(probe_opening), NULL, 10);
    convert_add(unit, node, ast_node(unit, parts.at[2]));
    add_probed(unit, node, ast_bare(ast_node(unit, parts.at[0])));

    /* The extent of a statement that ends with an expression leaves out its semicolon, and in an
     * instance also what follows the pattern of a fold. */
    Span next = token_next(unit->text + node->end);
    char last = unit->text[node->end - 1];
    if (last == ';' || (last == '}' && !strchr(";,)", *next.begin))) return node;
    while (*next.begin && *next.begin != ';')
        next = token_next(strchr("([{", *next.begin) ? token_group(next.begin).end : next.end);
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

static bool is_plain_if(const Unit *unit, CXCursor cursor)
{
    return cursor.kind == CXCursor_IfStmt &&
           !starts_with(unit->text + cursor_offset(cursor), probe_opening);
}

/* libclang walks down a whole chain of `else if` to find where it ends. */
static Node *selection(Unit *unit, CXCursor cursor)
{
    Cursors children = unit_children(unit, cursor);
    if (!children.count || !is_plain_if(unit, children.at[children.count - 1]))
        return convert_with_kids(unit, children.count < 2 ? NODE_OTHER : NODE_IF, cursor);
    Node *node = node_at(unit, NODE_IF, cursor, clang_getCursorLocation(cursor), 0);
    LIST_FOR (child, children) add_child(unit, node, *child);
    node->end = ast_kid(node, node->kids.count - 1)->end;
    return node;
}

/* libclang leaves out the clauses that are missing; the semicolons tell which those are. */
static Node *loop(Unit *unit, CXCursor cursor)
{
    Node *node = convert_new(unit, NODE_FOR, cursor);
    Spans clauses = token_split(unit->arena, header_of(unit, node), ';');
    Cursors children = unit_children(unit, cursor);
    LIST_FOR (child, children)
        if (clang_isDeclaration(child->kind)) return convert_with_kids(unit, NODE_LOOP, cursor);
    for (int i = 0; i < 4; i++) convert_add(unit, node, NULL);
    int first_slot = cursor.kind == CXCursor_WhileStmt ? 1 : 0;
    LIST_FOR (child, children) {
        const char *at = unit->text + cursor_begin(*child);
        int clause = 0;
        while (clause < clauses.count && at > clauses.at[clause].end) clause++;
        int slot = clause < clauses.count && clause < 3 ? first_slot + clause : 3;
        node->kids.at[slot] = ast_node(unit, *child);
    }
    return ast_kid(node, 3) ? node : convert_with_kids(unit, NODE_LOOP, cursor);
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
    if (!parts.count) return convert_new(unit, NODE_OTHER, cursor);
    return ast_node(unit, parts.at[parts.count - 1]);
}

Node *ast_node(Unit *unit, CXCursor cursor)
{
    if (clang_isExpression(cursor.kind)) return convert_expression(unit, cursor);
    switch (cursor.kind) {
    case CXCursor_CompoundStmt: return convert_with_kids(unit, NODE_BLOCK, cursor);
    case CXCursor_NullStmt:
    case CXCursor_DeclStmt: return convert_with_kids(unit, NODE_SEQUENCE, cursor);
    case CXCursor_IfStmt:
        return is_plain_if(unit, cursor) ? selection(unit, cursor) : probe(unit, cursor);
    case CXCursor_SwitchStmt: return convert_with_kids(unit, NODE_SWITCH, cursor);
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt: return loop(unit, cursor);
    case CXCursor_DoStmt:
    case CXCursor_CXXForRangeStmt: return convert_with_kids(unit, NODE_LOOP, cursor);
    case CXCursor_LabelStmt: return labelled(unit, NODE_LABEL, cursor, cursor);
    case CXCursor_GotoStmt:
        return labelled(unit, NODE_GOTO, cursor, clang_getCursorReferenced(cursor));
    case CXCursor_BreakStmt: return convert_new(unit, NODE_BREAK, cursor);
    case CXCursor_ContinueStmt: return convert_new(unit, NODE_CONTINUE, cursor);
    case CXCursor_ReturnStmt: return convert_with_kids(unit, NODE_RETURN, cursor);
    case CXCursor_UnexposedStmt: return attributed(unit, cursor);
    default: return convert_with_kids(unit, NODE_OTHER, cursor);
    }
}

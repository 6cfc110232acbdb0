/* What the files that convert libclang's cursors to nodes share. */
#ifndef TROIKA_FRONT_SYNTAX_CONVERT_H
#define TROIKA_FRONT_SYNTAX_CONVERT_H

#include "front/syntax/ast.h"

Node *convert_new(Unit *unit, NodeKind kind, CXCursor cursor);
Node *convert_expression(Unit *unit, CXCursor cursor);
Node *convert_name(Unit *unit, CXCursor cursor);
Node *convert_declaration(Unit *unit, CXCursor cursor);

/* The children that are expressions or statements, without references to types and the like. */
Cursors convert_operands(Unit *unit, CXCursor cursor);

/* A node whose kids are all the children that may use a variable. */
Node *convert_with_kids(Unit *unit, NodeKind kind, CXCursor cursor);

void convert_add(Unit *unit, Node *parent, Node *kid);

/* Adds the children on which a variable length in the node's type depends, but not `except`. */
void convert_add_lengths(Unit *unit, Node *node, CXCursor cursor, CXCursor except);

/* Whether an expression or a variable is a constant number. Only an integer gets its value. */
bool convert_evaluate(CXCursor cursor, const CType *type, IrValue *value);

#endif

/* What the files that convert libclang's cursors to nodes share. */
#ifndef TROIKA_FRONT_SYNTAX_CONVERT_H
#define TROIKA_FRONT_SYNTAX_CONVERT_H

#include "front/syntax/ast.h"

Node *convert_new(Unit *unit, NodeKind kind, CXCursor cursor);
Node *convert_unsupported(Unit *unit, CXCursor cursor, const char *what);
Node *convert_expression(Unit *unit, CXCursor cursor);
Node *convert_declaration(Unit *unit, CXCursor cursor);

/* Fills in the Decl's linkage. Returns its definition, which for an alias is that of the target, or
 * a null cursor. */
CXCursor convert_linkage(Unit *unit, Decl *decl, CXCursor declaration);

/* The children that are expressions or statements, without references to types and the like. */
Cursors convert_operands(Unit *unit, CXCursor cursor);

/* A node whose kids are the converted operands. */
Node *convert_with_kids(Unit *unit, NodeKind kind, CXCursor cursor);

void convert_add(Unit *unit, Node *parent, Node *kid);
Field *convert_field(Unit *unit, CType *record, CXCursor declaration);

/* The class that a field or a method belongs to, past any anonymous members. */
CType *convert_owner(Unit *unit, CXCursor member);

#endif

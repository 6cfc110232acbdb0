/* Questions about trees. */
#ifndef TROIKA_FRONT_SYNTAX_QUERY_H
#define TROIKA_FRONT_SYNTAX_QUERY_H

#include "front/syntax/ast.h"

/* Appends every node of this kind, outer ones first. All of these accept a NULL tree. */
void ast_collect(Arena *arena, Node *tree, NodeKind kind, Nodes *found);
bool ast_contains(const Node *tree, NodeKind kind);
bool ast_mentions(const Node *tree, const Decl *decl);

/* The variable that the expression is, or NULL. */
Decl *ast_variable(Node *expression);

bool ast_is_increment(const Node *node); /* or a decrement */
bool ast_is_lvalue(Node *node);          /* a variable or a part of memory, beyond doubt */
bool ast_is_binary(const Node *node, int op);
bool ast_equal(Node *a, Node *b);

/* The statement, without any braces that enclose only it. */
Node *ast_unbraced(Node *statement);

/* The object that holds an lvalue: s for s.a[1].b, and *p or p[i] for what is behind a pointer. */
Node *ast_enclosing_object(Node *lvalue);

typedef enum AstUse { AST_READ = 1, AST_WRITTEN = 2, AST_ESCAPES = 4 } AstUse;

/* How the tree uses the variable's own storage, as a set of AstUse. It escapes when its address is
 * taken or a reference that is not const may be bound to it. */
unsigned ast_uses(const Node *tree, const Decl *variable);

/* Whether the function's next use of the variable after the statement is a read. This is a guess,
 * fit only for warnings. */
bool ast_is_read_after(Node *body, const Node *statement, const Decl *variable);

/* Whether an initialiser is arithmetic on constants, with no address in it. */
bool ast_is_plain_data(Unit *unit, Node *initialiser);

/* Whether the variable is const and known without running the program. */
bool ast_is_constant(Unit *unit, Decl *variable);

bool ast_integer(Unit *unit, Node *expression, int64_t *value);

#endif

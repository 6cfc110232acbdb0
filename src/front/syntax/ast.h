/* The source as a plain tree, made from libclang's cursors.
 *
 * Whatever libclang does not expose is worked out here, once, so that no other code has to know its
 * quirks. The tree shows each evaluated use of a variable, a member or `this` with its extent, but
 * only those forms have a kind of their own that OpenMP gives a meaning. Parentheses are gone;
 * implicit conversions are spelled out. */
#ifndef TROIKA_FRONT_SYNTAX_AST_H
#define TROIKA_FRONT_SYNTAX_AST_H

#include "front/syntax/ctype.h"

/* The comment on each kind lists its kids, then the other fields of Node that it uses. */
typedef enum NodeKind {
    NODE_OTHER,     /* whatever it holds; op is its CXCursorKind */
    NODE_CONSTANT,  /* value if it is an integer, or else text */
    NODE_NAME,      /* decl */
    NODE_TYPE_NAME, /* decl, a typedef with a variable length */
    NODE_THIS,
    NODE_CAST,        /* operand, the type's array lengths; op is a CastKind */
    NODE_UNARY,       /* operand; op is a CXUnaryOperatorKind */
    NODE_BINARY,      /* left, right; op is a CXBinaryOperatorKind */
    NODE_ASSIGN,      /* left, right; op is the arithmetic of op=, or CXBinaryOperator_Assign */
    NODE_CONDITIONAL, /* condition, then (NULL in a ?: b), else */
    NODE_SUBSCRIPT,   /* pointer, index */
    NODE_MEMBER,      /* a record or a pointer to one; field */
    NODE_CALL,        /* the callee unless it is a name, the arguments; text, decl if direct */
    NODE_LAMBDA,      /* body. The captures are the kids before it in its parent */
    NODE_SIZEOF,      /* what has a variable length */
    NODE_LIST,        /* initialisers, or one with its designators */

    NODE_BLOCK,    /* statements */
    NODE_SEQUENCE, /* statements that open no scope: declarations, or none at all */
    NODE_DECLARE,  /* the initialiser or NULL, array lengths; decl if it is a variable's */
    NODE_IF,       /* any declarations, condition, then, any else */
    NODE_FOR,      /* init, condition, step, body; the first three may be NULL; also `while` */
    NODE_LOOP,     /* the parts of any other loop */
    NODE_SWITCH,   /* any declaration, value, body */
    NODE_LABEL,    /* statement; text */
    NODE_GOTO,     /* text */
    NODE_BREAK,
    NODE_CONTINUE,
    NODE_RETURN, /* the value, or nothing */
    NODE_PROBE   /* statement, the probe's expressions; op is its number */
} NodeKind;

typedef enum CastKind { CAST_IMPLICIT, CAST_EXPLICIT, CAST_TO_REFERENCE } CastKind;

typedef struct Node Node;
typedef struct Decl Decl;
typedef LIST(Node *) Nodes;
typedef LIST(Decl *) Decls;

struct Node {
    NodeKind kind;
    int op;
    CType *type;
    Place place;
    int begin, end; /* in the unit's text */
    Nodes kids;
    Decl *decl;
    Field *field;
    const char *text;
    IrValue value;
};

/* A variable or a function; there is one Decl however often it is declared. */
struct Decl {
    const char *name;
    CXCursor cursor;   /* the definition if there is one */
    CXCursor named_by; /* the same, except for an alias of another function */
    Place place;
    int begin, end;
    CType *type; /* of a function: its result; of a reference: what it refers to */
    bool is_function, is_parameter, is_reference, is_const, is_volatile;
    bool is_static;   /* lives as long as the program */
    bool is_local;    /* declared inside a function */
    bool is_external; /* other files can name it */
    bool is_weak;     /* a definition in another file may replace this one */
    bool is_defined, is_in_system_header;
    bool is_shared; /* by the items of a group: __local, __shared__ */

    bool has_object; /* a method, whose first argument is the object */
    Decls params;

    /* Made on demand by the functions below. */
    bool is_read;
    Node *definition;
};

/* The text of a probe. It makes clang attach the next statement to a NODE_PROBE, and type the
 * expressions in that statement's scope. */
const char *ast_probe_text(Arena *arena, int number, Strings expressions);

/* libclang hides the statement that may start the header of a `switch` or a range-based `for`. If
 * this keyword has one, the edits move it to an `if` around the rest. */
void ast_reveal_init_statement(Edits *shadow, Span keyword);

Node *ast_node(Unit *unit, CXCursor cursor);
Decl *ast_decl(Unit *unit, CXCursor declaration);

/* Takes note of a later declaration, whose attributes may make a function an alias. */
void ast_redeclare(Unit *unit, CXCursor function);

/* A function's body, or a variable's NODE_DECLARE; NULL if another file defines it. */
Node *ast_definition(Unit *unit, Decl *decl);

/* The name that the linker knows. */
const char *ast_link_name(Unit *unit, const Decl *decl);

bool ast_is_member(const Decl *decl); /* of a class */

/* The qualified name by which code at the end of the file can refer to it. */
const char *ast_qualified_name(Unit *unit, const Decl *decl);

static inline Node *ast_kid(const Node *node, int index)
{
    return node->kids.at[index];
}

/* Without the implicit conversions around it. */
static inline Node *ast_bare(Node *node)
{
    while (node->kind == NODE_CAST && node->op == CAST_IMPLICIT) node = ast_kid(node, 0);
    return node;
}

#endif

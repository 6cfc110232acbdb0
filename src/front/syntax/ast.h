/* The source as a plain tree, made from libclang's cursors.
 *
 * Whatever libclang does not expose is worked out here, once, so that no other code has to know its
 * quirks. Making a tree never fails: what it cannot express becomes NODE_UNSUPPORTED, which is an
 * error only if it is lowered. Parentheses are gone; implicit conversions are spelled out. */
#ifndef TROIKA_FRONT_SYNTAX_AST_H
#define TROIKA_FRONT_SYNTAX_AST_H

#include "front/syntax/ctype.h"

/* The comment on each kind lists its kids, then the other fields of Node that it uses. */
typedef enum NodeKind {
    NODE_UNSUPPORTED, /* whatever it holds; text names it */
    NODE_CONSTANT,    /* value */
    NODE_ZERO,        /* T() */
    NODE_STRING,      /* text, of `length` bytes before the NUL */
    NODE_NAME,        /* decl */
    NODE_THIS,
    NODE_CAST,        /* operand, the type's array lengths; op is a CastKind */
    NODE_UNARY,       /* operand; op is a CXUnaryOperatorKind */
    NODE_BINARY,      /* left, right; op is a CXBinaryOperatorKind */
    NODE_ASSIGN,      /* left, right; op is the arithmetic of op=, or CXBinaryOperator_Assign */
    NODE_CONDITIONAL, /* condition, then (NULL in a ?: b), else */
    NODE_IMAGINARY,   /* magnitude */
    NODE_SUBSCRIPT,   /* pointer, index */
    NODE_MEMBER,      /* a record or a pointer to one; field */
    NODE_VECTOR,      /* the scalars and shorter vectors that it is made of */
    NODE_CALL,        /* the object if it has one, the arguments; text, and decl unless built in */
    NODE_CONSTRUCT,   /* the arguments; decl */
    NODE_LAMBDA,      /* body */
    NODE_SIZEOF,      /* an array of variable length */
    NODE_LITERAL,     /* the list of a compound literal */
    NODE_LIST,        /* initialisers */
    NODE_DESIGNATED,  /* designators, value. A designator is one of the next two, or an index */
    NODE_FIELD,       /* in a constructor, its value; field */
    NODE_RANGE,       /* first, last */
    NODE_STATEMENTS,  /* the block of ({ ... }) */

    NODE_BLOCK,    /* statements */
    NODE_SEQUENCE, /* statements that open no scope: declarations, or none at all */
    NODE_DECLARE,  /* the initialiser or NULL, array lengths; decl, which is NULL for a typedef */
    NODE_IF,       /* condition, then, else or NULL */
    NODE_FOR,      /* init, condition, step, body; the first three may be NULL; also `while` */
    NODE_EACH,     /* range, iterator and variable, as NODE_DECLAREs; body; length */
    NODE_DO,       /* body, condition */
    NODE_SWITCH,   /* value, body */
    NODE_CASE,     /* statement, then nothing (default), a value, or the two ends of a range */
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
    int64_t length;
    IrValue value;
    bool is_volatile;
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
    Nodes member_inits;
};

/* The text of a probe. It makes clang attach the next statement to a NODE_PROBE, and type the
 * expressions in that statement's scope. */
const char *ast_probe_text(Arena *arena, int number, Strings expressions);

/* libclang shows every arm of a _Generic, so the text must reveal which one is taken. Given the
 * text inside the parentheses, returns what to put before and after the controlling expression. */
void ast_generic_hint(Arena *arena, Span inside, const char **before, const char **after);

Node *ast_node(Unit *unit, CXCursor cursor);
Decl *ast_decl(Unit *unit, CXCursor declaration);

/* Takes note of a later declaration, whose attributes may make a function an alias. */
void ast_redeclare(Unit *unit, CXCursor function);

/* A function's body, or a variable's NODE_DECLARE; NULL if another file defines it. */
Node *ast_definition(Unit *unit, Decl *decl);

/* The initialiser that a C++ class gives a field, or NULL. */
Node *ast_field_default(Unit *unit, const Field *field);

/* The name that the linker knows. */
const char *ast_link_name(Unit *unit, const Decl *decl);

/* Whether each file that calls the function has an equal definition: it is inline, or an instance
 * of a template. */
bool ast_is_in_every_user(CXCursor function);

bool ast_is_member(const Decl *decl); /* of a class */

/* The qualified name by which code at the end of the file can refer to it. */
const char *ast_qualified_name(Unit *unit, const Decl *decl);

/* The value of a constant expression or variable, as a `type`. Ignores side effects. */
bool ast_evaluate(CXCursor cursor, const CType *type, IrValue *value);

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

static inline bool ast_is_expression(const Node *node)
{
    return node->kind < NODE_BLOCK;
}

#endif

/* What the parts of the parser share: the tokens, the names in scope, and expressions. An error
 * jumps straight back to ir_parse. Everything lives in arenas, so nothing leaks. */
#ifndef TROIKA_IR_TEXT_PARSER_H
#define TROIKA_IR_TEXT_PARSER_H

#include "ir/build.h"
#include "ir/names.h"

#include <setjmp.h>
#include <stdnoreturn.h>

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_NEWLINE, /* also a semicolon */
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_MARK
} TokenKind;

typedef struct Token {
    TokenKind kind;
    int line, column;
    const char *spelling; /* as written */
    const char *meaning;  /* a string's bytes; a name without its quotes and its 'N */
    size_t meaning_bytes;
} Token;

typedef struct Binding {
    const char *spelling;
    IrVar *var;
    IrType element; /* what `name[i]` means without a type; void if nothing */
    struct Binding *shadowed;
} Binding;

typedef struct Parser {
    Arena *scratch;
    IrBuilder b;
    const char *origin;
    Error *err;
    jmp_buf on_error;

    const Token *token; /* the next one */
    int nesting;
    IrNames bindings, funcs, files;
    LIST(Binding *) scope; /* innermost last */
    LIST(Binding *) by_id; /* of each variable */
    const IrFunc *func;    /* whose body is being read */
    bool has_places;       /* whether the text gives that function's places in the source */
} Parser;

/* These mark a line, or a file, that a node will inherit from its parent once the tree is
 * complete. */
enum { PARSER_INHERITED_LINE = -1 };
extern const char parser_inherited_file[];

/* lexer.c */
void parser_start(Parser *p, const char *text);
noreturn void parser_fail(Parser *p, const Token *where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
noreturn void parser_expected(Parser *p, const char *what);
bool parser_sees(const Parser *p, const char *spelling);
bool parser_accept(Parser *p, const char *spelling);
void parser_expect(Parser *p, const char *spelling);
const Token *parser_take(Parser *p, TokenKind kind, const char *what);

/* parse_expression.c */
void parser_nest(Parser *p);
int64_t parser_integer(Parser *p, int64_t least, int64_t most);
IrType parser_type(Parser *p);
Place parser_place(Parser *p);

/* The place of a node that starts at `token`, unless the text gives it another. */
Place parser_default_place(const Parser *p, const Token *token);
IrVar *parser_variable(Parser *p);

/* Constants without a type get `wanted`, or their default if that is void. */
IrNode *parser_expression(Parser *p, IrType wanted);

/* Likewise, but a lone constant stays without a type until parser_give_type gives it one. */
IrNode *parser_untyped_expression(Parser *p);
IrNode *parser_give_type(Parser *p, IrNode *node, IrType wanted);

/* For two operands that must have one type: a constant without a type gets that of the other. */
void parser_unify_types(Parser *p, IrNode *left, IrNode *right);

/* parse_statement.c */

/* A new variable, not yet in scope, with its type if one is written. */
Binding *parser_declaration(Parser *p, IrVarKind kind);
void parser_attributes(Parser *p, IrVar *var);
void parser_bind(Parser *p, Binding *binding);
void parser_unbind_to(Parser *p, int scope_count);
IrNode *parser_body(Parser *p);

#endif

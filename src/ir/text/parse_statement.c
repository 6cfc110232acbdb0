/* Reads declarations of variables, and statements. */
#include "ir/text.h"
#include "ir/text/parser.h"
#include "ir/text/syntax.h"

#include <limits.h>
#include <string.h>

static const IrType no_type = {.scalar = IR_VOID, .lanes = 1};

static void parse_bounds(Parser *p, IrFacts *facts)
{
    facts->bounded = true;
    facts->least = parser_integer(p, INT64_MIN, INT64_MAX);
    parser_expect(p, ",");
    facts->most = parser_integer(p, INT64_MIN, INT64_MAX);
}

void parser_attributes(Parser *p, IrVar *var)
{
    for (;;) {
        if (parser_accept(p, "align"))
            var->align_bytes = (int)parser_integer(p, 0, INT_MAX);
        else if (parser_accept(p, "buffer"))
            var->buffer = (int)parser_integer(p, INT_MIN, INT_MAX);
        else if (parser_accept(p, "within"))
            parse_bounds(p, &var->facts);
        else if (parser_accept(p, "copy"))
            var->facts.is_copy = true;
        else if (parser_accept(p, "as"))
            var->type = parser_type(p);
        else
            return;
    }
}

Binding *parser_declaration(Parser *p, IrVarKind kind)
{
    if (syntax_is_reserved(p->token->spelling))
        parser_fail(p, p->token, "'%s' is reserved; write %s'1", p->token->spelling,
                    p->token->spelling);
    const Token *name = parser_take(p, TOKEN_NAME, "a name");
    Binding *binding = NEW(p->scratch, Binding);
    IrVar *var = ir_var_new(&p->b, name->meaning, kind, no_type);
    *binding = (Binding){name->spelling, var, no_type};
    LIST_PUSH(p->scratch, p->by_id, binding);

    if (kind == IR_VAR_ARRAY || kind == IR_VAR_TABLE) {
        parser_expect(p, ":");
        binding->element = var->element = parser_type(p);
        var->type = ir_type(IR_PTR);
    } else if (kind != IR_VAR_LABEL && parser_accept(p, ":")) {
        var->type = parser_type(p);
        if (parser_accept(p, "<")) {
            binding->element = parser_type(p);
            parser_expect(p, ">");
        }
        parser_attributes(p, var);
    }
    return binding;
}

void parser_bind(Parser *p, Binding *binding)
{
    void **slot = ir_name_slot(&p->bindings, binding->spelling);
    binding->shadowed = *slot;
    *slot = binding;
    LIST_PUSH(p->scratch, p->scope, binding);
}

void parser_unbind_to(Parser *p, int scope_count)
{
    while (p->scope.count > scope_count) {
        const Binding *binding = p->scope.at[--p->scope.count];
        *ir_name_slot(&p->bindings, binding->spelling) = binding->shadowed;
    }
}

/* Brings the statement's variable into scope; without a written type it gets `inferred`. */
static void declare(Parser *p, IrNode *s, Binding *binding, IrType inferred)
{
    if (binding->var->type.scalar == IR_VOID) binding->var->type = inferred;
    s->var = binding->var;
    parser_bind(p, binding);
}

static IrNode *add_expression(Parser *p, IrNode *s, IrType wanted)
{
    IrNode *kid = parser_expression(p, wanted);
    ir_append(&p->b, s, kid);
    return kid;
}

static void optional_place(Parser *p, IrNode *node)
{
    if (parser_accept(p, "at")) node->place = parser_place(p);
}

static bool sees_end_of_statement(const Parser *p)
{
    return p->token->kind == TOKEN_NEWLINE || parser_sees(p, "}");
}

static IrNode *statement(Parser *p);

static void fill_block(Parser *p, IrNode *block)
{
    int outer_scope = p->scope.count;
    parser_expect(p, "{");
    optional_place(p, block);
    while (!parser_accept(p, "}")) {
        if (p->token->kind == TOKEN_NEWLINE) {
            p->token++;
            continue;
        }
        ir_append(&p->b, block, statement(p));
        if (!sees_end_of_statement(p)) parser_expected(p, "the end of the statement");
    }
    parser_unbind_to(p, outer_scope);
}

static IrNode *new_statement(Parser *p, IrOp op)
{
    p->b.place = parser_default_place(p, p->token);
    return ir_statement(&p->b, op, NULL, NULL);
}

IrNode *parser_body(Parser *p)
{
    IrNode *block = new_statement(p, IR_BLOCK);
    fill_block(p, block);
    return block;
}

static void block_statement(Parser *p, IrNode *s)
{
    int outer_scope = p->scope.count;
    if (!parser_sees(p, "{") && !parser_sees(p, "at"))
        declare(p, s, parser_declaration(p, IR_VAR_LABEL), no_type);
    optional_place(p, s);
    fill_block(p, s);
    parser_unbind_to(p, outer_scope);
}

static void call_statement(Parser *p, IrNode *s)
{
    const Token *name = parser_take(p, TOKEN_NAME, "the name of a function");
    s->callee = *ir_name_slot(&p->funcs, name->spelling);
    if (!s->callee) parser_fail(p, name, "there is no function '%s'", name->spelling);
    if (s->op == IR_LAUNCH) {
        parser_expect(p, "[");
        add_expression(p, s, ir_type(IR_I64));
        parser_expect(p, ",");
        add_expression(p, s, ir_type(IR_I64));
        parser_expect(p, "]");
    }
    parser_expect(p, "(");
    LIST_FOR (param, s->callee->params) {
        if (param != s->callee->params.at) parser_expect(p, ",");
        add_expression(p, s, (*param)->type);
    }
    parser_expect(p, ")");
}

static void let_statement(Parser *p, IrNode *s)
{
    Binding *binding = parser_declaration(p, IR_VAR_FIXED);
    parser_expect(p, "=");
    if (parser_accept(p, "call")) {
        s->op = IR_CALL;
        call_statement(p, s);
        declare(p, s, binding, s->callee->result);
    } else {
        declare(p, s, binding, add_expression(p, s, binding->var->type)->type);
    }
}

static void var_statement(Parser *p, IrNode *s)
{
    Binding *binding = parser_declaration(p, IR_VAR_MUTABLE);
    IrType type = binding->var->type;
    if (parser_accept(p, "=")) type = add_expression(p, s, type)->type;
    if (type.scalar == IR_VOID) parser_expected(p, "a type or a first value");
    declare(p, s, binding, type);
}

static void array_statement(Parser *p, IrNode *s)
{
    Binding *binding = parser_declaration(p, IR_VAR_ARRAY);
    parser_expect(p, "[");
    add_expression(p, s, ir_type(IR_I64));
    parser_expect(p, "]");
    parser_attributes(p, binding->var);
    declare(p, s, binding, no_type);
}

static void atomic_statement(Parser *p, IrNode *s)
{
    Binding *binding = parser_declaration(p, IR_VAR_FIXED);
    parser_expect(p, "=");
    const Token *start = p->token;
    IrNode *access = parser_expression(p, no_type);
    if (access->op != IR_LOAD || access->kids.count > 1)
        parser_fail(p, start, "an atomic needs memory, as in p[i]");
    ir_append(&p->b, s, ir_kid(access, 0));
    declare(p, s, binding, access->type);
    parser_expect(p, "->");
    add_expression(p, s, access->type);
    s->ordered = parser_accept(p, "ordered");
}

static void assignment(Parser *p, IrNode *s)
{
    const Token *start = p->token;
    IrNode *target = parser_expression(p, no_type);
    if (target->op != IR_VAR && target->op != IR_LOAD)
        parser_fail(p, start, "expected a statement; only variables and memory can be assigned");
    s->op = target->op == IR_VAR ? IR_SET : IR_STORE;
    s->var = target->var;
    if (s->op == IR_STORE) {
        ir_append(&p->b, s, ir_kid(target, 0));
        s->align_bytes = target->align_bytes;
    }
    parser_expect(p, "=");
    IrType given = add_expression(p, s, target->type)->type;
    if (target->kids.count > 1) ir_append(&p->b, s, ir_kid(target, 1));
    if (!ir_same_type(given, target->type))
        parser_fail(p, start, "this holds %s, but is assigned %s",
                    ir_print_type(p->scratch, target->type), ir_print_type(p->scratch, given));
}

static void if_statement(Parser *p, IrNode *s)
{
    add_expression(p, s, ir_type(IR_BOOL));
    optional_place(p, s);
    ir_append(&p->b, s, parser_body(p));
    IrNode *otherwise = new_statement(p, IR_BLOCK);
    ir_append(&p->b, s, otherwise);
    if (!parser_accept(p, "else")) return;
    if (parser_sees(p, "if"))
        ir_append(&p->b, otherwise, statement(p));
    else
        fill_block(p, otherwise);
}

/* The position of the next token in `words`, or -1. */
static int word_index(const Parser *p, const char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (parser_sees(p, words[i])) return i;
    return -1;
}

static void reductions(Parser *p, IrNode *s)
{
    parser_expect(p, "(");
    do {
        int combine = word_index(p, syntax_combines, IR_COMBINE_COUNT);
        if (combine < 0) parser_expected(p, "add, mul, min, max, and, or, xor, all or any");
        p->token++;
        LIST_PUSH(p->b.module->arena, s->reductions, {parser_variable(p), (IrCombine)combine});
    } while (parser_accept(p, ","));
    parser_expect(p, ")");
}

static void for_statement(Parser *p, IrNode *s)
{
    int outer_scope = p->scope.count;
    Binding *counter = parser_declaration(p, IR_VAR_FIXED);
    parser_expect(p, "in");
    IrNode *first = parser_untyped_expression(p);
    parser_expect(p, "..");
    IrNode *end = parser_untyped_expression(p);
    if (counter->var->type.scalar != IR_VOID) parser_give_type(p, first, counter->var->type);
    parser_unify_types(p, first, end);
    ir_append(&p->b, s, first);
    ir_append(&p->b, s, end);
    if (parser_accept(p, "reduce")) reductions(p, s);
    optional_place(p, s);
    declare(p, s, counter, first->type);
    ir_append(&p->b, s, parser_body(p));
    parser_unbind_to(p, outer_scope);
}

static void loop_statement(Parser *p, IrNode *s)
{
    optional_place(p, s);
    ir_append(&p->b, s, parser_body(p));
}

static void exit_statement(Parser *p, IrNode *s)
{
    s->var = parser_variable(p);
}

static void return_statement(Parser *p, IrNode *s)
{
    if (!sees_end_of_statement(p) && !parser_sees(p, "at")) add_expression(p, s, p->func->result);
}

static void barrier_statement(Parser *p, IrNode *s)
{
    if (!sees_end_of_statement(p) && !parser_sees(p, "at")) add_expression(p, s, ir_type(IR_I64));
}

static void exchange_statement(Parser *p, IrNode *s)
{
    s->op = IR_BARRIER;
    Binding *binding = parser_declaration(p, IR_VAR_FIXED);
    parser_expect(p, "=");
    add_expression(p, s, ir_type(IR_I64));
    parser_expect(p, ",");
    add_expression(p, s, no_type);
    if (parser_accept(p, ",")) add_expression(p, s, ir_type(IR_I32));
    declare(p, s, binding, ir_type(IR_U32));
}

static void message_statement(Parser *p, IrNode *s)
{
    s->text = arena_strdup(p->b.module->arena, parser_take(p, TOKEN_STRING, "a string")->meaning);
    while (parser_accept(p, ",")) add_expression(p, s, no_type);
}

static const struct {
    const char *word;
    IrOp op;
    void (*read_rest)(Parser *p, IrNode *s);
} statements[] = {
    {"let", IR_LET, let_statement},
    {"var", IR_DECLARE, var_statement},
    {"array", IR_ARRAY, array_statement},
    {"atomic", IR_ATOMIC, atomic_statement},
    {"if", IR_IF, if_statement},
    {"for", IR_FOR, for_statement},
    {"loop", IR_LOOP, loop_statement},
    {"block", IR_BLOCK, block_statement},
    {"exit", IR_EXIT, exit_statement},
    {"call", IR_CALL, call_statement},
    {"launch", IR_LAUNCH, call_statement},
    {"return", IR_RETURN, return_statement},
    {"print", IR_PRINT, message_statement},
    {"trap", IR_TRAP, message_statement},
    {"barrier", IR_BARRIER, barrier_statement},
};

/* "hint" is not a reserved word. It starts a hint only if the name of one follows. */
static bool sees_hint(const Parser *p)
{
    return parser_sees(p, "hint") && (strcmp(p->token[1].spelling, "unroll") == 0 ||
                                      strcmp(p->token[1].spelling, "interval") == 0 ||
                                      strcmp(p->token[1].spelling, "ivdep") == 0);
}

static void hints(Parser *p, IrNode *s)
{
    while (parser_accept(p, "hint")) {
        if (parser_accept(p, "ivdep")) {
            s->hints.ivdep = true;
        } else if (parser_accept(p, "interval")) {
            s->hints.interval = (int)parser_integer(p, 1, INT16_MAX);
        } else {
            parser_expect(p, "unroll");
            s->hints.unroll = (int)parser_integer(p, 1, IR_UNROLL_FULLY);
        }
    }
    if (!parser_sees(p, "loop") && !parser_sees(p, "for") &&
        word_index(p, syntax_roles, IR_ROLE_COUNT) < 0)
        parser_expected(p, "a for or a loop");
}

static IrNode *statement(Parser *p)
{
    parser_nest(p);
    IrNode *s = new_statement(p, IR_SET);
    if (sees_hint(p)) hints(p, s);
    int role = word_index(p, syntax_roles, IR_ROLE_COUNT);
    if (role >= 0 && strcmp(p->token[1].spelling, "for") == 0) {
        s->role = (IrRole)role;
        p->token++;
    }
    int row = 0;
    while (row < COUNT_OF(statements) && !parser_accept(p, statements[row].word)) row++;
    if (row == COUNT_OF(statements)) {
        bool exchanges = parser_sees(p, "exchange") && p->token[1].kind == TOKEN_NAME;
        p->token += exchanges; /* "exchange" is not a reserved word either */
        (exchanges ? exchange_statement : assignment)(p, s);
    } else {
        s->op = statements[row].op;
        if (statements[row].read_rest) statements[row].read_rest(p, s);
    }
    optional_place(p, s);
    p->nesting--;
    return s;
}

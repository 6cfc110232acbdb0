/* Reads a module: first its symbols and the heads of its functions, so that they may come in any
 * order, and then the bodies. */
#include "base/text.h"
#include "ir/text.h"
#include "ir/text/parser.h"
#include "ir/verify.h"

#include <string.h>

typedef struct UnreadBody {
    IrFunc *func;
    const Token *start;
    bool has_places;
} UnreadBody;

typedef LIST(UnreadBody) UnreadBodies;

static void version(Parser *p)
{
    const Token *start = p->token;
    if (!parser_accept(p, "troika") || !parser_accept(p, "-") || !parser_accept(p, "ir"))
        parser_fail(p, start, "this is not troika's IR, which starts with the line 'troika-ir 1'");
    const Token *number = parser_take(p, TOKEN_NUMBER, "the version");
    if (strcmp(number->spelling, "1") != 0)
        parser_fail(p, number,
                    "this IR is of version %s, and troika " TROIKA_VERSION
                    " reads version 1; upgrade troika, or rebuild the program with this one",
                    number->spelling);
}

static void float_rule(Parser *p)
{
    if (parser_accept(p, "contract"))
        p->b.module->float_rules.contract = true;
    else if (parser_accept(p, "reassociate"))
        p->b.module->float_rules.reassociate = true;
    else if (parser_accept(p, "approximate"))
        p->b.module->float_rules.approximate = true;
    else
        parser_expected(p, "contract, reassociate or approximate");
}

static void table_contents(Parser *p, IrVar *table)
{
    Text bytes = {.arena = p->scratch};
    parser_attributes(p, table);
    parser_expect(p, "=");
    if (parser_accept(p, "[")) {
        do {
            const Token *start = p->token;
            const IrNode *entry = parser_expression(p, table->element);
            if (entry->op != IR_CONST || !ir_same_type(entry->type, table->element))
                parser_fail(p, start, "a table holds constants of its own type");
            text_append(&bytes, (const char *)&entry->value, (size_t)ir_size_bytes(entry->type));
        } while (parser_accept(p, ","));
        parser_expect(p, "]");
    } else {
        const Token *string = parser_take(p, TOKEN_STRING, "a string or a list in [ ]");
        text_append(&bytes, string->meaning, string->meaning_bytes);
    }
    table->data = arena_copy(p->b.module->arena, bytes.bytes, bytes.length);
    table->size_bytes = (int64_t)bytes.length;
}

static void symbol(Parser *p, IrVarKind kind)
{
    const Token *name = p->token;
    Binding *binding = parser_declaration(p, kind);
    if (kind == IR_VAR_TABLE) table_contents(p, binding->var);
    if (binding->var->type.scalar == IR_VOID) binding->var->type = ir_type(IR_PTR);
    LIST_PUSH(p->b.module->arena, p->b.module->symbols, binding->var);
    parser_bind(p, binding);
    if (binding->shadowed) parser_fail(p, name, "'%s' is declared twice", name->spelling);
}

static void parameters(Parser *p, IrFunc *func)
{
    parser_expect(p, "(");
    while (!parser_accept(p, ")")) {
        if (func->params.count) parser_expect(p, ",");
        IrVar *param = parser_declaration(p, IR_VAR_FIXED)->var;
        if (param->type.scalar == IR_VOID) parser_expected(p, "':' and the parameter's type");
        LIST_PUSH(p->b.module->arena, func->params, param);
    }
}

static void skip_braces(Parser *p)
{
    const Token *start = p->token;
    int open = 0;
    do {
        if (p->token->kind == TOKEN_END) parser_fail(p, start, "this brace is never closed");
        if (p->token->kind == TOKEN_MARK) open += parser_sees(p, "{") - parser_sees(p, "}");
        p->token++;
    } while (open);
}

static void function_head(Parser *p, UnreadBodies *bodies)
{
    p->b.place = (Place){p->origin, p->token->line, p->token->column};
    bool is_exported = parser_accept(p, "export"), is_kernel = parser_accept(p, "kernel");
    if (!is_kernel && !parser_accept(p, "func"))
        parser_expected(p, "kernel, func, table, global or allow");
    const Token *name = parser_take(p, TOKEN_NAME, "the function's name");
    void **slot = ir_name_slot(&p->funcs, name->spelling);
    if (*slot) parser_fail(p, name, "'%s' is declared twice", name->spelling);
    IrFunc *func = *slot = ir_func_new(&p->b, name->meaning, ir_type(IR_VOID));
    func->is_exported = is_exported;
    func->is_kernel = is_kernel;
    parameters(p, func);
    if (parser_accept(p, "->")) func->result = parser_type(p);

    bool has_places = parser_accept(p, "at");
    if (has_places) func->place = parser_place(p);
    if (func->place.file == parser_inherited_file) func->place.file = NULL;
    if (!parser_sees(p, "{")) return;
    LIST_PUSH(p->scratch, *bodies, {func, p->token, has_places});
    skip_braces(p);
}

/* Gives each node without a place that of its parent. It stops at the depth where the verifier will
 * refuse the tree anyway, so that it cannot overflow the stack. */
static void inherit_places(IrNode *node, Place outer, int depth)
{
    if (node->place.line == PARSER_INHERITED_LINE) node->place = outer;
    if (node->place.file == parser_inherited_file) node->place.file = outer.file;
    if (depth > IR_MAX_DEPTH) return;
    LIST_FOR (kid, node->kids) inherit_places(*kid, node->place, depth + 1);
}

static void function_body(Parser *p, const UnreadBody *unread)
{
    int outer_scope = p->scope.count;
    IrFunc *func = unread->func;
    p->func = func;
    p->token = unread->start;
    p->has_places = unread->has_places;
    LIST_FOR (param, func->params) parser_bind(p, p->by_id.at[(*param)->id]);
    func->body = parser_body(p);
    inherit_places(func->body, func->place, 1);
    parser_unbind_to(p, outer_scope);
}

static bool module(Parser *p, const char *text)
{
    if (setjmp(p->on_error)) return false;
    UnreadBodies bodies = {0};
    parser_start(p, text);
    version(p);
    while (p->token->kind != TOKEN_END) {
        parser_take(p, TOKEN_NEWLINE, "the end of the line");
        if (p->token->kind == TOKEN_NEWLINE || p->token->kind == TOKEN_END) continue;
        if (parser_accept(p, "allow"))
            float_rule(p);
        else if (parser_accept(p, "table"))
            symbol(p, IR_VAR_TABLE);
        else if (parser_accept(p, "global"))
            symbol(p, IR_VAR_GLOBAL);
        else
            function_head(p, &bodies);
    }
    LIST_FOR (unread, bodies) function_body(p, unread);
    return true;
}

IrModule *ir_parse(Arena *arena, const char *origin, const char *text, Error *err)
{
    Arena *scratch = arena_new();
    Parser p = {.scratch = scratch,
                .b = {.module = ir_module_new(arena)},
                .origin = arena_strdup(arena, origin),
                .err = err,
                .bindings = {scratch},
                .funcs = {scratch},
                .files = {scratch}};
    bool ok = module(&p, text);
    arena_free(scratch);
    return ok && ir_verify(p.b.module, err) ? p.b.module : NULL;
}

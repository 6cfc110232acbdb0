/* Prints statements, functions and modules. */
#include "ir/text.h"
#include "ir/text/printer.h"
#include "ir/text/syntax.h"

#include <inttypes.h>
#include <string.h>

/* A longer table is printed as a string. Nobody would read its values, and a string is far quicker
 * to parse. */
enum { TABLE_VALUES_A_LINE = 12, LONGEST_LIST_BYTES = 4096 };

typedef struct ModulePrinter {
    Printer p;
    const IrModule *module; /* NULL for a lone node */
    const char **func_spellings;
} ModulePrinter;

/* A pointer is declared with the first type that is accessed through it, so that such accesses can
 * leave their type out. */
static void choose_elements(Printer *p, const IrNode *node)
{
    if (node->op == IR_LOAD || node->op == IR_STORE || node->op == IR_ATOMIC) {
        IrType type = node->op == IR_LOAD ? node->type : ir_kid(node, 1)->type;
        const IrNode *pointer = ir_kid(node, 0);
        if (pointer->op == IR_INDEX && pointer->number == ir_scalars[type.scalar].size_bytes)
            pointer = ir_kid(pointer, 0);
        PrintedVar *printed = pointer->op == IR_VAR ? printer_var(p, pointer->var) : NULL;
        if (printed && !printed->element.scalar) printed->element = type;
    }
    LIST_FOR (kid, node->kids) choose_elements(p, *kid);
}

static bool shows_facts(const Printer *p, const IrVar *var)
{
    return p->with_facts && (var->facts.bounded || var->facts.is_copy);
}

static void put_attributes(Printer *p, const IrVar *var)
{
    if (p->with_facts && var->facts.bounded)
        text_printf(&p->text, " within %" PRId64 ", %" PRId64, var->facts.least, var->facts.most);
    if (p->with_facts && var->facts.is_copy) printer_put(p, " copy");
    if (var->align_bytes) text_printf(&p->text, " align %d", var->align_bytes);
    if (var->buffer) text_printf(&p->text, " buffer %d", var->buffer);
}

static void put_typed_name(Printer *p, const IrVar *var)
{
    printer_put_name(p, var);
    printer_put(p, ": ");
    printer_put_type(p, var->type);
    IrType element = printer_var(p, var)->element;
    if (element.scalar) text_printf(&p->text, "<%s>", ir_print_type(p->text.arena, element));
    put_attributes(p, var);
}

/* Returns whether the type was printed. */
static bool put_bound_name(Printer *p, const IrVar *var)
{
    bool typed = printer_var(p, var)->element.scalar || var->align_bytes || var->buffer ||
                 shows_facts(p, var);
    (typed ? put_typed_name : printer_put_name)(p, var);
    return typed;
}

/* The start of an array or a table, which are declared by their elements. */
static void put_storage_name(Printer *p, const IrVar *var)
{
    printer_var(p, var)->element = var->element;
    printer_put_name(p, var);
    printer_put(p, ": ");
    printer_put_type(p, var->element);
}

static void put_storage_attributes(Printer *p, const IrVar *var)
{
    if (var->type.space) text_printf(&p->text, " as %s", ir_print_type(p->text.arena, var->type));
    put_attributes(p, var);
}

static void put_kid(Printer *p, const char *before, const IrNode *node, int index, bool implied)
{
    printer_put(p, before);
    printer_put_expression(p, ir_kid(node, index), node, implied);
}

static void put_callee(ModulePrinter *m, const IrFunc *callee)
{
    const char *spelling = callee->name;
    for (int i = 0; m->module && i < m->module->funcs.count; i++)
        if (m->module->funcs.at[i] == callee) spelling = m->func_spellings[i];
    printer_put(&m->p, spelling);
}

static void put_call(ModulePrinter *m, const IrNode *call)
{
    Printer *p = &m->p;
    int first = call->op == IR_LAUNCH ? 2 : 0;
    if (call->var) {
        printer_put(p, "let ");
        put_bound_name(p, call->var);
        printer_put(p, " = ");
    }
    text_printf(&p->text, "%s ", ir_ops[call->op].name);
    put_callee(m, call->callee);
    for (int i = 0; i < first; i++) put_kid(p, i ? ", " : "[", call, i, true);
    printer_put(p, first ? "](" : "(");
    for (int i = first; i < call->kids.count; i++) put_kid(p, i > first ? ", " : "", call, i, true);
    printer_put(p, ")");
}

static void put_for_header(Printer *p, const IrNode *loop)
{
    if (loop->role != IR_SEQUENTIAL) text_printf(&p->text, "%s ", syntax_roles[loop->role]);
    printer_put(p, "for ");
    bool is_plain = loop->var->type.scalar == IR_I64 && !shows_facts(p, loop->var);
    (is_plain ? printer_put_name : put_typed_name)(p, loop->var);
    put_kid(p, " in ", loop, 0, true);
    put_kid(p, " .. ", loop, 1, true);
    LIST_FOR (r, loop->reductions) {
        printer_put(p, r == loop->reductions.at ? " reduce(" : ", ");
        text_printf(&p->text, "%s ", syntax_combines[r->combine]);
        printer_put_name(p, r->var);
    }
    if (loop->reductions.count) printer_put(p, ")");
}

static void put_declaration(Printer *p, const IrNode *s)
{
    if (s->op == IR_ARRAY) {
        printer_put(p, "array ");
        put_storage_name(p, s->var);
        put_kid(p, "[", s, 0, true);
        printer_put(p, "]");
        put_storage_attributes(p, s->var);
    } else if (s->op == IR_ATOMIC) {
        printer_put(p, "atomic ");
        put_bound_name(p, s->var);
        printer_put(p, " = ");
        printer_put_access(p, s, s->var->type);
        put_kid(p, " -> ", s, 1, true);
        if (s->ordered) printer_put(p, " ordered");
    } else if (s->op == IR_LET) {
        printer_put(p, "let ");
        put_kid(p, " = ", s, 0, put_bound_name(p, s->var));
    } else {
        printer_put(p, "var ");
        put_typed_name(p, s->var);
        if (s->kids.count) put_kid(p, " = ", s, 0, true);
    }
}

static void put_exchange(Printer *p, const IrNode *s)
{
    printer_put(p, "exchange ");
    put_bound_name(p, s->var);
    for (int i = 0; i < s->kids.count; i++) put_kid(p, i ? ", " : " = ", s, i, i != 1);
}

/* Prints a statement up to, but without, its place and its first brace. */
static void put_header(ModulePrinter *m, const IrNode *s)
{
    Printer *p = &m->p;
    bool is_loop = s->op == IR_FOR || s->op == IR_LOOP;
    if (is_loop && s->hints.unroll) text_printf(&p->text, "hint unroll %d ", s->hints.unroll);
    if (is_loop && s->hints.ivdep) printer_put(p, "hint ivdep ");
    if (is_loop && s->hints.interval) text_printf(&p->text, "hint interval %d ", s->hints.interval);
    if (s->op == IR_BARRIER && s->var) {
        put_exchange(p, s);
        return;
    }
    switch (s->op) {
    case IR_LET:
    case IR_DECLARE:
    case IR_ARRAY:
    case IR_ATOMIC: put_declaration(p, s); break;
    case IR_FOR: put_for_header(p, s); break;
    case IR_CALL:
    case IR_LAUNCH: put_call(m, s); break;
    case IR_SET:
        printer_put_name(p, s->var);
        put_kid(p, " = ", s, 0, true);
        break;
    case IR_STORE:
        printer_put_access(p, s, ir_kid(s, 1)->type);
        put_kid(p, " = ", s, 1, true);
        break;
    case IR_PRINT:
    case IR_TRAP:
        text_printf(&p->text, "%s ", ir_ops[s->op].name);
        text_quote(&p->text, s->text, strlen(s->text));
        for (int i = 0; i < s->kids.count; i++) put_kid(p, ", ", s, i, false);
        break;
    default:
        printer_put(p, ir_ops[s->op].name);
        printer_put(p, s->var ? " " : "");
        if (s->var) printer_put_name(p, s->var);
        if (s->kids.count && !ir_is_statement(ir_kid(s, 0))) put_kid(p, " ", s, 0, true);
    }
}

static void put_statement(ModulePrinter *m, const IrNode *s, Place outer);

static void put_braces(ModulePrinter *m, const IrNode *block, Place outer)
{
    Printer *p = &m->p;
    printer_put(p, " {");
    printer_put_place(p, " at ", block->place, outer);
    printer_put(p, "\n");
    p->text.depth++;
    LIST_FOR (kid, block->kids) {
        text_indent(&p->text);
        put_statement(m, *kid, block->place);
        printer_put(p, "\n");
    }
    p->text.depth--;
    text_indent(&p->text);
    printer_put(p, "}");
}

static void put_else(ModulePrinter *m, const IrNode *block, Place outer)
{
    bool plain = printer_inherits(&m->p, block->place, outer);
    if (plain && !block->kids.count) return;
    if (plain && block->kids.count == 1 && ir_kid(block, 0)->op == IR_IF) {
        printer_put(&m->p, " else ");
        put_statement(m, ir_kid(block, 0), outer);
    } else {
        printer_put(&m->p, " else");
        put_braces(m, block, outer);
    }
}

static void put_statement(ModulePrinter *m, const IrNode *s, Place outer)
{
    put_header(m, s);
    printer_put_place(&m->p, " at ", s->place, outer);
    if (s->op == IR_BLOCK) put_braces(m, s, s->place);
    if (s->op == IR_FOR || s->op == IR_LOOP) put_braces(m, ir_body(s), s->place);
    if (s->op != IR_IF) return;
    put_braces(m, ir_kid(s, 1), s->place);
    put_else(m, ir_kid(s, 2), s->place);
}

/* Whether to print a table as a list of constants. The list must reproduce every byte, and long
 * tables and C strings are better as strings. */
static bool reads_as_list(const IrVar *table)
{
    const char *bytes = table->data;
    IrScalar element = table->element.scalar;
    int size_bytes = ir_scalars[element].size_bytes;
    if (table->size_bytes > LONGEST_LIST_BYTES) return false;
    if (!size_bytes || !table->size_bytes || table->size_bytes % size_bytes) return false;
    if (size_bytes == 1 &&
        memchr(bytes, 0, (size_t)table->size_bytes) == bytes + table->size_bytes - 1)
        return false;
    for (int64_t at = 0; at < table->size_bytes; at += size_bytes) {
        IrValue value = ir_value_from_bytes(element, bytes + at);
        if (memcmp((const char *)&value, bytes + at, (size_t)size_bytes) != 0) return false;
    }
    return true;
}

static void put_table(Printer *p, const IrVar *table)
{
    printer_put(p, "table ");
    put_storage_name(p, table);
    put_storage_attributes(p, table);
    printer_put(p, " = ");
    if (!reads_as_list(table)) {
        text_quote(&p->text, table->data, (size_t)table->size_bytes);
        return;
    }
    IrScalar element = table->element.scalar;
    int size_bytes = ir_scalars[element].size_bytes;
    for (int64_t i = 0; i < table->size_bytes / size_bytes; i++) {
        IrValue value = ir_value_from_bytes(element, (const char *)table->data + i * size_bytes);
        printer_put(p, !i ? "[" : i % TABLE_VALUES_A_LINE ? ", " : ",\n    ");
        printer_put(p, syntax_print_value(p->text.arena, element, value));
    }
    printer_put(p, "]");
}

/* Each function starts afresh with names, except for those of the module's symbols. */
static void restart_names(ModulePrinter *m)
{
    m->p.taken = (IrNames){.arena = m->p.text.arena};
    LIST_FOR (symbol, m->module->symbols)
        printer_var(&m->p, *symbol)->spelling = printer_fresh_name(&m->p.taken, (*symbol)->name);
}

static void put_func(ModulePrinter *m, const IrFunc *func)
{
    Printer *p = &m->p;
    restart_names(m);
    printer_put(p, func->is_exported ? "\nexport " : "\n");
    printer_put(p, func->is_kernel ? "kernel " : "func ");
    put_callee(m, func);
    printer_put(p, "(");
    LIST_FOR (param, func->params) {
        printer_put(p, param == func->params.at ? "" : ", ");
        put_typed_name(p, *param);
    }
    printer_put(p, ")");
    if (func->result.scalar)
        text_printf(&p->text, " -> %s", ir_print_type(p->text.arena, func->result));
    printer_put_place(p, " at ", func->place, (Place){.line = -1});
    if (func->body) put_braces(m, func->body, func->place);
    printer_put(p, "\n");
}

static const char *print_module(Arena *arena, const IrModule *module, bool with_places,
                                bool with_facts)
{
    Arena *scratch = arena_new();
    ModulePrinter m = {{{scratch}, with_places, with_facts}, module};
    Printer *p = &m.p;
    IrNames func_names = {.arena = scratch};
    m.func_spellings = NEW_ARRAY(scratch, const char *, module->funcs.count);
    for (int i = 0; i < module->funcs.count; i++) {
        const IrFunc *func = module->funcs.at[i];
        m.func_spellings[i] = printer_fresh_name(&func_names, func->name);
        if (func->body) choose_elements(p, func->body);
    }

    printer_put(p, IR_TEXT_HEADER);
    if (module->float_rules.contract) printer_put(p, "allow contract\n");
    if (module->float_rules.reassociate) printer_put(p, "allow reassociate\n");
    if (module->float_rules.approximate) printer_put(p, "allow approximate\n");
    restart_names(&m);
    LIST_FOR (symbol, module->symbols) {
        printer_put(p, (*symbol)->kind == IR_VAR_TABLE ? "" : "global ");
        ((*symbol)->kind == IR_VAR_TABLE ? put_table : put_typed_name)(p, *symbol);
        printer_put(p, "\n");
    }
    LIST_FOR (func, module->funcs) put_func(&m, *func);
    const char *text = arena_strdup(arena, text_string(&p->text));
    arena_free(scratch);
    return text;
}

const char *ir_print(Arena *arena, const IrModule *module, bool with_places)
{
    return print_module(arena, module, with_places, false);
}

const char *ir_print_optimised(Arena *arena, const IrModule *module)
{
    return print_module(arena, module, true, true);
}

const char *ir_print_node(Arena *arena, const IrNode *node)
{
    ModulePrinter m = {{.text = {arena}, .taken = {arena}}};
    if (ir_is_statement(node))
        put_statement(&m, node, node->place);
    else
        printer_put_expression(&m.p, node, node, false);
    return text_string(&m.p.text);
}

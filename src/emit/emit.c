/* Prints tables, functions and the module as a whole. */
#include "base/settings.h"
#include "emit/printer.h"
#include "ir/tree.h"
#include "opt/analysis/effects.h"

#include <stdio.h>
#include <string.h>

const char *emit_kernel_name(Arena *arena, int index)
{
    return arena_printf(arena, "kernel_%d", index);
}

int emit_kernel_index(const IrModule *module, const IrFunc *kernel)
{
    int index = 0;
    while (module->funcs.at[index] != kernel) index++;
    return index;
}

const IrNode *emit_open_array(const IrFunc *kernel, const IrLimits *limits, int64_t *fixed_bytes)
{
    *fixed_bytes = 0;
    LIST_FOR (s, ir_body(ir_kid(kernel->body, 0))->kids) {
        if ((*s)->op != IR_ARRAY) continue;
        const IrNode *count = ir_kid(*s, 0);
        if (count->op != IR_CONST) return *s;
        int64_t bytes = ir_local_footprint(count->value.i * ir_size_bytes((*s)->var->element));
        if (*fixed_bytes + bytes > limits->local_bytes) return *s;
        *fixed_bytes += bytes;
    }
    return NULL;
}

static bool reaches_unknown_memory(const IrNode *node)
{
    bool is_access = node->op == IR_LOAD || node->op == IR_STORE || node->op == IR_ATOMIC;
    if (node->op == IR_CALL || (is_access && !effect_origin(ir_kid(node, 0)))) return true;
    LIST_FOR (kid, node->kids)
        if (reaches_unknown_memory(*kid)) return true;
    return false;
}

/* Whether a parameter may be declared `restrict`. One that is written may not if the kernel has
 * barriers or atomics. Items hand data to each other at those, and `restrict` would let the
 * compiler move accesses across them. */
static bool is_unaliased(const IrFunc *func, const IrVar *param)
{
    if (!param->buffer || reaches_unknown_memory(func->body)) return false;
    if (!effect_may_write(func->body, param)) return true;
    LIST_FOR (other, func->params)
        if (*other != param && (*other)->buffer == param->buffer) return false;
    return !ir_find(func->body, IR_BARRIER) && !ir_find(func->body, IR_ATOMIC);
}

static bool stores_through(const IrNode *s, const IrVar *param)
{
    if (s->op == IR_STORE || s->op == IR_ATOMIC) return effect_origin(ir_kid(s, 0)) == param;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid) && stores_through(*kid, param)) return true;
    return false;
}

/* Whether one parameter only reads memory that another writes. */
static bool reads_through_alias(const IrFunc *func)
{
    LIST_FOR (reader, func->params) {
        if (!(*reader)->buffer || stores_through(func->body, *reader)) continue;
        LIST_FOR (writer, func->params)
            if ((*writer)->buffer == (*reader)->buffer && stores_through(func->body, *writer))
                return true;
    }
    return false;
}

void print_parameters(Printer *p, const IrFunc *func)
{
    bool may_restrict = !p->dialect->misapplies_restrict || !reads_through_alias(func);
    LIST_FOR (param, func->params) {
        bool is_restricted =
            may_restrict && (*param)->type.scalar == IR_PTR && is_unaliased(func, *param);
        print(p, "%s%s%s %s", param == func->params.at ? "" : ", ", print_type(p, (*param)->type),
              is_restricted ? p->dialect->restrict_word : "", print_name(p, *param));
    }
}

static void print_table(Printer *p, const IrVar *table)
{
    print(p, "%sunsigned char %s[] __attribute__((aligned(%d))) = {", p->dialect->table_prefix,
          print_name(p, table), table->align_bytes > 16 ? table->align_bytes : 16);
    const unsigned char *bytes = table->data;
    for (int64_t i = 0; i < table->size_bytes; i++)
        print(p, "%s%d,", i % 32 ? "" : "\n    ", bytes[i]);
    print(p, "0};\n");
}

static void print_head(Printer *p, int index)
{
    const IrFunc *func = p->func = p->module->funcs.at[index];
    print(p, "%s%s function_%d(", p->dialect->function_prefix, print_type(p, func->result), index);
    print_parameters(p, func);
    print(p, ")");
}

static void print_function(Printer *p, int index)
{
    const IrFunc *func = p->func = p->module->funcs.at[index];
    print(p, "\n");
    if (func->is_kernel) {
        p->dialect->kernel(p, func, emit_kernel_name(p->arena, index));
        return;
    }
    print_head(p, index);
    print(p, "\n{\n");
    p->out.depth++;
    print_statements(p, func->body);
    p->out.depth--;
    print(p, "}\n");
}

IrNodes emit_prints(Arena *arena, const IrModule *module)
{
    IrNodes prints = {0};
    LIST_FOR (func, module->funcs) ir_collect(arena, (*func)->body, IR_PRINT, &prints);
    return prints;
}

const char *emit_module(Arena *arena, const IrModule *module, const Dialect *dialect,
                        const IrLimits *limits, Error *err)
{
    Printer p = {arena,     module, dialect, limits, .out.arena = arena, .helpers.arena = arena,
                 .err = err};
    p.names = NEW_ARRAY(arena, const char *, module->var_count);
    LIST_FOR (symbol, module->symbols) print_table(&p, *symbol);
    for (int i = 0; i < module->funcs.count; i++) {
        if (module->funcs.at[i]->is_kernel) continue;
        print_head(&p, i);
        print(&p, ";\n");
    }
    for (int i = 0; i < module->funcs.count; i++) print_function(&p, i);
    if (p.has_failed) return NULL;
    const char *code = arena_printf(arena, "%s\n%s", text_string(&p.helpers), text_string(&p.out));
    if (strstr(setting_text("TROIKA_DUMP", ""), "code")) fputs(code, stderr);
    return arena_printf(arena, "%s\n%s", dialect->prelude, code);
}

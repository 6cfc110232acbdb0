/* Prints statements. */
#include "emit/gcc_faults.h"
#include "emit/printer.h"
#include "ir/format.h"
#include "ir/math.h"
#include "ir/tree.h"
#include "opt/analysis/effects.h"
#include "opt/analysis/range.h"

#include <inttypes.h>
#include <string.h>

/* An array whose size varies, but stays below this, is declared with its largest size. */
enum { SMALL_ARRAY_BYTES = 1 << 16 };

enum { MOST_HINTED_COPIES = 256 };

static void print_block(Printer *p, const IrNode *block)
{
    print(p, "{\n");
    p->out.depth++;
    print_statements(p, block);
    p->out.depth--;
    text_indent(&p->out);
    print(p, "}");
}

static void print_declaration(Printer *p, const IrVar *var, bool is_constant)
{
    print(p, "%s %s%s", print_type(p, var->type), is_constant ? "const " : "", print_name(p, var));
}

static void print_array(Printer *p, const IrNode *s)
{
    const IrVar *array = s->var;
    int64_t most = range_of(ir_kid(s, 0)).most, element_bytes = ir_size_bytes(array->element);
    bool is_open = s == p->open_array;
    bool is_fixed =
        !is_open && (ir_kid(s, 0)->op == IR_CONST || most <= SMALL_ARRAY_BYTES / element_bytes);
    if (!is_fixed && !is_open && !p->dialect->has_variable_arrays)
        print_refuse(p, s->place, "an array whose size changes", "give it a constant size");
    print(p, "%s%s %s[", p->dialect->array_prefix(p, array, is_fixed ? most * element_bytes : 0),
          print_type(p, array->element), print_name(p, array));
    if (is_fixed)
        print(p, "%" PRId64, max64(most, 1));
    else if (!is_open)
        print_expr(p, ir_kid(s, 0));
    print(p, "] __attribute__((aligned(%d)));", (int)max64(array->align_bytes, element_bytes));
}

/* If an atomic's new value is `old op operand`, returns the operator and sets *operand. Returns
 * IR_SET if the new value ignores the old one, and IR_OP_COUNT for any other update. */
static IrOp simple_update(const IrNode *s, const IrNode **operand)
{
    const IrNode *value = ir_kid(s, 1);
    *operand = value;
    if (!ir_mentions(value, s->var)) return IR_SET;
    if (!ir_is_binary(value->op)) return IR_OP_COUNT;
    for (int side = 0; side < (value->op == IR_SUB ? 1 : 2); side++) {
        *operand = ir_kid(value, !side);
        const IrNode *old = ir_kid(value, side);
        if (old->op == IR_VAR && old->var == s->var && !ir_mentions(*operand, s->var))
            return value->op;
    }
    return IR_OP_COUNT;
}

const char *print_atomic_macro(IrOp op)
{
    static const char *const macros[IR_OP_COUNT] = {
        [IR_ADD] = "ATOMIC_ADD", [IR_SUB] = "ATOMIC_SUB", [IR_AND] = "ATOMIC_AND",
        [IR_OR] = "ATOMIC_OR",   [IR_XOR] = "ATOMIC_XOR", [IR_SET] = "ATOMIC_SET",
        [IR_MIN] = "ATOMIC_MIN", [IR_MAX] = "ATOMIC_MAX"};
    return macros[op];
}

static void print_atomic(Printer *p, const IrNode *s)
{
    const char *type = print_type(p, s->var->type), *old = print_name(p, s->var);
    const IrNode *operand;
    IrOp op = simple_update(s, &operand);
    const char *native =
        op == IR_OP_COUNT ? NULL : p->dialect->native_atomic(op, s->var->type.scalar);
    print(p, "%s%s %s = %s(%s, &", s->ordered ? "FENCE(); " : "", type, old,
          native ? native : "ATOMIC_READ", type);
    print_element(p, s->var->type, s);
    if (native) {
        print(p, ", ");
        print_expr(p, operand);
    }
    print(p, ");");
    bool only_reads = ir_kid(s, 1)->op == IR_VAR && ir_kid(s, 1)->var == s->var;
    if (!native && !only_reads) {
        print(p, " while (!ATOMIC_SWAP_IF(%s, &", type);
        print_element(p, s->var->type, s);
        print(p, ", %s, ", old);
        print_operand(p, ir_kid(s, 1));
        print(p, ")) {}");
    }
    if (s->ordered) print(p, " FENCE();");
}

/* A hint to unroll fully is dropped for a long loop. Its bound may have been a variable in the
 * source, where the hint did nothing, and have become a large constant by specialisation. */
static void print_unroll_hint(Printer *p, const IrNode *loop)
{
    int64_t copies = loop->hints.unroll;
    if (!p->dialect->takes_unroll_hints || !copies || copies == IR_UNROLL_UNKNOWN) return;
    if (copies == IR_UNROLL_FULLY && loop->op == IR_FOR &&
        (ir_kid(loop, 0)->op != IR_CONST ||
         range_of(ir_kid(loop, 1)).most > ir_kid(loop, 0)->value.i + MOST_HINTED_COPIES))
        return;
    if (copies == IR_UNROLL_FULLY)
        print(p, "#pragma unroll\n");
    else
        print(p, "#pragma unroll %d\n", (int)copies);
    text_indent(&p->out);
}

static void print_for(Printer *p, const IrNode *s)
{
    if (p->dialect->instruction_for && p->dialect->instruction_for(p, s)) return;
    const char *counter = print_name(p, s->var);
    bool is_fixed = ir_kid(s, 1)->op == IR_CONST;
    if (s->role == IR_UNROLLED || s->role == IR_VECTORISED) {
        print(p, "#pragma unroll\n");
        text_indent(&p->out);
    } else {
        print_unroll_hint(p, s);
    }
    print(p, "for (%s %s = ", print_type(p, s->var->type), counter);
    print_expr(p, ir_kid(s, 0));
    if (is_fixed)
        print(p, "; %s < ", counter);
    else
        print(p, ", %s_end = ", counter);
    print_expr(p, ir_kid(s, 1));
    if (!is_fixed) print(p, "; %s < %s_end", counter, counter);
    print(p, "; %s++", counter);
    if (p->dialect->vectorisation_blocker && gcc_misvectorises(p->arena, p->module, s))
        print(p, ", %s", p->dialect->vectorisation_blocker);
    print(p, ") ");
    print_block(p, ir_body(s));
}

static void print_if(Printer *p, const IrNode *s)
{
    print(p, "if (");
    print_expr(p, ir_kid(s, 0));
    print(p, ") ");
    print_block(p, ir_kid(s, 1));
    if (ir_kid(s, 2)->kids.count == 0) return;
    print(p, " else ");
    print_block(p, ir_kid(s, 2));
}

/* Prints a wide copy between memory and a private array, from lower_wide_accesses. That is the only
 * use of vectors that a dialect without them has to print. */
static void print_run_copy(Printer *p, const IrNode *to, const IrNode *from, int size_bytes)
{
    const char *words = size_bytes == 16 ? "uint4" : size_bytes == 8 ? "uint2" : "u32";
    const IrNode *const sides[] = {to, from};
    for (int i = 0; i < 2; i++) {
        const char *space = p->dialect->spaces[sides[i]->type.space];
        print(p, "%s*(%s%s *)", i ? " = " : "", space ? space : "", words);
        print_operand(p, sides[i]);
    }
}

static bool copies_run(const IrNode *store)
{
    const IrNode *value = ir_kid(store, 1);
    if (value->type.lanes == 1 || value->op != IR_LOAD) return false;
    const IrVar *to = effect_origin(ir_kid(store, 0)), *from = effect_origin(ir_kid(value, 0));
    return (to && to->facts.is_copy) || (from && from->facts.is_copy);
}

static void print_store(Printer *p, const IrNode *s)
{
    if (ir_kid(s, 1)->type.lanes > 1 && p->dialect->vector) {
        p->dialect->vector(p, s);
    } else if (copies_run(s)) {
        print_run_copy(p, ir_kid(s, 0), ir_kid(ir_kid(s, 1), 0), ir_size_bytes(ir_kid(s, 1)->type));
    } else {
        print_element(p, ir_kid(s, 1)->type, s);
        print(p, " = ");
        print_expr(p, ir_kid(s, 1));
    }
    print(p, ";");
}

static void print_call(Printer *p, const IrNode *s)
{
    if (s->var) print_declaration(p, s->var, true);
    print(p, "%sfunction_%d(", s->var ? " = " : "", emit_kernel_index(p->module, s->callee));
    print_arguments(p, s, 0);
    print(p, ");");
}

static void print_text_call(Printer *p, const char *function, const char *text, const IrNode *s)
{
    print(p, "%s(", function);
    text_quote(&p->out, text, strlen(text));
    if (s->kids.count) print(p, ", ");
    print_arguments(p, s, 0);
    print(p, ");");
}

static void print_print(Printer *p, const IrNode *s)
{
    if (p->dialect->logs_prints) {
        IrNodes prints = emit_prints(p->arena, p->module);
        int position = 0;
        while (prints.at[position] != s) position++;
        print(p, "if (LOGGING) LOG(%d", position);
        for (int i = 0; i < s->kids.count; i++) {
            bool is_string = ir_kid(s, i)->type.scalar == IR_PTR && ir_format_takes_string(s, i);
            print(p, ", %s(", is_string ? "STRING" : "");
            print_expr(p, ir_kid(s, i));
            print(p, ")");
        }
        print(p, "); else ");
    }
    print_text_call(p, "printf", s->text, s);
}

static void print_barrier(Printer *p, const IrNode *s)
{
    static const char *const names[] = {
        [IR_MEET] = "BARRIER", [IR_VOTE] = "VOTE", [IR_MATCH] = "MATCH", [IR_SHUFFLE] = "SHUFFLE"};
    if (!p->limits->has_exchanges || !ir_is_subgroup_barrier(s)) {
        print(p, "BARRIER();");
        return;
    }
    if (s->var) print_declaration(p, s->var, true);
    print(p, "%sSUBGROUP_%s(", s->var ? " = " : "", names[ir_exchange_of(s)]);
    print_arguments(p, s, 0);
    print(p, ");");
}

static void print_statement(Printer *p, const IrNode *s)
{
    Error trap;
    switch (s->op) {
    case IR_BLOCK:
        print_block(p, s);
        if (s->var) print(p, " %s:;", print_name(p, s->var));
        break;
    case IR_LET:
    case IR_DECLARE:
    case IR_SET:
        if (s->op == IR_SET)
            print(p, "%s", print_name(p, s->var));
        else
            print_declaration(p, s->var, s->op == IR_LET);
        print(p, "%s", s->kids.count ? " = " : "");
        print_arguments(p, s, 0);
        /* An integer may be set a few bits at a time, as a struct of bit-fields is. To C, reading
         * the others is undefined even if they are masked off. */
        if (!s->kids.count && ir_is_integer(s->var->type) &&
            (s->var->type.lanes <= 1 || p->dialect == &emit_c))
            print(p, "%s", s->var->type.lanes <= 1 ? " = 0" : " = {0}");
        print(p, ";");
        break;
    case IR_RETURN:
        print(p, "return ");
        print_arguments(p, s, 0);
        print(p, ";");
        break;
    case IR_LOOP:
        print_unroll_hint(p, s);
        bool blocks_vectorisation =
            p->dialect->vectorisation_blocker && gcc_misvectorises(p->arena, p->module, s);
        print(p, "for (;;%s) ", blocks_vectorisation ? p->dialect->vectorisation_blocker : "");
        print_block(p, ir_body(s));
        break;
    case IR_TRAP:
        error_at(&trap, s->place, "%s", s->text);
        print_text_call(p, "TRAP", trap.message, s);
        break;
    case IR_PRINT: print_print(p, s); break;
    case IR_ARRAY: print_array(p, s); break;
    case IR_STORE: print_store(p, s); break;
    case IR_ATOMIC: print_atomic(p, s); break;
    case IR_IF: print_if(p, s); break;
    case IR_FOR: print_for(p, s); break;
    case IR_CALL: print_call(p, s); break;
    case IR_EXIT: print(p, "goto %s;", print_name(p, s->var)); break;
    default: print_barrier(p, s);
    }
}

static bool binds_math(const IrNode *s, const char *name)
{
    return s->op == IR_LET && ir_kid(s, 0)->op == IR_MATH && s->var->type.lanes == 1 &&
           !strcmp(ir_kid(s, 0)->math->name, name);
}

/* Prints the two as one call and returns true, if they are a sine and a cosine of one angle. */
static bool print_sincos(Printer *p, const IrNode *sine, const IrNode *cosine)
{
    if (!p->dialect->has_sincos || !binds_math(sine, "sin") || !binds_math(cosine, "cos"))
        return false;
    const IrNode *angle = ir_kid(ir_kid(sine, 0), 0);
    if (!ir_equal(angle, ir_kid(ir_kid(cosine, 0), 0))) return false;
    const char *names[] = {print_name(p, sine->var), print_name(p, cosine->var)};
    print(p, "%s %s, %s; sincos%s(", print_type(p, angle->type), names[0], names[1],
          p->dialect->math_suffixes[angle->type.scalar - IR_F32]);
    print_expr(p, angle);
    print(p, ", &%s, &%s);", names[0], names[1]);
    return true;
}

void print_statements(Printer *p, const IrNode *block)
{
    for (int i = 0; i < block->kids.count; i++) {
        const IrNode *s = ir_kid(block, i),
                     *next = i + 1 < block->kids.count ? ir_kid(block, i + 1) : s;
        if (s->place.file) p->place = s->place;
        text_indent(&p->out);
        if (print_sincos(p, s, next) || print_sincos(p, next, s))
            i++;
        else
            print_statement(p, s);
        print(p, "\n");
    }
}

const IrNode *print_item_loop(const IrFunc *kernel)
{
    IrNodes statements = ir_body(ir_kid(kernel->body, 0))->kids;
    return statements.at[statements.count - 1];
}

void print_lockstep_body(Printer *p, const IrFunc *kernel, const char *group, const char *item)
{
    const IrNode *groups = ir_kid(kernel->body, 0), *items = print_item_loop(kernel);
    IrNode shared = *ir_body(groups);
    shared.kids.count--;
    text_line(&p->out, "i64 const %s = %s;", print_name(p, groups->var), group);
    text_line(&p->out, "i64 const %s = %s;", print_name(p, items->var), item);
    p->in_group = true;
    print_statements(p, &shared);
    p->in_group = false;
    print_statements(p, ir_body(items));
}

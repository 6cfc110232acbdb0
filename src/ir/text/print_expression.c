/* Prints names, places and expressions. Each shorthand is used only where the parser would
 * rebuild exactly the same nodes from it. */
#include "ir/math.h"
#include "ir/text.h"
#include "ir/text/printer.h"
#include "ir/text/syntax.h"

#include <inttypes.h>
#include <string.h>

void printer_put(Printer *p, const char *text)
{
    text_append(&p->text, text, strlen(text));
}

void printer_put_type(Printer *p, IrType type)
{
    printer_put(p, ir_print_type(p->text.arena, type));
}

PrintedVar *printer_var(Printer *p, const IrVar *var)
{
    while (p->vars.count <= var->id) LIST_PUSH(p->text.arena, p->vars, {0});
    return &p->vars.at[var->id];
}

const char *printer_fresh_name(IrNames *taken, const char *name)
{
    void **slot = ir_name_slot(taken, name);
    if (!*slot) *slot = NEW(taken->arena, int);
    int earlier = (*(int *)*slot)++;

    Text spelling = {.arena = taken->arena};
    if (*name && !name[syntax_name_length(name)]) {
        text_append(&spelling, name, strlen(name));
    } else {
        text_append(&spelling, "$", 1);
        text_quote(&spelling, name, strlen(name));
    }
    if (earlier || syntax_is_reserved(name)) text_printf(&spelling, "'%d", earlier + 1);
    return text_string(&spelling);
}

void printer_put_name(Printer *p, const IrVar *var)
{
    PrintedVar *printed = printer_var(p, var);
    if (!printed->spelling) printed->spelling = printer_fresh_name(&p->taken, var->name);
    printer_put(p, printed->spelling);
}

static const char *file_of(Place place)
{
    return place.file ? place.file : "";
}

bool printer_inherits(const Printer *p, Place place, Place outer)
{
    return !p->with_places || (place.line == outer.line && place.column == outer.column &&
                               strcmp(file_of(place), file_of(outer)) == 0);
}

void printer_put_place(Printer *p, const char *mark, Place place, Place outer)
{
    if (printer_inherits(p, place, outer)) return;
    printer_put(p, mark);
    if (strcmp(file_of(place), file_of(outer)) != 0) {
        text_quote(&p->text, file_of(place), strlen(file_of(place)));
        printer_put(p, ":");
    }
    text_printf(&p->text, "%d:%d", place.line, place.column);
}

static void put(Printer *p, const IrNode *expr, const IrNode *parent, int precedence, bool implied);

static IrType element_of(Printer *p, const IrNode *pointer)
{
    return pointer->op == IR_VAR ? printer_var(p, pointer->var)->element : ir_type(IR_VOID);
}

/* Prints `pointer[index`, and leaves the closing bracket to the caller. */
static void put_subscript(Printer *p, const IrNode *index)
{
    put(p, ir_kid(index, 0), index, SYNTAX_POSTFIX, false);
    printer_put(p, "[");
    put(p, ir_kid(index, 1), index, SYNTAX_LOOSEST, true);
}

void printer_put_access(Printer *p, const IrNode *access, IrType type)
{
    const IrNode *pointer = ir_kid(access, 0);
    bool indexed = pointer->op == IR_INDEX &&
                   pointer->number == ir_scalars[type.scalar].size_bytes &&
                   printer_inherits(p, pointer->place, access->place);
    if (indexed) {
        put_subscript(p, pointer);
        pointer = ir_kid(pointer, 0);
    } else {
        put(p, pointer, access, SYNTAX_POSTFIX, false);
        printer_put(p, "[");
    }
    if (access->kids.count > (access->op == IR_LOAD ? 1 : 2)) {
        printer_put(p, indexed ? " if " : "if ");
        put(p, ir_kid(access, access->kids.count - 1), access, SYNTAX_LOOSEST, false);
    }
    if (access->op != IR_ATOMIC && access->align_bytes)
        text_printf(&p->text, ", align %d", access->align_bytes);
    printer_put(p, "]");
    if (ir_same_type(type, element_of(p, pointer))) return;
    printer_put(p, ":");
    printer_put_type(p, type);
}

static void put_constant(Printer *p, const IrNode *constant, bool implied)
{
    if (constant->type.scalar == IR_BOOL) {
        printer_put(p, constant->value.u ? "true" : "false");
        return;
    }
    const char *text = syntax_print_value(p->text.arena, constant->type.scalar, constant->value);
    printer_put(p, text);
    if (implied || ir_same_type(constant->type, syntax_default_type(text))) return;
    printer_put(p, ":");
    printer_put_type(p, constant->type);
}

static bool is_plain_truth(Printer *p, const IrNode *select, int kid, bool truth)
{
    const IrNode *side = ir_kid(select, kid);
    return side->op == IR_CONST && side->type.scalar == IR_BOOL && side->value.u == truth &&
           printer_inherits(p, side->place, select->place);
}

static const SyntaxInfix *infix_of(Printer *p, const IrNode *expr)
{
    for (const SyntaxInfix *infix = syntax_infixes; infix->spelling; infix++) {
        if (infix->op != expr->op) continue;
        if (infix->precedence == SYNTAX_EITHER && !is_plain_truth(p, expr, 1, true)) continue;
        if (infix->precedence == SYNTAX_BOTH && !is_plain_truth(p, expr, 2, false)) continue;
        return infix;
    }
    return NULL;
}

static void put_infix(Printer *p, const IrNode *expr, const SyntaxInfix *infix)
{
    const IrNode *right = ir_kid(expr, infix->precedence == SYNTAX_EITHER ? 2 : 1);
    put(p, ir_kid(expr, 0), expr, infix->precedence, right->op != IR_CONST);
    text_printf(&p->text, " %s ", infix->spelling);
    put(p, right, expr, infix->precedence + 1, true);
}

static const char *prefix_of(Printer *p, const IrNode *expr)
{
    if (expr->op == IR_NEG) return "-";
    if (expr->op == IR_NOT) return expr->type.scalar == IR_BOOL ? "!" : "~";
    if (expr->op != IR_INDEX || expr->number == 0) return NULL;
    IrScalar element = element_of(p, ir_kid(expr, 0)).scalar;
    return expr->number == ir_scalars[element].size_bytes ? "&" : NULL;
}

static void put_prefixed(Printer *p, const IrNode *expr, const char *prefix)
{
    printer_put(p, prefix);
    if (expr->op == IR_INDEX) {
        put_subscript(p, expr);
        printer_put(p, "]");
        return;
    }
    /* Without brackets the sign would become part of the constant. */
    bool bracket = expr->op == IR_NEG && ir_kid(expr, 0)->op == IR_CONST;
    printer_put(p, bracket ? "(" : "");
    put(p, ir_kid(expr, 0), expr, SYNTAX_PREFIX, false);
    printer_put(p, bracket ? ")" : "");
}

/* Whether the arguments before this one tell its type. */
static bool is_implied(const IrNode *call, int position)
{
    return position > (call->op == IR_SELECT ? 1 : 0);
}

static void put_call(Printer *p, const IrNode *expr)
{
    if (expr->op == IR_CAST)
        printer_put_type(p, expr->type);
    else
        printer_put(p, expr->op == IR_MATH ? expr->math->name : ir_ops[expr->op].name);
    printer_put(p, "(");
    if (expr->op == IR_BITCAST) {
        printer_put_type(p, expr->type);
        printer_put(p, ", ");
    }
    for (int i = 0; i < expr->kids.count; i++) {
        printer_put(p, i ? ", " : "");
        put(p, ir_kid(expr, i), expr, SYNTAX_LOOSEST, is_implied(expr, i));
    }
    if (expr->op == IR_SPLAT) text_printf(&p->text, ", %d", expr->type.lanes);
    if (expr->op == IR_INDEX || expr->op == IR_LANE ||
        (!expr->kids.count && expr->op != IR_INDEPENDENT))
        text_printf(&p->text, "%s%" PRId64, expr->kids.count ? ", " : "", expr->number);
    printer_put(p, ")");
}

/* `precedence` is the loosest that may stand here without brackets. */
static void put(Printer *p, const IrNode *expr, const IrNode *parent, int precedence, bool implied)
{
    const SyntaxInfix *infix = infix_of(p, expr);
    const char *prefix = prefix_of(p, expr);
    if (!printer_inherits(p, expr->place, parent->place)) precedence = SYNTAX_POSTFIX;
    bool bracket = infix ? infix->precedence < precedence : prefix && SYNTAX_PREFIX < precedence;

    printer_put(p, bracket ? "(" : "");
    if (infix)
        put_infix(p, expr, infix);
    else if (prefix)
        put_prefixed(p, expr, prefix);
    else if (expr->op == IR_CONST)
        put_constant(p, expr, implied);
    else if (expr->op == IR_VAR)
        printer_put_name(p, expr->var);
    else if (expr->op == IR_LOAD)
        printer_put_access(p, expr, expr->type);
    else
        put_call(p, expr);
    printer_put(p, bracket ? ")" : "");
    printer_put_place(p, "@", expr->place, parent->place);
}

void printer_put_expression(Printer *p, const IrNode *expr, const IrNode *parent, bool implied)
{
    put(p, expr, parent, SYNTAX_LOOSEST, implied);
}

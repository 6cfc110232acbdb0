/* Reads expressions by precedence climbing. Whether the types fit is left to the verifier.
 *
 * A constant that is written without a type starts as an IR_CONST of type void, whose `text` points
 * at its first token. It gets its value once its context gives it a type. */
#include "ir/math.h"
#include "ir/text.h"
#include "ir/text/parser.h"
#include "ir/text/syntax.h"
#include "ir/verify.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

const char parser_inherited_file[] = "";

/* Brackets make the text of a tree up to twice as deep as the tree. */
void parser_nest(Parser *p)
{
    if (++p->nesting > 2 * IR_MAX_DEPTH)
        parser_fail(p, p->token, "this is nested more than %d deep", IR_MAX_DEPTH);
}

int64_t parser_integer(Parser *p, int64_t least, int64_t most)
{
    const Token *start = p->token;
    const char *sign = parser_accept(p, "-") ? "-" : "";
    const char *digits = parser_take(p, TOKEN_NUMBER, "a number")->spelling;
    IrValue value;
    if (!syntax_read_value(*sign ? arena_printf(p->scratch, "-%s", digits) : digits, IR_I64,
                           &value) ||
        value.i < least || value.i > most)
        parser_fail(p, start, "expected a whole number from %" PRId64 " to %" PRId64, least, most);
    return value.i;
}

IrType parser_type(Parser *p)
{
    IrType type;
    if (!syntax_read_type(p->token->spelling, &type))
        parser_expected(p, "a type such as i32, f32x4 or ptr");
    p->token++;
    return type;
}

Place parser_place(Parser *p)
{
    Place place = {.file = parser_inherited_file};
    if (p->token->kind == TOKEN_STRING) {
        const char *name = p->token++->meaning;
        void **known = ir_name_slot(&p->files, name);
        if (!*known && *name) *known = arena_strdup(p->b.module->arena, name);
        place.file = *known;
        parser_expect(p, ":");
    }
    place.line = (int)parser_integer(p, 0, INT_MAX);
    parser_expect(p, ":");
    place.column = (int)parser_integer(p, 0, INT_MAX);
    return place;
}

Place parser_default_place(const Parser *p, const Token *token)
{
    if (p->has_places) return (Place){.line = PARSER_INHERITED_LINE};
    return (Place){p->origin, token->line, token->column};
}

static IrBuilder *builder_at(Parser *p, const Token *token)
{
    p->b.place = parser_default_place(p, token);
    return &p->b;
}

IrVar *parser_variable(Parser *p)
{
    const Token *name = parser_take(p, TOKEN_NAME, "a name");
    const Binding *binding = *ir_name_slot(&p->bindings, name->spelling);
    if (!binding) parser_fail(p, name, "'%s' is not declared here", name->spelling);
    return binding->var;
}

static bool is_untyped(const IrNode *node)
{
    return node->op == IR_CONST && node->type.scalar == IR_VOID;
}

IrNode *parser_give_type(Parser *p, IrNode *node, IrType wanted)
{
    if (!is_untyped(node)) return node;
    const Token *token = (const Token *)node->text;
    const char *text = token->spelling;
    if (token->kind == TOKEN_MARK) text = arena_printf(p->scratch, "-%s", token[1].spelling);
    if (wanted.scalar == IR_VOID) wanted = syntax_default_type(text);
    IrValue value;
    if (!syntax_read_value(text, wanted.scalar, &value))
        parser_fail(p, token, "%s is not a value of %s", text, ir_print_type(p->scratch, wanted));
    p->b.place = node->place;
    *node = *ir_const(&p->b, wanted, value);
    return node;
}

void parser_unify_types(Parser *p, IrNode *left, IrNode *right)
{
    parser_give_type(p, left, right->type);
    parser_give_type(p, right, left->type);
}

static bool is_number(const Token *token)
{
    return token->kind == TOKEN_NUMBER || strcmp(token->spelling, "inf") == 0 ||
           strcmp(token->spelling, "nan") == 0;
}

static bool sees_constant(const Parser *p)
{
    return is_number(parser_sees(p, "-") ? p->token + 1 : p->token);
}

static IrNode *constant(Parser *p)
{
    IrNode *node = ir_node(builder_at(p, p->token), IR_CONST, ir_type(IR_VOID), NULL, 0);
    node->text = (const char *)p->token;
    p->token += parser_sees(p, "-") ? 2 : 1;
    return parser_accept(p, ":") ? parser_give_type(p, node, parser_type(p)) : node;
}

/* Reads `count` arguments, or as many as there are if `count` is -1. */
static IrNodes arguments(Parser *p, int count)
{
    IrNodes args = {0};
    do {
        if (args.count) parser_expect(p, ",");
        LIST_PUSH(p->scratch, args, parser_untyped_expression(p));
    } while (count < 0 ? parser_sees(p, ",") : args.count < count);
    return args;
}

static IrNode *math_call(Parser *p, const Token *name, const IrMath *math)
{
    IrNodes args = arguments(p, ir_math_arg_count(math));
    IrType working = ir_type(math->signature[1] == 'f' ? IR_F64 : IR_U64);
    for (int i = args.count - 1; i >= 0; i--)
        if (math->signature[i + 1] == math->signature[1] && !is_untyped(args.at[i]))
            working = args.at[i]->type;
    for (int i = 0; i < args.count; i++)
        parser_give_type(p, args.at[i], ir_math_type(math->signature[i + 1], working));
    return ir_math(builder_at(p, name), math, args.at);
}

static IrNode *vector_call(Parser *p, const Token *name)
{
    IrNodes lanes = arguments(p, -1);
    if (lanes.count > IR_MAX_LANES)
        parser_fail(p, name, "a vector has at most %d lanes", IR_MAX_LANES);
    LIST_FOR (lane, lanes) parser_unify_types(p, lanes.at[0], *lane);
    IrType type = ir_with_lanes(lanes.at[0]->type, lanes.count);
    return ir_node(builder_at(p, name), IR_VECTOR, type, lanes.at, lanes.count);
}

static IrNode *conversion(Parser *p, const Token *name, IrOp op, IrType type)
{
    IrNode *operand = parser_expression(p, ir_type(IR_VOID));
    return IR_NODE(builder_at(p, name), op, type, operand);
}

/* The operations whose last argument is a plain number. */
static IrNode *numbered_call(Parser *p, const Token *name, IrOp op)
{
    IrNode *first = parser_expression(p, ir_type(IR_VOID));
    parser_expect(p, ",");
    if (op == IR_INDEX) {
        IrNode *index = parser_expression(p, ir_type(IR_I64));
        parser_expect(p, ",");
        return ir_index(builder_at(p, name), first, index, parser_integer(p, INT64_MIN, INT64_MAX));
    }
    int number = (int)parser_integer(p, 0, IR_MAX_LANES);
    return (op == IR_SPLAT ? ir_splat : ir_lane)(builder_at(p, name), first, number);
}

static IrNode *operation_call(Parser *p, const Token *name, IrOp op)
{
    IrNode *node, **args;
    switch (op) {
    case IR_GROUP_ID:
    case IR_GROUP_COUNT:
    case IR_ITEM_ID:
    case IR_ITEM_COUNT:
        node = ir_node(builder_at(p, name), op, ir_type(IR_I64), NULL, 0);
        node->number = parser_integer(p, 0, INT_MAX);
        return node;
    case IR_INDEPENDENT: return ir_node(builder_at(p, name), op, ir_type(IR_BOOL), NULL, 0);
    case IR_BITCAST: {
        IrType type = parser_type(p);
        parser_expect(p, ",");
        return conversion(p, name, op, type);
    }
    case IR_MIN:
    case IR_MAX:
        args = arguments(p, 2).at;
        parser_unify_types(p, args[0], args[1]);
        return ir_binary(builder_at(p, name), op, args[0], args[1]);
    case IR_SELECT:
        args = arguments(p, 3).at;
        parser_give_type(p, args[0], ir_type(IR_BOOL));
        parser_unify_types(p, args[1], args[2]);
        return ir_select(builder_at(p, name), args[0], args[1], args[2]);
    case IR_ANY: return conversion(p, name, op, ir_type(IR_BOOL));
    case IR_VECTOR: return vector_call(p, name);
    case IR_INDEX:
    case IR_SPLAT:
    case IR_LANE: return numbered_call(p, name, op);
    default:
        parser_fail(p, name, "there is no operation '%s'; a function is called by `call %s(...)`",
                    name->spelling, name->spelling);
    }
}

static IrNode *call(Parser *p, const Token *name)
{
    IrType type;
    if (syntax_read_type(name->spelling, &type)) return conversion(p, name, IR_CAST, type);
    const IrMath *math = ir_math_named(name->spelling);
    if (math) return math_call(p, name, math);
    IrOp op = 0;
    while (op < IR_BLOCK && strcmp(ir_ops[op].name, name->spelling) != 0) op++;
    return operation_call(p, name, op);
}

static IrNode *primary(Parser *p)
{
    const Token *start = p->token;
    if (sees_constant(p)) return constant(p);
    if (parser_accept(p, "true")) return ir_bool(builder_at(p, start), true);
    if (parser_accept(p, "false")) return ir_bool(builder_at(p, start), false);

    IrNode *node;
    if (parser_accept(p, "(")) {
        node = parser_untyped_expression(p);
    } else if (start->kind != TOKEN_NAME) {
        parser_expected(p, "a value");
    } else if (strcmp(start[1].spelling, "(") == 0) {
        p->token += 2;
        node = call(p, start);
    } else {
        return ir_use(builder_at(p, start), parser_variable(p));
    }
    parser_expect(p, ")");
    return node;
}

static uint8_t promised_alignment(Parser *p)
{
    if (!parser_accept(p, ",")) return 0;
    parser_expect(p, "align");
    for (int bytes = 2; bytes <= IR_MOST_ACCESS_ALIGNMENT; bytes *= 2)
        if (parser_accept(p, arena_printf(p->scratch, "%d", bytes))) return (uint8_t)bytes;
    parser_expected(p, "2, 4, 8 or 16");
}

/* pointer[index if mask, align bytes]:type, where each of the four may be missing. */
static IrNode *subscript(Parser *p, const Token *start, IrNode *pointer)
{
    parser_give_type(p, pointer, ir_type(IR_PTR));
    bool has_index = !parser_sees(p, "]") && !parser_sees(p, "if") && !parser_sees(p, ",");
    IrNode *index = has_index ? parser_expression(p, ir_type(IR_I64)) : NULL;
    IrNode *mask = parser_accept(p, "if") ? parser_expression(p, ir_type(IR_VOID)) : NULL;
    uint8_t align_bytes = promised_alignment(p);
    parser_expect(p, "]");
    IrType type = pointer->op == IR_VAR ? p->by_id.at[pointer->var->id]->element : ir_type(IR_VOID);
    if (parser_accept(p, ":")) type = parser_type(p);
    if (type.scalar == IR_VOID)
        parser_fail(p, start, "this access has no type; write p[i]:f32, or declare p: ptr<f32>");
    IrBuilder *b = builder_at(p, start);
    if (index) pointer = ir_index(b, pointer, index, ir_scalars[type.scalar].size_bytes);
    IrNode *load = mask ? IR_NODE(b, IR_LOAD, type, pointer, mask) : ir_load(b, type, pointer);
    load->align_bytes = align_bytes;
    return load;
}

static IrNode *postfixed(Parser *p)
{
    const Token *start = p->token;
    IrNode *node = primary(p);
    for (;;) {
        if (parser_accept(p, "["))
            node = subscript(p, start, node);
        else if (parser_accept(p, "@"))
            node->place = parser_place(p);
        else
            return node;
    }
}

static IrNode *prefixed(Parser *p)
{
    const Token *start = p->token;
    if (start->kind != TOKEN_MARK || !strchr("-!~&", start->spelling[0]) || start->spelling[1] ||
        sees_constant(p))
        return postfixed(p);
    p->token++;
    parser_nest(p);
    IrNode *operand = parser_give_type(p, prefixed(p), ir_type(IR_VOID));
    p->nesting--;
    if (start->spelling[0] != '&')
        return ir_unary(builder_at(p, start), start->spelling[0] == '-' ? IR_NEG : IR_NOT, operand);
    if (operand->op != IR_LOAD || operand->kids.count > 1)
        parser_fail(p, start, "only memory has an address, as in &p[i]");
    return ir_kid(operand, 0);
}

static IrNode *combined(Parser *p, const Token *mark, const SyntaxInfix *infix, IrNode *left,
                        IrNode *right)
{
    parser_unify_types(p, left, right);
    IrBuilder *b = builder_at(p, mark);
    if (infix->precedence == SYNTAX_EITHER) return ir_select(b, left, ir_bool(b, true), right);
    if (infix->precedence == SYNTAX_BOTH) return ir_select(b, left, right, ir_bool(b, false));
    return ir_binary(b, infix->op, infix->swapped ? right : left, infix->swapped ? left : right);
}

static IrNode *infixed(Parser *p, int loosest)
{
    parser_nest(p);
    IrNode *left = prefixed(p);
    while (p->token->kind == TOKEN_MARK) {
        const SyntaxInfix *infix = syntax_infixes;
        while (infix->spelling && !parser_sees(p, infix->spelling)) infix++;
        if (!infix->spelling || infix->precedence < loosest) break;
        const Token *mark = p->token++;
        left = combined(p, mark, infix, left, infixed(p, infix->precedence + 1));
    }
    p->nesting--;
    return left;
}

IrNode *parser_untyped_expression(Parser *p)
{
    return infixed(p, SYNTAX_LOOSEST);
}

IrNode *parser_expression(Parser *p, IrType wanted)
{
    return parser_give_type(p, parser_untyped_expression(p), wanted);
}

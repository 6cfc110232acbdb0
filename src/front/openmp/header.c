/* Reads `for (i = a; i < b; i += c)` in all its spellings. */
#include "front/openmp/header.h"

static int mirrored(int comparison)
{
    switch (comparison) {
    case CXBinaryOperator_LT: return CXBinaryOperator_GT;
    case CXBinaryOperator_GT: return CXBinaryOperator_LT;
    case CXBinaryOperator_LE: return CXBinaryOperator_GE;
    case CXBinaryOperator_GE: return CXBinaryOperator_LE;
    default: return comparison;
    }
}

static bool read_test(Header *h, Node *test)
{
    test = test ? ast_bare(test) : NULL;
    if (!test || test->kind != NODE_BINARY) return false;
    if (mirrored(test->op) == test->op && test->op != CXBinaryOperator_NE) return false;
    bool is_left = ast_variable(ast_kid(test, 0)) == h->counter;
    if (!is_left && ast_variable(ast_kid(test, 1)) != h->counter) return false;
    h->bound = ast_kid(test, is_left ? 1 : 0);
    h->comparison = is_left ? test->op : mirrored(test->op);
    return !ast_mentions(h->bound, h->counter);
}

static bool read_step(Header *h, Node *step)
{
    if (!step || (step->kind != NODE_ASSIGN && !ast_is_increment(step))) return false;
    if (ast_variable(ast_kid(step, 0)) != h->counter) return false;
    if (step->kind == NODE_UNARY) {
        h->subtracts = step->op == CXUnaryOperator_PostDec || step->op == CXUnaryOperator_PreDec;
        return true;
    }
    int op = step->op;
    h->step = ast_kid(step, 1);
    if (op == CXBinaryOperator_Assign) {
        const Node *sum = ast_bare(h->step);
        if (sum->kind != NODE_BINARY) return false;
        op = sum->op;
        bool is_left = ast_variable(ast_kid(sum, 0)) == h->counter;
        if (!is_left && (op != CXBinaryOperator_Add || ast_variable(ast_kid(sum, 1)) != h->counter))
            return false;
        h->step = ast_kid(sum, is_left ? 1 : 0);
    }
    h->subtracts = op == CXBinaryOperator_Sub;
    return (h->subtracts || op == CXBinaryOperator_Add) && ctype_is_integer(h->step->type) &&
           !ast_mentions(h->step, h->counter);
}

const char *header_read(Header *h, Node *loop)
{
    *h = (Header){source_loop_counter(loop)};
    if (!h->counter ||
        !(ctype_is_integer(h->counter->type) || h->counter->type->kind == CTYPE_POINTER))
        return "start by setting one integer or pointer, as in `int i = 0`";
    if (!read_test(h, ast_kid(loop, 1)))
        return "compare its counter with a fixed bound, as in `i < n`";
    if (!read_step(h, ast_kid(loop, 2)))
        return "change its counter by a fixed amount, as in `i++` or `i += 4`";
    h->rises = h->comparison == CXBinaryOperator_LT || h->comparison == CXBinaryOperator_LE;
    return NULL;
}

bool header_is_inclusive(const Header *h)
{
    return h->comparison == CXBinaryOperator_LE || h->comparison == CXBinaryOperator_GE;
}

bool header_may_overflow(Unit *unit, const Header *h)
{
    const CType *type = h->counter->type;
    if (type->kind == CTYPE_POINTER || h->comparison == CXBinaryOperator_NE) return false;
    if (!h->step && !header_is_inclusive(h) && h->bound->type == type) return false;
    int64_t bound, step = 1;
    bool is_far_from_ends = ast_integer(unit, h->bound, &bound) && bound >= 0 && bound < 1 << 30 &&
                            (!h->step || ast_integer(unit, h->step, &step)) && step > -(1 << 20) &&
                            step < 1 << 20;
    return !is_far_from_ends || type->size_bytes < 4 || !(h->rises || ir_is_signed(type->ir));
}

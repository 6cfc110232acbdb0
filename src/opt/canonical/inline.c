/* Inlines calls. They hide loops and addresses from the analyses, and an FPGA has no call stack.
 *
 * before: call r = f(x)
 * after:  declare r; block f { let p = x; ...; set r = v; exit f } */
#include "opt/analysis/range.h"
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

enum { MOST_NODES = 1000000, MOST_NESTED_CALLS = 1000 };

typedef LIST(IrFunc *) Funcs;

static bool is_listed(Funcs funcs, const IrFunc *func)
{
    LIST_FOR (listed, funcs)
        if (*listed == func) return true;
    return false;
}

/* Appends the functions that `func` calls, directly or not. */
static void add_callees(Arena *arena, const IrFunc *func, Funcs *reached)
{
    IrNodes calls = {0};
    ir_collect(arena, func->body, IR_CALL, &calls);
    LIST_FOR (call, calls) {
        if (is_listed(*reached, (*call)->callee)) continue;
        LIST_PUSH(arena, *reached, (*call)->callee);
        add_callees(arena, (*call)->callee, reached);
    }
}

static void returns_to_exits(IrBuilder *b, IrNode *body, IrVar *label, IrVar *result)
{
    IrNodes returns = {0};
    ir_collect(b->module->arena, body, IR_RETURN, &returns);
    LIST_FOR (s, returns) {
        b->place = (*s)->place;
        IrNode *set =
            result && (*s)->kids.count ? ir_statement(b, IR_SET, result, ir_kid(*s, 0)) : NULL;
        **s = *EDIT_BLOCK(b, set, ir_statement(b, IR_EXIT, label, NULL));
    }
}

static void inline_call(IrBuilder *b, IrNode *call)
{
    const IrFunc *callee = call->callee;
    b->place = call->place;
    IrNode *body = ir_clone(b, callee->body), *block = ir_block(b, ir_label_new(b, callee->name));
    for (int i = 0; i < callee->params.count; i++) {
        const IrVar *param = callee->params.at[i];
        ir_rename(body, param, edit_bind(b, block, param->name, ir_kid(call, i))->var);
    }
    ir_append(b, block, body);
    IrVar *result = call->var;
    IrNode *declaration = result ? ir_statement(b, IR_DECLARE, result, NULL) : NULL;
    if (result) result->kind = IR_VAR_MUTABLE;
    returns_to_exits(b, body, block->var, result);
    *call = *EDIT_BLOCK(b, declaration, block);
}

/* Callees are finished first, so each function is processed only once. */
static void inline_into(IrBuilder *b, IrFunc *func, Funcs recursive, Funcs *done)
{
    if (is_listed(*done, func)) return;
    LIST_PUSH(b->module->arena, *done, func);
    IrNodes calls = {0};
    ir_collect(b->module->arena, func->body, IR_CALL, &calls);
    LIST_FOR (call, calls) {
        inline_into(b, (*call)->callee, recursive, done);
        if (!is_listed(recursive, (*call)->callee)) inline_call(b, *call);
    }
    edit_flatten(b->module->arena, func->body);
}

typedef struct InlinedSize {
    const IrFunc *func;
    int64_t nodes; /* with its calls inlined; 0 until it is known, so that recursion adds nothing */
    int depth;     /* of its nested calls */
} InlinedSize;

typedef LIST(InlinedSize) InlinedSizes;

static InlinedSize measure(Arena *arena, const IrFunc *func, int callers, InlinedSizes *known)
{
    LIST_FOR (size, *known)
        if (size->func == func) return *size;
    int index = known->count;
    LIST_PUSH(arena, *known, {func});
    InlinedSize own = {func, ir_node_count(func->body), 1};
    IrNodes calls = {0};
    if (callers <= MOST_NESTED_CALLS) ir_collect(arena, func->body, IR_CALL, &calls);
    LIST_FOR (call, calls) {
        InlinedSize callee = measure(arena, (*call)->callee, callers + 1, known);
        own.nodes = min64(own.nodes + callee.nodes, MOST_NODES + 1);
        own.depth = (int)max64(own.depth, callee.depth + 1);
    }
    return known->at[index] = own;
}

static bool check_size(Arena *arena, const IrFunc *kernel, Error *err)
{
    InlinedSize size = measure(arena, kernel, 0, &(InlinedSizes){0});
    if (size.depth > MOST_NESTED_CALLS)
        return error_at(err, kernel->place,
                        "this kernel's calls are nested more than %d deep; use a loop",
                        MOST_NESTED_CALLS);
    return size.nodes <= MOST_NODES ||
           error_at(err, kernel->place,
                    "with each call written out, this kernel has more than %d operations; "
                    "call from a loop, or split the kernel",
                    MOST_NODES);
}

bool opt_inline(IrBuilder *b, Error *err)
{
    Arena *arena = b->module->arena;
    IrFunc *kernel = b->module->funcs.at[0];
    if (!check_size(arena, kernel, err)) return false;
    Funcs recursive = {0}, done = {0}, needed = {0};
    LIST_FOR (func, b->module->funcs) {
        Funcs reached = {0};
        add_callees(arena, *func, &reached);
        if (is_listed(reached, *func)) LIST_PUSH(arena, recursive, *func);
    }
    inline_into(b, kernel, recursive, &done);

    /* The kernel's own returns become exits too, so that later passes can divide it into several
     * launches. */
    kernel->body->var = kernel->body->var ? kernel->body->var : ir_label_new(b, "done");
    returns_to_exits(b, kernel->body, kernel->body->var, NULL);
    kernel->body = EDIT_BLOCK(b, kernel->body);

    add_callees(arena, kernel, &needed);
    b->module->funcs.count = 1;
    LIST_FOR (func, needed) LIST_PUSH(arena, b->module->funcs, *func);
    return true;
}

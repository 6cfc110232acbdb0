/* Finds footprints by walking the kernel once, with a range in place of each integer value. */
#include "opt/across/footprint.h"

#include "ir/tree.h"
#include "opt/across/assume.h"
#include "opt/pass.h"

typedef struct Walk {
    Arena *arena;
    IrVars params;
    Footprint *out;
} Walk;

static void add_bytes(const Walk *w, int param, const IrNode *access, Range bytes)
{
    Footprint *f = &w->out[param];
    if (access->op != IR_STORE) f->reads = range_hull(f->reads, bytes);
    if (access->op != IR_LOAD) f->writes = range_hull(f->writes, bytes);
}

/* A call, or an access through a pointer of unknown origin, may reach any byte of any buffer. */
static void add_unknown_access(const Walk *w, const IrNode *access)
{
    for (int p = 0; p < w->params.count; p++)
        if (w->params.at[p]->type.scalar == IR_PTR) add_bytes(w, p, access, RANGE_ANY);
}

static void add_access(const Walk *w, const IrNode *access)
{
    const IrNode *pointer = ir_kid(access, 0);
    Range bytes = {0, ir_size_bytes(ir_accessed_type(access)) - 1};
    for (; pointer->op == IR_INDEX; pointer = ir_kid(pointer, 0))
        bytes = range_add(bytes, range_mul(range_of(ir_kid(pointer, 1)),
                                           (Range){pointer->number, pointer->number}));
    const IrVar *origin = pointer->op == IR_VAR ? pointer->var : NULL;
    if (origin && (origin->kind == IR_VAR_ARRAY || origin->kind == IR_VAR_TABLE)) return;
    for (int p = 0; p < w->params.count; p++) {
        if (w->params.at[p] != origin) continue;
        add_bytes(w, p, access, bytes);
        return;
    }
    add_unknown_access(w, access);
}

static void walk(const Walk *w, const IrNode *node);

static void walk_branches(const Walk *w, const IrNode *choice)
{
    walk(w, ir_kid(choice, 0));
    for (int side = 1; side <= 2; side++) {
        Assumption a = assume_begin(w->arena, ir_kid(choice, 0), side == 1);
        if (!a.is_impossible) walk(w, ir_kid(choice, side));
        assume_end(&a);
    }
}

static void walk(const Walk *w, const IrNode *node)
{
    if (node->op == IR_IF || node->op == IR_SELECT) {
        walk_branches(w, node);
        return;
    }
    if (node->op == IR_LET || node->op == IR_FOR) range_record(node);
    if (node->op == IR_LOAD || node->op == IR_STORE || node->op == IR_ATOMIC) add_access(w, node);
    if (node->op == IR_CALL) add_unknown_access(w, node);
    bool never_runs = node->op == IR_FOR && ir_is_signed(node->var->type) &&
                      range_of(ir_kid(node, 0)).least >= range_of(ir_kid(node, 1)).most;
    for (int i = 0; i < node->kids.count - never_runs; i++) walk(w, ir_kid(node, i));
}

void footprint_of(IrModule *module, const IrArg *args, Footprint *out)
{
    const IrFunc *kernel = module->funcs.at[0];
    Walk w = {arena_new(), kernel->params, out};
    for (int p = 0; p < w.params.count; p++) {
        out[p] = (Footprint){RANGE_NONE, RANGE_NONE};
        if (ir_is_integer(w.params.at[p]->type))
            w.params.at[p]->facts = (IrFacts){true, args[p].value.i, args[p].value.i};
    }
    walk(&w, kernel->body);
    arena_free(w.arena);
}

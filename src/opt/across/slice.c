/* before:  A; parallel for i in a..b reduce(sum) { S(i) }; Z
 * slice:   A; sum = 0; parallel for t in 0..end-first reduce(sum) { S(a + first + t) };
 *          partials[number] = sum
 * finish:  A; for s in 0..number { sum += partials[s] }; Z
 *
 * The code A before the loop runs several times. So it must have no side effects, and must not read
 * memory that the loop writes. */
#include "opt/across/slice.h"

#include "ir/eval.h"
#include "opt/analysis/effects.h"
#include "opt/analysis/range.h"
#include "opt/edit.h"

enum { PARTIAL_BYTES = 16 };

/* A copy of the kernel with the extra parameters, which becomes `slice` or `finish`. */
typedef struct KernelCopy {
    IrBuilder b;
    IrNode *body, *loop;
    IrVar *extra[SLICE_PARAMS];
} KernelCopy;

static IrNode *shared_loop(const IrNode *body)
{
    LIST_FOR (s, body->kids)
        if ((*s)->op == IR_FOR && ((*s)->role == IR_PARALLEL || (*s)->role == IR_GROUP)) return *s;
    return NULL;
}

static KernelCopy copy_kernel(Arena *arena, const IrModule *module)
{
    static const char *const names[] = {"slice_first", "slice_end", "slice", "partials"};
    KernelCopy f = {{ir_module_clone(arena, module)}};
    IrFunc *kernel = f.b.module->funcs.at[0];
    f.body = kernel->body;
    f.loop = shared_loop(f.body);
    f.b.place = f.loop->place;
    for (int i = 0; i < SLICE_PARAMS; i++) {
        f.extra[i] = ir_var_new(&f.b, names[i], IR_VAR_FIXED,
                                ir_type(i == SLICE_PARTIALS ? IR_PTR : IR_I64));
        LIST_PUSH(arena, kernel->params, f.extra[i]);
    }
    return f;
}

static IrNode *partial_address(KernelCopy *f, IrVar *slice, int reduction)
{
    IrBuilder *b = &f->b;
    IrNode *index = edit_with(b, IR_MUL, ir_use(b, slice), f->loop->reductions.count);
    return ir_index(b, ir_use(b, f->extra[SLICE_PARTIALS]), edit_with(b, IR_ADD, index, reduction),
                    PARTIAL_BYTES);
}

static IrModule *make_slice(KernelCopy f)
{
    IrBuilder *b = &f.b;
    IrNode *loop = f.loop, *first = ir_use(b, f.extra[SLICE_FIRST]);
    IrNode *start = ir_binary(b, IR_ADD, ir_kid(loop, 0), ir_clone(b, first));
    ir_substitute(b, ir_body(loop), loop->var, ir_binary(b, IR_ADD, start, ir_use(b, loop->var)));
    loop->kids.at[0] = ir_i64(b, 0);
    loop->kids.at[1] = ir_binary(b, IR_SUB, ir_use(b, f.extra[SLICE_END]), first);
    loop->var->facts = (IrFacts){.independent = true};
    f.body->kids.count = edit_index_of(f.body, loop);
    LIST_FOR (r, loop->reductions)
        ir_append(b, f.body,
                  ir_statement(b, IR_SET, r->var, ir_identity(b, r->combine, r->var->type)));
    ir_append(b, f.body, loop);
    for (int i = 0; i < loop->reductions.count; i++)
        ir_append(b, f.body,
                  ir_store(b, partial_address(&f, f.extra[SLICE_NUMBER], i),
                           ir_use(b, loop->reductions.at[i].var)));
    return b->module;
}

static IrModule *make_finish(KernelCopy f)
{
    IrBuilder *b = &f.b;
    IrNode *sum = edit_counted(b, IR_SEQUENTIAL, "slice", ir_use(b, f.extra[SLICE_NUMBER]));
    for (int i = 0; i < f.loop->reductions.count; i++) {
        IrReduction r = f.loop->reductions.at[i];
        IrNode *part = ir_load(b, r.var->type, partial_address(&f, sum->var, i));
        ir_append(b, ir_body(sum),
                  ir_statement(b, IR_SET, r.var, ir_combine(b, r.combine, ir_use(b, r.var), part)));
    }
    *f.loop = *sum;
    return b->module;
}

static bool depends_only_on(const IrNode *expr, IrVars params)
{
    if (expr->op == IR_LOAD || (expr->op == IR_VAR && !effect_lists(params, expr->var)))
        return false;
    LIST_FOR (kid, expr->kids)
        if (!depends_only_on(*kid, params)) return false;
    return true;
}

static const char *obstacle_around(Arena *arena, const IrNode *body, IrNode *loop)
{
    bool is_before = true;
    LIST_FOR (s, body->kids) {
        if (*s == loop) is_before = false;
        if (*s == loop) continue;
        if (edit_has_loop(*s) || (*s)->op == IR_FOR)
            return "it has several loops, one after another";
        if (is_before && (effect_is_visible(*s) || effect_escapes(*s) || (*s)->op == IR_ARRAY))
            return "it does something before its parallel loop";
        IrNodes loads = {0};
        if (is_before) ir_collect(arena, *s, IR_LOAD, &loads);
        LIST_FOR (load, loads)
            if (effect_may_write(loop, effect_origin(ir_kid(*load, 0))))
                return "its loop writes what is read before it";
    }
    return NULL;
}

const char *slice_kernel(Arena *arena, const IrModule *module, Slicing *out)
{
    const IrFunc *kernel = module->funcs.at[0];
    IrNode *loop = shared_loop(kernel->body);
    if (!loop) return "it is not one parallel loop";
    if (!depends_only_on(ir_kid(loop, 0), kernel->params) ||
        !depends_only_on(ir_kid(loop, 1), kernel->params))
        return "the length of its loop depends on data";
    if (ir_find(loop, IR_PRINT) || ir_find(loop, IR_CALL)) return "it prints, or is recursive";
    LIST_FOR (r, loop->reductions)
        if (ir_size_bytes(r->var->type) > PARTIAL_BYTES) return "it reduces a vector";
    const char *why = obstacle_around(arena, kernel->body, loop);
    if (why) return why;

    bool is_last = kernel->body->kids.at[kernel->body->kids.count - 1] == loop;
    IrBuilder b = {ir_module_new(arena)};
    *out = (Slicing){make_slice(copy_kernel(arena, module)),
                     is_last ? NULL : make_finish(copy_kernel(arena, module)),
                     (int64_t)PARTIAL_BYTES * loop->reductions.count, kernel->params,
                     ir_binary(&b, IR_SUB, ir_kid(loop, 1), ir_kid(loop, 0))};
    return NULL;
}

typedef struct Arguments {
    IrVars params;
    const IrArg *args;
} Arguments;

static bool argument_value(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    const Arguments *a = context;
    for (int p = 0; p < a->params.count; p++)
        if (a->params.at[p] == leaf->var) *value = a->args[p].value;
    return true;
}

int64_t slice_trips(const Slicing *s, const IrArg *args)
{
    IrValue trips;
    return ir_evaluate(s->trips, argument_value, &(Arguments){s->params, args}, &trips)
               ? max64(trips.i, 0)
               : 0;
}

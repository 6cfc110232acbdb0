/* Turns a vectorised loop into straight vector code. Each statement runs for all lanes before the
 * next one does, which is one of the orders that independent iterations allow.
 *
 * Where lanes may take different paths, the code takes each path in turn under a mask. Masked code
 * runs only while some lane is active, so a value that is the same for all lanes is evaluated only
 * if some iteration would have evaluated it. A masked access touches only the active lanes, so no
 * load reads what the loop would not have read. */
#include "opt/analysis/lanes.h"
#include "opt/lower/lower.h"

/* Up to this many nodes, harmless code is cheaper to run than to skip. */
enum { NOT_WORTH_SKIPPING = 60 };

/* A select's mask is used several times, so copies of larger ones would multiply with nesting. */
enum { MOST_NODES_IN_COPIED_MASK = 64 };

typedef struct Widener {
    Lanes lanes;
    IrBuilder *b;
    int count;

    /* By id: the vector that replaces a varying variable; for a label, the mask of the lanes that
     * have exited to it. */
    IrVar **wide;
    IrVar *active;              /* the mask, or NULL while all lanes run */
    const IrNode *first_branch; /* the statement that made a mask necessary */
    IrNode *out; /* the block that gets the statements which the current expression needs */
} Widener;

static IrType wide_type(const Widener *w, IrType type)
{
    return ir_with_lanes(type, w->count);
}

static IrNode *any(const Widener *w, const IrNode *mask)
{
    return IR_NODE(w->b, IR_ANY, ir_type(IR_BOOL), ir_clone(w->b, mask));
}

/* ---- expressions ---- */

static void pick_lane(const Widener *w, IrNode *e, int lane)
{
    if (e->op == IR_VAR && e->var == w->lanes.counter) {
        *e = *ir_i64(w->b, lane);
    } else if (e->op == IR_VAR && lanes_vary(&w->lanes, e)) {
        *e = *ir_lane(w->b, ir_use(w->b, w->wide[e->var->id]), lane);
    } else {
        LIST_FOR (kid, e->kids) pick_lane(w, *kid, lane);
    }
}

static IrNode *in_lane(const Widener *w, const IrNode *e, int lane)
{
    IrNode *copy = ir_clone(w->b, e);
    pick_lane(w, copy, lane);
    return copy;
}

static IrNode *lane_by_lane(const Widener *w, const IrNode *e, const IrNode *mask)
{
    IrBuilder *b = w->b;
    IrNode *vector = ir_node(b, IR_VECTOR, wide_type(w, e->type), NULL, 0);
    for (int lane = 0; lane < w->count; lane++) {
        IrNode *value = in_lane(w, e, lane);
        if (mask)
            value =
                ir_select(b, ir_lane(b, ir_clone(b, mask), lane), value, ir_number(b, e->type, 0));
        ir_append(b, vector, value);
    }
    return vector;
}

static IrNode *ramp(const Widener *w, const IrNode *e, int64_t stride)
{
    IrNode *steps = ir_node(w->b, IR_VECTOR, wide_type(w, e->type), NULL, 0);
    for (int lane = 0; lane < w->count; lane++)
        ir_append(w->b, steps,
                  ir_number(w->b, e->type, (int64_t)((uint64_t)stride * (uint64_t)lane)));
    return ir_binary(w->b, IR_ADD, ir_splat(w->b, in_lane(w, e, 0), w->count), steps);
}

static IrNode *widen(const Widener *w, const IrNode *e, const IrNode *mask);

static bool always_evaluates(const IrNode *e, const IrNode *part)
{
    if (ir_equal(e, part)) return true;
    for (int i = 0; i < (e->op == IR_SELECT ? 1 : e->kids.count); i++)
        if (always_evaluates(ir_kid(e, i), part)) return true;
    return false;
}

/* Whether `e` cannot fault once `evaluated` has been evaluated, as the second half of `x[i] >= low
 * && x[i] < high` cannot. */
static bool is_safe_after(const IrNode *e, const IrNode *evaluated)
{
    if (effect_is_harmless(e) || always_evaluates(evaluated, e)) return true;
    if (e->op == IR_LOAD || e->op == IR_DIV || e->op == IR_REM) return false;
    LIST_FOR (kid, e->kids)
        if (!is_safe_after(*kid, evaluated)) return false;
    return true;
}

/* Whether the access is to accumulators that have an element for each lane, active or not. Such an
 * access needs no mask to be safe. */
static bool is_own_accumulator(const Widener *w, const IrNode *access)
{
    const IrVar *origin = effect_origin(ir_kid(access, 0));
    return origin && origin->facts.per_lane && lanes_are_adjacent(&w->lanes, access);
}

/* Widens an expression that is evaluated only if the scalar `condition` holds. Any statements that
 * it needs get the same condition. */
static IrNode *widen_if(const Widener *w, IrNode *condition, const IrNode *e, const IrNode *mask)
{
    IrBuilder *b = w->b;
    Widener inner = *w;
    inner.out = ir_block(b, NULL);
    IrNode *value = widen(&inner, e, mask);
    if (!inner.out->kids.count) return value;
    IrVar *arm = ir_var_new(b, "arm", IR_VAR_MUTABLE, value->type);
    ir_append(b, w->out, ir_statement(b, IR_DECLARE, arm, ir_number(b, arm->type, 0)));
    ir_append(b, inner.out, ir_statement(b, IR_SET, arm, value));
    ir_append(b, w->out, ir_if(b, condition, inner.out, NULL));
    return ir_use(b, arm);
}

static IrNode *widen_arm(const Widener *w, const IrNode *select, int side, IrNode *taken,
                         const IrNode *mask)
{
    IrBuilder *b = w->b;
    const IrNode *arm = ir_kid(select, side);
    if (effect_is_harmless(arm)) return widen(w, arm, NULL);
    if (is_safe_after(arm, ir_kid(select, 0))) return widen(w, arm, mask);
    taken = edit_both(b, mask ? ir_clone(b, mask) : NULL, taken);
    return ir_select(b, any(w, taken), widen_if(w, any(w, taken), arm, taken),
                     ir_number(b, wide_type(w, arm->type), 0));
}

static IrNode *widen_select(const Widener *w, const IrNode *e, const IrNode *mask)
{
    IrBuilder *b = w->b;
    const IrNode *condition = ir_kid(e, 0), *then = ir_kid(e, 1), *otherwise = ir_kid(e, 2);
    if (!lanes_vary(&w->lanes, condition))
        return ir_select(b, ir_clone(b, condition), widen_if(w, ir_clone(b, condition), then, mask),
                         widen_if(w, ir_unary(b, IR_NOT, ir_clone(b, condition)), otherwise, mask));
    IrNode *yes = widen(w, condition, mask);
    if (ir_node_count(yes) > MOST_NODES_IN_COPIED_MASK) yes = edit_bind(b, w->out, "chosen", yes);
    IrNode *no = ir_unary(b, IR_NOT, ir_clone(b, yes));
    return ir_select(b, ir_clone(b, yes), widen_arm(w, e, 1, yes, mask),
                     widen_arm(w, e, 2, no, mask));
}

/* Whether a comparison of i64 can be made in i32. Counters are i64, and a vector of them takes two
 * registers where 32-bit data takes one. */
static bool compares_small_i64(const IrNode *e)
{
    Range narrow = range_of_type(ir_type(IR_I32));
    return ir_is_comparison(e->op) && ir_kid(e, 0)->type.scalar == IR_I64 &&
           range_within(range_of(ir_kid(e, 0)), narrow) &&
           range_within(range_of(ir_kid(e, 1)), narrow);
}

static bool has_pointer_operand(const IrNode *e)
{
    LIST_FOR (kid, e->kids)
        if ((*kid)->type.scalar == IR_PTR) return true;
    return false;
}

static IrNode *widen(const Widener *w, const IrNode *e, const IrNode *mask)
{
    IrBuilder *b = w->b;
    int64_t stride;
    if (!lanes_vary(&w->lanes, e)) return ir_splat(b, ir_clone(b, e), w->count);
    if (lanes_stride(&w->lanes, e, &stride)) return ramp(w, e, stride);
    if (e->op == IR_VAR) return ir_use(b, w->wide[e->var->id]);
    if (e->op == IR_SELECT) return widen_select(w, e, mask);
    if (e->op == IR_LOAD && lanes_are_adjacent(&w->lanes, e)) {
        IrNode *load = ir_load(b, wide_type(w, e->type), in_lane(w, ir_kid(e, 0), 0));
        if (mask && !effect_is_harmless(e) && !is_own_accumulator(w, e))
            ir_append(b, load, ir_clone(b, mask));
        return load;
    }
    if (has_pointer_operand(e)) return lane_by_lane(w, e, mask);

    IrNode *vector = arena_copy(b->module->arena, e, sizeof *e);
    vector->type = wide_type(w, e->type);
    vector->kids = (IrNodes){0};
    LIST_FOR (kid, e->kids)
        ir_append(b, vector,
                  widen(w, compares_small_i64(e) ? ir_cast(b, ir_type(IR_I32), *kid) : *kid, mask));
    bool divides = (e->op == IR_DIV || e->op == IR_REM) && ir_is_integer(e->type);
    if (divides && mask && vector->kids.at && range_of(ir_kid(e, 1)).least < 1)
        vector->kids.at[1] =
            ir_select(b, ir_clone(b, mask), ir_kid(vector, 1), ir_number(b, vector->type, 1));
    return vector;
}

/* ---- statements ---- */

static IrNode *mask_of(const Widener *w)
{
    return w->active ? ir_use(w->b, w->active) : NULL;
}

static IrVar *declare_mask(const Widener *w, IrNode *out, const char *name, bool truth)
{
    IrVar *mask = ir_var_new(w->b, name, IR_VAR_MUTABLE, wide_type(w, ir_type(IR_BOOL)));
    ir_append(w->b, out, ir_statement(w->b, IR_DECLARE, mask, ir_number(w->b, mask->type, truth)));
    return mask;
}

static void set_mask(const Widener *w, IrNode *out, IrVar *mask, IrOp op, IrNode *other)
{
    ir_append(w->b, out,
              ir_statement(w->b, IR_SET, mask, ir_binary(w->b, op, ir_use(w->b, mask), other)));
}

static void widen_assignment(Widener *w, const IrNode *s, IrNode *out)
{
    IrBuilder *b = w->b;
    IrType type = wide_type(w, s->var->type);
    IrNode *value = s->kids.count ? widen(w, ir_kid(s, 0), mask_of(w)) : ir_number(b, type, 0);
    IrVar **wide = &w->wide[s->var->id];
    if (s->op != IR_SET) *wide = ir_var_new(b, s->var->name, s->var->kind, type);
    if (s->op == IR_SET && w->active) value = ir_select(b, mask_of(w), value, ir_use(b, *wide));
    ir_append(b, out, ir_statement(b, s->op, *wide, value));
}

static void widen_store(const Widener *w, const IrNode *s, IrNode *out)
{
    IrBuilder *b = w->b;
    const IrNode *pointer = ir_kid(s, 0), *value = ir_kid(s, 1);
    if (lanes_are_adjacent(&w->lanes, s) && value->type.scalar != IR_PTR) {
        IrNode *store = ir_store(b, in_lane(w, pointer, 0), widen(w, value, mask_of(w)));
        if (w->active && is_own_accumulator(w, s))
            store->kids.at[1] =
                ir_select(b, mask_of(w), ir_kid(store, 1),
                          ir_load(b, wide_type(w, value->type), in_lane(w, pointer, 0)));
        else if (w->active)
            ir_append(b, store, mask_of(w));
        store->streams = s->streams && !w->active;
        ir_append(b, out, store);
        return;
    }
    IrNode *values = value->type.scalar == IR_PTR
                         ? NULL
                         : edit_bind(b, out, "values", widen(w, value, mask_of(w)));
    for (int lane = 0; lane < w->count; lane++) {
        IrNode *own = values ? ir_lane(b, ir_clone(b, values), lane) : in_lane(w, value, lane);
        IrNode *store = ir_store(b, in_lane(w, pointer, lane), own);
        ir_append(b, out, w->active ? ir_if(b, ir_lane(b, mask_of(w), lane), store, NULL) : store);
    }
}

/* Whether the code is harmless even when no lane is active. A masked load then reads nothing. */
static bool is_harmless_to_run(const Widener *w, const IrNode *s)
{
    if (s->op == IR_LOAD && lanes_vary(&w->lanes, s) && lanes_are_adjacent(&w->lanes, s))
        return effect_is_harmless(ir_kid(s, 0));
    if (s->op == IR_LOAD || s->op == IR_DIV || s->op == IR_REM) return effect_is_harmless(s);
    if ((s->op == IR_STORE && !is_own_accumulator(w, s)) || s->op == IR_FOR || s->op == IR_LOOP)
        return false;
    LIST_FOR (kid, s->kids)
        if (!is_harmless_to_run(w, *kid)) return false;
    return true;
}

static void widen_statement(Widener *w, IrNode *s, IrNode *out);

/* `may_be_idle` says that possibly no lane is active at the start of the block. */
static IrNode *widen_block(Widener *w, const IrNode *block, bool may_be_idle)
{
    IrNode *result = ir_block(w->b, NULL), *out = result;
    bool is_cheap = is_harmless_to_run(w, block) && ir_node_count(block) <= NOT_WORTH_SKIPPING;
    LIST_FOR (kid, block->kids) {
        if (may_be_idle && w->active && !is_cheap) {
            IrNode *rest = ir_if(w->b, any(w, mask_of(w)), NULL, NULL);
            ir_append(w->b, out, rest);
            out = ir_kid(rest, 1);
        }
        may_be_idle = effect_escapes(*kid);
        widen_statement(w, *kid, out);
    }
    return result;
}

static void mask_branch(Widener *w, const IrNode *s, IrNode *out)
{
    IrBuilder *b = w->b;
    IrNode *taken = edit_bind(b, out, "taken",
                              widen(w, ir_kid(s, 0), s == w->first_branch ? NULL : mask_of(w)));
    IrNode *rest = edit_bind(b, out, "rest",
                             edit_both(b, mask_of(w), ir_unary(b, IR_NOT, ir_clone(b, taken))));
    set_mask(w, out, w->active, IR_AND, taken);
    ir_append(b, out, widen_block(w, ir_kid(s, 1), true));
    if (ir_kid(s, 2)->kids.count) {
        IrNode *done = edit_bind(b, out, "done", mask_of(w));
        ir_append(b, out, ir_statement(b, IR_SET, w->active, rest));
        ir_append(b, out, widen_block(w, ir_kid(s, 2), true));
        rest = done;
    }
    set_mask(w, out, w->active, IR_OR, rest);
}

static void mask_loop(Widener *w, const IrNode *s, IrNode *out)
{
    IrBuilder *b = w->b;
    IrNode *done = ir_block(b, ir_label_new(b, "done")), *body = widen_block(w, ir_body(s), false);
    IrNode *idle = ir_unary(b, IR_NOT, any(w, mask_of(w)));
    ir_append(b, body, ir_if(b, idle, ir_statement(b, IR_EXIT, done->var, NULL), NULL));
    ir_append(b, done, ir_loop(b, body));
    ir_append(b, out, done);
}

/* Replaces control flow by changes to the mask. Returns false if the statement needs none. */
static bool mask_control(Widener *w, const IrNode *s, IrNode *out)
{
    if (s->op == IR_IF && lanes_diverge(&w->lanes, s)) {
        mask_branch(w, s, out);
    } else if (s->op == IR_LOOP) {
        mask_loop(w, s, out);
    } else if (s->op == IR_EXIT) {
        set_mask(w, out, w->wide[s->var->id], IR_OR, mask_of(w));
        ir_append(w->b, out,
                  ir_statement(w->b, IR_SET, w->active, ir_number(w->b, w->active->type, 0)));
    } else if (s->op == IR_BLOCK && s->var) {
        IrVar *left = w->wide[s->var->id] = declare_mask(w, out, s->var->name, false);
        ir_append(w->b, out, widen_block(w, s, false));
        set_mask(w, out, w->active, IR_OR, ir_use(w->b, left));
    } else {
        return false;
    }
    return true;
}

static void widen_statement(Widener *w, IrNode *s, IrNode *out)
{
    w->b->place = s->place;
    w->out = out;
    if (!w->active && lanes_diverge(&w->lanes, s)) {
        w->active = declare_mask(w, out, "active", true);
        w->first_branch = s;
        mask_control(w, s, out);
        w->active = NULL;
    } else if (w->active && mask_control(w, s, out)) {
        return;
    } else if (s->op == IR_STORE) {
        widen_store(w, s, out);
    } else if (s->var && lanes_differ_in(&w->lanes, s->var)) {
        widen_assignment(w, s, out);
    } else if (s->op == IR_BLOCK) {
        s->kids = widen_block(w, s, false)->kids;
        ir_append(w->b, out, s);
    } else {
        if (s->op == IR_FOR && s->role == IR_PARALLEL) s->role = IR_SEQUENTIAL;
        if (s->op == IR_FOR) s->reductions.count = 0;
        LIST_FOR (kid, s->kids)
            if (ir_is_statement(*kid)) *kid = widen_block(w, *kid, false);
        ir_append(w->b, out, s);
    }
}

/* An inner loop whose counter differs between lanes becomes a loop with an exit, in which the
 * counter is an ordinary varying variable. Returns the analysis of the result. */
static Lanes uncount_varying_loops(Opt *o, IrNode *vector_loop)
{
    Lanes lanes = lanes_of(o, vector_loop);
    IrNodes loops = {0};
    ir_collect(o->arena, ir_body(vector_loop), IR_FOR, &loops);
    for (int i = loops.count - 1; i >= 0; i--)
        if (lanes_differ_in(&lanes, loops.at[i]->var)) lower_to_loop(o, loops.at[i]);
    return lanes_of(o, vector_loop);
}

bool lower_vectors(Opt *o)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_VECTORISED, &loops);
    LIST_FOR (loop, loops) {
        Widener w = {uncount_varying_loops(o, *loop), o->b, (int)ir_kid(*loop, 1)->value.i};
        w.wide = NEW_ARRAY(o->arena, IrVar *, o->b->module->var_count);
        **loop = *widen_block(&w, ir_body(*loop), false);
    }
    return true;
}

/* Writes the fused kernel. Each member's body keeps its code, with its stores turned into
 * assignments, and its loads of other members' results into reads of variables or of the tile. */
#include "opt/across/tiles.h"
#include "opt/edit.h"

typedef struct Weaver {
    Arena *arena;
    IrBuilder *b;
    const Fusion *f;
    const IrLimits *limits;
    IrFunc *kernel;
    Sources *sources;
    Tiles tiles;
    IrVar **variables; /* by value */
    IrVar *zero;
} Weaver;

static IrVar **variable_of(const Weaver *w, const Value *v)
{
    return &w->variables[v - w->f->values.at];
}

static IrVar *add_param(const Weaver *w, const char *name, IrType type, Source source)
{
    IrVar *param = ir_var_new(w->b, name, IR_VAR_FIXED, type);
    LIST_PUSH(w->arena, w->kernel->params, param);
    LIST_PUSH(w->arena, *w->sources, source);
    return param;
}

static bool is_written(const Fusion *f, int buffer)
{
    LIST_FOR (v, f->values)
        if (f->members[v->member]->uses[v->field.param].buffer == buffer) return true;
    return false;
}

/* Whether a kernel has run before in this phase. */
static bool recurs(const Fusion *f, int member)
{
    for (int m = f->phases.at[f->phase_of[member]].first_member; m < member; m++)
        if (f->members[m]->sweep == f->members[member]->sweep) return true;
    return false;
}

/* Members share a parameter for a pointer that they share. A kernel that recurs gets its inputs
 * anew, so that a compiler cannot compute only once what both launches make of them. */
static IrVar *param_for(const Weaver *w, int member, int param)
{
    const Use *use = &w->f->members[member]->uses[param];
    bool shares = !recurs(w->f, member) || is_written(w->f, use->buffer);
    for (int i = 0; use->buffer && i < w->sources->count; i++) {
        Source known = w->sources->at[i];
        if (known.member >= 0 && (shares || known.member == member) &&
            window_same_pointer(&w->f->members[known.member]->uses[known.param], use))
            return w->kernel->params.at[i];
    }
    const IrVar *original = w->f->members[member]->sweep->module->funcs.at[0]->params.at[param];
    return add_param(w, original->name, ir_type(original->type.scalar), (Source){member, param});
}

static IrNode *element_number(const Weaver *w, IrNode *const *at)
{
    IrNode *number = ir_i64(w->b, 0);
    for (int d = 0; d < DIMS; d++)
        number = ir_binary(w->b, IR_ADD, number,
                           edit_with(w->b, IR_MUL, ir_clone(w->b, at[d]), w->f->space.pitch[d]));
    return number;
}

static IrNode *in_memory(const Weaver *w, int member, Field field, IrNode *const *at)
{
    IrBuilder *b = w->b;
    IrNode *element = ir_index(b, ir_use(b, param_for(w, member, field.param)),
                               element_number(w, at), field.element_bytes);
    return field.offset_bytes ? ir_index(b, element, ir_i64(b, field.offset_bytes), 1) : element;
}

/* Compilers cannot see through this. So a product that one launch stored is rounded before the next
 * adds to it, and the steps of a kernel that recurs are not folded into one. */
static IrNode *as_stored(Weaver *w, int member, IrNode *value)
{
    IrBuilder *b = w->b;
    IrScalar scalar = value->type.scalar;
    IrFloatRules rules = b->module->float_rules;
    bool is_hidden = scalar == IR_F32 || scalar == IR_F64
                         ? rules.contract || rules.reassociate
                         : ir_is_integer(value->type) && recurs(w->f, member);
    if (!is_hidden) return value;
    if (!w->zero) w->zero = add_param(w, "zero", ir_type(IR_U64), (Source){-1});
    if (ir_is_integer(value->type))
        return ir_binary(b, IR_XOR, value, ir_cast(b, value->type, ir_use(b, w->zero)));
    IrType bits = ir_type(scalar == IR_F32 ? IR_U32 : IR_U64);
    return IR_NODE(b, IR_BITCAST, value->type,
                   ir_binary(b, IR_XOR, IR_NODE(b, IR_BITCAST, bits, value),
                             ir_cast(b, bits, ir_use(b, w->zero))));
}

/* What a field holds at a point when the member starts. */
static IrNode *earlier_value(Weaver *w, int member, Field field, IrNode *const *at)
{
    const Value *v = fusion_value(w->f, member, field, member);
    if (!v) return ir_load(w->b, field.type, in_memory(w, member, field, at));
    if (w->f->phase_of[v->member] == w->f->phase_of[member])
        return as_stored(w, member, ir_use(w->b, *variable_of(w, v)));
    return ir_load(w->b, field.type, tiles_element(&w->tiles, v->slot, at));
}

/* ---- one member ---- */

static void forget_facts(IrNode *tree)
{
    if (ir_declared(tree)) tree->var->facts = (IrFacts){0};
    LIST_FOR (kid, tree->kids) forget_facts(*kid);
}

static bool loads_field(const Weaver *w, int member, const Sweep *s, const Value *v)
{
    LIST_FOR (t, s->loads)
        if (fusion_value(w->f, member, t->field, member + 1) == v) return true;
    return false;
}

static void redirect_load(Weaver *w, int member, const Touch *t, const Point *p)
{
    IrBuilder *b = w->b;
    const Value *v = fusion_value(w->f, member, t->field, member + 1);
    if (!v) return;
    IrNode *at[DIMS];
    for (int d = 0; d < DIMS; d++) {
        IrNode *moving =
            t->moving[d] ? ir_cast(b, ir_type(IR_I64), ir_clone(b, t->moving[d])) : ir_i64(b, 0);
        at[d] = box_is_origin(&t->distance) ? p->at[d] : edit_with(b, IR_ADD, moving, t->fixed[d]);
    }
    *t->access = v->member == member ? *ir_use(b, *variable_of(w, v))
                                     : *earlier_value(w, member, t->field, at);
}

static void substitute_counters(const Weaver *w, const Sweep *s, const Point *p)
{
    for (int d = 0; d < DIMS; d++) {
        if (!s->counters[d]) continue;
        IrNode *place = s->space.rank == w->f->space.rank ? p->at[d] : element_number(w, p->at);
        ir_substitute(w->b, s->body, s->counters[d], edit_with(w->b, IR_SUB, place, s->shift[d]));
    }
}

static void add_member(Weaver *w, int member, const Point *p)
{
    IrBuilder *b = w->b;
    IrModule copy = *b->module; /* shares the numbering and the tables, but takes the function */
    copy.funcs = (__typeof__(copy.funcs)){0};
    const IrFunc *func = ir_module_absorb(&copy, w->f->members[member]->sweep->module);
    b->module->var_count = copy.var_count;
    b->module->symbols = copy.symbols;
    Sweep s;
    sweep_of(w->arena, &copy, &s);
    b->place = s.body->place;

    LIST_FOR (v, w->f->values) {
        if (v->member != member) continue;
        IrVar *var = *variable_of(w, v) =
            ir_var_new(b, func->params.at[v->field.param]->name, IR_VAR_MUTABLE, v->field.type);
        IrNode *first = loads_field(w, member, &s, v) ? earlier_value(w, member, v->field, p->at)
                                                      : ir_number(b, var->type, 0);
        ir_append(b, p->body, ir_statement(b, IR_DECLARE, var, first));
    }
    LIST_FOR (t, s.loads) redirect_load(w, member, t, p);
    LIST_FOR (t, s.stores)
        *t->access = *ir_statement(
            b, IR_SET, *variable_of(w, fusion_value(w->f, member, t->field, member + 1)),
            ir_kid(t->access, 1));
    substitute_counters(w, &s, p);
    for (int i = 0; i < func->params.count; i++)
        if (ir_mentions(s.body, func->params.at[i]))
            ir_rename(s.body, func->params.at[i], param_for(w, member, i));
    forget_facts(s.body);
    ir_append(b, p->body, s.body);
}

/* ---- phases ---- */

static void store_to_memory(const Weaver *w, const Value *v, const Point *p, IrNode *value)
{
    IrNode *store = ir_store(w->b, in_memory(w, v->member, v->field, p->at), value);
    int64_t cache_bytes = w->limits->cache_bytes;
    store->streams = w->tiles.arrays.count && cache_bytes &&
                     box_volume(&w->f->box) * ir_size_bytes(v->field.type) > (double)cache_bytes;
    ir_append(w->b, p->body, store);
}

static void copy_in(const Weaver *w, const Value *v, const Box *slab, const Box *halo)
{
    IrBuilder *b = w->b;
    Point p = tiles_visit(&w->tiles, slab, halo, true);
    const Use *use = &w->f->members[v->member]->uses[v->field.param];
    IrNode *byte =
        edit_with(b, IR_ADD, edit_with(b, IR_MUL, element_number(w, p.at), v->field.element_bytes),
                  v->field.offset_bytes);

    /* The buffer's ends count only where the slab passes them, so that one kernel serves all the
     * places that a window slides to. */
    Range bytes = box_bytes(slab, &w->f->space, v->field);
    int64_t first = max64(-use->offset_bytes, bytes.least);
    int64_t last = min64(use->room_bytes, bytes.most + 1) - ir_size_bytes(v->field.type);
    IrNode *is_inside = edit_both(b, ir_binary(b, IR_LE, ir_i64(b, first), ir_clone(b, byte)),
                                  edit_with(b, IR_LE, byte, last));
    IrNode *old = ir_load(b, v->field.type, in_memory(w, v->member, v->field, p.at));
    ir_append(b, p.body,
              ir_if(b, is_inside, ir_store(b, tiles_element(&w->tiles, v->slot, p.at), old), NULL));
}

/* What later phases read around the box comes from memory: a slab on each side. */
static void copy_in_surroundings(const Weaver *w, const Value *v, const Phase *phase)
{
    Box rest = v->reach;
    for (int d = 0; d < DIMS; d++) {
        Range own = phase->box.along[d];
        Range sides[] = {{rest.along[d].least, own.least - 1}, {own.most + 1, rest.along[d].most}};
        for (int i = 0; i < COUNT_OF(sides); i++) {
            rest.along[d] = sides[i];
            if (!range_is_none(sides[i])) copy_in(w, v, &rest, &phase->halo);
        }
        rest.along[d] = own;
    }
}

static void add_phase(Weaver *w, int number)
{
    IrBuilder *b = w->b;
    const Phase *phase = &w->f->phases.at[number];
    bool has_halo = !box_is_origin(&phase->halo);
    Point p = tiles_visit(&w->tiles, &phase->box, &phase->halo, false);
    for (int m = phase->first_member; m < phase->end_member; m++) add_member(w, m, &p);
    LIST_FOR (v, w->f->values) {
        if (w->f->phase_of[v->member] != number) continue;
        if (v->is_stored && !has_halo) store_to_memory(w, v, &p, ir_use(b, *variable_of(w, v)));
        if (v->slot < 0) continue;
        ir_append(
            b, p.body,
            ir_store(b, tiles_element(&w->tiles, v->slot, p.at), ir_use(b, *variable_of(w, v))));
        copy_in_surroundings(w, v, phase);
    }
    if (phase->halo.along[INNER].least || phase->box.along[INNER].least) tiles_align(&w->tiles, &p);
    if (number + 1 < w->f->phases.count) tiles_meet(&w->tiles);
    LIST_FOR (v, w->f->values) {
        if (w->f->phase_of[v->member] != number || !v->is_stored || !has_halo) continue;
        Point own = tiles_visit(&w->tiles, &phase->box, &(Box){0}, false);
        store_to_memory(w, v, &own,
                        ir_load(b, v->field.type, tiles_element(&w->tiles, v->slot, own.at)));
    }
}

IrModule *fusion_build(Arena *arena, const Fusion *f, const IrLimits *limits, Sources *sources)
{
    const IrModule *first = f->members[0]->sweep->module;
    IrBuilder b = {ir_module_new(arena), first->funcs.at[0]->place};
    b.module->float_rules = first->float_rules;
    IrFunc *kernel = ir_func_new(&b, "fused", ir_type(IR_VOID));
    kernel->is_kernel = true;
    kernel->body = ir_block(&b, NULL);
    Weaver w = {arena,
                &b,
                f,
                limits,
                kernel,
                sources,
                tiles_begin(&b, f, limits, kernel->body),
                NEW_ARRAY(arena, IrVar *, f->values.count)};
    for (int phase = 0; phase < f->phases.count; phase++) add_phase(&w, phase);
    return b.module;
}

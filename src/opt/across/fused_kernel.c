/* Builds the IR of a fused kernel. Each member's body is copied, with its stores turned into
 * assignments to variables. Its loads of other members' results become reads of those variables, or
 * of the tile's local arrays. */
#include "opt/across/tiles.h"
#include "opt/edit.h"

typedef struct Fuser {
    Arena *arena;
    IrBuilder *b;
    const Fusion *f;
    const IrLimits *limits;
    IrFunc *kernel;
    Sources *sources;
    Tiles tiles;
    IrVar **variables; /* one for each of the fusion's values */
    IrVar *zero;       /* the parameter that is always 0, once it is needed */
} Fuser;

static IrVar **variable_of(const Fuser *fuser, const Value *v)
{
    return &fuser->variables[v - fuser->f->values.at];
}

static IrVar *add_param(const Fuser *fuser, const char *name, IrType type, Source source)
{
    IrVar *param = ir_var_new(fuser->b, name, IR_VAR_FIXED, type);
    LIST_PUSH(fuser->arena, fuser->kernel->params, param);
    LIST_PUSH(fuser->arena, *fuser->sources, source);
    return param;
}

static bool is_written(const Fusion *f, int buffer)
{
    LIST_FOR (v, f->values)
        if (f->members[v->member]->uses[v->field.param].buffer == buffer) return true;
    return false;
}

/* Whether an earlier member of the same phase is a launch of the same kernel. */
static bool recurs(const Fusion *f, int member)
{
    for (int m = f->phases.at[f->phase_of[member]].first_member; m < member; m++)
        if (f->members[m]->sweep == f->members[member]->sweep) return true;
    return false;
}

/* The fused kernel's parameter for one of a member's. Equal pointers normally share a parameter.
 * But a kernel that recurs gets new parameters for its inputs, so that the device's compiler cannot
 * see that they are the same and merge the work of the two launches. */
static IrVar *param_for(const Fuser *fuser, int member, int param)
{
    const Use *use = &fuser->f->members[member]->uses[param];
    bool shares = !recurs(fuser->f, member) || is_written(fuser->f, use->buffer);
    for (int i = 0; use->buffer && i < fuser->sources->count; i++) {
        Source known = fuser->sources->at[i];
        if (known.member >= 0 && (shares || known.member == member) &&
            window_same_pointer(&fuser->f->members[known.member]->uses[known.param], use))
            return fuser->kernel->params.at[i];
    }
    const IrVar *original = fuser->f->members[member]->sweep->module->funcs.at[0]->params.at[param];
    return add_param(fuser, original->name, ir_type(original->type.scalar),
                     (Source){member, param});
}

static IrNode *element_number(const Fuser *fuser, IrNode *const *at)
{
    IrNode *number = ir_i64(fuser->b, 0);
    for (int d = 0; d < DIMS; d++)
        number = ir_binary(
            fuser->b, IR_ADD, number,
            edit_with(fuser->b, IR_MUL, ir_clone(fuser->b, at[d]), fuser->f->space.pitch[d]));
    return number;
}

static IrNode *in_memory(const Fuser *fuser, int member, Field field, IrNode *const *at)
{
    IrBuilder *b = fuser->b;
    IrNode *element = ir_index(b, ir_use(b, param_for(fuser, member, field.param)),
                               element_number(fuser, at), field.element_bytes);
    return field.offset_bytes ? ir_index(b, element, ir_i64(b, field.offset_bytes), 1) : element;
}

/* Hides a value from the device's compiler, as a trip through memory did, by an xor with a
 * parameter that is 0 at run time. So a product that one launch stored is rounded before the next
 * launch adds to it, and the steps of a kernel that recurs are not folded into one. */
static IrNode *opaque(Fuser *fuser, int member, IrNode *value)
{
    IrBuilder *b = fuser->b;
    IrScalar scalar = value->type.scalar;
    IrFloatRules rules = b->module->float_rules;
    bool is_hidden = scalar == IR_F32 || scalar == IR_F64
                         ? rules.contract || rules.reassociate
                         : ir_is_integer(value->type) && recurs(fuser->f, member);
    if (!is_hidden) return value;
    if (!fuser->zero) fuser->zero = add_param(fuser, "zero", ir_type(IR_U64), (Source){-1});
    if (ir_is_integer(value->type))
        return ir_binary(b, IR_XOR, value, ir_cast(b, value->type, ir_use(b, fuser->zero)));
    IrType bits = ir_type(scalar == IR_F32 ? IR_U32 : IR_U64);
    return IR_NODE(b, IR_BITCAST, value->type,
                   ir_binary(b, IR_XOR, IR_NODE(b, IR_BITCAST, bits, value),
                             ir_cast(b, bits, ir_use(b, fuser->zero))));
}

/* The value that a field has at the given coordinates before the member runs. */
static IrNode *earlier_value(Fuser *fuser, int member, Field field, IrNode *const *at)
{
    const Value *v = fusion_value(fuser->f, member, field, member);
    if (!v) return ir_load(fuser->b, field.type, in_memory(fuser, member, field, at));
    if (fuser->f->phase_of[v->member] == fuser->f->phase_of[member])
        return opaque(fuser, member, ir_use(fuser->b, *variable_of(fuser, v)));
    return ir_load(fuser->b, field.type, tiles_element(&fuser->tiles, v->slot, at));
}

/* ---- one member ---- */

static void forget_facts(IrNode *tree)
{
    if (ir_declared(tree)) tree->var->facts = (IrFacts){0};
    LIST_FOR (kid, tree->kids) forget_facts(*kid);
}

static bool loads_field(const Fuser *fuser, int member, const Sweep *s, const Value *v)
{
    LIST_FOR (t, s->loads)
        if (fusion_value(fuser->f, member, t->field, member + 1) == v) return true;
    return false;
}

/* Makes a load of something that this or an earlier member stores take it from there. */
static void redirect_load(Fuser *fuser, int member, const Touch *t, const Point *p)
{
    IrBuilder *b = fuser->b;
    const Value *v = fusion_value(fuser->f, member, t->field, member + 1);
    if (!v) return;
    IrNode *at[DIMS];
    for (int d = 0; d < DIMS; d++) {
        IrNode *moving =
            t->moving[d] ? ir_cast(b, ir_type(IR_I64), ir_clone(b, t->moving[d])) : ir_i64(b, 0);
        at[d] = box_is_origin(&t->distance) ? p->at[d] : edit_with(b, IR_ADD, moving, t->fixed[d]);
    }
    *t->access = v->member == member ? *ir_use(b, *variable_of(fuser, v))
                                     : *earlier_value(fuser, member, t->field, at);
}

static void substitute_counters(const Fuser *fuser, const Sweep *s, const Point *p)
{
    for (int d = 0; d < DIMS; d++) {
        if (!s->counters[d]) continue;
        IrNode *place =
            s->space.rank == fuser->f->space.rank ? p->at[d] : element_number(fuser, p->at);
        ir_substitute(fuser->b, s->body, s->counters[d],
                      edit_with(fuser->b, IR_SUB, place, s->shift[d]));
    }
}

static void add_member(Fuser *fuser, int member, const Point *p)
{
    IrBuilder *b = fuser->b;
    IrModule copy = *b->module; /* shares the numbering and the tables, but takes the function */
    copy.funcs = (__typeof__(copy.funcs)){0};
    const IrFunc *func = ir_module_absorb(&copy, fuser->f->members[member]->sweep->module);
    b->module->var_count = copy.var_count;
    b->module->symbols = copy.symbols;
    Sweep s;
    sweep_of(fuser->arena, &copy, &s);
    b->place = s.body->place;

    LIST_FOR (v, fuser->f->values) {
        if (v->member != member) continue;
        IrVar *var = *variable_of(fuser, v) =
            ir_var_new(b, func->params.at[v->field.param]->name, IR_VAR_MUTABLE, v->field.type);
        IrNode *first = loads_field(fuser, member, &s, v)
                            ? earlier_value(fuser, member, v->field, p->at)
                            : ir_number(b, var->type, 0);
        ir_append(b, p->body, ir_statement(b, IR_DECLARE, var, first));
    }
    LIST_FOR (t, s.loads) redirect_load(fuser, member, t, p);
    LIST_FOR (t, s.stores)
        *t->access = *ir_statement(
            b, IR_SET, *variable_of(fuser, fusion_value(fuser->f, member, t->field, member + 1)),
            ir_kid(t->access, 1));
    substitute_counters(fuser, &s, p);
    for (int i = 0; i < func->params.count; i++)
        if (ir_mentions(s.body, func->params.at[i]))
            ir_rename(s.body, func->params.at[i], param_for(fuser, member, i));
    forget_facts(s.body);
    ir_append(b, p->body, s.body);
}

/* ---- phases ---- */

static void store_to_memory(const Fuser *fuser, const Value *v, const Point *p, IrNode *value)
{
    IrNode *store = ir_store(fuser->b, in_memory(fuser, v->member, v->field, p->at), value);
    int64_t cache_bytes = fuser->limits->cache_bytes;
    store->streams =
        fuser->tiles.arrays.count && cache_bytes &&
        box_volume(&fuser->f->box) * ir_size_bytes(v->field.type) > (double)cache_bytes;
    ir_append(fuser->b, p->body, store);
}

/* Copies a slab of a field from memory into its local array, as far as the slab lies in the
 * buffer. */
static void copy_slab_in(const Fuser *fuser, const Value *v, const Box *slab, const Box *halo)
{
    IrBuilder *b = fuser->b;
    Point p = tiles_visit(&fuser->tiles, slab, halo, true);
    const Use *use = &fuser->f->members[v->member]->uses[v->field.param];
    IrNode *byte = edit_with(
        b, IR_ADD, edit_with(b, IR_MUL, element_number(fuser, p.at), v->field.element_bytes),
        v->field.offset_bytes);

    /* The bounds are the slab's own unless it passes an end of the buffer. That keeps the pointer's
     * position out of the code, so a pointer that moves through its buffer needs no new kernel. */
    Range bytes = box_bytes(slab, &fuser->f->space, v->field);
    int64_t first = max64(-use->offset_bytes, bytes.least);
    int64_t last = min64(use->room_bytes, bytes.most + 1) - ir_size_bytes(v->field.type);
    IrNode *is_inside = edit_both(b, ir_binary(b, IR_LE, ir_i64(b, first), ir_clone(b, byte)),
                                  edit_with(b, IR_LE, byte, last));
    IrNode *old = ir_load(b, v->field.type, in_memory(fuser, v->member, v->field, p.at));
    ir_append(
        b, p.body,
        ir_if(b, is_inside, ir_store(b, tiles_element(&fuser->tiles, v->slot, p.at), old), NULL));
}

/* Later phases may read elements just outside the box, which no member computes. This copies them
 * from memory, as one slab on each side of the box. */
static void copy_border_in(const Fuser *fuser, const Value *v, const Phase *phase)
{
    Box rest = v->reach;
    for (int d = 0; d < DIMS; d++) {
        Range own = phase->box.along[d];
        Range sides[] = {{rest.along[d].least, own.least - 1}, {own.most + 1, rest.along[d].most}};
        for (int i = 0; i < COUNT_OF(sides); i++) {
            rest.along[d] = sides[i];
            if (!range_is_none(sides[i])) copy_slab_in(fuser, v, &rest, &phase->halo);
        }
        rest.along[d] = own;
    }
}

static void add_phase(Fuser *fuser, int number)
{
    IrBuilder *b = fuser->b;
    const Phase *phase = &fuser->f->phases.at[number];
    bool has_halo = !box_is_origin(&phase->halo);
    Point p = tiles_visit(&fuser->tiles, &phase->box, &phase->halo, false);
    for (int m = phase->first_member; m < phase->end_member; m++) add_member(fuser, m, &p);
    LIST_FOR (v, fuser->f->values) {
        if (fuser->f->phase_of[v->member] != number) continue;
        if (v->is_stored && !has_halo)
            store_to_memory(fuser, v, &p, ir_use(b, *variable_of(fuser, v)));
        if (v->slot < 0) continue;
        ir_append(b, p.body,
                  ir_store(b, tiles_element(&fuser->tiles, v->slot, p.at),
                           ir_use(b, *variable_of(fuser, v))));
        copy_border_in(fuser, v, phase);
    }
    if (phase->halo.along[INNER].least || phase->box.along[INNER].least)
        tiles_align(&fuser->tiles, &p);
    if (number + 1 < fuser->f->phases.count) tiles_barrier(&fuser->tiles);
    LIST_FOR (v, fuser->f->values) {
        if (fuser->f->phase_of[v->member] != number || !v->is_stored || !has_halo) continue;
        Point own = tiles_visit(&fuser->tiles, &phase->box, &(Box){0}, false);
        store_to_memory(fuser, v, &own,
                        ir_load(b, v->field.type, tiles_element(&fuser->tiles, v->slot, own.at)));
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
    Fuser fuser = {arena,
                   &b,
                   f,
                   limits,
                   kernel,
                   sources,
                   tiles_begin(&b, f, limits, kernel->body),
                   NEW_ARRAY(arena, IrVar *, f->values.count)};
    for (int phase = 0; phase < f->phases.count; phase++) add_phase(&fuser, phase);
    return b.module;
}

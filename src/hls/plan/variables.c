/* Tracks the value of each variable at the current statement. Within a step, a value is a node.
 * Between steps a mutable variable lives in a register, and an immutable one is still the node of
 * the block that computed it. */
#include "hls/plan/lower.h"

#include "opt/analysis/effects.h"

/* One lane's copy of a variable. */
typedef struct Instance {
    HwNode **value;
    HwNode **saved;         /* its value on entry: from its registers or an earlier iteration */
    HwNode *declared_under; /* the predicate of its declaration, and so of all its uses */

    /* For a reduction: terms that have not yet been combined with `value` by `operation`. Combining
     * the lanes' terms in a tree first leaves only one operation in the loop's recurrence. */
    HwNodes terms;
    const IrNode *operation;
} Instance;

struct HwVariable {
    const IrVar *var;
    int loop; /* the loop of the nest that declares it, or -1 if none does */
    Instance *instances;
};

static HwVariable **slot_of(Arena *arena, HwVariables *table, const IrVar *var)
{
    while (table->count <= var->id) LIST_PUSH(arena, *table, NULL);
    return &table->at[var->id];
}

HwRegister *hw_registers_of(HwKernel *kernel, const IrVar *var)
{
    HwMachine *m = kernel->machine;
    while (kernel->registers.count <= var->id) LIST_PUSH(m->arena, kernel->registers, NULL);
    HwRegister **slot = &kernel->registers.at[var->id];
    if (*slot) return *slot;

    /* A label's register is one bit, which says that a loop was left by an exit to that label. */
    bool is_label = var->kind == IR_VAR_LABEL;
    int lanes = is_label ? 1 : var->type.lanes;
    *slot = NEW_ARRAY(m->arena, HwRegister, lanes);
    for (int i = 0; i < lanes; i++) {
        (*slot)[i] = (HwRegister){var->name, is_label ? HW_BIT : hw_type_of(var->type)};
        LIST_PUSH(m->arena, m->registers, &(*slot)[i]);
    }
    return *slot;
}

static HwVariable *new_variable(HwLowering *l, const IrVar *var, int loop)
{
    HwVariable *variable = NEW(l->g.arena, HwVariable);
    *variable = (HwVariable){var, loop, NEW_ARRAY(l->g.arena, Instance, hw_lane_count(l, loop))};
    return variable;
}

static Instance *instance_of(HwLowering *l, const HwVariable *variable)
{
    return &variable->instances[hw_lane_number(l, variable->loop)];
}

static void set_value(HwLowering *l, Instance *instance, const IrVar *var, HwNode *const *value)
{
    instance->value = NEW_ARRAY(l->g.arena, HwNode *, var->type.lanes);
    for (int i = 0; i < var->type.lanes; i++) {
        instance->value[i] = value[i];
        bool is_ours = value[i]->step == l->g.step || value[i]->step == l->g.setup;
        if (value[i]->step && is_ours && !value[i]->name) value[i]->name = var->name;
    }
}

void hw_bind(HwLowering *l, const IrVar *var, HwNode **value)
{
    bool outlives = !l->nest && var->kind == IR_VAR_FIXED;
    HwVariable **slot = slot_of(l->g.arena, outlives ? &l->kernel->fixed : &l->variables, var);
    if (!*slot || (*slot)->loop != l->loop) *slot = new_variable(l, var, l->loop);
    Instance *instance = instance_of(l, *slot);
    *instance = (Instance){.declared_under = l->when};
    set_value(l, instance, var, value);
}

static HwNode **from_registers(HwLowering *l, const IrVar *var)
{
    bool is_steady = var->kind != IR_VAR_MUTABLE || (l->nest && !ir_sets(l->nest->loops[0], var));
    HwNode **value = NEW_ARRAY(l->g.arena, HwNode *, var->type.lanes);
    for (int i = 0; i < var->type.lanes; i++) {
        HwRegister *reg = &hw_registers_of(l->kernel, var)[i];
        HwNode model = {is_steady ? HW_STEADY : HW_READ, .span = hw_span_of(reg->type), .reg = reg};
        value[i] = hw_shared(&l->g, reg->type, model);
        value[i]->name = var->name;
    }
    return value;
}

static HwNode *carried(HwLowering *l, const IrVar *var, HwType type, int distance)
{
    HwNode *carry = hw_effect(&l->g, (HwNode){HW_CARRY, type, .number = distance});
    carry->name = var->name;
    return carry;
}

static HwNode **from_last_turn(HwLowering *l, const IrVar *var)
{
    HwNode **value = NEW_ARRAY(l->g.arena, HwNode *, var->type.lanes);
    for (int i = 0; i < var->type.lanes; i++)
        value[i] = carried(l, var, hw_type_of(var->type), l->config.interleave);
    return value;
}

static HwVariable *mutable_variable(HwLowering *l, const IrVar *var)
{
    HwVariable **slot = slot_of(l->g.arena, &l->variables, var);
    if (*slot) return *slot;
    *slot = new_variable(l, var, -1);
    bool is_per_thread =
        l->nest && l->nest->threaded && effect_lists(l->nest->threaded->state, var);
    (*slot)->instances->value = (*slot)->instances->saved =
        is_per_thread ? from_last_turn(l, var) : from_registers(l, var);
    return *slot;
}

static void join_terms(HwLowering *l, Instance *instance, const IrVar *var)
{
    HwNodes *terms = &instance->terms;
    if (terms->count == 0) return;
    for (int next = 0; next + 1 < terms->count; next += 2)
        LIST_PUSH(l->g.arena, *terms, hw_apply(&l->g, instance->operation, &terms->at[next]));
    HwNode *operands[] = {*instance->value, terms->at[terms->count - 1]};
    set_value(l, instance, var, (HwNode *[]){hw_apply(&l->g, instance->operation, operands)});
    terms->count = 0;
}

/* An assignment under a predicate becomes a select. Where `when` decides that select, this gives
 * the chosen side directly. */
static HwNode *simplified_under(const HwNode *when, HwNode *value)
{
    while (value->op == HW_SELECT) {
        bool is_then = hw_implies(when, hw_in(value, 0), true);
        if (!is_then && !hw_implies(when, hw_in(value, 0), false)) break;
        value = hw_in(value, is_then ? 1 : 2);
    }
    return value;
}

HwNode **hw_read(HwLowering *l, const IrVar *var)
{
    HwNode **value = NEW_ARRAY(l->g.arena, HwNode *, var->type.lanes);
    if (var->kind == IR_VAR_ARRAY || var->kind == IR_VAR_TABLE) {
        *value = hw_const(&l->g, hw_address_of(l->kernel->pointers, var));
        return value;
    }
    HwVariable *variable = *slot_of(l->g.arena, &l->variables, var);
    if (var->kind == IR_VAR_MUTABLE) {
        if (l->g.step == l->g.setup) return from_registers(l, var);
        variable = mutable_variable(l, var);
    }
    if (!variable) variable = *slot_of(l->g.machine->arena, &l->kernel->fixed, var);

    /* A trial may build an inner loop before the code around it has given this variable a value. */
    if (!variable) return from_registers(l, var);
    Instance *instance = instance_of(l, variable);
    join_terms(l, instance, var);
    for (int i = 0; i < var->type.lanes; i++)
        value[i] = simplified_under(l->when, instance->value[i]);
    return value;
}

static bool may_reorder(const HwLowering *l, const IrVar *var)
{
    if (!ir_is_float(var->type) || l->g.machine->module->float_rules.reassociate) return true;
    return effect_reduces(l->nest->loops[l->loop], var);
}

/* If the assignment is `var = var op term`, and such terms may be combined in any order, this
 * returns the term. Otherwise it returns NULL. */
static const IrNode *term_of(const HwLowering *l, const IrNode *set, IrCombine *combine)
{
    static const IrOp operators[] = {
        [IR_COMBINE_ADD] = IR_ADD, [IR_COMBINE_MUL] = IR_MUL, [IR_COMBINE_MIN] = IR_MIN,
        [IR_COMBINE_MAX] = IR_MAX, [IR_COMBINE_AND] = IR_AND, [IR_COMBINE_OR] = IR_OR,
        [IR_COMBINE_XOR] = IR_XOR};
    const IrNode *value = ir_kid(set, 0);
    if (!l->nest || !l->nest->runs_to_end || value->type.lanes > 1) return NULL;
    for (int i = 0; i < 2 * COUNT_OF(operators); i++) {
        if (value->op != operators[i / 2]) continue;
        const IrNode *old = ir_kid(value, i % 2), *term = ir_kid(value, 1 - i % 2);
        *combine = i / 2;
        if (old->op == IR_VAR && old->var == set->var && !ir_mentions(term, set->var))
            return may_reorder(l, set->var) ? term : NULL;
    }
    return NULL;
}

static HwNode *identity_of(HwLowering *l, IrCombine combine, IrType type)
{
    /* The identity of float addition is -0, since adding +0 would turn a sum of -0 into +0. */
    if (combine == IR_COMBINE_ADD && ir_is_float(type))
        return hw_const(&l->g, (HwInt)1 << (hw_type_of(type).bits - 1));
    return hw_lower_scalar(l, ir_identity(&(IrBuilder){l->g.machine->module}, combine, type));
}

void hw_assign(HwLowering *l, const IrNode *set)
{
    HwGraph *g = &l->g;
    const IrVar *var = set->var;
    HwVariable *variable = mutable_variable(l, var);
    Instance *instance = instance_of(l, variable);
    IrCombine combine = IR_COMBINE_ADD;
    const IrNode *term = variable->loop < l->loop ? term_of(l, set, &combine) : NULL;
    HwNode **value = hw_lower_value(l, term ? term : ir_kid(set, 0));
    HwNode *when = l->when == instance->declared_under ? hw_const(g, 1) : l->when;
    when = hw_and(g, when, hw_lane_exists(l, variable->loop));

    if (instance->terms.count && (!term || instance->operation->op != ir_kid(set, 0)->op))
        join_terms(l, instance, var);
    if (term) {
        instance->operation = ir_kid(set, 0);
        LIST_PUSH(g->arena, instance->terms,
                  hw_select(g, when, *value, identity_of(l, combine, var->type)));
        return;
    }
    HwNode *merged[IR_MAX_LANES];
    for (int i = 0; i < var->type.lanes; i++)
        merged[i] = hw_select(g, when, value[i], instance->value[i]);
    set_value(l, instance, var, merged);
}

void hw_begin_carry(HwLowering *l, const IrVar *var, HwNode *is_new)
{
    Instance *instance = instance_of(l, l->variables.at[var->id]);
    bool is_mutable = var->kind == IR_VAR_MUTABLE;
    int distance = l->loop >= l->config.interleaved_loop ? l->config.interleave : 1;
    HwNode *kept[IR_MAX_LANES];
    instance->declared_under = NULL;
    instance->saved = NEW_ARRAY(l->g.arena, HwNode *, var->type.lanes);
    for (int i = 0; i < var->type.lanes; i++) {
        HwNode *fresh = kept[i] = instance->value[i];
        if (!is_mutable && !(fresh->step == l->pipeline && fresh->depends_on_state)) continue;
        HwType type = is_mutable ? hw_type_of(var->type) : fresh->type;
        instance->saved[i] = carried(l, var, type, distance);
        kept[i] = hw_select(&l->g, is_new, fresh, instance->saved[i]);
    }
    set_value(l, instance, var, kept);
}

void hw_end_carry(HwLowering *l, const IrVar *var)
{
    Instance *instance = instance_of(l, l->variables.at[var->id]);
    join_terms(l, instance, var);
    for (int i = 0; i < var->type.lanes; i++)
        if (instance->saved[i]) LIST_PUSH(l->g.arena, instance->saved[i]->in, instance->value[i]);
}

static void save(HwLowering *l, const IrVar *var, Instance *instance)
{
    join_terms(l, instance, var);
    for (int i = 0; i < var->type.lanes; i++) {
        HwNode *read = instance->saved ? instance->saved[i] : NULL, *value = instance->value[i];
        if (read && read->op == HW_CARRY) {
            LIST_PUSH(l->g.arena, read->in, value);
            continue;
        }
        if (value == read) continue;
        HwRegister *reg = &hw_registers_of(l->kernel, var)[i];
        HwNode *write = hw_effect(&l->g, (HwNode){HW_WRITE, .in = HW_INPUTS(value), .reg = reg});
        if (!read) continue;
        hw_order(&l->g, read, write, 0, 0);

        /* A unit's result comes straight from a register, so the next iteration can read it through
         * a bypass in the cycle in which it is written. */
        if (l->nest) hw_order(&l->g, write, read, value->op != HW_UNIT, 1);
    }
}

void hw_save_variables(HwLowering *l)
{
    LIST_FOR (variable, l->variables)
        if (*variable && (*variable)->loop < 0 && (*variable)->var->kind == IR_VAR_MUTABLE)
            save(l, (*variable)->var, (*variable)->instances);
}

/* Writes each step, and gives the parts of any value, as the plan has decided. */
#include "front/import/body.h"

#include "front/syntax/token.h"

void values_go_to(Lower *l, LLVMValueRef instruction)
{
    Place place = bitcode_place(l->code, instruction);
    if (place.file) l->b->place = place;
}

/* ---- Terms ---- */

static IrNode *choose(Lower *l, IrNode *test, IrNode *then, IrNode *otherwise)
{
    int64_t truth;
    if (then->type.scalar != IR_BOOL) return ir_select(l->b, test, then, otherwise);

    /* && and || have one spelling each. */
    if ((ir_is_number(then, &truth) && !truth) || (ir_is_number(otherwise, &truth) && truth))
        return ir_select(l->b, lower_not(l, test), otherwise, then);
    return ir_select(l->b, test, then, otherwise);
}

/* A side that needs statements of its own turns the choice into an `if`. */
static IrNode *write_choice(Lower *l, const Term *term, Sign sign)
{
    IrNode *test = values_term(l, term->test, SIGN_EITHER);
    if (test->op == IR_CONST)
        return values_term(l, test->value.u ? term->then : term->otherwise, sign);
    Place place = l->b->place;
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    IrNode *then = values_term(l, term->then, sign);
    IrNode *then_code = lower_enter(l, ir_block(l->b, NULL));
    IrNode *otherwise = lower_cast(l, then->type, values_term(l, term->otherwise, sign));
    IrNode *otherwise_code = lower_enter(l, outer);
    l->b->place = place;
    if (!then_code->kids.count && !otherwise_code->kids.count)
        return choose(l, test, then, otherwise);
    IrVar *chosen = lower_variable(l, "chosen", then->type, NULL);
    ir_append(l->b, then_code, ir_statement(l->b, IR_SET, chosen, then));
    ir_append(l->b, otherwise_code, ir_statement(l->b, IR_SET, chosen, otherwise));
    lower_emit(l, ir_if(l->b, test, then_code, otherwise_code));
    return ir_use(l->b, chosen);
}

static IrNode *is_case(Lower *l, LLVMValueRef value, LLVMValueRef label)
{
    IrNodes parts = import_parts(l, value, SIGN_EITHER), wanted = constants_parts(l, label);
    IrNode *all = NULL;
    for (int i = 0; i < parts.count; i++) {
        IrNode *one =
            lower_binary(l, IR_EQ, parts.at[i], lower_cast(l, parts.at[i]->type, wanted.at[i]));
        all = all ? lower_binary(l, IR_AND, all, one) : one;
    }
    return all;
}

IrNode *values_term(Lower *l, const Term *term, Sign sign)
{
    LIST_FOR (step, term->steps) values_write_step(l, *step);
    switch (term->kind) {
    case TERM_VALUE: return import_with_sign(l, values_parts(l, term->value, sign).at[0], sign);
    case TERM_TRUTH: return ir_bool(l->b, term->number);
    case TERM_CHOICE: return write_choice(l, term, sign);
    case TERM_STATE:
        return ir_binary(l->b, IR_EQ, ir_use(l->b, term->state),
                         ir_number(l->b, term->state->type, term->number));
    case TERM_BELOW: {
        IrNode *value = import_scalar(l, term->value, SIGN_SIGNED);
        return lower_binary(l, IR_LT, value, import_scalar(l, term->cases.at[0], SIGN_SIGNED));
    }
    default: break;
    }
    IrNode *any = NULL;
    LIST_FOR (label, term->cases) {
        IrNode *one = is_case(l, term->value, *label);
        any = any ? lower_binary(l, IR_OR, any, one) : one;
    }
    return any;
}

/* ---- Values ---- */

static IrNodes only(Lower *l, IrNode *part)
{
    IrNodes parts = {0};
    LIST_PUSH(l->arena, parts, part);
    return parts;
}

static IrNodes undefined(Lower *l, LLVMValueRef value)
{
    PartTypes types = import_part_types(l, LLVMTypeOf(value));
    const char *name = variables_name_of(l->code, value).name;
    IrNodes parts = {0};
    LIST_FOR (part, types)
        LIST_PUSH(l->arena, parts, ir_use(l->b, lower_variable(l, name, part->type, NULL)));
    return parts;
}

bool values_is_undefined(LLVMValueRef value)
{
    return LLVMIsUndef(value) || starts_with(llvm_callee_name(value), BITCODE_UNDEFINED);
}

static IrNodes compute_anywhere(Lower *l, LLVMValueRef instruction, Sign wanted)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMPHI: {
        const Term *term = map_get(&l->body->graph.choices, instruction);
        if (term->kind == TERM_VALUE) return values_parts(l, term->value, wanted);
        Sign sign = signs_of_value(l, instruction);
        return only(l, values_term(l, term, sign ? sign : wanted));
    }
    case LLVMCallBr:
    case LLVMCall: return import_call(l, instruction);
    case LLVMLoad:
    case LLVMStore:
        if (LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic)
            return import_atomic(l, instruction);
        if (LLVMIsALoadInst(instruction)) return memory_load(l, instruction, wanted);
        memory_store(l, instruction);
        return (IrNodes){0};
    case LLVMFence:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return import_atomic(l, instruction);
    default: return operators_compute(l, instruction, wanted);
    }
}

static IrNodes compute(Lower *l, LLVMValueRef instruction, Sign wanted)
{
    Place outer = l->b->place;
    values_go_to(l, instruction);
    IrNodes parts = compute_anywhere(l, instruction, wanted);
    l->b->place = outer;
    return parts;
}

IrNodes values_parts(Lower *l, LLVMValueRef value, Sign wanted)
{
    if (values_is_undefined(value)) return undefined(l, value);
    if (LLVMIsAConstant(value)) return constants_parts(l, value);
    Slot *slot = phis_leader(slot_of(l, value));
    if (slot->is_folded) return compute(l, value, wanted);
    IrNodes parts = {0};
    LIST_FOR (part, slot->parts) LIST_PUSH(l->arena, parts, lower_again(l, *part));
    LIST_FOR (var, slot->vars) LIST_PUSH(l->arena, parts, ir_use(l->b, *var));
    return parts;
}

static IrNode *sign_extended(Lower *l, IrNode *part, int bits)
{
    int spare = 8 * ir_size_bytes(part->type) - bits;
    if (!ir_is_integer(part->type) || spare <= 0) return part;
    part = lower_binary(l, IR_SHL, part, ir_number(l->b, part->type, spare));
    return lower_binary(l, IR_SHR, part, ir_number(l->b, part->type, spare));
}

IrNodes import_parts(Lower *l, LLVMValueRef value, Sign sign)
{
    IrNodes parts = values_parts(l, value, sign);
    PartTypes types =
        sign == SIGN_SIGNED ? import_part_types(l, LLVMTypeOf(value)) : (PartTypes){0};
    for (int i = 0; i < parts.count; i++) {
        parts.at[i] = import_with_sign(l, parts.at[i], sign);
        if (types.count) parts.at[i] = sign_extended(l, parts.at[i], types.at[i].bits);
    }
    return parts;
}

IrNode *import_scalar(Lower *l, LLVMValueRef value, Sign sign)
{
    IrNodes parts = import_parts(l, value, sign);
    if (parts.count != 1)
        lower_fail(l, l->b->place,
                   "device code cannot do this with a vector, a struct or an integer of more than "
                   "64 bits; use a plain number");
    return parts.at[0];
}

/* ---- Steps ---- */

void values_declare(Lower *l, Slot *slot)
{
    bool is_alloca = LLVMIsAAllocaInst(slot->value);
    if (is_alloca && !slot->variable_type) {
        memory_declare_array(l, slot);
        return;
    }
    ValueName name = variables_name_of(l->code, slot->value);
    Sign sign = signs_of_variable(l, slot->value);
    PartTypes types =
        import_part_types(l, is_alloca ? slot->variable_type : LLVMTypeOf(slot->value));
    LIST_FOR (part, types) {
        IrType type = import_type_with_sign(part->type, sign);
        if (is_alloca && sign == SIGN_BOOL && type.scalar == IR_U8) type = ir_type(IR_BOOL);
        LIST_PUSH(l->arena, slot->vars, lower_variable(l, name.name, type, NULL));
    }
}

void values_write_step(Lower *l, LLVMValueRef step)
{
    Slot *slot = slot_of(l, step);
    if (slot->is_folded || values_is_undefined(step)) return;
    if (!slot->users.count && plan_has_no_effect(step)) return;
    values_go_to(l, step);
    LLVMValueRef object = LLVMIsAAllocaInst(step) ? step : llvm_lifetime_of(step, NULL);
    if (object) {
        Slot *declared = slot_of(l, object);
        if (declared && declared->declared_by == step) values_declare(l, declared);
        return;
    }
    ValueName name = variables_name_of(l->code, step);
    IrNodes parts = compute(l, step, signs_of_variable(l, step));
    if (!slot->users.count) return;
    if (parts.count != import_part_types(l, LLVMTypeOf(step)).count)
        lower_fail(l, l->b->place, "this has no value on the device; use it as a statement alone");
    for (int i = 0; i < parts.count; i++) {
        IrVar *var = slot->vars.count ? slot->vars.at[i] : NULL;
        if (var)
            lower_emit(l, ir_statement(l->b, IR_SET, var, lower_cast(l, var->type, parts.at[i])));
        else
            LIST_PUSH(l->arena, slot->parts,
                      lower_pin(l, name.name, import_with_sign(l, parts.at[i], name.sign)));
    }
}

/* Flattens a module into instructions. Slots are handed out like a stack, by scope. */
#include "ir/interp/code.h"

#include "ir/interp/memory.h"
#include "ir/tree.h"
#include "ir/verify.h"

typedef struct Label {
    int array_count;
    LIST(int) exits;
} Label;

typedef struct Flattener {
    IrCode *code;
    Routine *routine;
    int slot_count, array_count; /* how many are in scope */
    Label **labels;              /* by the id of the block's variable */
    bool calls_may_wait;
} Flattener;

static int here(const Flattener *f)
{
    return f->code->instructions.count;
}

static int emit(Flattener *f, Instruction instruction)
{
    LIST_PUSH(f->code->arena, f->code->instructions, instruction);
    return here(f) - 1;
}

static void patch_jump_to_here(Flattener *f, int jump)
{
    f->code->instructions.at[jump].target = here(f);
}

static Operand take_slots(Flattener *f, int count)
{
    f->slot_count += count;
    if (f->slot_count > f->routine->slot_count) f->routine->slot_count = f->slot_count;
    return f->slot_count - count;
}

static Operand declare(Flattener *f, const IrVar *var)
{
    return f->code->operands[var->id] = take_slots(f, var->type.lanes);
}

static Operand constant(IrCode *code, IrValue value)
{
    LIST_PUSH(code->arena, code->constants, {.value = value});
    return ~(code->constants.count - 1);
}

static void compute_into(Flattener *f, Operand out, const IrNode *expr);

/* Emits code for the expression, and returns the operand that will hold its value. Expressions have
 * no side effects, so a variable's own slot is used without a copy. */
static Operand compute(Flattener *f, const IrNode *expr)
{
    if (expr->op == IR_CONST) return constant(f->code, expr->value);
    if (expr->op == IR_INDEPENDENT) return constant(f->code, (IrValue){0});
    if (expr->op == IR_VAR) return f->code->operands[expr->var->id];
    if (expr->op == IR_LANE) return compute(f, ir_kid(expr, 0)) + (int)expr->number;
    Operand out = take_slots(f, expr->type.lanes);
    compute_into(f, out, expr);
    return out;
}

static void move(Flattener *f, Operand out, Operand in, IrType type)
{
    emit(f, (Instruction){DO_MOVE, type, out, {in}});
}

static void select_into(Flattener *f, Operand out, const IrNode *select)
{
    Operand condition = compute(f, ir_kid(select, 0));
    int branch = emit(f, (Instruction){DO_BRANCH, .in = {condition}, .node = select});
    compute_into(f, out, ir_kid(select, 1));
    int jump = emit(f, (Instruction){DO_JUMP});
    patch_jump_to_here(f, branch);
    compute_into(f, out, ir_kid(select, 2));
    patch_jump_to_here(f, jump);
    emit(f, (Instruction){DO_CHECK_SELECT, select->type, out, {condition}});
}

static Opcode opcode_of(const IrNode *node)
{
    switch (node->op) {
    case IR_BITCAST: return DO_REPACK;
    case IR_ANY: return DO_ANY;
    case IR_LOAD: return DO_LOAD;
    case IR_STORE: return DO_STORE;
    case IR_ARRAY: return DO_ARRAY;
    default: return node->kids.count ? DO_APPLY : DO_GEOMETRY;
    }
}

/* One instruction, with the node's kids as its operands. */
static void operate_into(Flattener *f, Operand out, const IrNode *node)
{
    IrType type = node->op == IR_STORE ? ir_kid(node, 1)->type : node->type;
    Instruction instruction = {opcode_of(node), type, out, .count = node->kids.count, .node = node};
    for (int i = 0; i < node->kids.count; i++) instruction.in[i] = compute(f, ir_kid(node, i));
    emit(f, instruction);
}

static void compute_into(Flattener *f, Operand out, const IrNode *expr)
{
    int outer_slots = f->slot_count;
    if (expr->op == IR_CONST || expr->op == IR_INDEPENDENT || expr->op == IR_VAR ||
        expr->op == IR_LANE) {
        move(f, out, compute(f, expr), expr->type);
    } else if (expr->op == IR_SPLAT) {
        Operand scalar = compute(f, ir_kid(expr, 0));
        for (int i = 0; i < expr->type.lanes; i++) move(f, out + i, scalar, ir_kid(expr, 0)->type);
    } else if (expr->op == IR_VECTOR) {
        for (int i = 0; i < expr->type.lanes; i++) compute_into(f, out + i, ir_kid(expr, i));
    } else if (expr->op == IR_SELECT && ir_kid(expr, 0)->type.lanes == 1) {
        select_into(f, out, expr);
    } else {
        operate_into(f, out, expr);
    }
    f->slot_count = outer_slots;
}

/* Puts the values of all kids in consecutive slots. */
static Instruction with_arguments(Flattener *f, Opcode opcode, const IrNode *s)
{
    Instruction instruction = {opcode, .in = {f->slot_count}, .node = s};
    LIST_FOR (arg, s->kids) compute_into(f, take_slots(f, (*arg)->type.lanes), *arg);
    instruction.count = f->slot_count - instruction.in[0];
    return instruction;
}

static void flatten(Flattener *f, const IrNode *s);

static void release_arrays(Flattener *f, int keep)
{
    if (f->array_count > keep) emit(f, (Instruction){DO_RELEASE, .count = keep});
}

static void flatten_block(Flattener *f, const IrNode *block)
{
    Label label = {.array_count = f->array_count};
    if (block->var) f->labels[block->var->id] = &label;
    LIST_FOR (kid, block->kids) flatten(f, *kid);
    release_arrays(f, label.array_count);
    f->array_count = label.array_count;
    LIST_FOR (exit, label.exits) patch_jump_to_here(f, *exit);
    if (block->var) f->labels[block->var->id] = NULL;
}

static void flatten_exit(Flattener *f, const IrNode *s)
{
    Label *label = f->labels[s->var->id];
    release_arrays(f, label->array_count);
    LIST_PUSH(f->code->arena, label->exits, emit(f, (Instruction){DO_JUMP}));
}

static void flatten_if(Flattener *f, const IrNode *s)
{
    int jump = emit(f, (Instruction){DO_BRANCH, .in = {compute(f, ir_kid(s, 0))}, .node = s});
    flatten(f, ir_kid(s, 1));
    if (ir_kid(s, 2)->kids.count) {
        int branch = jump;
        jump = emit(f, (Instruction){DO_JUMP});
        patch_jump_to_here(f, branch);
        flatten(f, ir_kid(s, 2));
    }
    patch_jump_to_here(f, jump);
}

static void flatten_for(Flattener *f, const IrNode *loop)
{
    IrNode *body = ir_body(loop);
    bool may_wait = loop->role == IR_ITEM &&
                    (ir_find(body, IR_BARRIER) || (f->calls_may_wait && ir_find(body, IR_CALL)));
    Instruction step = {may_wait ? DO_FORK : DO_ENTER, loop->var->type, declare(f, loop->var),
                        .count = f->array_count, .node = loop};
    step.in[0] = take_slots(f, 1);
    compute_into(f, step.out, ir_kid(loop, 0));
    compute_into(f, step.in[0], ir_kid(loop, 1));
    int enter = emit(f, step);
    flatten(f, body);
    step.opcode = may_wait ? DO_JOIN : DO_NEXT;
    step.target = enter + 1;
    emit(f, step);
    patch_jump_to_here(f, enter);
}

/* Nothing runs between the load and the store, which makes them atomic. */
static void flatten_atomic(Flattener *f, const IrNode *s, Operand old)
{
    const IrNode *value = ir_kid(s, 1);
    Operand pointer = compute(f, ir_kid(s, 0));
    emit(f, (Instruction){DO_LOAD, value->type, old, {pointer}, .node = s});
    if (value->op == IR_VAR && value->var == s->var) return;
    emit(f, (Instruction){DO_STORE, value->type, .in = {pointer, compute(f, value)}, .node = s});
}

static void flatten_call(Flattener *f, const IrNode *s, Operand result)
{
    Instruction call = with_arguments(f, DO_CALL, s);
    call.out = result;
    call.target = code_routine_index(f->code, s->callee);
    emit(f, call);
}

/* If the statement declares a variable for the statements after it, `out` is that variable's
 * slot. */
static void flatten_into(Flattener *f, const IrNode *s, Operand out)
{
    int start = here(f);
    switch (s->op) {
    case IR_BLOCK: flatten_block(f, s); break;
    case IR_LET:
    case IR_DECLARE:
        if (s->kids.count)
            compute_into(f, out, ir_kid(s, 0));
        else
            emit(f, (Instruction){DO_UNDEFINE, s->var->type, out, .node = s});
        break;
    case IR_SET:
        move(f, f->code->operands[s->var->id], compute(f, ir_kid(s, 0)), s->var->type);
        break;
    case IR_ARRAY:
        operate_into(f, out, s);
        f->array_count++;
        break;
    case IR_STORE: operate_into(f, out, s); break;
    case IR_ATOMIC: flatten_atomic(f, s, out); break;
    case IR_IF: flatten_if(f, s); break;
    case IR_FOR: flatten_for(f, s); break;
    case IR_LOOP:
        flatten(f, ir_body(s));
        emit(f, (Instruction){DO_JUMP, .target = start});
        break;
    case IR_EXIT: flatten_exit(f, s); break;
    case IR_CALL: flatten_call(f, s, out); break;
    case IR_RETURN: emit(f, with_arguments(f, DO_RETURN, s)); break;
    case IR_PRINT: emit(f, with_arguments(f, DO_PRINT, s)); break;
    default: emit(f, (Instruction){s->op == IR_BARRIER ? DO_BARRIER : DO_TRAP, .node = s}); break;
    }
}

static void flatten(Flattener *f, const IrNode *s)
{
    bool declares = ir_declared(s) && s->op != IR_BLOCK && s->op != IR_FOR;
    Operand out = declares ? declare(f, s->var) : 0;
    int outer_slots = f->slot_count;
    flatten_into(f, s, out);
    f->slot_count = outer_slots;
}

static void flatten_func(Flattener *f, const IrFunc *func, Routine *routine)
{
    f->routine = routine;
    f->slot_count = 0;
    routine->entry = here(f);
    LIST_FOR (param, func->params) declare(f, *param);
    flatten(f, func->body);

    /* As in C, a function may end without a value, so long as nobody uses it. */
    Operand result = take_slots(f, func->result.lanes);
    emit(f, (Instruction){DO_UNDEFINE, func->result, result, .node = func->body});
    emit(f, (Instruction){DO_RETURN, .in = {result}, .node = func->body});
}

int code_routine_index(const IrCode *code, const IrFunc *func)
{
    int index = 0;
    while (code->module->funcs.at[index] != func) index++;
    return index;
}

static bool is_runnable(const IrModule *module, Error *err)
{
    LIST_FOR (symbol, module->symbols)
        if ((*symbol)->kind == IR_VAR_GLOBAL)
            return error_set(err, "the global '%s' has not been linked", (*symbol)->name);
    LIST_FOR (func, module->funcs) {
        if (!(*func)->body)
            return error_at(err, (*func)->place, "'%s' has not been linked", (*func)->name);
        const IrNode *launch = ir_find((*func)->body, IR_LAUNCH);
        if (launch)
            return error_at(err, launch->place, "the interpreter runs kernels, not drivers");
    }
    return ir_verify(module, err);
}

static bool place_tables(IrCode *code, Error *err)
{
    LIST_FOR (symbol, code->module->symbols) {
        const IrVar *table = *symbol;
        size_t size_bytes = (size_t)table->size_bytes;
        uint64_t address;
        if (!memory_add(code->memory, REGION_TABLE, size_bytes, &address, err)) return false;
        code->operands[table->id] = constant(code, ir_integer_value(IR_PTR, address));
        if (!ir_memory_write(code->memory, address, table->data, size_bytes, err)) return false;
    }
    return true;
}

IrCode *ir_code_new(const IrModule *linked, IrMemory *memory, Error *err)
{
    if (!is_runnable(linked, err)) return NULL;
    Arena *arena = arena_new();
    IrCode *code = NEW(arena, IrCode);
    *code =
        (IrCode){arena, linked, memory, .routines = NEW_ARRAY(arena, Routine, linked->funcs.count),
                 .operands = NEW_ARRAY(arena, Operand, linked->var_count)};
    if (!place_tables(code, err)) {
        ir_code_free(code);
        return NULL;
    }
    Flattener f = {.code = code, .labels = NEW_ARRAY(arena, Label *, linked->var_count)};
    LIST_FOR (func, linked->funcs)
        if (!(*func)->is_kernel && ir_find((*func)->body, IR_BARRIER)) f.calls_may_wait = true;
    for (int i = 0; i < linked->funcs.count; i++)
        flatten_func(&f, linked->funcs.at[i], &code->routines[i]);
    return code;
}

void ir_code_free(IrCode *code)
{
    if (!code) return;
    LIST_FOR (table, code->module->symbols) {
        Operand operand = code->operands[(*table)->id];
        if (operand < 0) ir_memory_release(code->memory, code->constants.at[~operand].value.u);
    }
    arena_free(code->arena);
}

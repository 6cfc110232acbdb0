/* before: kernel k(a, b, c, d) { S }
 * after:  kernel k(a, b, packed) { let c = packed[0]; let d = packed[1]; S } */
#include "opt/adapt/pack_parameters.h"

#include "opt/edit.h"

static int words_of(ArgumentLimits limits, IrType type)
{
    return type.scalar == IR_PTR ? limits.pointer_words : 1;
}

bool pack_is_needless(const IrFunc *func, ArgumentLimits limits)
{
    int words = 0;
    LIST_FOR (param, func->params) words += words_of(limits, (*param)->type);
    return !func->is_kernel || !limits.argument_words || words <= limits.argument_words;
}

/* The block at whose start the loads go. On a GPU only arrays stand outside the item loop. */
static IrNode *code_of(ArgumentLimits limits, Arena *arena, IrFunc *kernel)
{
    IrNodes loops = {0};
    edit_loops_with_role(arena, kernel->body, IR_ITEM, &loops);
    return limits.execution == IR_LOCKSTEP ? ir_body(loops.at[0]) : kernel->body;
}

static void mark_uses(const IrNode *tree, const IrNode *skipped, bool *is_used)
{
    if (tree == skipped) return;
    if (tree->op == IR_VAR) is_used[tree->var->id] = true;
    LIST_FOR (kid, tree->kids) mark_uses(*kid, skipped, is_used);
}

/* Parameters that are used outside `code` cannot be loaded, so they are always passed. Pointers get
 * the remaining room first, because a device's compiler knows more about them as parameters. */
static PackedParameters choose(IrModule *module, const IrFunc *kernel, const IrNode *code,
                               ArgumentLimits limits)
{
    PackedParameters chosen = {0};
    enum { MUST_PASS, POINTER, NUMBER, RANKS };
    bool *is_used = NEW_ARRAY(module->arena, bool, module->var_count);
    bool *is_used_outside = NEW_ARRAY(module->arena, bool, module->var_count);
    mark_uses(kernel->body, NULL, is_used);
    mark_uses(kernel->body, code, is_used_outside);
    int room = limits.argument_words - limits.pointer_words;
    for (int rank = 0; rank < RANKS; rank++) {
        for (int i = 0; i < kernel->params.count; i++) {
            const IrVar *param = kernel->params.at[i];
            int own_rank = is_used_outside[param->id]     ? MUST_PASS
                           : param->type.scalar == IR_PTR ? POINTER
                                                          : NUMBER;
            if (!is_used[param->id] || own_rank != rank) continue;
            room -= words_of(limits, param->type);
            if (room >= 0 || rank == MUST_PASS)
                LIST_PUSH(module->arena, chosen.passed, i);
            else
                LIST_PUSH(module->arena, chosen.packed, i);
        }
    }
    return chosen;
}

PackedParameters pack_parameters(IrModule *module, IrFunc *kernel, ArgumentLimits limits)
{
    Arena *arena = module->arena;
    IrBuilder b = {module, kernel->place};
    IrNode *code = code_of(limits, arena, kernel);
    PackedParameters chosen = choose(module, kernel, code, limits);

    IrVars all = kernel->params;
    IrVar *block = ir_var_new(&b, "packed", IR_VAR_FIXED, ir_type(IR_PTR));
    kernel->params = (IrVars){0};
    LIST_FOR (position, chosen.passed) LIST_PUSH(arena, kernel->params, all.at[*position]);
    LIST_PUSH(arena, kernel->params, block);
    IrNode *loads = ir_block(&b, NULL);
    for (int i = 0; i < chosen.packed.count; i++) {
        IrVar *param = all.at[chosen.packed.at[i]];
        param->buffer = param->align_bytes = 0;
        IrNode *word = ir_index(&b, ir_use(&b, block), ir_i64(&b, i), sizeof(uint64_t));
        ir_append(&b, loads, ir_statement(&b, IR_LET, param, ir_load(&b, param->type, word)));
    }
    edit_insert(&b, code, 0, loads);
    edit_flatten(arena, code);
    return chosen;
}

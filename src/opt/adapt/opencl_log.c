/* A print claims room for its record with an atomic, and writes it if it fits. A trap notes its
 * message in the header and returns. */
#include "opt/adapt/opencl_log.h"

#include "opt/edit.h"

static IrNode *word_at(IrBuilder *b, const IrNode *log, IrNode *index)
{
    return ir_index(b, ir_clone(b, log), index, sizeof(uint64_t));
}

static IrNode *as_word(IrBuilder *b, IrNode *value)
{
    if (value->type.scalar == IR_F64) return IR_NODE(b, IR_BITCAST, ir_type(IR_U64), value);
    return ir_cast(b, ir_type(IR_U64), value);
}

static IrNode *print_record(IrBuilder *b, const IrNode *log, const IrNode *print, int position)
{
    int words = 1 + print->kids.count;
    IrVar *used = ir_var_new(b, "logged", IR_VAR_FIXED, ir_type(IR_U32));
    IrNode *claim =
        IR_NODE(b, IR_ATOMIC, ir_type(IR_VOID), word_at(b, log, ir_i64(b, LOG_WORD_USED)),
                ir_binary(b, IR_ADD, ir_use(b, used), ir_number(b, used->type, words)));
    claim->var = used;
    IrNode *stores = ir_block(b, NULL);
    for (int i = 0; i < words; i++) {
        IrNode *index = edit_with(b, IR_ADD, ir_cast(b, ir_type(IR_I64), ir_use(b, used)),
                                  LOG_HEADER_WORDS + i);
        IrNode *value = i ? ir_clone(b, ir_kid(print, i - 1)) : ir_i64(b, position);
        ir_append(b, stores, ir_store(b, word_at(b, log, index), as_word(b, value)));
    }
    IrNode *capacity = ir_load(b, used->type, word_at(b, log, ir_i64(b, LOG_WORD_CAPACITY)));
    IrNode *fits = ir_binary(b, IR_LE, ir_use(b, used), edit_with(b, IR_SUB, capacity, words));
    return EDIT_BLOCK(b, claim, ir_if(b, fits, stores, NULL));
}

static IrNode *trap_record(IrBuilder *b, const IrNode *log, int position)
{
    IrNode *mark =
        ir_store(b, word_at(b, log, ir_i64(b, LOG_WORD_TRAP)), as_word(b, ir_i64(b, position + 1)));
    return EDIT_BLOCK(b, mark, ir_statement(b, IR_RETURN, NULL, NULL));
}

void opencl_lower_messages(IrBuilder *b, IrNode *body, const IrNode *log, IrNodes *messages)
{
    IrNodes found = {0};
    ir_collect(b->module->arena, body, IR_PRINT, &found);
    ir_collect(b->module->arena, body, IR_TRAP, &found);
    LIST_FOR (s, found) {
        IrNode *message = edit_take(b, *s);
        b->place = message->place;
        **s = message->op == IR_TRAP ? *trap_record(b, log, messages->count)
                                     : *print_record(b, log, message, messages->count);
        LIST_PUSH(b->module->arena, *messages, message);
    }
}

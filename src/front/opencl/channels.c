/* Lowers the channels of Altera's and Intel's FPGA SDK to ring buffers in global memory; see
 * ir/channel.h. The prelude turns each call into one like __channel_read(&channels[i], &value). */
#include "front/opencl/dialect.h"

#include "ir/channel.h"

#include <stddef.h>
#include <string.h>

/* The calls take the whole array of channels, the index of one, and the address of the value. */
#define INDEXED "troika.channel"

enum { MOST_DEPTH = 1 << 20 };

/* The sizes of one channel of an array. */
typedef struct Ring {
    LLVMTypeRef element;
    int64_t element_bytes, head_bytes, size_bytes, depth;
} Ring;

bool opencl_is_channel(Lower *l, LLVMValueRef global)
{
    return LLVMIsAGlobalVariable(global) && opencl_attribute(l, global, "channel") > 0;
}

static int64_t size_of(Lower *l, LLVMTypeRef type)
{
    return (int64_t)LLVMABISizeOfType(l->code->layout, type);
}

static LLVMTypeRef element_of(LLVMValueRef channels)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(channels);
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind) type = LLVMGetElementType(type);
    return type;
}

/* ---- Which channel a call names ---- */

static LLVMValueRef long_number(Lower *l, int64_t number)
{
    return LLVMConstInt(LLVMInt64TypeInContext(l->code->context), (uint64_t)number, true);
}

/* Adds to `index` the channels that an address of `c[i][j]` lies beyond `c`. */
static LLVMValueRef channels_before(Lower *l, LLVMValueRef address, int64_t element_bytes,
                                    LLVMValueRef index)
{
    if (llvm_opcode(address) != LLVMGetElementPtr) return index;
    index = channels_before(l, LLVMGetOperand(address, 0), element_bytes, index);
    LLVMBuilderRef builder = l->code->builder;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        if (i > 1 && LLVMGetTypeKind(type) != LLVMArrayTypeKind) break;
        if (i > 1) type = LLVMGetElementType(type);
        LLVMValueRef step = LLVMBuildIntCast2(builder, LLVMGetOperand(address, (unsigned)i),
                                              LLVMTypeOf(index), true, "");
        step =
            LLVMIsAConstantInt(step)
                ? long_number(l, LLVMConstIntGetSExtValue(step) * size_of(l, type) / element_bytes)
                : LLVMBuildNSWMul(builder, step, long_number(l, size_of(l, type) / element_bytes),
                                  "");
        index = LLVMBuildNSWAdd(builder, index, step, "");
    }
    return index;
}

void opencl_rewrite_channels(Lower *l, LLVMValueRef function)
{
    LlvmValues all = llvm_instructions(l->arena, function);
    LIST_FOR (each, all) {
        LLVMValueRef call = *each;
        if (!starts_with(llvm_callee_name(call), "__channel_")) continue;
        LLVMValueRef address = LLVMGetOperand(call, 0), channels = llvm_base_of(address);
        if (!opencl_is_channel(l, channels)) continue;
        LLVMPositionBuilderBefore(l->code->builder, call);
        LLVMValueRef args[] = {
            channels,
            channels_before(l, address, size_of(l, element_of(channels)), long_number(l, 0)),
            LLVMGetOperand(call, 1)};
        const char *name = arena_printf(l->arena, INDEXED "%s", llvm_callee_name(call));
        llvm_replace(call, llvm_call_before(l->code, call, name, LLVMTypeOf(call), args,
                                            COUNT_OF(args), false));
    }
}

/* ---- Rings ---- */

/* A channel without a depth holds one element. */
static Ring ring_of(Lower *l, LLVMValueRef channels)
{
    Ring ring = {element_of(channels), size_of(l, element_of(channels)), sizeof(ChannelHead),
                 .depth = opencl_attribute(l, channels, "depth")};
    if (ring.depth > MOST_DEPTH)
        lower_fail(l, debug_variable(l, channels).place, "a channel holds at most %d elements",
                   MOST_DEPTH);
    if (ring.depth < 1) ring.depth = 1;
    if (LLVMGetAlignment(channels) > ring.head_bytes) ring.head_bytes = LLVMGetAlignment(channels);
    int64_t unit = ring.head_bytes;
    ring.size_bytes = unit + (ring.depth * ring.element_bytes + unit - 1) / unit * unit;
    return ring;
}

static IrNode *global_of(Lower *l, LLVMValueRef channels, const Ring *ring)
{
    IrVar *global = map_get(&opencl_of(l)->globals, channels);
    if (global) return ir_use(l->b, global);
    const char *name = llvm_name(channels);
    global = ir_global_new(l->b, arena_printf(l->arena, CHANNEL_GLOBAL "%s", name));
    map_put(l->arena, &opencl_of(l)->globals, channels, global);
    int64_t count = size_of(l, LLVMGlobalGetValueType(channels)) / ring->element_bytes;
    json_array_append_new(opencl_of(l)->channels,
                          json_pack("{sssIsI}", "name", name, "count", (json_int_t)count,
                                    "size_bytes", (json_int_t)ring->size_bytes));
    return ir_use(l->b, global);
}

static IrNode *head_field(Lower *l, const IrNode *ring, size_t offset)
{
    return ir_index(l->b, lower_again(l, ring), ir_i64(l->b, (int64_t)offset), 1);
}

static IrNode *read_field(Lower *l, const IrNode *ring, size_t offset)
{
    return ir_load(l->b, ir_type(IR_I32), head_field(l, ring, offset));
}

static IrNode *is_ready(Lower *l, const IrNode *ring, int64_t depth, bool writes)
{
    return ir_binary(l->b, IR_NE, read_field(l, ring, offsetof(ChannelHead, count)),
                     ir_number(l->b, ir_type(IR_I32), writes ? depth : 0));
}

static IrFunc *wait_function(Lower *l)
{
    LIST_FOR (func, l->b->module->funcs)
        if (!strcmp((*func)->name, CHANNEL_WAIT)) return *func;
    IrFunc *wait = ir_func_new(l->b, CHANNEL_WAIT, ir_type(IR_VOID));
    LIST_PUSH(l->arena, wait->params, ir_var_new(l->b, "channel", IR_VAR_FIXED, ir_type(IR_PTR)));
    LIST_PUSH(l->arena, wait->params, ir_var_new(l->b, "writes", IR_VAR_FIXED, ir_type(IR_BOOL)));
    wait->body = ir_block(l->b, NULL);
    return wait;
}

/* Waits until the channel is ready. A non-blocking access yields once instead, so that a loop which
 * polls lets the other kernels run. */
static void await(Lower *l, const IrNode *ring, int64_t depth, bool writes, bool blocks)
{
    IrBuilder *b = l->b;
    IrNode *whole = ir_block(b, ir_label_new(b, "ready")),
           *repeat = blocks ? ir_loop(b, NULL) : NULL;
    IrNode *body = blocks ? ir_body(repeat) : whole;
    IrNode *wait = IR_NODE(b, IR_CALL, ir_type(IR_VOID),
                           blocks ? lower_again(l, ring) : ir_number(b, ir_type(IR_PTR), 0),
                           ir_bool(b, writes));
    wait->callee = wait_function(l);
    ir_append(b, body,
              ir_if(b, is_ready(l, ring, depth, writes), ir_statement(b, IR_EXIT, whole->var, NULL),
                    NULL));
    ir_append(b, body, wait);
    if (blocks) ir_append(b, whole, repeat);
    lower_emit(l, whole);
}

static IrNode *wrapped(Lower *l, IrNode *slot, int64_t depth)
{
    IrBuilder *b = l->b;
    slot = lower_pin(l, "slot", slot);
    IrNode *limit = ir_number(b, slot->type, depth);
    return ir_select(b, ir_binary(b, IR_LT, lower_again(l, slot), lower_again(l, limit)),
                     lower_again(l, slot), ir_binary(b, IR_SUB, slot, limit));
}

/* A struct is copied as words, since LLVM's type for a union does not cover all its members. */
static void copy_element(Lower *l, const Ring *ring, const IrNode *to, const IrNode *from)
{
    IrBuilder *b = l->b;
    IrType word = import_storage_element(l, ring->element);
    int64_t word_bytes = ir_size_bytes(word);
    for (int64_t i = 0; i < ring->element_bytes / word_bytes; i++) {
        IrNode *value =
            ir_load(b, word, lower_index(l, ir_clone(b, from), ir_i64(b, i), word_bytes));
        lower_emit(l,
                   ir_store(b, lower_index(l, ir_clone(b, to), ir_i64(b, i), word_bytes), value));
    }
}

static void transfer(Lower *l, const Ring *ring, const IrNode *head, const IrNode *value,
                     bool writes)
{
    IrBuilder *b = l->b;
    IrNode *first = lower_pin(l, "first", read_field(l, head, offsetof(ChannelHead, first)));
    IrNode *count = lower_pin(l, "count", read_field(l, head, offsetof(ChannelHead, count)));
    IrNode *one = ir_number(b, first->type, 1);
    IrNode *next = wrapped(
        l, ir_binary(b, IR_ADD, lower_again(l, first), lower_again(l, writes ? count : one)),
        ring->depth);
    IrNode *slot = lower_index(l, head_field(l, head, (size_t)ring->head_bytes),
                               writes ? next : first, ring->element_bytes);
    copy_element(l, ring, writes ? slot : value, writes ? value : slot);
    if (!writes)
        lower_emit(l, ir_store(b, head_field(l, head, offsetof(ChannelHead, first)), next));
    lower_emit(l, ir_store(b, head_field(l, head, offsetof(ChannelHead, count)),
                           ir_binary(b, writes ? IR_ADD : IR_SUB, count, one)));
}

bool opencl_channel_call(Lower *l, Call *call)
{
    if (starts_with(call->name, "__channel_"))
        lower_fail(l, l->b->place,
                   "this is not a channel; declare it with `channel`, outside all functions");
    if (!starts_with(call->name, INDEXED)) return false;
    bool writes = strstr(call->name, "write"), blocks = !strstr(call->name, "try");
    Ring ring = ring_of(l, call_operand(call, 0));
    IrNode *head = lower_pin(l, "channel",
                             lower_index(l, global_of(l, call_operand(call, 0), &ring),
                                         call_argument(l, call, 1, SIGN_SIGNED), ring.size_bytes));
    IrNode *value = lower_pin(l, "element", call_argument(l, call, 2, SIGN_EITHER));
    await(l, head, ring.depth, writes, blocks);
    IrNode *succeeds =
        blocks ? ir_bool(l->b, true) : lower_pin(l, "ready", is_ready(l, head, ring.depth, writes));
    IrNode *outer = l->block;
    lower_open_if(l, lower_again(l, succeeds));
    transfer(l, &ring, head, value, writes);
    lower_enter(l, outer);
    call_returns(l, call, succeeds);
    return true;
}

/* Lowers the channels of Altera's and Intel's FPGA SDK to ring buffers in global memory; see
 * ir/channel.h. The prelude turns each call into one like __channel_read(&channel, &value). */
#include "front/opencl/dialect.h"

#include "ir/channel.h"

#include <stddef.h>
#include <string.h>

enum { MOST_DEPTH = 1 << 20 };

/* A channel without a depth holds one element. */
static int64_t depth_of(Lower *l, const Decl *channel)
{
    int64_t depth = opencl_attribute(l, channel, "depth");
    if (depth > MOST_DEPTH)
        lower_fail(l, channel->place, "a channel holds at most %d elements", MOST_DEPTH);
    return depth < 1 ? 1 : depth;
}

static int64_t head_bytes(const CType *element)
{
    return element->align_bytes > (int)sizeof(ChannelHead) ? element->align_bytes
                                                           : (int64_t)sizeof(ChannelHead);
}

static int64_t ring_bytes(Lower *l, const Decl *channel)
{
    CType *element = ctype_innermost(channel->type);
    int64_t unit = head_bytes(element);
    return unit + (depth_of(l, channel) * element->size_bytes + unit - 1) / unit * unit;
}

static IrNode *global_of(Lower *l, Decl *channel)
{
    IrVar *global = map_get(&l->symbols, channel);
    if (global) return ir_use(l->b, global);
    global = ir_global_new(l->b, arena_printf(l->arena, CHANNEL_GLOBAL "%s", channel->name));
    map_put(l->arena, &l->symbols, channel, global);
    int64_t count = channel->type->size_bytes / ctype_innermost(channel->type)->size_bytes;
    json_array_append_new(opencl_channels(l),
                          json_pack("{sssIsI}", "name", channel->name, "count", (json_int_t)count,
                                    "size_bytes", (json_int_t)ring_bytes(l, channel)));
    return ir_use(l->b, global);
}

bool opencl_channel_variable(Lower *l, Decl *variable, Value *value)
{
    if (!unit_annotation(l->unit, variable->cursor, "channel")) return false;
    lower_fail(l, l->b->place, "the channel '%s' can only be read or written, by its own name",
               variable->name);
}

/* The address of the ring that `c` or `c[i][j]` names. */
static IrNode *ring_of(Lower *l, Node *node, Decl **channel)
{
    node = ast_bare(node);
    if (node->kind == NODE_UNARY && node->op == CXUnaryOperator_AddrOf)
        return ring_of(l, ast_kid(node, 0), channel);
    if (node->kind == NODE_NAME && unit_annotation(l->unit, node->decl->cursor, "channel"))
        return global_of(l, *channel = node->decl);
    if (node->kind != NODE_SUBSCRIPT)
        lower_fail(l, node->place,
                   "this is not a channel; declare it with `channel`, outside all functions");
    IrNode *first = ring_of(l, ast_kid(node, 0), channel);
    int64_t rings = node->type->size_bytes / ctype_innermost(node->type)->size_bytes;
    return ir_index(l->b, first, lower_scalar(l, ast_kid(node, 1), IR_I64),
                    rings * ring_bytes(l, *channel));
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

static void transfer(Lower *l, const IrNode *ring, int64_t depth, Value value, bool writes)
{
    IrBuilder *b = l->b;
    IrNode *first = lower_pin(l, "first", read_field(l, ring, offsetof(ChannelHead, first)));
    IrNode *count = lower_pin(l, "count", read_field(l, ring, offsetof(ChannelHead, count)));
    IrNode *one = ir_number(b, first->type, 1);
    IrNode *next = wrapped(
        l, ir_binary(b, IR_ADD, lower_again(l, first), lower_again(l, writes ? count : one)),
        depth);
    IrNode *elements = head_field(l, ring, (size_t)head_bytes(value.type));
    Value slot =
        value_memory(value.type, lower_advance(l, elements, writes ? next : first, value.type));
    lower_assign(l, writes ? slot : value, writes ? value : slot);
    if (!writes)
        lower_emit(l, ir_store(b, head_field(l, ring, offsetof(ChannelHead, first)), next));
    lower_emit(l, ir_store(b, head_field(l, ring, offsetof(ChannelHead, count)),
                           ir_binary(b, writes ? IR_ADD : IR_SUB, count, one)));
}

bool opencl_channel_call(Lower *l, Node *call, Value *result)
{
    if (!starts_with(call->text, "__channel_")) return false;
    bool writes = strstr(call->text, "write"), blocks = !strstr(call->text, "try");
    Decl *channel;
    IrNode *ring = lower_pin(l, "channel", ring_of(l, ast_kid(call, 0), &channel));
    Value value =
        value_memory(ctype_innermost(channel->type), lower_scalar(l, ast_kid(call, 1), IR_PTR));
    int64_t depth = depth_of(l, channel);
    await(l, ring, depth, writes, blocks);
    IrNode *succeeds =
        blocks ? ir_bool(l->b, true) : lower_pin(l, "ready", is_ready(l, ring, depth, writes));
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    transfer(l, ring, depth, value, writes);
    IrNode *then = lower_enter(l, outer);
    lower_emit(l, ir_if(l->b, lower_again(l, succeeds), then, NULL));
    *result = value_scalar(call->type, succeeds);
    return true;
}

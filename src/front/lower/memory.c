/* Arrays, structs and bit-fields as bytes in memory. */
#include "front/lower/lower.h"

/* Longer arrays are copied and cleared by a loop. */
enum { UNROLLED_ELEMENTS = 16, UNROLLED_BYTES = 128 };

static IrNode *count_of(Lower *l, CType *array)
{
    Value count;
    if (array->count >= 0) return ir_i64(l->b, array->count);
    if (!lower_lookup(l, array, &count))
        lower_fail(l, l->b->place,
                   "the length of '%s' is not known here; spell it out in the declaration that "
                   "device code uses",
                   ctype_name(l->unit, array));
    return count.node;
}

IrNode *lower_size_bytes(Lower *l, CType *type)
{
    if (type->size_bytes >= 0) return ir_i64(l->b, type->size_bytes);
    if (type->kind != CTYPE_ARRAY)
        lower_fail(l, l->b->place, "the size of '%s' is not known on the device; use another type",
                   ctype_name(l->unit, type));
    return lower_binary(l, IR_MUL, count_of(l, type), lower_size_bytes(l, type->element));
}

IrNode *lower_advance(Lower *l, IrNode *pointer, IrNode *index, CType *element)
{
    index = lower_cast(l, ir_type(IR_I64), index);
    for (; element->size_bytes < 0 && element->kind == CTYPE_ARRAY; element = element->element)
        index = lower_binary(l, IR_MUL, index, count_of(l, element));
    int64_t scale = lower_size_bytes(l, element)->value.i, number;
    if (!scale || (ir_is_number(index, &number) && number == 0)) return pointer;
    return ir_index(l->b, pointer, index, scale);
}

static Value as_unaligned(Value part)
{
    part.is_unaligned = true;
    if (ctype_is_scalar(part.type) && part.type->size_bytes > 1) {
        part.kind = VALUE_BITS;
        part.bit_count = 8 * (int)part.type->size_bytes;
    }
    return part;
}

/* A GPU moves the members of a float4 in one access only if it knows how they lie. */
static uint8_t alignment_within(Value whole, int64_t offset_bytes)
{
    /* A typedef often lowers the alignment of a compiler's vector type, so only a struct's counts.
     */
    int64_t known = whole.type->kind == CTYPE_RECORD ? whole.type->align_bytes : 1;
    int64_t bytes = IR_MOST_ACCESS_ALIGNMENT;
    while (bytes > 1 && (offset_bytes % bytes || (bytes > known && bytes > whole.align_bytes)))
        bytes /= 2;
    return (uint8_t)bytes;
}

Value lower_part(Lower *l, Value whole, CType *type, int64_t offset_bytes)
{
    int64_t scale = offset_bytes % type->align_bytes ? 1 : type->align_bytes;
    IrNode *address = lower_address(l, whole);
    if (offset_bytes) address = ir_index(l->b, address, ir_i64(l->b, offset_bytes / scale), scale);
    Value part = value_memory(type, address);
    bool is_unaligned =
        whole.is_unaligned || scale < type->align_bytes || whole.type->align_bytes < scale;
    if (!is_unaligned) part.align_bytes = alignment_within(whole, offset_bytes);
    return is_unaligned ? as_unaligned(part) : part;
}

Value lower_element(Lower *l, Value array, IrNode *index)
{
    CType *type = array.type->element;
    if (array.lanes && index->op == IR_CONST) return vector_lane(l, array, (int)index->value.i);
    IrNode *first =
        array.type->kind == CTYPE_POINTER ? lower_read(l, array) : lower_address(l, array);
    Value element = value_memory(type, lower_advance(l, first, index, type));
    if (array.type->kind != CTYPE_POINTER && index->op == IR_CONST && type->size_bytes > 0)
        element.align_bytes =
            alignment_within(array, index->value.i % IR_MOST_ACCESS_ALIGNMENT * type->size_bytes);
    return array.is_unaligned && array.type->kind != CTYPE_POINTER ? as_unaligned(element)
                                                                   : element;
}

Value lower_field(Lower *l, Value record, const Field *field)
{
    int64_t offset_bytes = field->offset_bits / 8;
    if (field->is_reference) {
        Value held = lower_part(l, record, ctype_pointer(l->unit, field->type), offset_bytes);
        return value_memory(field->type, lower_read(l, held));
    }
    if (!field->width_bits) return lower_part(l, record, field->type, offset_bytes);
    return (Value){.kind = VALUE_BITS,
                   .type = field->type,
                   .node = lower_part(l, record, ctype_scalar(l->unit, IR_U8), offset_bytes).node,
                   .first_bit = (int)(field->offset_bits % 8),
                   .bit_count = field->width_bits};
}

/* ---- Bits go a byte at a time, which needs no alignment and touches no neighbouring member. ----
 */

static IrType bits_type(Lower *l, Value bits)
{
    if (bits.type->size_bytes > 8)
        lower_fail(l, l->b->place, "a long double in a packed struct is not supported; align it");
    return ir_type(bits.type->size_bytes > 4 ? IR_U64 : IR_U32);
}

/* To the left if `count` is positive. */
static IrNode *shifted(Lower *l, IrNode *bits, int count)
{
    if (!count) return bits;
    IrNode *distance = ir_number(l->b, bits->type, count > 0 ? count : -count);
    return lower_binary(l, count > 0 ? IR_SHL : IR_SHR, bits, distance);
}

static IrNode *byte_address(Lower *l, const IrNode *address, int index)
{
    return lower_advance(l, lower_again(l, address), ir_i64(l->b, index),
                         ctype_scalar(l->unit, IR_U8));
}

IrNode *lower_read_bits(Lower *l, Value bits)
{
    IrType wide = bits_type(l, bits), type = bits.type->ir;
    IrNode *all = NULL;
    for (int i = 0; 8 * i < bits.first_bit + bits.bit_count; i++) {
        IrNode *byte = ir_load(l->b, ir_type(IR_U8), byte_address(l, bits.node, i));
        byte = shifted(l, ir_cast(l->b, wide, byte), 8 * i - bits.first_bit);
        all = all ? ir_binary(l->b, IR_OR, all, byte) : byte;
    }
    if (ir_is_float(type)) return IR_NODE(l->b, IR_BITCAST, type, all);
    int spare = 8 * ir_size_bytes(wide) - bits.bit_count;
    all = shifted(l, all, spare);
    if (ir_is_signed(type))
        all = ir_cast(l->b, ir_type(wide.scalar == IR_U64 ? IR_I64 : IR_I32), all);
    return lower_cast(l, type, shifted(l, all, -spare));
}

void lower_write_bits(Lower *l, Value bits, IrNode *value)
{
    IrType wide = bits_type(l, bits), u8 = ir_type(IR_U8);
    value = ir_is_float(value->type) ? IR_NODE(l->b, IR_BITCAST, wide, value)
                                     : lower_cast(l, wide, value);
    value = lower_pin(l, "bits", value);
    IrNode *address = lower_pin(l, "field", lower_again(l, bits.node));
    int end = bits.first_bit + bits.bit_count;
    for (int i = 0; 8 * i < end; i++) {
        int mask = (i ? 0xff : 0xff << bits.first_bit) &
                   (end - 8 * i < 8 ? (1 << (end - 8 * i)) - 1 : 0xff);
        IrNode *byte = lower_cast(l, u8, shifted(l, lower_again(l, value), bits.first_bit - 8 * i));
        if (mask != 0xff) {
            IrNode *kept = ir_load(l->b, u8, byte_address(l, address, i));
            kept = ir_binary(l->b, IR_AND, kept, ir_number(l->b, u8, ~mask));
            byte = ir_binary(l->b, IR_OR, kept,
                             lower_binary(l, IR_AND, byte, ir_number(l->b, u8, mask)));
        }
        lower_emit(l, ir_store(l->b, byte_address(l, address, i), byte));
    }
}

/* ---- Copying and clearing, scalar by scalar so that the optimiser can take a struct apart. ----
 */

IrVar *lower_open_loop(Lower *l, const char *name, IrNode *count)
{
    IrVar *counter = ir_var_new(l->b, name, IR_VAR_FIXED, ir_type(IR_I64));
    IrNode *loop = ir_for(l->b, IR_SEQUENTIAL, counter, ir_i64(l->b, 0), count, NULL);
    lower_emit(l, loop);
    lower_enter(l, ir_body(loop));
    return counter;
}

/* In all of these, a `from` of kind VALUE_NONE stands for zeroes. */
static void transfer(Lower *l, Value to, Value from);

static void transfer_element(Lower *l, Value to, Value from, IrNode *index)
{
    if (from.kind != VALUE_NONE) from = lower_element(l, from, lower_again(l, index));
    transfer(l, lower_element(l, to, index), from);
}

static void transfer_array(Lower *l, Value to, Value from)
{
    if (to.type->count == CTYPE_OPEN) return;
    if (to.type->count >= 0 && to.type->count <= UNROLLED_ELEMENTS && to.type->size_bytes >= 0 &&
        to.type->size_bytes <= UNROLLED_BYTES) {
        for (int i = 0; i < to.type->count; i++) transfer_element(l, to, from, ir_i64(l->b, i));
        return;
    }
    IrNode *outer = l->block;
    IrVar *index = lower_open_loop(l, "element", count_of(l, to.type));
    transfer_element(l, to, from, ir_use(l->b, index));
    lower_enter(l, outer);
}

static CType *as_words(Lower *l, CType *record)
{
    CType *word = ctype_scalar(l->unit, ctype_storage_element(l->unit, record).scalar);
    CType *words = NEW(l->arena, CType);
    *words = (CType){.kind = CTYPE_ARRAY,
                     .size_bytes = record->size_bytes,
                     .align_bytes = word->align_bytes,
                     .element = word,
                     .count = record->size_bytes / word->size_bytes};
    return words;
}

static void transfer(Lower *l, Value to, Value from)
{
    bool clears = from.kind == VALUE_NONE;
    if (ctype_is_scalar(to.type)) {
        lower_assign(l, to, clears ? value_scalar(to.type, ir_number(l->b, to.type->ir, 0)) : from);
        return;
    }
    Fields fields = ctype_fields(l->unit, to.type);
    if (to.type->is_opaque || to.type->kind == CTYPE_HALF || to.type->kind == CTYPE_OTHER) {
        lower_size_bytes(l, to.type);
        to.type = from.type = as_words(l, to.type);
    }
    if (to.type->element) {
        transfer_array(l, to, from);
        return;
    }
    LIST_FOR (field, fields) {
        CType *type = field->is_reference ? ctype_pointer(l->unit, field->type) : field->type;
        int64_t offset = field->offset_bits / 8;
        transfer(l, lower_part(l, to, type, offset),
                 clears ? from : lower_part(l, from, type, offset));
    }
}

/* The addresses are fixed first: in `*p = *p->next` the copy overwrites what one of them reads. */
static Value pinned(Lower *l, Value place)
{
    if (place.kind == VALUE_MEMORY && ir_find(place.node, IR_LOAD))
        place.node = lower_pin(l, "address", lower_again(l, place.node));
    return place;
}

void lower_copy(Lower *l, Value to, Value from)
{
    from = pinned(l, from);
    transfer(l, pinned(l, to), from);
}

void lower_zero(Lower *l, Value place)
{
    transfer(l, pinned(l, place), value_none(l));
}

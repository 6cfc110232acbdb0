/* Lowers initialisers. libclang gives a list as it was written, so omitted braces are restored
 * here, by C11 6.7.9, and the list is flattened into pieces. Those become either stores or the
 * bytes of a table. */
#include "front/lower/lower.h"

#include "ir/eval.h"

#include <string.h>

typedef struct Piece {
    Field where; /* its offset is from the start of the whole object */
    Node *value; /* NULL for zeroes */
} Piece;

typedef struct Pieces {
    LIST(Piece) all;
    int64_t covered_bits;
    bool is_designated;
} Pieces;

/* An aggregate that is being filled, and the number of its part that comes next. */
typedef struct Level {
    Field where;
    int64_t next;
} Level;

typedef LIST(Level) Levels;

static bool is_aggregate(const CType *type)
{
    return type->kind == CTYPE_ARRAY || type->kind == CTYPE_RECORD || type->kind == CTYPE_VECTOR;
}

static int64_t part_count(Lower *l, CType *type)
{
    if (type->kind == CTYPE_RECORD) return ctype_fields(l->unit, type).count;
    return type->count < 0 ? 0 : type->count;
}

static Field next_part(Lower *l, const Level *level)
{
    CType *type = level->where.type;
    Field part = {.type = type->element};
    if (type->kind == CTYPE_RECORD)
        part = ctype_fields(l->unit, type).at[level->next];
    else
        part.offset_bits = 8 * level->next * type->element->size_bytes;
    part.offset_bits += level->where.offset_bits;
    return part;
}

static Level *top(const Levels *levels)
{
    return &levels->at[levels->count - 1];
}

static bool is_full(Lower *l, const Level *level)
{
    return level->next >= part_count(l, level->where.type);
}

static void advance(Lower *l, Levels *levels)
{
    for (;; levels->count--) {
        Level *level = top(levels);
        level->next =
            level->where.type->is_union ? part_count(l, level->where.type) : level->next + 1;
        if (levels->count == 1 || !is_full(l, level)) return;
    }
}

/* Whether the value is for all of this part, rather than for its first scalar. */
static bool fills(const Field *part, Node *value)
{
    if (!is_aggregate(part->type) || part->is_reference || value->kind == NODE_LIST) return true;
    if (part->type->kind != CTYPE_ARRAY) return value->type == part->type;
    return ast_bare(value)->kind == NODE_STRING && ctype_is_integer(part->type->element);
}

static void flatten_list(Lower *l, Pieces *pieces, Field where, Node *list);

static void flatten(Lower *l, Pieces *pieces, Field where, Node *value)
{
    if (value->kind == NODE_LIST && !where.is_reference) {
        if (pieces->is_designated) LIST_PUSH(l->arena, pieces->all, {where, NULL});
        if (value->kids.count == 1 && ast_kid(value, 0)->kind != NODE_DESIGNATED &&
            (!is_aggregate(where.type) ||
             (ast_kid(value, 0)->kind != NODE_LIST && fills(&where, ast_kid(value, 0)))))
            flatten(l, pieces, where, ast_kid(value, 0));
        else
            flatten_list(l, pieces, where, value);
        return;
    }
    LIST_PUSH(l->arena, pieces->all, {where, value});
    pieces->covered_bits += where.width_bits     ? where.width_bits
                            : where.is_reference ? 64
                                                 : 8 * where.type->size_bytes;
}

/* Moves to the part that the designators name; returns how many elements they cover. */
static int64_t designate(Lower *l, Levels *levels, const Node *item)
{
    int64_t repeats = 1;
    levels->count = 1;
    for (int i = 0; i + 1 < item->kids.count; i++) {
        if (i) LIST_PUSH(l->arena, *levels, {next_part(l, top(levels))});
        Level *level = top(levels);
        const Node *step = ast_kid(item, i);
        if (repeats > 1)
            lower_fail(l, step->place, "a range must be the last designator; use nested braces");
        if (step->kind == NODE_FIELD) {
            Fields fields = ctype_fields(l->unit, level->where.type);
            for (level->next = 0; level->next < fields.count; level->next++)
                if (fields.at[level->next].cursor.data[0] == step->field->cursor.data[0]) break;
        } else if (step->kind == NODE_RANGE) {
            level->next = ast_kid(step, 0)->value.i;
            repeats = ast_kid(step, 1)->value.i - level->next + 1;
        } else {
            level->next = step->value.i;
        }
        if (is_full(l, level)) lower_fail(l, step->place, "this designator is not supported here");
    }
    return repeats;
}

static void flatten_list(Lower *l, Pieces *pieces, Field where, Node *list)
{
    Levels levels = {0};
    LIST_PUSH(l->arena, levels, {where});
    if (list->kids.count && ctype_fields(l->unit, where.type).count && where.type->has_base)
        lower_fail(l, list->place,
                   "a list cannot initialise a derived class on the device; give "
                   "the class a constructor");
    LIST_FOR (item, list->kids) {
        Node *value = *item;
        int64_t repeats = 1;
        if (value->kind == NODE_DESIGNATED) {
            pieces->is_designated = true;
            repeats = designate(l, &levels, value);
            value = ast_kid(value, value->kids.count - 1);
        }
        for (; repeats > 0 && !is_full(l, top(&levels)); repeats--) {
            Field part = next_part(l, top(&levels));
            while (!fills(&part, value) && part_count(l, part.type)) {
                LIST_PUSH(l->arena, levels, {part});
                part = next_part(l, top(&levels));
            }
            flatten(l, pieces, part, value);
            advance(l, &levels);
        }
    }
}

static Pieces pieces_of(Lower *l, CType *type, Node *initialiser)
{
    Pieces pieces = {0};
    flatten(l, &pieces, (Field){.type = type}, initialiser);
    return pieces;
}

/* ---- As stores ---- */

static void store_string(Lower *l, Value place, const Node *string)
{
    Node padded = *string;
    padded.type = place.type;
    lower_copy(l, place, lower_string(l, arena_copy(l->arena, &padded, sizeof padded)));
}

static void store_piece(Lower *l, Value whole, Piece piece)
{
    if (piece.where.is_reference) {
        if (!piece.value) return;
        CType *pointer = ctype_pointer(l->unit, piece.where.type);
        lower_assign(l, lower_part(l, whole, pointer, piece.where.offset_bits / 8),
                     value_scalar(pointer, lower_reference(l, piece.value)));
        return;
    }
    Value place = piece.where.type == whole.type ? whole : lower_field(l, whole, &piece.where);
    if (piece.value)
        lower_initialise(l, place, piece.value);
    else
        lower_zero(l, place);
}

static bool is_touched(const Pieces *pieces, Field part, bool wholly)
{
    int64_t bits = part.width_bits ? part.width_bits : 8 * part.type->size_bytes;
    LIST_FOR (piece, pieces->all) {
        int64_t at = piece->where.offset_bits - part.offset_bits;
        if (piece->value && at >= 0 && at < bits && (!wholly || piece->where.type == part.type))
            return true;
    }
    return false;
}

/* C++ constructs what a list leaves out. That comes last, as it may read what the list gave. */
static void construct_gaps(Lower *l, const Pieces *pieces, Value place, Field where)
{
    if (class_is_plain(l, where.type) || is_touched(pieces, where, true)) return;
    if (!is_touched(pieces, where, false)) {
        class_construct_default(l, place);
        return;
    }
    for (Level level = {where}; !is_full(l, &level) && !where.type->is_union; level.next++) {
        Field part = next_part(l, &level), within = part;
        within.offset_bits -= where.offset_bits;
        if (part.is_reference) continue;
        if (where.type->kind == CTYPE_RECORD && !is_touched(pieces, part, false))
            class_construct_field(l, place, &within);
        else
            construct_gaps(l, pieces, lower_field(l, place, &within), part);
    }
}

/* Past the wrappers of a temporary, so that it is built in its final place. */
static Node *without_copies(Node *value, const CType *type)
{
    while (value->kind == NODE_CAST && value->type == type && ast_kid(value, 0)->type == type)
        value = ast_kid(value, 0);
    return value;
}

void lower_initialise(Lower *l, Value place, Node *initialiser)
{
    initialiser = without_copies(initialiser, place.type);
    if (initialiser->kind == NODE_LIST) {
        Pieces pieces = pieces_of(l, place.type, initialiser);
        bool has_gaps = pieces.is_designated || pieces.covered_bits != 8 * place.type->size_bytes;
        if (has_gaps) lower_zero(l, place);
        LIST_FOR (piece, pieces.all) store_piece(l, place, *piece);
        if (has_gaps) construct_gaps(l, &pieces, place, (Field){.type = place.type});
    } else if (initialiser->kind == NODE_CONSTRUCT && initialiser->type == place.type) {
        class_construct(l, place, initialiser);
    } else if (initialiser->kind == NODE_ZERO) {
        lower_zero(l, place);
    } else if (place.type->kind == CTYPE_ARRAY && ast_bare(initialiser)->kind == NODE_STRING) {
        store_string(l, place, ast_bare(initialiser));
    } else {
        lower_assign(l, place, lower_expression(l, initialiser));
    }
}

/* ---- As bytes ---- */

static bool no_leaf(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    return false;
}

static void write_number(Lower *l, unsigned char *image, Piece piece)
{
    CType *type = piece.where.type;
    IrValue value = {0};
    if (piece.value) {
        IrNode *number = lower_scalar(l, piece.value, type->ir.scalar);
        if (!ir_evaluate(number, no_leaf, NULL, &value))
            lower_fail(l, piece.value->place, "this is not a constant that the device can hold");
    }
    if (!piece.where.width_bits)
        memcpy(image + piece.where.offset_bits / 8, &value, (size_t)type->size_bytes);
    for (int i = 0; i < piece.where.width_bits; i++) {
        int64_t bit = piece.where.offset_bits + i;
        unsigned mask = 1U << bit % 8;
        image[bit / 8] = (unsigned char)((image[bit / 8] & ~mask) | (value.u >> i & 1 ? mask : 0));
    }
}

unsigned char *lower_image(Lower *l, CType *type, Node *plain_data)
{
    unsigned char *image = arena_alloc(l->arena, (size_t)type->size_bytes);
    Pieces pieces = pieces_of(l, type, plain_data);
    LIST_FOR (piece, pieces.all) {
        unsigned char *at = image + piece->where.offset_bits / 8;
        int64_t size = piece->where.type->size_bytes;
        const Node *value = piece->value ? ast_bare(piece->value) : NULL;
        if (ctype_is_scalar(piece->where.type)) {
            write_number(l, image, *piece);
        } else if (!value || value->kind == NODE_ZERO || value->kind == NODE_STRING) {
            memset(at, 0, (size_t)size);
            if (value && value->length)
                memcpy(at, value->text, (size_t)(value->length < size ? value->length : size));
        } else {
            lower_fail(l, value->place, "this is not a constant that the device can hold");
        }
    }
    return image;
}

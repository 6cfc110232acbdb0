/* Finds the base of each mapped item. An item names some storage, and the base from which device
 * code reaches it: a variable's address, or the value of the last pointer on the way there.
 * Arithmetic and casts do not change the base. */
#include "front/openmp/maps/maps.h"

#include <string.h>

const char variable_this[] = "this";

const char *text_of_node(Unit *unit, const Node *node)
{
    if (node->kind == NODE_THIS) return "this";
    return span_string(unit->arena, (Span){unit->text + node->begin, unit->text + node->end});
}

/* NULL unless the node is a member of `this`. */
static const void *member_key(Node *node)
{
    bool is_own = node->kind == NODE_MEMBER && ast_bare(ast_kid(node, 0))->kind == NODE_THIS;
    return is_own ? node->field->cursor.data[0] : NULL;
}

Variable variable_of(Unit *unit, Node *node)
{
    if (node->kind == NODE_THIS) return (Variable){variable_this, "this", "this", node->type};
    if (node->kind == NODE_NAME && !node->decl->is_function) {
        Decl *decl = node->decl;
        const char *text = unit->is_cxx && !decl->is_local ? text_of_node(unit, node) : decl->name;
        return (Variable){decl, decl->name, text, decl->type, decl};
    }
    if (!member_key(node) || node->field->width_bits) return (Variable){0};
    const char *name = node->field->name;
    return (Variable){member_key(node), name, arena_printf(unit->arena, "this->%s", name),
                      node->field->type};
}

Item item_of_storage(Unit *unit, Variable variable, unsigned flags)
{
    const char *address = arena_printf(unit->arena, "&(%s)", variable.text);
    bool is_const =
        variable.decl && variable.decl->is_const && !ctype_has_mutable(unit, variable.type);
    if (is_const) flags &= ~(unsigned)TROIKA_FROM;
    return (Item){{variable.name, layout_of(unit, variable.type), TROIKA_MAP, flags,
                   (unsigned)variable.type->align_bytes},
                  .base = address,
                  .begin = address,
                  .size_bytes = arena_printf(unit->arena, "sizeof(%s)", variable.text),
                  .variable = variable,
                  .passing = BY_ADDRESS,
                  .is_variable = true,
                  .is_const = is_const};
}

Item item_of_pointer(Unit *unit, Variable variable)
{
    const char *value = arena_printf(unit->arena, "(%s)", variable.text);
    return (Item){{variable.name, layout_behind(unit, variable.type), TROIKA_MAP, 0,
                   (unsigned)variable.type->element->align_bytes},
                  .base = value,
                  .begin = value,
                  .size_bytes = "0",
                  .variable = variable,
                  .passing = BY_VALUE,
                  .is_variable = true};
}

/* ---- Expressions ---- */

/* Describes any expression as a Variable, with a name and a text. Only a real variable has a
 * key. */
static Variable subject_of(const Reader *r, Node *node)
{
    Variable variable = r->formal ? (Variable){0} : variable_of(r->l->unit, node);
    if (variable.key) return variable;
    const char *text = text_of_node(r->l->unit, node);
    LIST_FOR (iterator, r->iterators) text = iterator_reveal(r->l->arena, iterator, text);
    return (Variable){NULL, text, maps_spelled(r, text), node->type};
}

/* The expression that gives the base: an object's address or a pointer's value. Exactly one is
 * set. */
typedef struct Anchor {
    Node *object, *pointer;
} Anchor;

static bool is_address(Node *node)
{
    return ast_bare(node)->type->kind == CTYPE_POINTER || ast_bare(node)->type->kind == CTYPE_ARRAY;
}

static Anchor anchor_of(const Reader *r, Node *lvalue);

static Anchor anchor_behind(const Reader *r, Node *address)
{
    address = ast_bare(address);
    if (address->type->kind == CTYPE_ARRAY) return anchor_of(r, address);
    if (address->kind == NODE_UNARY && address->op == CXUnaryOperator_AddrOf)
        return anchor_of(r, ast_bare(ast_kid(address, 0)));
    if (ast_is_binary(address, CXBinaryOperator_Add) ||
        ast_is_binary(address, CXBinaryOperator_Sub))
        return anchor_behind(r, ast_kid(address, !is_address(ast_kid(address, 0))));
    if (address->kind == NODE_CAST && is_address(ast_kid(address, 0)))
        return anchor_behind(r, ast_kid(address, 0));
    return (Anchor){.pointer = address};
}

static Anchor anchor_of(const Reader *r, Node *lvalue)
{
    Node *object = ast_enclosing_object(lvalue);
    bool is_indirect = object->kind == NODE_MEMBER || object->kind == NODE_SUBSCRIPT ||
                       (object->kind == NODE_UNARY && object->op == CXUnaryOperator_Deref);
    return is_indirect && !subject_of(r, object).key ? anchor_behind(r, ast_kid(object, 0))
                                                     : (Anchor){object};
}

/* Whether the pointer has an address. A conditional expression has one only in C++. */
static bool is_stored(const Reader *r, Node *pointer)
{
    return ast_is_lvalue(pointer) &&
           (r->l->unit->is_cxx || ast_enclosing_object(pointer)->kind != NODE_CONDITIONAL);
}

static Item item_at(const Reader *r, Anchor anchor)
{
    if (anchor.object)
        return r->formal && ast_variable(anchor.object) == r->formal
                   ? *r->whole
                   : item_of_storage(r->l->unit, subject_of(r, anchor.object), 0);
    Item item = item_of_pointer(r->l->unit, subject_of(r, anchor.pointer));
    const Decl *decl = item.variable.decl;
    bool is_register = decl && clang_Cursor_getStorageClass(decl->cursor) == CX_SC_Register;
    if (is_stored(r, anchor.pointer) && !is_register)
        item.pointer = arena_printf(r->l->arena, "&%s", item.base);
    return item;
}

/* If the base points to void or bytes, the type that it is cast to gives a better layout. */
Item item_behind(const Reader *r, Node *address)
{
    Anchor anchor = anchor_behind(r, address);
    Item item = item_at(r, anchor);
    if (anchor.pointer && anchor.pointer->type->element->size_bytes <= 1)
        item.fixed.layout = layout_behind(r->l->unit, address->type);
    return item;
}

static bool lies_in_member(const Reader *r, Node *lvalue)
{
    const Node *object = ast_enclosing_object(lvalue);
    while (lvalue->kind != NODE_MEMBER && lvalue != object) lvalue = ast_bare(ast_kid(lvalue, 0));
    return lvalue->kind == NODE_MEMBER && !subject_of(r, lvalue).key;
}

Item item_of_lvalue(const Reader *r, Node *lvalue)
{
    Item item = item_at(r, anchor_of(r, lvalue));
    const char *text = subject_of(r, lvalue).text;
    item.begin = arena_printf(r->l->arena, "&(%s)", text);
    item.size_bytes = arena_printf(r->l->arena, "sizeof(%s)", text);
    item.fixed.flags = lies_in_member(r, lvalue) ? TROIKA_MEMBER : 0;
    return item;
}

/* ---- Pointers on the way to an item ---- */

static const Item *listed_with_base(const Offload *o, const char *base)
{
    LIST_FOR (item, o->items)
        if (!(item->fixed.flags & TROIKA_IMPLICIT) && !strcmp(item->base, base)) return item;
    return NULL;
}

static void add_once(const Reader *r, Item holder, unsigned flags)
{
    LIST_FOR (item, r->offload->items)
        if (!strcmp(item->begin, holder.begin) && !strcmp(item->size_bytes, holder.size_bytes))
            return;
    maps_push(r, holder, flags | TROIKA_IMPLICIT | TROIKA_MEMBER);
}

/* Device code can follow `p->data` only if that pointer is on the device too. So the pointer is
 * mapped with the other mapped members of its struct. A region that maps no part of the struct gets
 * all of it. */
static void add_holder(const Reader *r, Node *pointer)
{
    if (!pointer || subject_of(r, pointer).key || !is_stored(r, pointer)) return;
    Item slot = item_of_lvalue(r, pointer);
    Node *object = ast_enclosing_object(pointer), *outer = anchor_of(r, pointer).pointer;
    const Item *sibling = listed_with_base(r->offload, slot.base);
    if (sibling && sibling->fixed.flags & TROIKA_MEMBER) add_once(r, slot, 0);
    if (!outer || !(r->offload->directive->leaves & LEAF_TARGET)) return;
    if (!sibling) {
        slot = item_of_lvalue(r, object);
        if (object->kind == NODE_MEMBER) {
            Node *address = ast_bare(ast_kid(object, 0));
            slot.begin = arena_printf(r->l->arena, "(%s)", subject_of(r, address).text);
            slot.size_bytes = arena_printf(r->l->arena, "sizeof(*%s)", slot.begin);
        }
        add_once(r, slot, TROIKA_TO);
    }
    add_holder(r, outer);
}

void maps_add_holders(const Reader *r, const ListItem *listed)
{
    Node *node = ast_kid(r->probe, listed->base.kid);
    add_holder(r, (listed->sections.count ? anchor_behind(r, node) : anchor_of(r, node)).pointer);
}

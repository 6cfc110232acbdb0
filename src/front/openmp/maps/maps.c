/* The items of map, to and from clauses, as expressions that the host evaluates. */
#include "front/openmp/maps/maps.h"

#include <string.h>

void maps_respell(Reader *r, const char *name, const char *text)
{
    Respelling newest = {name, text, r->respellings};
    r->respellings = arena_copy(r->l->arena, &newest, sizeof newest);
}

const char *maps_spelled(const Reader *r, const char *text)
{
    for (const Respelling *each = r->respellings; each; each = each->older)
        text = token_replace_name(r->l->arena, text, each->name, each->text);
    return text;
}

/* If all mapped parts of a variable are repeated items, the region needs an empty item by which it
 * looks up the variable's address. */
static void add_lookup(const Reader *r, Item item)
{
    if (!item.variable.key || !(r->offload->directive->leaves & LEAF_TARGET)) return;
    LIST_FOR (other, r->offload->items)
        if (other->variable.key == item.variable.key && other->passing == item.passing) return;
    item.fixed.flags = 0;
    item.begin = item.base;
    item.size_bytes = "0";
    item.loops = NULL;
    LIST_PUSH(r->l->arena, r->offload->items, item);
}

void maps_push(const Reader *r, Item item, unsigned flags)
{
    if (item.base == r->covered_base && !(flags & ~r->covered_flags)) return;
    item.fixed.flags |= item.is_const ? flags & ~(unsigned)TROIKA_FROM : flags;
    item.loops = r->loops;
    if (r->iterators.count) {
        item.fixed.flags |= TROIKA_MEMBER;
        add_lookup(r, item);
    }
    Items *items = item.loops ? &r->offload->repeated : &r->offload->items;
    LIST_PUSH(r->l->arena, *items, item);
}

static bool is_update(const Reader *r)
{
    return r->offload->directive->leaves & LEAF_UPDATE;
}

/* Adds storage whose parts are mapped next. It is only allocated, unless it moves whole. */
static void add_container(Reader *r, Item item, unsigned flags, bool moves_whole)
{
    if (moves_whole || !is_update(r))
        maps_push(r, item, moves_whole ? flags : flags & ~(unsigned)BOTH_WAYS);
    if (!moves_whole) return;
    r->covered_base = item.base;
    r->covered_flags = flags;
}

/* Opens a host loop that repeats the items read from now on, and returns the name of its
 * counter. */
static const char *open_loop(Reader *r, const char *count)
{
    Arena *arena = r->l->arena;
    const char *i = arena_printf(arena, "__troika_i%d", r->loop_count++);
    r->loops = arena_printf(arena, "%s{long %s;for(%s=0;%s<(long)(%s);%s++)",
                            r->loops ? r->loops : "", i, i, i, count, i);
    return i;
}

/* ---- Sections ---- */

typedef struct Bounds {
    const char *lower, *length, *stride;
} Bounds;

static Bounds bounds_of(const Reader *r, Section section, const char *array, const CType *type)
{
    Lower *l = r->l;
    if (type->kind != CTYPE_ARRAY && type->kind != CTYPE_POINTER)
        lower_fail(l, l->b->place,
                   "a section is taken of '%s', which is neither an array nor a pointer; map it "
                   "whole, or take the section of a pointer to its data",
                   array);
    if (!section.length.text && (type->kind == CTYPE_POINTER || type->count == CTYPE_OPEN))
        lower_fail(l, l->b->place, "the length of '%s' is unknown; write it out, as in %s[0:n]",
                   array, array);
    Bounds b = {"0", NULL, section.stride.text ? maps_spelled(r, section.stride.text) : NULL};
    if (section.lower.text) b.lower = maps_spelled(r, section.lower.text);
    const char *stride = b.stride ? b.stride : "1";
    b.length = section.length.text
                   ? maps_spelled(r, section.length.text)
                   : arena_printf(l->arena, "(sizeof(%s)/sizeof((%s)[0])-(%s)+(%s)-1)/(%s)", array,
                                  array, b.lower, stride, stride);
    return b;
}

static const char *each_element(Reader *r, const char *array, Bounds b)
{
    return arena_printf(r->l->arena, "(%s)[(%s)+%s*(%s)]", array, b.lower, open_loop(r, b.length),
                        b.stride ? b.stride : "1");
}

const char *maps_each_element(Reader *r, const char *array, const CType *type)
{
    return each_element(r, array, bounds_of(r, (Section){0}, array, type));
}

/* Sets the item's storage to the span from the first element of the sections to the last. */
static void cover(const Reader *r, Item *item, const char *array, CType *type,
                  const Section *sections, int count)
{
    Arena *arena = r->l->arena;
    Bounds b = bounds_of(r, *sections, array, type);
    const char *first = arena_printf(arena, "(%s)[%s]", array, b.lower);
    if (count == 1) {
        item->begin = arena_printf(arena, "&%s", first);
        item->size_bytes = arena_printf(arena, "(long)(%s)*sizeof(%s)", b.length, first);
        return;
    }
    cover(r, item, first, type->element, sections + 1, count - 1);
    item->size_bytes = arena_printf(arena, "((%s)?((long)(%s)-1)*sizeof(%s)+%s:0)", b.length,
                                    b.length, first, item->size_bytes);
}

/* ---- List items ---- */

/* An item that is not one contiguous block is split up: rows behind pointers, objects with a
 * mapper, and the rows and strides of an update, which must leave the gaps alone. */
static void read_sections(Reader r, Item item, const char *array, CType *type,
                          const Section *sections, int count, unsigned flags, const char *mapper)
{
    Lower *l = r.l;
    int contiguous = 1; /* the number of sections before the next pointer */
    bounds_of(&r, *sections, array, type);
    CType *element = type->element;
    for (; contiguous < count && element->kind == CTYPE_ARRAY; contiguous++)
        element = element->element;
    const Mapped what = {element, mapper};
    bool has_mapper = contiguous == count && mappers_apply(&r, what);
    bool has_stride = false;
    for (int i = 0; i < contiguous; i++) has_stride |= sections[i].stride.text != NULL;
    if (has_stride && !is_update(&r))
        lower_fail(l, l->b->place,
                   "only `target update` takes a section with a stride; map all "
                   "of '%s' from its first element to its last",
                   array);

    if (!is_update(&r) || (count == 1 && !has_stride)) {
        cover(&r, &item, array, type, sections, contiguous);
        add_container(&r, item, flags, contiguous == count && mappers_move_whole(&r, what, flags));
        if (!has_mapper && contiguous == count) return;
    }
    array = each_element(&r, array, bounds_of(&r, *sections, array, type));
    type = type->element;
    if (count > 1 && type->kind == CTYPE_POINTER) {
        item = item_of_pointer(l->unit, (Variable){NULL, item.fixed.name, array, type});
        item.pointer = arena_printf(l->arena, "&%s", item.base);
    }
    if (count > 1) {
        read_sections(r, item, array, type, sections + 1, count - 1, flags, mapper);
    } else if (has_mapper) {
        mappers_read(r, item, array, what, flags);
    } else {
        cover(&r, &item, arena_printf(l->arena, "&%s", array), ctype_pointer(l->unit, type),
              &(Section){.length.text = "1"}, 1);
        maps_push(&r, item, flags);
    }
}

static void read_object(Reader r, Item item, const char *object, Mapped what, unsigned flags)
{
    add_container(&r, item, flags, mappers_move_whole(&r, what, flags));
    if (mappers_apply(&r, what)) mappers_read(r, item, object, what, flags);
}

/* For the check: a variable that the host never reads afterwards may come back unwritten. */
static unsigned unread_flag(const Reader *r, Node *node, unsigned flags)
{
    const Decl *decl = r->formal ? NULL : ast_variable(node);
    if (!decl || !(flags & TROIKA_FROM) || decl->is_static || decl->is_reference) return 0;
    Node *body = ast_definition(r->l->unit, r->offload->holder);
    bool escapes = decl->type->kind != CTYPE_ARRAY && ast_uses(body, decl) & AST_ESCAPES;
    return escapes || ast_is_read_after(body, r->probe, decl) ? 0 : TROIKA_UNREAD;
}

static void read_item(const Reader *r, const ListItem *listed, unsigned flags, const char *mapper)
{
    Lower *l = r->l;
    Node *node = ast_kid(r->probe, listed->base.kid);
    bool is_pointer = listed->sections.count && node->type->kind == CTYPE_POINTER;
    if (!is_pointer && (!ast_is_lvalue(node) || node->type->kind == CTYPE_FUNCTION ||
                        (node->kind == NODE_MEMBER && node->field->width_bits)))
        lower_fail(l, l->b->place,
                   "'%s' has no address, so it cannot be mapped; name a variable, "
                   "a member or an array section",
                   listed->text);
    Item item = is_pointer ? item_behind(r, node) : item_of_lvalue(r, node);
    item.fixed.flags |= unread_flag(r, node, flags);
    const char *text = maps_spelled(r, listed->base.text);
    if (listed->sections.count) {
        read_sections(*r, item, text, node->type, listed->sections.at, listed->sections.count,
                      flags, mapper);
        return;
    }
    if (node->type->count == CTYPE_OPEN)
        lower_fail(l, l->b->place, "the length of '%s' is unknown; write %s[0:n]", text, text);
    read_object(*r, item, text,
                (Mapped){node->type, mapper, r->formal && ast_variable(node) == r->formal}, flags);
}

void maps_add(Lower *l, Offload *o, const ListItem *listed, unsigned flags)
{
    read_item(&(Reader){l, o, o->probe}, listed, flags, NULL);
}

static bool names_this(const Offload *o)
{
    LIST_FOR (item, o->items)
        if (item->variable.key == variable_this && !(item->fixed.flags & TROIKA_IMPLICIT))
            return true;
    return false;
}

/* If a clause maps `this` explicitly, a member moves as that clause says. */
void maps_add_implicit(Lower *l, Offload *o, Variable variable, unsigned flags)
{
    Item item = item_of_storage(l->unit, variable, 0);
    if (!variable.decl && names_this(o)) {
        maps_push(&(Reader){l, o, o->probe}, item, TROIKA_IMPLICIT);
        return;
    }
    if (variable.key == variable_this) {
        item = item_of_pointer(l->unit, variable);
        item.size_bytes = "sizeof(*this)";
        item.is_const = clang_CXXMethod_isConst(o->holder->cursor) &&
                        !ctype_has_mutable(l->unit, variable.type->element);
        variable = (Variable){.text = "*this", .type = variable.type->element};
    }
    read_object((Reader){l, o, o->probe}, item, variable.text, (Mapped){variable.type}, flags);
}

bool maps_lies_on_device(Lower *l, const Offload *o, Variable variable)
{
    LIST_FOR (d, source_of(l)->directives)
        LIST_FOR (probe, (*d)->instances) {
            if ((*probe)->begin > o->probe->begin || (*probe)->end < o->probe->end) continue;
            LIST_FOR (clause, (*d)->clauses)
                LIST_FOR (item, clause->items)
                    if (clause->kind == CLAUSE_USE_DEVICE_ADDR && !item->sections.count &&
                        variable_of(l->unit, ast_kid(*probe, item->base.kid)).key == variable.key)
                        return true;
        }
    return false;
}

/* ---- Clauses ---- */

unsigned maps_clause_flags(Lower *l, const Directive *d, const Clause *clause)
{
    enum { ENCLOSING = LEAF_TARGET | LEAF_DATA | LEAF_DECLARE_MAPPER };
    static const struct {
        const char *word;
        unsigned flags, leaves;
    } types[] = {
        {"to", TROIKA_TO, ENCLOSING | LEAF_ENTER},
        {"from", TROIKA_FROM, ENCLOSING | LEAF_EXIT},
        {"tofrom", BOTH_WAYS, ENCLOSING | LEAF_ENTER | LEAF_EXIT},
        {"alloc", 0, ENCLOSING | LEAF_ENTER},
        {"release", 0, LEAF_EXIT},
        {"delete", TROIKA_DELETE, LEAF_EXIT},
    };
    unsigned flags = clause->kind == CLAUSE_TO     ? TROIKA_TO
                     : clause->kind == CLAUSE_FROM ? TROIKA_FROM
                                                   : BOTH_WAYS;
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (!clause_has_word(clause, types[i].word)) continue;
        if (!(types[i].leaves & d->leaves))
            lower_fail(l, d->place, "map(%s: ...) does not belong on `%s`; use %s", types[i].word,
                       d->name,
                       d->leaves & LEAF_EXIT    ? "from, release or delete"
                       : d->leaves & LEAF_ENTER ? "to or alloc"
                                                : "to, from, tofrom or alloc");
        flags = types[i].flags;
    }
    if (clause_has_word(clause, "always")) flags |= TROIKA_ALWAYS;
    return clause_has_word(clause, "present") ? flags | TROIKA_PRESENT : flags;
}

static Reader iterating(Reader r, const Clause *clause)
{
    Arena *arena = r.l->arena;
    const Reader outside = r;
    r.iterators = iterators_of(arena, clause);
    LIST_FOR (iterator, r.iterators) {
        const char *index = open_loop(&r, maps_spelled(&outside, iterator_count(arena, iterator)));
        maps_respell(&r, iterator->name, iterator_value(arena, iterator, index));
    }
    return r;
}

/* Inside a mapper, data moves only in the directions that both the mapper and the construct
 * name. */
void maps_read_clauses(const Reader *r, unsigned outer_flags)
{
    const Directive *d = directive_of(r->l, r->probe);
    LIST_FOR (clause, d->clauses) {
        if (clause->kind != CLAUSE_MAP && clause->kind != CLAUSE_TO && clause->kind != CLAUSE_FROM)
            continue;
        unsigned flags = maps_clause_flags(r->l, d, clause);
        flags = (flags & outer_flags & BOTH_WAYS) | ((flags | outer_flags) & ~(unsigned)BOTH_WAYS);
        if (is_update(r) && !(flags & BOTH_WAYS)) continue;
        const Reader each = iterating(*r, clause);
        LIST_FOR (listed, clause->items) read_item(&each, listed, flags, clause->mapper);
    }
}

void maps_add_clauses(Lower *l, Offload *o)
{
    const Reader r = {l, o, o->probe};
    maps_read_clauses(&r, BOTH_WAYS);
    LIST_FOR (clause, o->directive->clauses) {
        if (clause->kind != CLAUSE_MAP) continue;
        const Reader each = iterating(r, clause);
        LIST_FOR (listed, clause->items) maps_add_holders(&each, listed);
    }
}

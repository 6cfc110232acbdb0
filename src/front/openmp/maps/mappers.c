/* Finds the mapper that applies to an object and to each of its members and elements, as in OpenMP
 * 5.2, section 5.8.8. A mapper's clauses are read again for each object, with that object
 * substituted for the mapper's variable. */
#include "front/openmp/maps/maps.h"
#include "front/openmp/visibility.h"

#include <inttypes.h>
#include <string.h>

/* ---- Finding a mapper ---- */

static Node *variable_node(const Node *mapper)
{
    return ast_kid(mapper, mapper->kids.count - 1);
}

static CXCursor function_around(const Reader *r, const Node *probe)
{
    const Decl *function = map_get(&source_of(r->l)->functions, probe);
    return function->cursor;
}

static bool lies_in(CXCursor declaration, CXCursor scope)
{
    scope = clang_getCanonicalCursor(scope);
    while (!clang_isInvalid(declaration.kind) &&
           !clang_equalCursors(clang_getCanonicalCursor(declaration), scope))
        declaration = clang_getCursorSemanticParent(declaration);
    return !clang_isInvalid(declaration.kind);
}

static bool is_used_before(const char *text, const char *space, const Directive *user)
{
    static const char using[] = "using namespace ";
    for (const char *at = text; (at = strstr(at, using)) && at < text + user->begin; at++)
        for (Span t = token_next(at + strlen(using)); *t.begin && *t.begin != ';';
             t = token_next(t.end))
            if (span_is(t, space)) return true;
    return false;
}

/* Whether the mapper is visible here. A default mapper applies without being named, so one in an
 * unrelated namespace or class must be ruled out. The scope of the mapped type counts as related.
 * Code in a class or a template also sees mappers that are declared later. */
static bool may_be_meant(const Reader *r, const Node *mapper, const CType *type,
                         const char *qualifier)
{
    const Directive *user = directive_of(r->l, r->probe);
    CXCursor function = function_around(r, r->probe);
    CXCursor scope = clang_getCursorSemanticParent(function_around(r, mapper));
    bool is_class = scope.kind == CXCursor_StructDecl || scope.kind == CXCursor_ClassDecl;
    bool is_around = lies_in(function, scope);
    if (mapper->op >= user->number && (r->formal || !((is_class && is_around) || user->keys.count)))
        return false;
    const char *name = unit_string(r->l->unit, clang_getCursorSpelling(scope));
    if (qualifier) return !strcmp(qualifier, name);
    if (is_around || lies_in(clang_getTypeDeclaration(type->source), scope)) return true;
    if (is_class) {
        CXType owner = clang_getCursorType(clang_getCursorSemanticParent(function));
        CType *record = owner.kind == CXType_Record ? ctype_of(r->l->unit, owner) : NULL;
        if (record) ctype_fields(r->l->unit, record);
        return record && record->has_base;
    }
    return scope.kind != CXCursor_Namespace || !*name || clang_Cursor_isInlineNamespace(scope) ||
           is_used_before(source_of(r->l)->input->text, name, user);
}

/* Why a mapper cannot be used, or NULL. */
static const char *fault_of(Unit *unit, const Directive *d)
{
    if (d->error || !d->instances.count) return d->error ? d->error : "clang cannot read it";
    const UnitError *error = unit_error_within(unit, d->shadow_begin, d->instances.at[0]->end - 1);
    return error ? error->message : NULL;
}

/* The probe of the nearest mapper of this name and type, or NULL. */
static Node *find_mapper(const Reader *r, Mapped what)
{
    const char *name = what.mapper ? "" : "default", *qualifier = NULL;
    for (Span t = token_next(what.mapper ? what.mapper : ""); *t.begin; t = token_next(t.end)) {
        if (!span_is_identifier(t)) continue;
        if (*name) qualifier = name;
        name = span_string(r->l->arena, t);
    }
    if (what.is_formal && !strcmp(directive_of(r->l, r->probe)->mapper, name)) return NULL;

    Nodes candidates = {0};
    LIST_FOR (each, source_of(r->l)->directives) {
        const Directive *d = *each;
        if (what.type->kind != CTYPE_RECORD) break;
        if (!(d->leaves & LEAF_DECLARE_MAPPER)) continue;
        const char *fault = fault_of(r->l->unit, d);
        if (fault && d->number < r->offload->directive->number)
            lower_fail(r->l, d->place, "in this mapper: %s", fault);
        LIST_FOR (mapper, d->instances)
            if (!fault && !strcmp(d->mapper, name) && variable_node(*mapper)->type == what.type &&
                may_be_meant(r, *mapper, what.type, qualifier))
                LIST_PUSH(r->l->arena, candidates, *mapper);
    }
    Node *found = visibility_nearest(r->l, r->probe, candidates);
    if (!found && strcmp(name, "default") != 0)
        lower_fail(r->l, r->l->b->place, "no mapper '%s' is declared for '%s'; declare it first",
                   what.mapper, ctype_name(r->l->unit, what.type));
    return found;
}

/* ---- The parts of a struct that have mappers ---- */

typedef struct Part {
    CType *type;
    const Field *field; /* NULL for a base class */
} Part;

typedef LIST(Part) Parts;

/* A union has no such parts, since its active member is unknown. */
static Parts parts_of(const Reader *r, CType *record)
{
    Unit *unit = r->l->unit;
    Parts parts = {0};
    Fields fields = ctype_fields(unit, record);
    if (record->kind != CTYPE_RECORD || record->is_union) return parts;
    Cursors members = record->has_base ? ctype_members(unit, record) : (Cursors){0};
    LIST_FOR (member, members) {
        if (member->kind != CXCursor_CXXBaseSpecifier) continue;
        CType *base = ctype_of(unit, clang_getCursorType(*member));
        if (mappers_apply(r, (Mapped){base})) LIST_PUSH(unit->arena, parts, {base});
    }
    LIST_FOR (field, fields)
        if (!field->is_reference && field->type->size_bytes > 0 &&
            mappers_apply(r, (Mapped){field->type}))
            LIST_PUSH(unit->arena, parts, {field->type, field});
    return parts;
}

bool mappers_apply(const Reader *r, Mapped what)
{
    what.type = ctype_innermost(what.type);
    return find_mapper(r, what) || parts_of(r, what.type).count;
}

static Reader inside(Reader r, Node *mapper)
{
    r.probe = mapper;
    r.formal = variable_node(mapper)->decl;
    r.respellings = NULL;
    return r;
}

bool mappers_move_whole(const Reader *r, Mapped what, unsigned flags)
{
    what.type = ctype_innermost(what.type);
    Node *mapper = find_mapper(r, what);
    if (!mapper) {
        Parts parts = parts_of(r, what.type);
        LIST_FOR (part, parts)
            if (!mappers_move_whole(r, (Mapped){part->type}, flags)) return false;
        return true;
    }
    const Reader inner = inside(*r, mapper);
    const Directive *d = directive_of(r->l, mapper);
    const Clause *clause = directive_listing(d, CLAUSE_MAP, inner.formal->name);
    return clause && !(flags & BOTH_WAYS & ~maps_clause_flags(r->l, d, clause)) &&
           mappers_move_whole(&inner, (Mapped){what.type, clause->mapper, true}, flags);
}

/* ---- Other names that a mapper uses ---- */

static bool is_hidden(const Reader *r, const Decl *decl)
{
    Decl *holder = r->offload->holder;
    Nodes declarations = {0};
    ast_collect(r->l->arena, ast_definition(r->l->unit, holder), NODE_DECLARE, &declarations);
    LIST_FOR (each, declarations) {
        const Decl *other = (*each)->decl;
        if (other && other->begin > decl->begin && !strcmp(other->name, decl->name) &&
            visibility_reaches(r->l->unit, other->begin, r->offload->probe->begin))
            return true;
    }
    LIST_FOR (param, holder->params)
        if (!decl->is_local && !strcmp((*param)->name, decl->name)) return true;
    return false;
}

/* A mapper's clauses become code at the construct, where their names may mean other things. So each
 * name is respelled to keep its meaning. */
static void keep_meanings(Reader *r, const Node *node)
{
    if (!node) return;
    Unit *unit = r->l->unit;
    LIST_FOR (kid, node->kids) keep_meanings(r, *kid);
    const char *name = text_of_node(unit, node);
    if (!span_is_identifier(span_of(name))) return;
    for (const Respelling *known = r->respellings; known; known = known->older)
        if (!strcmp(known->name, name)) return;
    if (node->kind == NODE_CONSTANT && ctype_is_integer(node->type)) {
        maps_respell(r, name, arena_printf(unit->arena, "(%" PRId64 ")", node->value.i));
    } else if (node->kind == NODE_NAME && unit->is_cxx && !node->decl->is_local) {
        maps_respell(r, name,
                     arena_printf(unit->arena, "(::%s)", ast_qualified_name(unit, node->decl)));
    } else if (node->kind == NODE_NAME && is_hidden(r, node->decl)) {
        const Directive *d = directive_of(r->l, r->probe);
        Alias alias = {d, node->decl,
                       arena_printf(unit->arena, "__troika_outer%d_%s", d->number, name)};
        LIST_PUSH(unit->arena, r->offload->aliases, alias);
        maps_respell(r, name, arena_printf(unit->arena, "(*%s)", alias.name));
    }
}

/* ---- Reading ---- */

static const char *object_at(const Reader *r, const CType *type, const char *address)
{
    const char *name =
        token_replace_name(r->l->arena, ctype_name(r->l->unit, type), "(anonymous namespace)", "");
    return arena_printf(r->l->arena, "(*(__typeof__(%s)*)%s)", name, address);
}

static const char *address_of(const Reader *r, const char *object, int64_t offset_bytes)
{
    return arena_printf(r->l->arena, "((char*)&(%s)+%" PRId64 ")", object, offset_bytes);
}

static void add_bytes(const Reader *r, Item item, const char *begin, const char *end,
                      unsigned flags)
{
    item.begin = begin;
    item.size_bytes = arena_printf(r->l->arena, "%s-%s", end, begin);
    if (flags & BOTH_WAYS) maps_push(r, item, flags);
}

/* The bytes between parts that have mappers are mapped as they are. `*done` is the address up to
 * which they have been added. */
static void read_parts(const Reader *r, Item whole, const char *object, CType *record,
                       int64_t offset_bytes, unsigned flags, const char **done)
{
    Arena *arena = r->l->arena;
    Parts parts = parts_of(r, record);
    LIST_FOR (part, parts) {
        const Field *field = part->field;
        int64_t offset = field ? offset_bytes + field->offset_bits / 8 : 0;
        if (field &&
            clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(part->type->source))) {
            read_parts(r, whole, object, part->type, offset, flags, done);
            continue;
        }
        const char *text = !field ? object_at(r, part->type, arena_printf(arena, "&(%s)", object))
                           : clang_getCXXAccessSpecifier(field->cursor) > CX_CXXPublic
                               ? object_at(r, part->type, address_of(r, object, offset))
                               : arena_printf(arena, "(%s).%s", object, field->name);
        if (!mappers_move_whole(r, (Mapped){part->type}, flags)) {
            add_bytes(r, whole, *done, address_of(r, text, 0), flags);
            *done = address_of(r, text, part->type->size_bytes);
        }
        mappers_read(*r, whole, text, (Mapped){part->type}, flags);
    }
}

void mappers_read(Reader r, Item whole, const char *object, Mapped what, unsigned flags)
{
    for (; what.type->kind == CTYPE_ARRAY; what.type = what.type->element)
        object = maps_each_element(&r, object, what.type);
    whole.pointer = NULL;

    /* The instances of a template share one text, so these items are made repeated items, of which
     * each instance has its own. */
    if (r.offload->directive->instances.count > 1) {
        object = object_at(&r, what.type, address_of(&r, object, 0));
        if (!r.loops) r.loops = "";
    }
    Node *mapper = find_mapper(&r, what);
    if (!mapper) {
        const char *done = address_of(&r, object, 0);
        read_parts(&r, whole, object, what.type, 0, flags, &done);
        add_bytes(&r, whole, done, address_of(&r, object, what.type->size_bytes), flags);
        return;
    }
    r = inside(r, mapper);
    r.whole = &whole;
    maps_respell(&r, r.formal->name, arena_printf(r.l->arena, "(%s)", object));
    for (int i = 1; i < mapper->kids.count; i++) keep_meanings(&r, ast_kid(mapper, i));
    maps_read_clauses(&r, flags);
}

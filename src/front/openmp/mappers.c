/* Which mapper applies to an object, as in OpenMP 5.2, section 5.8.8, and to each of its members
 * and elements. A mapper's clauses are read again for each object, with its variable spelled as
 * that. */
#include "front/openmp/maps.h"

#include <inttypes.h>
#include <string.h>

/* ---- Finding one ---- */

enum { UNSEEN = -1, BY_TYPE_OR_USING, INNERMOST_SCOPE = 1000, IN_BLOCK };

static Node *variable_node(const Node *mapper)
{
    return ast_kid(mapper, mapper->kids.count - 1);
}

static CXCursor function_around(const Reader *r, const Node *probe)
{
    const Decl *function = map_get(&openmp_of(r->l)->source->functions, probe);
    return function->cursor;
}

/* How many scopes lie between the declaration and the given one, or -1 if that is not around it. */
static int scopes_between(CXCursor declaration, CXCursor scope)
{
    scope = clang_getCanonicalCursor(scope);
    for (int count = 0; !clang_isInvalid(declaration.kind); count++) {
        if (clang_equalCursors(clang_getCanonicalCursor(declaration), scope)) return count;
        declaration = clang_getCursorSemanticParent(declaration);
    }
    return -1;
}

/* Whether the braces around the first directive are still open at the second. */
static bool is_open_at(const char *text, const Directive *d, const Directive *user)
{
    int depth = 0;
    for (Span t = token_next(text + d->end); depth >= 0 && t.begin < text + user->begin;
         t = token_next(t.end))
        depth += span_is(t, "{") - span_is(t, "}");
    return depth >= 0 && d->number < user->number;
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

/* A mapper is seen as a variable in its place would be, and in C++ also from wherever its type is
 * used, if it stands beside that. A nearer one hides the others. */
static int nearness(const Reader *r, const Directive *d, const CType *type, const char *qualifier)
{
    Unit *unit = r->l->unit;
    const char *text = openmp_of(r->l)->source->input->text;
    const Directive *user = directive_of(r->l, r->probe);
    CXCursor function = function_around(r, d->instances.at[0]);
    if (!starts_with(unit_string(unit, clang_getCursorSpelling(function)), "__troika_mapper_"))
        return is_open_at(text, d, user) ? IN_BLOCK + d->number : UNSEEN;

    CXCursor scope = clang_getCursorSemanticParent(function);
    while (scope.kind == CXCursor_LinkageSpec || scope.kind == CXCursor_UnexposedDecl ||
           (scope.kind == CXCursor_Namespace && clang_Cursor_isAnonymous(scope)))
        scope = clang_getCursorSemanticParent(scope);
    const char *name = unit_string(unit, clang_getCursorSpelling(scope));
    int distance = scopes_between(function_around(r, r->probe), scope);
    bool is_in_class = scope.kind != CXCursor_Namespace && scope.kind != CXCursor_TranslationUnit;
    if (d->number >= user->number && (r->formal || !(is_in_class || user->keys.count)))
        return UNSEEN;
    if (qualifier) return strcmp(qualifier, name) == 0 ? INNERMOST_SCOPE : UNSEEN;
    if (distance >= 0) return INNERMOST_SCOPE - distance;
    return scopes_between(clang_getTypeDeclaration(type->source), scope) >= 0 ||
                   is_used_before(text, name, user)
               ? BY_TYPE_OR_USING
               : UNSEEN;
}

/* The probe of the nearest mapper of this name and type, or NULL. */
static Node *find_mapper(const Reader *r, Mapped what)
{
    const char *name = NULL, *qualifier = NULL;
    for (Span t = token_next(what.mapper ? what.mapper : "default"); *t.begin;
         t = token_next(t.end)) {
        if (!span_is_identifier(t)) continue;
        qualifier = name;
        name = span_string(r->l->arena, t);
    }
    if (!name) name = "";
    if (what.is_formal && !strcmp(directive_of(r->l, r->probe)->mapper, name)) return NULL;

    Node *found = NULL;
    int best = UNSEEN;
    LIST_FOR (each, openmp_of(r->l)->source->directives) {
        const Directive *d = *each;
        if (what.type->kind != CTYPE_RECORD) break;
        if (!(d->leaves & LEAF_DECLARE_MAPPER)) continue;
        if ((d->error || !d->instances.count) && d->number < r->offload->directive->number)
            lower_fail(r->l, d->place, "%s", d->error ? d->error : "clang cannot read this mapper");
        if (d->error || !d->instances.count || strcmp(d->mapper, name) != 0 ||
            variable_node(d->instances.at[0])->type != what.type)
            continue;
        int rank = nearness(r, d, what.type, qualifier);
        if (rank == UNSEEN || rank < best) continue;
        best = rank;
        found = d->instances.at[0];
    }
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

/* Nobody knows which member of a union is meant. */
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

/* ---- What a mapper names besides its variable ---- */

static bool is_hidden(const Reader *r, const Decl *decl)
{
    Decl *holder = r->offload->holder;
    Nodes declarations = {0};
    ast_collect(r->l->arena, ast_definition(r->l->unit, holder), NODE_DECLARE, &declarations);
    LIST_FOR (each, declarations) {
        const Decl *other = (*each)->decl;
        if (other && other->begin > decl->begin && other->begin < r->offload->probe->begin &&
            !strcmp(other->name, decl->name))
            return true;
    }
    LIST_FOR (param, holder->params)
        if (!decl->is_local && !strcmp((*param)->name, decl->name)) return true;
    return false;
}

/* The clauses become code at the construct, where the same names may mean other things. */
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

/* What lies between the parts moves as it is. `*done` is the address up to which that is added. */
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

    /* The instances of a template share one text, in which each has its own repeated items. */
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

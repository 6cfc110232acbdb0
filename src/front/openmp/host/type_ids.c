/* Gives each C++ type a number that the host compiler can work out too.
 *
 * Names cannot serve: a closure has none, a local or private type cannot be named elsewhere, and
 * gcc and clang mangle lambdas differently. So a type is split into a numbered "shape", such as
 * `Grid<A0, 3>` or `const A0`, and the types that fill its holes. Its id is a hash of the shape's
 * number and their ids. Each shape is declared to the host compiler in a scope that can name it,
 * and include/troika/templates.h computes the same hash. */
#include "front/openmp/host/host.h"
#include "front/syntax/lambdas.h"

#include <string.h>

typedef LIST(CXType) Types;

typedef struct Shape {
    const char *text;
    Types holes;
    CXCursor owner; /* the class that it is a member of, or a null cursor */
} Shape;

/* As __troika_mix in templates.h. */
static uint64_t mix(uint64_t first, uint64_t rest)
{
    uint64_t product = (first ^ rest * 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
    return product ^ product >> 31;
}

static uint64_t id_of_parts(Host *h, int number, Types parts)
{
    uint64_t id = (uint64_t)number;
    for (int i = parts.count - 1; i >= 0; i--) id = mix(host_type_id(h, parts.at[i]), id);
    return id;
}

/* Returns the number of a shape, and whether this is its first use. `offset` tells apart shapes
 * with the same text in different scopes. */
static int number_of(Host *h, int offset, const char *text, bool *is_new)
{
    const char *key = arena_printf(h->arena, "%d %s", offset, text);
    int number = 0;
    while (number < h->shapes.count && strcmp(h->shapes.at[number], key) != 0) number++;
    *is_new = number == h->shapes.count;
    if (*is_new) LIST_PUSH(h->arena, h->shapes, key);
    return number + 1;
}

static void insert(Host *h, const char *in_shadow, const char *text)
{
    edits_insert(&h->edits, source_offset(h->source, (int)(in_shadow - h->source->unit.text)),
                 text);
}

/* ---- Names ---- */

static const char *keyword_of(CXCursor declaration)
{
    return declaration.kind == CXCursor_EnumDecl    ? "enum"
           : declaration.kind == CXCursor_UnionDecl ? "union"
           : declaration.kind == CXCursor_ClassDecl ? "class"
                                                    : "struct";
}

static bool is_class(CXCursor cursor)
{
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl ||
           cursor.kind == CXCursor_UnionDecl;
}

static const char *namespaces_of(Host *h, CXCursor declaration)
{
    CXCursor parent = clang_getCursorSemanticParent(declaration);
    if (!clang_isDeclaration(parent.kind)) return "::";
    const char *outer = namespaces_of(h, parent);
    if (parent.kind != CXCursor_Namespace || clang_Cursor_isAnonymous(parent)) return outer;
    return arena_printf(h->arena, "%s%s::", outer,
                        unit_string(&h->source->unit, clang_getCursorSpelling(parent)));
}

/* The name of a class or an enumeration, after `scope`. The
 * keyword is needed where a function or a variable has the same name. */
static const char *name_of(Host *h, CXCursor declaration, const char *scope)
{
    Unit *unit = &h->source->unit;
    Span first = token_next(unit->text + cursor_offset(declaration));
    const char *name = unit_string(unit, clang_getCursorSpelling(declaration));
    return arena_printf(h->arena, "%s %s%s", span_is(first, name) ? keyword_of(declaration) : "",
                        scope, name);
}

/* ---- Types that only their own function can name ---- */

static CXCursor function_around(CXCursor declaration)
{
    while (clang_isDeclaration(declaration.kind) && !cursor_is_function(declaration))
        declaration = clang_getCursorSemanticParent(declaration);
    return declaration;
}

/* A closure or a local type has the shape of its place. In a template, its one part is the list of
 * the template's arguments. */
static uint64_t id_of_local(Host *h, CXType type)
{
    Unit *unit = &h->source->unit;
    CXCursor declaration = clang_getTypeDeclaration(type);
    bool is_closure = lambda_is_closure(unit, type), is_new;
    Types parts = {0};
    CXType scope;
    const char *scope_text =
        templates_find_scope(unit, is_closure ? declaration : function_around(declaration), &scope);
    if (scope_text) LIST_PUSH(h->arena, parts, scope);
    int number = number_of(h, cursor_offset(declaration), "", &is_new);
    const char *split = arena_printf(h->arena, "__troika_parts<%d%s%s>", number,
                                     scope_text ? "," : "", scope_text ? scope_text : "");
    const char *begin = unit->text + cursor_offset(declaration);
    if (is_new && is_closure && lambda_body(begin).end) {
        insert(h, begin, arena_printf(h->arena, " ::__troika_mark<%s>(", split));
        insert(h, lambda_body(begin).end, ")");
    } else if (is_new && !is_closure) {
        const char *end = token_find(span_of(unit->text + cursor_end(declaration)), ';');
        insert(h, end + 1,
               arena_printf(h->arena, "static_assert(sizeof(::__troika_bind<%s,%s>),\"\");",
                            name_of(h, declaration, ""), split));
    }
    return id_of_parts(h, number, parts);
}

/* ---- Shapes ---- */

static const char *hole(Host *h, Shape *shape, CXType type)
{
    LIST_PUSH(h->arena, shape->holes, type);
    return arena_printf(h->arena, "__A%d", shape->holes.count - 1);
}

/* The arguments in the last angle brackets of a type's name. Trailing defaults are missing. */
static Spans printed_arguments(Arena *arena, const char *name)
{
    Spans arguments = {0};
    const char *start = name;
    int depth = 0;
    for (Span t = token_next(name); *t.begin; t = token_next(t.end)) {
        char c = *t.begin;
        if (strchr("([{", c)) t = token_group(t.begin);
        if (c == '<' && !depth++) arguments.count = 0;
        if (depth == 1 && (c == ',' || c == '>') && start < t.begin)
            LIST_PUSH(arena, arguments, {start, t.begin});
        if (depth == 1 && (c == '<' || c == ',')) start = t.end;
        depth -= c == '>';
    }
    return arguments;
}

static const char *spelling_of(Host *h, CXType type)
{
    static const char hidden[] = "(anonymous namespace)::";
    char *name = arena_strdup(h->arena, unit_string(&h->source->unit, clang_getTypeSpelling(type)));
    for (char *at; (at = strstr(name, hidden));) memset(at, ' ', strlen(hidden));
    return name;
}

/* An integer argument, written without any name, since a name may be private or out of scope.
 * `earlier` is the text of the argument before it. NULL for other values, and for those in a pack.
 */
static const char *integer_argument(Host *h, CXCursor instance, int index, const char *earlier)
{
    if (clang_Cursor_getTemplateArgumentKind(instance, (unsigned)index) !=
        CXTemplateArgumentKind_Integral)
        return NULL;
    CXCursor pattern = clang_getSpecializedCursorTemplate(instance);
    if (pattern.kind == CXCursor_ClassTemplatePartialSpecialization)
        pattern = clang_getSpecializedCursorTemplate(pattern);
    Cursors parameters = unit_children(&h->source->unit, pattern);
    if (index >= parameters.count) return NULL;
    CXType type = clang_getCanonicalType(clang_getCursorType(parameters.at[index]));
    long long value = clang_Cursor_getTemplateArgumentValue(instance, (unsigned)index);
    const char *bits = arena_printf(h->arena, "%lluULL", (unsigned long long)value);
    if (index &&
        clang_equalTypes(type,
                         clang_getCanonicalType(clang_getCursorType(parameters.at[index - 1]))) &&
        parameters.at[index - 1].kind == CXCursor_TemplateTypeParameter)
        return arena_printf(h->arena, "(%s)%s", earlier, bits);
    if (type.kind >= CXType_Bool && type.kind <= CXType_Int128)
        return arena_printf(h->arena, "(%s)%s", spelling_of(h, type), bits);
    if (type.kind != CXType_Enum || host_is_before_cxx11(h)) return NULL;
    return arena_printf(h->arena, "(::__troika_integer<%s>{})", bits);
}

/* Arguments that are values are spelled out. So is a number's type just before one, since it may be
 * the type of a pack of values, which gcc could not deduce otherwise. */
static const char *template_arguments(Host *h, Shape *shape, CXType type)
{
    Spans printed = printed_arguments(h->arena, spelling_of(h, type));
    Text text = {.arena = h->arena};
    const char *each = NULL;
    int count = clang_Type_getNumTemplateArguments(type);
    for (int i = 0; i < count; i++) {
        CXType argument = clang_Type_getTemplateArgumentAsType(type, (unsigned)i);
        argument = clang_getCanonicalType(argument);
        bool precedes_value =
            i + 1 < count &&
            clang_Type_getTemplateArgumentAsType(type, (unsigned)i + 1).kind == CXType_Invalid;
        bool is_number = argument.kind >= CXType_Bool && argument.kind <= CXType_Int128;
        if (argument.kind == CXType_Invalid)
            each = integer_argument(h, clang_getTypeDeclaration(type), i, each);
        else
            each =
                is_number && precedes_value ? spelling_of(h, argument) : hole(h, shape, argument);
        if (!each && i >= printed.count) break;
        if (!each) each = span_string(h->arena, printed.at[i]);
        text_printf(&text, "%s%s", i ? "," : "", each);
    }
    return text_string(&text);
}

/* What follows the parameters, such as `noexcept`, is taken from the type's name. */
static const char *shape_of_function(Host *h, Shape *shape, CXType type)
{
    Text text = {.arena = h->arena};
    text_printf(&text, "%s(", hole(h, shape, clang_getResultType(type)));
    for (int i = 0; i < clang_getNumArgTypes(type); i++)
        text_printf(&text, "%s%s", i ? "," : "",
                    hole(h, shape, clang_getArgType(type, (unsigned)i)));
    text_printf(&text, "%s%s", clang_isFunctionTypeVariadic(type) ? "..." : "",
                strrchr(spelling_of(h, type), ')'));
    return text_string(&text);
}

static const char *shape_of_declared(Host *h, Shape *shape, CXType type)
{
    CXCursor declaration = clang_getTypeDeclaration(type);
    CXCursor parent = clang_getCursorSemanticParent(declaration);
    if (is_class(parent)) shape->owner = parent;
    const char *scope = is_class(parent) ? "" : namespaces_of(h, declaration);
    if (clang_Type_getNumTemplateArguments(type) < 0) return name_of(h, declaration, scope);
    return arena_printf(h->arena, "%s%s<%s >", scope,
                        unit_string(&h->source->unit, clang_getCursorSpelling(declaration)),
                        template_arguments(h, shape, type));
}

static const char *shape_of(Host *h, Shape *shape, CXType type)
{
    const char *qualifiers =
        arena_printf(h->arena, "%s%s", clang_isConstQualifiedType(type) ? "const " : "",
                     clang_isVolatileQualifiedType(type) ? "volatile " : "");
    if (type.kind == CXType_IncompleteArray)
        return arena_printf(h->arena, "%s%s[]", qualifiers,
                            hole(h, shape, clang_getUnqualifiedType(clang_getElementType(type))));
    if (type.kind == CXType_ConstantArray)
        return arena_printf(h->arena, "%s%s[%lld]", qualifiers,
                            hole(h, shape, clang_getUnqualifiedType(clang_getElementType(type))),
                            clang_getArraySize(type));
    if (*qualifiers)
        return arena_printf(h->arena, "%s%s", qualifiers,
                            hole(h, shape, clang_getUnqualifiedType(type)));
    const char *suffix = type.kind == CXType_Pointer           ? "*"
                         : type.kind == CXType_LValueReference ? "&"
                         : type.kind == CXType_RValueReference ? "&&"
                                                               : NULL;
    if (suffix && !clang_isRestrictQualifiedType(type))
        return arena_printf(h->arena, "%s%s", hole(h, shape, clang_getPointeeType(type)), suffix);
    if (type.kind == CXType_MemberPointer) {
        const char *member = hole(h, shape, clang_getPointeeType(type));
        return arena_printf(h->arena, "%s %s::*", member,
                            hole(h, shape, clang_Type_getClassType(type)));
    }
    if (type.kind == CXType_FunctionProto) return shape_of_function(h, shape, type);
    if (type.kind == CXType_Record || type.kind == CXType_Enum)
        return shape_of_declared(h, shape, type);
    return type.kind == CXType_NullPtr ? "decltype(nullptr)" : spelling_of(h, type);
}

/* A member's shape is declared by a friend at the end of its class, where a private name is
 * accessible, and where the class's own template arguments need not be deduced. */
static void declare_shape(Host *h, const Shape *shape, int number)
{
    Text parameters = {.arena = h->arena}, parts = {.arena = h->arena};
    for (int i = 0; i < shape->holes.count; i++) {
        text_printf(&parameters, ",class __A%d", i);
        text_printf(&parts, ",__A%d", i);
    }
    bool is_member = !clang_Cursor_isNull(shape->owner);
    if (is_member) text_printf(&parts, ",%s", name_of(h, shape->owner, ""));
    const char *declaration =
        arena_printf(h->arena,
                     "template<class __Any%s>%s "
                     "::__troika_parts<%d%s>__troika_split(::__troika_tag< %s >*,__Any);",
                     text_string(&parameters), is_member ? "friend" : "", number,
                     text_string(&parts), shape->text);
    if (is_member)
        insert(h, h->source->unit.text + cursor_end(shape->owner) - 1, declaration);
    else
        text_printf(&h->end, "%s\n", declaration);
}

static uint64_t id_of_shaped(Host *h, CXType type)
{
    Shape shape = {.owner = clang_getNullCursor()};
    shape.text = shape_of(h, &shape, type);
    bool is_member = !clang_Cursor_isNull(shape.owner), is_new;
    int number = number_of(h, is_member ? cursor_end(shape.owner) : 0, shape.text, &is_new);
    if (is_new) declare_shape(h, &shape, number);
    if (is_member) LIST_PUSH(h->arena, shape.holes, clang_getCursorType(shape.owner));
    return id_of_parts(h, number, shape.holes);
}

uint64_t host_type_id(Host *h, CXType type)
{
    type = clang_getCanonicalType(type);
    const uint64_t *known = map_get(&h->type_ids, type.data[0]);
    if (known) return *known;
    bool is_declared = (type.kind == CXType_Record || type.kind == CXType_Enum) &&
                       clang_equalTypes(type, clang_getUnqualifiedType(type));
    bool is_local =
        is_declared && (lambda_is_closure(&h->source->unit, type) ||
                        cursor_is_function(function_around(clang_getTypeDeclaration(type))));
    uint64_t id = is_local ? id_of_local(h, type) : id_of_shaped(h, type);
    map_put(h->arena, &h->type_ids, type.data[0], arena_copy(h->arena, &id, sizeof id));
    return id;
}

uint64_t host_keys_id(Host *h, const Offload *o)
{
    Types keys = {0};
    LIST_FOR (key, o->directive->keys)
        LIST_PUSH(h->arena, keys, ast_kid(o->probe, key->kid)->type->element->source);
    return id_of_parts(h, 0, keys);
}

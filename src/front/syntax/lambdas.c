/* Finds the lambdas behind types, and writes their explicit capture lists; see lambdas.h. */
#include "front/syntax/lambdas.h"

#include "base/text.h"
#include "front/syntax/lines.h"

#include <string.h>

Span lambda_body(const char *bracket)
{
    int angles = 0;
    for (Span t = token_next(token_group(bracket).end); *t.begin; t = token_next(t.end)) {
        char c = *t.begin;
        if (c == '{' && !angles) return token_group(t.begin);
        if (strchr(";)]}", c) || (!angles && strchr("=,", c))) break;
        if (strchr("([{", c)) t = token_group(t.begin);
        angles += (c == '<') - (c == '>' && t.begin[-1] != '-');
    }
    return (Span){0};
}

bool lambda_is_closure(const Unit *unit, CXType type)
{
    type = clang_getCanonicalType(type);
    return type.kind == CXType_Record &&
           unit->text[cursor_offset(clang_getTypeDeclaration(type))] == '[';
}

/* ---- Finding closures ---- */

static void add_closure(Lambdas *lambdas, CXType closure)
{
    Unit *unit = lambdas->unit;
    int begin = cursor_offset(clang_getTypeDeclaration(closure));
    LIST_FOR (lambda, lambdas->list) {
        if (lambda->begin != begin) continue;
        LIST_PUSH(unit->arena, lambda->closures, closure);
        return;
    }
    const char *bracket = unit->text + begin, *captures_end = token_group(bracket).end;
    const char *end = lambda_body(bracket).end;
    Lambda lambda = {unit_place_at(unit, begin), begin, (int)(captures_end - unit->text),
                     (int)((end ? end : captures_end) - unit->text)};
    LIST_PUSH(unit->arena, lambda.closures, closure);
    LIST_PUSH(unit->arena, lambdas->list, lambda);
}

/* libclang does not show the bases of a template's instance. A closure can only be among them by
 * way of a template argument, of the class or of one around it. */
void lambdas_find(Lambdas *lambdas, CXType type)
{
    Unit *unit = lambdas->unit;
    if (type.kind == CXType_Invalid) return;
    type = clang_getUnqualifiedType(clang_getCanonicalType(type));
    if (map_get(&lambdas->seen, type.data[0])) return;
    map_put(unit->arena, &lambdas->seen, type.data[0], lambdas);
    lambdas_find(lambdas, clang_getPointeeType(type));
    lambdas_find(lambdas, clang_getArrayElementType(type));
    if (type.kind != CXType_Record) return;

    Cursors fields = unit_fields(unit, type);
    LIST_FOR (field, fields) lambdas_find(lambdas, clang_getCursorType(*field));
    if (lambda_is_closure(unit, type)) {
        add_closure(lambdas, type);
        return;
    }
    for (int i = 0; i < clang_Type_getNumTemplateArguments(type); i++)
        lambdas_find(lambdas, clang_Type_getTemplateArgumentAsType(type, (unsigned)i));
    CXCursor declaration = clang_getTypeDeclaration(type);
    lambdas_find(lambdas, clang_getCursorType(clang_getCursorSemanticParent(declaration)));
    Cursors members = unit_children(unit, declaration);
    LIST_FOR (member, members)
        if (member->kind == CXCursor_CXXBaseSpecifier)
            lambdas_find(lambdas, clang_getCursorType(*member));
}

/* ---- What a lambda's body names ---- */

typedef struct Use {
    const char *name; /* of a local variable around the lambda, or "this" */
    bool is_pack;
} Use;

typedef struct Uses {
    Unit *unit;
    const Lambda *lambda;
    LIST(Use) list;
} Uses;

static const Use *use_named(const Uses *uses, const char *name)
{
    LIST_FOR (use, uses->list)
        if (!strcmp(use->name, name)) return use;
    return NULL;
}

static bool is_outer_local(const Uses *uses, CXCursor declaration)
{
    bool is_binding = declaration.kind == CXCursor_UnexposedDecl;
    bool is_variable =
        declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl;
    if (!is_binding && (!is_variable || clang_Cursor_hasVarDeclGlobalStorage(declaration)))
        return false;
    CXCursor parent = clang_getCursorSemanticParent(declaration);
    return cursor_offset(declaration) < uses->lambda->begin &&
           (is_variable || cursor_is_function(parent) || parent.kind == CXCursor_FunctionTemplate);
}

/* Whether the expression uses the `this` of the function around the lambda. */
static bool uses_outer_this(const Uses *uses, CXCursor expression)
{
    if (expression.kind == CXCursor_CXXThisExpr) return true;
    if (expression.kind != CXCursor_MemberRefExpr || unit_children(uses->unit, expression).count)
        return false;
    return !clang_CXXMethod_isStatic(clang_getCursorReferenced(expression));
}

static bool is_in_unevaluated_operand(const Uses *uses, CXCursor expression)
{
    static const char *const operators[] = {"decltype",   "__decltype", "typeof",
                                            "__typeof__", "noexcept",   "static_assert"};
    const char *text = uses->unit->text, *at = text + cursor_offset(expression);
    for (Span t = token_next(text + uses->lambda->begin); t.begin < at; t = token_next(t.end))
        for (int i = 0; i < COUNT_OF(operators); i++)
            if (span_is(t, operators[i]) && *token_next(t.end).begin == '(' &&
                token_group(token_next(t.end).begin).end > at)
                return true;
    return false;
}

static enum CXChildVisitResult note_use(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Uses *uses = data;
    if (cursor.kind == CXCursor_UnaryExpr || cursor.kind == CXCursor_SizeOfPackExpr ||
        cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl)
        return CXChildVisit_Continue;
    Use use = {uses_outer_this(uses, cursor) ? "this" : NULL};
    CXCursor variable = clang_getCursorReferenced(cursor);
    if ((cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_VariableRef) &&
        is_outer_local(uses, variable))
        use = (Use){unit_string(uses->unit, clang_getCursorSpelling(variable)),
                    cursor_is_pack(uses->unit, variable)};
    if (use.name && !use_named(uses, use.name) &&
        cursor_offset(cursor) >= uses->lambda->captures_end &&
        !is_in_unevaluated_operand(uses, cursor))
        LIST_PUSH(uses->unit->arena, uses->list, use);
    return CXChildVisit_Recurse;
}

static Uses uses_below(Unit *unit, const Lambda *lambda, CXCursor cursor)
{
    Uses uses = {unit, lambda};
    clang_visitChildren(cursor, note_use, &uses);
    return uses;
}

/* The closure's operator(), as it was before any template around it was instantiated. */
static CXCursor operator_as_written(Unit *unit, CXType closure)
{
    CXCursor found = clang_getTypeDeclaration(closure);
    Cursors members = unit_children(unit, found);
    if (members.count) found = members.at[0];
    while (!clang_Cursor_isNull(clang_getSpecializedCursorTemplate(found)))
        found = clang_getSpecializedCursorTemplate(found);
    return found;
}

/* ---- Capture lists ---- */

static bool holds(Strings names, const char *name)
{
    LIST_FOR (each, names)
        if (!strcmp(*each, name)) return true;
    return false;
}

/* What a closure captures implicitly, in the order of its members. A member has no name, but lies
 * where its variable is first used; for `this`, that may be the name of a member. */
static Strings implicit_captures(Unit *unit, const Lambda *lambda, CXType closure, const Uses *uses)
{
    Strings names = {0};
    Cursors fields = unit_fields(unit, closure);
    LIST_FOR (field, fields) {
        int offset = cursor_offset(*field);
        if (offset >= lambda->begin && offset < lambda->captures_end) continue;
        const char *name = span_string(unit->arena, token_next(unit->text + offset));
        if (!use_named(uses, name)) name = "this";
        if (!holds(names, name)) LIST_PUSH(unit->arena, names, name);
    }
    return names;
}

/* The list must serve every instance of the templates around the lambda, so it has whatever any of
 * them captures, and whatever is named only in branches of `if constexpr` that they discard. It
 * leaves out the constants that clang reads without a capture. */
static Strings all_captures(Unit *unit, Lambda *lambda, const Uses *written)
{
    Strings all = {0}, kept = {0};
    LIST_FOR (closure, lambda->closures) {
        Strings own = implicit_captures(unit, lambda, *closure, written);
        LIST_FOR (name, own)
            if (!holds(all, *name)) LIST_PUSH(unit->arena, all, *name);
        Uses in_instance = uses_below(unit, lambda, clang_getTypeDeclaration(*closure));
        LIST_FOR (use, in_instance.list) LIST_PUSH(unit->arena, kept, use->name);
    }
    LIST_FOR (use, written->list)
        if (!holds(all, use->name) && !holds(kept, use->name))
            LIST_PUSH(unit->arena, all, use->name);
    return all;
}

static bool are_same(Strings a, Strings b)
{
    for (int i = 0; i < a.count && i < b.count; i++)
        if (strcmp(a.at[i], b.at[i]) != 0) return false;
    return a.count == b.count;
}

/* Whether an entry of the list as it is written captures this name. */
static bool is_listed(Spans entries, const char *name)
{
    LIST_FOR (entry, entries) {
        Span t = token_next(entry->begin);
        while (t.begin < entry->end && !span_is_identifier(t)) t = token_next(t.end);
        if (t.begin < entry->end && span_is(t, name)) return true;
    }
    return false;
}

static bool captures_variable_length(Unit *unit, const Lambda *lambda)
{
    Cursors fields = unit_fields(unit, lambda->closures.at[0]);
    LIST_FOR (field, fields) {
        CXType type = clang_getCanonicalType(clang_getCursorType(*field));
        if (clang_getPointeeType(type).kind == CXType_VariableArray) return true;
    }
    return false;
}

static void list_captures(Unit *unit, Lambda *lambda)
{
    Arena *arena = unit->arena;
    Span brackets = {unit->text + lambda->begin, unit->text + lambda->captures_end};
    Spans entries = token_split(arena, span_inside(brackets), ',');
    Span first = token_next(entries.at[0].begin);
    if (!strchr("=&", *first.begin) || token_next(first.end).begin < entries.at[0].end) return;

    Text list = {.arena = arena};
    for (int i = 1; i < entries.count; i++)
        text_printf(&list, ",%s", lines_joined(arena, entries.at[i]));
    Uses written = uses_below(unit, lambda, operator_as_written(unit, lambda->closures.at[0]));
    Strings all = all_captures(unit, lambda, &written), added = {0};
    LIST_FOR (name, all) {
        if (is_listed(entries, *name)) continue;
        const Use *use = use_named(&written, *name);
        bool is_reference = *first.begin == '&' && strcmp(*name, "this") != 0;
        text_printf(&list, ",%s%s%s", is_reference ? "&" : "", *name,
                    use && use->is_pack ? "..." : "");
        LIST_PUSH(arena, added, *name);
    }
    LIST_FOR (closure, lambda->closures)
        lambda->changes_layout |=
            !are_same(added, implicit_captures(unit, lambda, *closure, &written));
    lambda->captures = arena_printf(arena, "[%s%s]", text_string(&list) + (list.length > 0),
                                    lines_only(arena, brackets));
}

const char *lambda_more_captures(Arena *arena, const char *bracket, Strings names)
{
    Span first = token_next(bracket + 1);
    if (span_is(first, "&") && !span_is_identifier(token_next(first.end))) return "";
    Text more = {.arena = arena};
    for (int i = 0; i < names.count; i++)
        if (!holds((Strings){names.at, i}, names.at[i]))
            text_printf(&more, "%s&%s", i || !span_is(first, "]") ? "," : "", names.at[i]);
    return text_string(&more);
}

bool lambdas_list_captures(Lambdas *lambdas, Error *err)
{
    LIST_FOR (lambda, lambdas->list) {
        if (captures_variable_length(lambdas->unit, lambda))
            return error_at(err, lambda->place,
                            "this lambda reaches a device and captures an array of variable "
                            "length, which each compiler stores in its own way; capture a pointer "
                            "to its first element");
        list_captures(lambdas->unit, lambda);
    }
    return true;
}

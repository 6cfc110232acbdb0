/* Structs, unions and enums. Each goes into the .cl file when it is first needed, with its fields
 * alone; methods become functions of their own. */
#include "translate/translation.h"

#include <string.h>

const char *name_in_record(Function *f, CXCursor declaration)
{
    CXCursor parent = clang_getCursorSemanticParent(declaration);
    const char *name = name_of(f->t, declaration);
    if (!span_is_identifier(span_of(name))) name = "Unnamed";
    if (!is_record(parent) || !is_in_user_code(f->t, parent)) return name;
    const char *outer = map_get(&f->t->names, key_of(parent));
    return arena_printf(f->arena, "%s_%s", outer ? outer : name_of(f->t, parent), name);
}

/* ---- Enums ---- */

const char *enum_name(Function *f, CXCursor declaration)
{
    Translation *t = f->t;
    if (!is_in_user_code(t, declaration)) return "int";
    const char *name = map_get(&t->names, key_of(declaration));
    if (name) return name;
    CXType holder = clang_getEnumDeclIntegerType(declaration);
    bool is_named = !clang_Cursor_isAnonymous(declaration);
    name = is_named ? name_claim(t, name_in_record(f, declaration)) : type_text(f, holder);
    map_put(f->arena, &t->names, key_of(declaration), (void *)name);

    Text list = {.arena = f->arena};
    CXCursor parent = clang_getCursorSemanticParent(declaration);
    const char *prefix = clang_EnumDecl_isScoped(declaration) ? name
                         : is_record(parent)                  ? record_name(f, parent)
                                                              : NULL;
    Cursors children = unit_children(&t->unit, declaration);
    LIST_FOR (child, children) {
        if (child->kind != CXCursor_EnumConstantDecl) continue;
        const char *own = name_of(t, *child);
        own = name_claim(t, prefix ? arena_printf(f->arena, "%s_%s", prefix, own) : own);
        map_put(f->arena, &t->names, key_of(*child), (void *)own);
        text_printf(&list, ADDED_LINE "    %s = %lld,", own,
                    clang_getEnumConstantDeclValue(*child));
    }
    Text text = {.arena = f->arena};
    if (is_named && list.length && clang_Type_getSizeOf(holder) == 4) {
        text_printf(&text, "typedef enum %s {%s" ADDED_LINE "} %s;", name, list.bytes, name);
    } else {
        if (is_named) text_printf(&text, "typedef %s %s;" ADDED_LINE, type_text(f, holder), name);
        if (list.length) text_printf(&text, "enum {%s" ADDED_LINE "};", list.bytes);
    }
    piece_add(t, declaration, text_string(&text), NULL);
    return name;
}

const char *enumerator_name(Function *f, CXCursor constant)
{
    if (!is_in_user_code(f->t, constant))
        return arena_printf(f->arena, "%lld", clang_getEnumConstantDeclValue(constant));
    enum_name(f, clang_getCursorSemanticParent(constant));
    return map_get(&f->t->names, key_of(constant));
}

/* ---- Structs and unions ---- */

static bool is_instance(CXCursor record)
{
    for (; is_record(record); record = clang_getCursorSemanticParent(record))
        if (!is_null(clang_getSpecializedCursorTemplate(record))) return true;
    return false;
}

static const char *comment_after(Function *f, const char *at)
{
    Span semicolon = token_next(at);
    const char *start = semicolon.end + strspn(semicolon.end, " \t"),
               *line_end = strchrnul(start, '\n');
    const char *close = strstr(start, "*/");
    bool is_whole =
        starts_with(start, "//") || (starts_with(start, "/*") && close && close < line_end);
    if (!span_is(semicolon, ";") || !is_whole) return "";
    return source_text(f->t->project,
                       (Span){semicolon.end, start[1] == '/' ? line_end : close + 2});
}

static const char *record_body(Function *f, CXCursor record, const char *indent);

static const char *field_text(Function *f, CXCursor field, const char *indent)
{
    CXCursor inner = clang_getTypeDeclaration(type_of(field));
    if (clang_Cursor_isAnonymousRecordDecl(inner))
        return arena_printf(f->arena, "%s %s",
                            inner.kind == CXCursor_UnionDecl ? "union" : "struct",
                            record_body(f, inner, indent));
    if (clang_Cursor_isBitField(field))
        untranslatable(f->t, field, "OpenCL has no bit-fields; use a whole integer, with masks");
    return type_declare(f, clang_getCursorType(field),
                        word_translate(f->arena, name_of(f->t, field)), IN_PRIVATE,
                        pointee_memory(f, field));
}

/* Fields that share a declaration in the source still share one. */
static void write_fields(Function *f, CXCursor record, Cursors group, const char *indent,
                         Text *text)
{
    Translation *t = f->t;
    Span span = {written(t, group.at[0]).begin, written(t, group.at[group.count - 1]).end};
    t->anchor = location_of(t, group.at[0]);
    const char *comment = source_text(t->project, source_comment_before(t->project, span.begin));
    const char *kept = is_instance(record) ? NULL : declarators_kept(f, group, span);
    text_printf(text, "\n%s%s", indent, comment);
    if (kept) text_printf(text, "%s;", kept);
    for (int i = 0; !kept && i < group.count; i++)
        text_printf(text, "%s%s;", i ? " " : "", field_text(f, group.at[i], indent));
    if (span.end) text_printf(text, "%s", comment_after(f, span.end));
}

static const char *record_body(Function *f, CXCursor record, const char *indent)
{
    Text text = {.arena = f->arena};
    const char *deeper = arena_printf(f->arena, "%s    ", indent);
    Cursors fields = fields_of(f->t, type_of(record));
    for (int first = 0, next; first < fields.count; first = next) {
        const char *begin = written(f->t, fields.at[first]).begin;
        for (next = first + 1;
             next < fields.count && written(f->t, fields.at[next]).begin == begin;)
            next++;
        write_fields(f, record, (Cursors){fields.at + first, next - first}, deeper, &text);
    }
    LIST_FOR (field, fields) f->t->stores_pointers |= is_address(type_of(*field));
    if (!fields.count) text_printf(&text, "\n%schar unused;", deeper);
    return arena_printf(f->arena, "{%s\n%s}", text_string(&text), indent);
}

static void refuse_what_c_lacks(Function *f, CXCursor record)
{
    CXCursor pattern = clang_getSpecializedCursorTemplate(record);
    Cursors members = unit_children(&f->t->unit, record);
    if (!members.count && !is_null(pattern)) members = unit_children(&f->t->unit, pattern);
    LIST_FOR (member, members) {
        if (member->kind == CXCursor_CXXBaseSpecifier)
            untranslatable(f->t, *member, "OpenCL C has no base classes; make this one a field");
        if (clang_CXXMethod_isVirtual(*member))
            untranslatable(f->t, *member,
                           "OpenCL C has no virtual functions; choose with a switch");
        if (member->kind == CXCursor_Destructor && is_marked(f->t, *member, "device") &&
            unit_children(&f->t->unit, body_of(f->t, clang_getCursorDefinition(*member))).count)
            untranslatable(f->t, *member,
                           "OpenCL C has no destructors; call a method in its place");
    }
}

bool is_copier(CXCursor function, bool by_assignment)
{
    return by_assignment ? clang_CXXMethod_isCopyAssignmentOperator(function) ||
                               clang_CXXMethod_isMoveAssignmentOperator(function)
                         : clang_CXXConstructor_isCopyConstructor(function) ||
                               clang_CXXConstructor_isMoveConstructor(function);
}

/* A field that has a user-written copy constructor or assignment, at any depth; or the null cursor.
 * libclang lists no members for an instance of a template, so the lists of all functions are
 * searched. */
static CXCursor field_copied_by_code(Translation *t, CXType record, bool is_assigned)
{
    Cursors fields = fields_of(t, record), lists[] = {t->declared, t->instances};
    LIST_FOR (field, fields) {
        CXType type = element_of(type_of(*field));
        if (type.kind != CXType_Record) continue;
        if (!is_null(field_copied_by_code(t, type, is_assigned))) return *field;
        for (int i = 0; i < COUNT_OF(lists); i++)
            LIST_FOR (function, lists[i])
                if (is_copier(*function, is_assigned) && !clang_CXXMethod_isDefaulted(*function) &&
                    key_of(clang_getCursorSemanticParent(*function)) ==
                        key_of(clang_getTypeDeclaration(type)))
                    return *field;
    }
    return clang_getNullCursor();
}

void record_review_copy(Function *f, CXCursor copy, CXCursor function)
{
    bool is_assigned = function.kind != CXCursor_Constructor;
    if (!is_copier(function, is_assigned)) return;
    CXType record = type_of(clang_getCursorSemanticParent(function));
    CXCursor field = field_copied_by_code(f->t, record, is_assigned);
    if (!is_null(field))
        untranslatable(f->t, copy,
                       "OpenCL C would copy the field '%s' without its own code for that; write "
                       "out the %s of what holds it",
                       name_of(f->t, field), is_assigned ? "operator=" : "copy constructor");
}

static const char *layout_attribute(Function *f, CXType type)
{
    long long natural = 1, alignment = clang_Type_getAlignOf(type);
    Cursors fields = fields_of(f->t, type);
    LIST_FOR (field, fields)
        if (clang_Type_getAlignOf(type_of(*field)) > natural)
            natural = clang_Type_getAlignOf(type_of(*field));
    if (alignment == natural) return "";
    return arena_printf(f->arena, " __attribute__((%saligned(%lld)))",
                        alignment < natural ? "packed, " : "", alignment);
}

/* A static assertion that the device's compiler puts each field where the host's does. */
static const char *layout_check(Function *f, CXType type, const char *name)
{
    Text text = {.arena = f->arena};
    text_printf(&text, "_Static_assert(sizeof(%s) == %lld", name, clang_Type_getSizeOf(type));
    Cursors fields = fields_of(f->t, type);
    LIST_FOR (field, fields)
        if (!clang_Cursor_isAnonymousRecordDecl(clang_getTypeDeclaration(type_of(*field))))
            text_printf(&text, " && __builtin_offsetof(%s, %s) == %lld", name,
                        word_translate(f->arena, name_of(f->t, *field)),
                        clang_Cursor_getOffsetOfField(*field) / 8);
    text_printf(&text, ", \"the layout of %s must be the host's\");", name);
    return text.bytes;
}

static const char *instance_name(Function *f, CXCursor record)
{
    Text name = {.arena = f->arena};
    text_printf(&name, "%s", name_in_record(f, record));
    for (int i = 0; i < template_argument_count(record); i++)
        text_printf(&name, "_%s", template_argument_word(f, record, i));
    return name.bytes;
}

static const char *system_record_name(Function *f, CXCursor record)
{
    const char *name = name_of(f->t, record), *translated = word_translate(f->arena, name);
    if (!strcmp(name, "TroikaTexture")) return "texture_t";
    if (is_vector(f->t, type_of(record)) || helper_exists(f->t->project, translated))
        return translated;
    return untranslatable(f->t, clang_getNullCursor(),
                          "OpenCL has no type like '%s'; write it as a plain struct",
                          unit_string(&f->t->unit, clang_getTypeSpelling(type_of(record))));
}

const char *record_name(Function *f, CXCursor declaration)
{
    Translation *t = f->t;
    if (!is_in_user_code(t, declaration)) return system_record_name(f, declaration);
    const void *key = key_of(declaration);
    const char *tag = declaration.kind == CXCursor_UnionDecl ? "union" : "struct";
    const char *name = map_get(&t->names, key), *anchor = t->anchor;
    CXType type = type_of(declaration);
    if (!name) {
        name = name_claim(t, instance_name(f, declaration));
        map_put(f->arena, &t->names, key, (void *)name);
        map_put(f->arena, &t->lacks_typedef, key, (void *)name);
        if (clang_Type_getSizeOf(type) < 0) return record_name(f, declaration);

        CXCursor record = clang_getCursorDefinition(declaration);
        refuse_what_c_lacks(f, record);
        const char *text = arena_printf(f->arena, "%s%s %s %s", tag, layout_attribute(f, type),
                                        name, record_body(&t->outside, record, ""));
        text = map_get(&t->lacks_typedef, key)
                   ? arena_printf(f->arena, "typedef %s %s;", text, name)
                   : arena_printf(f->arena, "%s;", text);
        map_put(f->arena, &t->lacks_typedef, key, NULL);
        piece_add(t, record, text, layout_check(f, type, name));
    } else if (map_get(&t->lacks_typedef, key)) {
        /* The record refers to itself or is incomplete, so it needs a forward declaration. */
        map_put(f->arena, &t->lacks_typedef, key, NULL);
        piece_add(t, clang_getNullCursor(),
                  arena_printf(f->arena, "typedef %s %s %s;", tag, name, name), NULL);
    }
    t->anchor = anchor;
    return name;
}

bool record_can_be_argument(Translation *t, CXType type)
{
    Cursors fields = fields_of(t, type);
    LIST_FOR (field, fields) {
        CXType element = element_of(type_of(*field));
        if (is_address(element) || element.kind == CXType_Bool) return false;
        if (element.kind == CXType_Record && !record_can_be_argument(t, element)) return false;
    }
    return true;
}

/* Handles C++ in the host's text: telling the instances of a template apart, and fixing the layout
 * of lambdas' captures. include/troika/templates.h has the host's side. */
#include "front/openmp/host/host.h"

#include <string.h>

static int offset_of_declaration(CXCursor cursor)
{
    unsigned offset;
    clang_getFileLocation(clang_getCursorLocation(cursor), NULL, NULL, NULL, &offset);
    return (int)offset;
}

/* The offset of the lambda's `[` in the host's text. */
static int lambda_begin(const Host *h, const CType *closure)
{
    return source_offset(h->source,
                         offset_of_declaration(clang_getTypeDeclaration(closure->source)));
}

/* ---- Lambdas ---- */

/* Replaces a default capture by an explicit list. Compilers lay out implicit captures as they like,
 * but listed ones in order. */
void host_list_captures(Host *h, CType *closure)
{
    Unit *unit = &h->source->unit;
    CXCursor lambda = clang_getTypeDeclaration(closure->source);
    bool may_capture_this = clang_getCursorSemanticParent(lambda).kind != CXCursor_FunctionDecl;
    Span captures = span_inside(token_group(unit->text + offset_of_declaration(lambda)));
    if (!span_is(captures, "=") && !span_is(captures, "&")) return;
    Text list = {.arena = h->arena};
    Fields fields = ctype_fields(unit, closure);
    LIST_FOR (field, fields) {
        const CType *type = field->type;
        if (may_capture_this && !field->is_reference && type->kind == CTYPE_POINTER &&
            type->element->kind == CTYPE_RECORD)
            return;
        Span name = token_next(unit->text + offset_of_declaration(field->cursor));
        text_printf(&list, "%s%s%s", list.length ? "," : "", field->is_reference ? "&" : "",
                    span_string(h->arena, name));
    }
    Node whole = {.begin = (int)(captures.begin - unit->text),
                  .end = (int)(captures.end - unit->text)};
    if (fields.count) host_replace_node(h, &whole, text_string(&list));
}

static void mark_lambda(Host *h, int begin)
{
    const char *text = h->edits.source;
    if (map_get(&h->replaced, text + begin)) return;
    map_put(h->arena, &h->replaced, text + begin, h);
    Span part = token_group(text + begin);
    while (*part.begin && *part.begin != '{') part = token_group(token_next(part.end).begin);
    edits_insert(&h->edits, begin, arena_printf(h->arena, "__troika_mark<%d>(", begin));
    edits_insert(&h->edits, (int)(part.end - text), ")");
}

/* ---- Instances ---- */

static CType *key_type(const Offload *o, int key)
{
    return ast_kid(o->probe, o->directive->keys.at[key].kid)->type->element;
}

static bool is_local_type(const CType *type)
{
    while (type->element) type = type->element;
    CXCursor declaration = clang_getTypeDeclaration(type->source);
    return type->kind == CTYPE_RECORD &&
           cursor_is_function(clang_getCursorSemanticParent(declaration));
}

/* A test, for use at the end of the file, of whether a key is this instance's. NULL if the type
 * cannot be named there. */
static const char *key_test(Host *h, const Offload *o, int key)
{
    static const char hidden[] = "(anonymous namespace)::";
    Unit *unit = &h->source->unit;
    const CType *type = key_type(o, key);
    const CType *argument = ctype_of(unit, clang_Type_getTemplateArgumentAsType(type->source, 0));
    if (ctype_is_closure(unit, argument)) {
        mark_lambda(h, lambda_begin(h, argument));
        return arena_printf(h->arena, "*(long*)key%d==%d", key, lambda_begin(h, argument));
    }
    char *name = arena_strdup(h->arena, ctype_name(unit, type));
    for (char *at; (at = strstr(name, hidden));) memset(at, ' ', strlen(hidden));
    if (is_local_type(argument) || strstr(name, "(lambda at") || strstr(name, "(unnamed"))
        return NULL;
    return arena_printf(h->arena, "key%d==&%s::self", key, name);
}

static const char *instance_test(Host *h, Offloads instances, const Offload *o)
{
    const char *all = "1";
    for (int key = 0; key < o->directive->keys.count; key++) {
        bool differs = false;
        LIST_FOR (other, instances) differs |= key_type(*other, key) != key_type(o, key);
        if (!differs) continue;
        const char *one = key_test(h, o, key);
        if (!one) return NULL;
        all = arena_printf(h->arena, "%s&&%s", all, one);
    }
    return all;
}

const char *host_choose_instance(Host *h, Offloads instances)
{
    const Directive *d = instances.at[0]->directive;
    if (instances.count == 1) return "0";
    Text head = {.arena = h->arena}, call = {.arena = h->arena}, body = {.arena = h->arena};
    text_printf(&head, "static int __troika_choose%d(int", d->number);
    text_printf(&call, "__troika_choose%d(0", d->number);
    for (int key = 0; key < d->keys.count; key++) {
        text_printf(&head, ",void*key%d", key);
        text_printf(&call, ",%s", d->keys.at[key].text);
    }
    int otherwise = -1; /* one instance may lack a test, and is the default */
    for (int i = 0; i < instances.count; i++) {
        const char *test = instance_test(h, instances, instances.at[i]);
        const char *line = test ? arena_printf(h->arena, "if(%s)", test) : NULL;
        if (line ? strstr(text_string(&body), line) != NULL : otherwise >= 0) return NULL;
        if (line)
            text_printf(&body, "%sreturn %d;", line, i);
        else
            otherwise = i;
    }
    text_printf(&h->ahead, "%s);", text_string(&head));
    text_printf(&h->end, "%s){%s", text_string(&head), text_string(&body));
    if (otherwise >= 0) text_printf(&h->end, "return %d;", otherwise);
    text_printf(&h->end, "__builtin_trap();}\n");
    return arena_printf(h->arena, "%s)", text_string(&call));
}

/* Translates device functions. C has no overloading, and in OpenCL each pointer has one address
 * space. So a function is written out once, under a name of its own, for each combination of
 * address spaces that it is called with. */
#include "translate/translation.h"

#include <string.h>

Function *function_for(Translation *t, CXCursor definition, Memories given)
{
    LIST_FOR (known, t->functions)
        if (key_of((*known)->cursor) == key_of(definition) &&
            !memcmp((*known)->given.at, given.at, (size_t)given.count * sizeof *given.at))
            return *known;
    Function *f = NEW(t->arena, Function);
    *f = (Function){t, t->arena, definition, given};
    LIST_PUSH(t->arena, t->functions, f);
    memories_infer(f);
    return f;
}

/* ---- Names ---- */

static const char *operator_word(Function *f, const char *symbol)
{
    static const char *const words[][2] = {
        {"+", "add"},   {"-", "sub"},        {"*", "mul"},        {"/", "div"},
        {"%", "mod"},   {"&", "and"},        {"|", "or"},         {"^", "xor"},
        {"<<", "shl"},  {">>", "shr"},       {"==", "equal"},     {"!=", "unequal"},
        {"<", "less"},  {">", "greater"},    {"<=", "at_most"},   {">=", "at_least"},
        {"!", "not"},   {"~", "invert"},     {"=", "assign"},     {"[]", "at"},
        {"()", "call"}, {"++", "increment"}, {"--", "decrement"}, {"->", "arrow"}};
    int operands = clang_Cursor_getNumArguments(f->cursor) + has_object(f->cursor);
    if (!strcmp(symbol, "-") && operands == 1) return "negate";
    for (int i = 0; i < COUNT_OF(words); i++)
        if (!strcmp(symbol, words[i][0])) return words[i][1];
    for (int i = 0; i < COUNT_OF(words); i++)
        if (!strcmp(symbol, arena_printf(f->arena, "%s=", words[i][0])))
            return arena_printf(f->arena, "%s_assign", words[i][1]);
    return "operator";
}

static CXCursor parameter_of(Function *f, int index)
{
    return clang_Cursor_getArgument(f->cursor, (unsigned)index);
}

static const char *plain_name(Function *f)
{
    const char *name = name_of(f->t, f->cursor), *symbol = name + strlen("operator");
    CXCursor parent = clang_getCursorSemanticParent(f->cursor);
    const char *owner = is_record(parent) ? record_name(f, parent) : NULL;
    if (f->cursor.kind == CXCursor_Constructor) {
        name = "make";
    } else if (f->cursor.kind == CXCursor_ConversionFunction) {
        name = arena_printf(f->arena, "to_%s", type_word(f, clang_getCursorResultType(f->cursor)));
    } else if (!span_is_identifier(span_of(name))) {
        name = operator_word(f, symbol);
        if (!owner) owner = type_word(f, type_of(parameter_of(f, 0)));
    }
    Text text = {.arena = f->arena};
    text_printf(&text, "%s%s%s", owner ? owner : "", owner ? "_" : "", name);
    for (int i = 0; i < template_argument_count(f->cursor); i++)
        text_printf(&text, "_%s", template_argument_word(f, f->cursor, i));
    return text.bytes;
}

/* If the name is taken, an overload gets its parameters' types as a suffix, and another copy of the
 * same function gets their address spaces. */
static const char *distinct_name(Function *f)
{
    const char *name = plain_name(f);
    bool has_other_copy = false;
    LIST_FOR (other, f->t->functions)
        has_other_copy |= (*other)->name && key_of((*other)->cursor) == key_of(f->cursor);
    if (!has_other_copy && !strings_have(f->t->taken, name) &&
        !strings_have(f->t->taken, arena_printf(f->arena, "%s_", name)))
        return name_claim(f->t, name);
    Text text = {.arena = f->arena};
    text_printf(&text, "%s", name);
    for (int i = 0; i < f->given.count; i++) {
        bool is_object = i + 1 == f->given.count;
        bool is_pointer =
            is_object ? has_object(f->cursor)
                      : f->given.at[i] != IN_PRIVATE || is_address(type_of(parameter_of(f, i)));
        if (has_other_copy && is_pointer) text_printf(&text, "_%s", memory_word(f->given.at[i]));
        if (!has_other_copy && !is_object)
            text_printf(&text, "_%s", type_word(f, type_of(parameter_of(f, i))));
    }
    return name_claim(f->t, text.bytes);
}

/* ---- Signatures ---- */

const char *parameter_name(Function *f, int index)
{
    const char *name = name_of(f->t, parameter_of(f, index));
    return *name ? word_translate(f->arena, name) : arena_printf(f->arena, "unused_%d", index);
}

static bool is_instance(Function *f)
{
    return key_of(template_pattern(f->t, f->cursor)) != key_of(f->cursor);
}

const char *parameter_text(Function *f, int index)
{
    CXCursor parameter = parameter_of(f, index);
    Span span = written(f->t, parameter);
    const char *equals = span.begin ? token_find(span, '=') : NULL;
    if (equals) span.end = equals - (equals[-1] == ' ');
    f->t->anchor = location_of(f->t, parameter);
    variable_review(f, parameter);
    const char *kept = is_instance(f) ? NULL : declarators_kept(f, (Cursors){&parameter, 1}, span);
    if (kept) return kept;

    CXType type = clang_getCursorType(parameter);
    if (is_reference(canonical(type)) && !becomes_pointer(parameter))
        type = clang_getPointeeType(is_reference(type) ? type : canonical(type));
    Memory memory = f->given.at[index];
    if (is_array(canonical(type)))
        return type_declare(f, type, parameter_name(f, index), memory, IN_GLOBAL);
    return type_declare(f, type, parameter_name(f, index), IN_PRIVATE, memory);
}

/* The return type and the name. If a macro spells the return type, the macro is kept. */
static const char *head_text(Function *f)
{
    if (f->cursor.kind == CXCursor_Constructor)
        return arena_printf(f->arena, "%s %s",
                            record_name(f, clang_getCursorSemanticParent(f->cursor)), f->name);
    CXType result = clang_getCursorResultType(f->cursor);
    const char *name = location_of(f->t, f->cursor), *spelled = type_text(f, canonical(result));
    LIST_FOR (use, source_at(f->t->project, name)->uses)
        if (use->macro && token_next(use->span.end).begin == name && !is_instance(f) &&
            !strcmp(span_string(f->arena, use->macro->body), spelled))
            return arena_printf(f->arena, "%s %s", use->macro->name, f->name);
    return type_declare(f, result, f->name, IN_PRIVATE, f->returned);
}

static const char *parameter_list(Function *f, Strings parameters)
{
    Text text = {.arena = f->arena};
    CXCursor record = clang_getCursorSemanticParent(f->cursor);
    if (has_object(f->cursor)) {
        Memory memory = f->given.at[f->given.count - 1];
        text_printf(&text, "%s%s",
                    clang_CXXMethod_isConst(f->cursor) && memory != IN_CONSTANT ? "const " : "",
                    type_declare(f, type_of(record), "*self", memory, IN_GLOBAL));
    }
    Span before = {0};
    for (int i = 0; i < parameters.count; i++) {
        Span span = i + 1 < f->given.count ? written(f->t, parameter_of(f, i)) : (Span){0};
        text_printf(&text, "%s%s", text.length ? comma_before(f, before, span) : "",
                    parameters.at[i]);
        before = span;
    }
    return text.length ? text.bytes : "void";
}

/* ---- Whole functions ---- */

/* The lines between a body's braces, without the extra indentation that they had inside a class. */
static const char *lines_inside(Function *f, const char *body)
{
    Span inside = span_inside(span_of(body));
    const char *last = inside.end;
    while (last > inside.begin && strchr(" \t", last[-1])) last--;
    if (span_is_blank(inside)) return ADDED_LINE;
    if (!strpbrk(body, "\n" ADDED_LINE))
        return arena_printf(f->arena, ADDED_LINE "    %s" ADDED_LINE,
                            span_string(f->arena, inside));
    size_t indent = last[-1] == '\n' ? (size_t)(inside.end - last) : 0;
    Text text = {.arena = f->arena};
    for (const char *c = inside.begin; c < last; c++) {
        text_append(&text, c, 1);
        if (*c == '\n' && !strncmp(c + 1, last, indent)) c += indent;
    }
    return text_string(&text);
}

void function_render(Function *f)
{
    Translation *t = f->t;
    const char *outer = t->anchor;
    CXCursor body = body_of(t, f->cursor);
    t->anchor = location_of(t, f->cursor);
    macros_expose(t, t->anchor, written(t, body));
    f->name = distinct_name(f);
    const char *text = render(f, body), *start = "", *end = "";
    if (returns_plan(f)) {
        f->temporaries.count = 0;
        text = render(f, body);
        start = ADDED_LINE "    bool ocl_has_returned = false;";
    }
    if (*text != '{' || text[strlen(text) - 1] != '}')
        text = "{}"; /* a brace is inside a macro, which the next round expands */
    macros_expose(t, written(t, body).begin, written(t, body));
    if (f->cursor.kind == CXCursor_Constructor) {
        start = member_initializers(f);
        end = "    return made;" ADDED_LINE;
    }
    f->body = arena_printf(f->arena, "%s%s%s%s}", joined(f->arena, f->temporaries, ""), start,
                           lines_inside(f, text), end);
    t->anchor = outer;
}

void function_emit(Function *f, Strings parameters, const char *prologue)
{
    Translation *t = f->t;
    t->anchor = location_of(t, f->cursor);
    const char *gap = ADDED_LINE;
    if (source_place(t->project, t->anchor).line <
        source_place(t->project, written(t, body_of(t, f->cursor)).begin).line)
        gap = "\n";
    const char *list = parameter_list(f, parameters);
    if (strchr(list, '\n')) gap = ADDED_LINE;
    const char *head = head_text(f), *bindings = template_bindings(f, f->body);
    piece_add(t, template_pattern(t, f->cursor),
              arena_printf(f->arena, "%s %s(%s)%s{%s%s%s",
                           is_marked(t, f->cursor, "global") ? "__kernel" : "static", head, list,
                           gap, bindings, prologue, f->body),
              NULL);
}

static void translate_function(Function *f)
{
    const char *outer = f->t->anchor;
    function_render(f);
    Strings parameters = {0};
    for (int i = 0; i + 1 < f->given.count; i++)
        LIST_PUSH(f->arena, parameters, parameter_text(f, i));
    LIST_FOR (carried, f->carried) LIST_PUSH(f->arena, parameters, carried_parameter(f, *carried));
    function_emit(f, parameters, "");
    f->t->anchor = outer;
}

Function *function_called(Function *caller, CXCursor where, CXCursor callee, Memories given)
{
    Translation *t = caller->t;
    CXCursor definition = clang_getCursorDefinition(callee);
    const char *name = name_of(t, callee), *fault = NULL;
    if (is_null(definition) || is_null(body_of(t, definition)))
        fault = "is not defined in this file; include its definition";
    else if (is_marked(t, definition, "global"))
        fault = "is a kernel, which only the host can launch in OpenCL 1.2";
    LIST_FOR (memory, given) *memory = *memory ? *memory : IN_GLOBAL;
    Function *f = fault ? NULL : function_for(t, definition, given);
    if (f && f->name && !f->body) fault = "calls itself, which OpenCL forbids; write it as a loop";
    if (!f || fault) {
        untranslatable(t, where, "'%s' %s", name, fault);
        return NULL;
    }
    if (!f->name) translate_function(f);
    LIST_FOR (carried, f->carried) carry(caller, *carried);
    caller->uses_shared |= f->uses_shared;
    if (f->last_barrier) caller->last_barrier = location_of(t, where);
    return f;
}

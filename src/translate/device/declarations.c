/* Translates declarations of variables. A declaration keeps its text if it needs at most an address
 * space in front. Otherwise it is regenerated from its type. */
#include "translate/translation.h"

#include <string.h>

static bool holds_address(CXCursor variable)
{
    CXType type = type_of(variable);
    return is_address(type) || (variable.kind == CXCursor_ParmDecl && is_array(type));
}

static bool has_no_value(Function *f, CXCursor variable, CXCursor value)
{
    if (is_null(value) || is_marked(f->t, variable, "shared")) return true;
    return value.kind == CXCursor_CallExpr && clang_Cursor_getNumArguments(value) == 0 &&
           clang_getCursorReferenced(value).kind == CXCursor_Constructor &&
           !needs_constructor(f, value);
}

static bool value_stays(Function *f, CXCursor variable)
{
    CXCursor value = initializer_of(f->t, variable);
    if (variable.kind == CXCursor_FieldDecl)
        return is_null(value) && !clang_Cursor_isBitField(variable);
    if (variable.kind == CXCursor_ParmDecl || has_no_value(f, variable, value)) return true;
    const char *name = location_of(f->t, variable);
    if (needs_constructor(f, unwrapped(f->t, value))) return false;
    return macro_use_at(f->t, name) || mentions((Span){name, written(f->t, value).begin}, "=");
}

static bool declarator_stays(Function *f, CXCursor variable, Span head)
{
    CXType type = type_of(variable);
    if (!type_stays(f, type, head) || mentions(head, "{") || !value_stays(f, variable))
        return false;
    if (variable.kind == CXCursor_FieldDecl) return !mentions(head, "size_t");
    if (variable.kind == CXCursor_ParmDecl)
        return !is_array(type) || (!is_address(type) && mentions(written(f->t, variable), "["));
    return variable.kind == CXCursor_VarDecl &&
           clang_Cursor_getStorageClass(variable) != CX_SC_Static &&
           !variable_carried(f, variable) &&
           !(is_address(type) && is_marked(f->t, variable, "shared"));
}

static void cut_inside(Function *f, CXCursor variable, Cuts *cuts)
{
    CXCursor value = initializer_of(f->t, variable);
    Cursors children = unit_children(&f->t->unit, variable);
    LIST_FOR (child, children) {
        bool is_value = !is_null(value) && child->data[1] == value.data[1];
        if (is_value && (variable.kind != CXCursor_VarDecl || has_no_value(f, variable, value)))
            continue;
        if (is_value && unwrapped(f->t, value).kind == CXCursor_InitListExpr) {
            macros_expose(f->t, f->t->anchor, written(f->t, value));
            LIST_PUSH(f->arena, *cuts, {written(f->t, value), render_initializer(f, value)});
        } else {
            render_cuts(f, *child, cuts);
        }
    }
}

static bool cut_declarators(Function *f, Cursors group, Span span, Cuts *cuts)
{
    CXCursor first = group.at[0];
    Span head = {span.begin, location_of(f->t, first)};
    Memory memory = holds_address(first) ? pointee_memory(f, first) : IN_PRIVATE;
    LIST_FOR (variable, group)
        if (!declarator_stays(f, *variable, head) ||
            memory != (holds_address(*variable) ? pointee_memory(f, *variable) : IN_PRIVATE))
            return false;
    if (memory != IN_PRIVATE) {
        macros_expose(f->t, head.end, span);
        LIST_PUSH(f->arena, *cuts,
                  {{span.begin, span.begin}, arena_printf(f->arena, "__%s ", memory_word(memory))});
    }
    LIST_FOR (variable, group) cut_inside(f, *variable, cuts);
    return true;
}

const char *declarators_kept(Function *f, Cursors group, Span span)
{
    const char *name = location_of(f->t, group.at[0]);
    if (!span.begin || !span_is_identifier(span_of(name_of(f->t, group.at[0]))) ||
        macro_use_at(f->t, name) || macro_use_around(f->t, name))
        return NULL;
    Cuts cuts = {0};
    return cut_declarators(f, group, span, &cuts) ? render_splice(f, span, cuts) : NULL;
}

/* ---- Regenerated declarations ---- */

static const char *extern_shared_text(Function *f, CXCursor variable, const char *name)
{
    CXType element = clang_getArrayElementType(type_of(variable));
    return arena_printf(
        f->arena, "%s = %s",
        type_declare(f, element, arena_printf(f->arena, "*%s", name), IN_LOCAL, IN_GLOBAL),
        extern_shared_pointer(f, variable));
}

static const char *variable_text(Function *f, CXCursor variable)
{
    Translation *t = f->t;
    const char *name = word_translate(f->arena, name_of(t, variable));
    const Carried *carried = variable_carried(f, variable);
    if (carried)
        return carried->kind == CARRIED_EXTERN_SHARED ? extern_shared_text(f, variable, name)
                                                      : NULL;

    CXType type = clang_getCursorType(variable);
    Memory own = variable_memory(f, variable);
    if (clang_Cursor_getStorageClass(variable) == CX_SC_Static && own != IN_LOCAL &&
        !clang_isConstQualifiedType(canonical(type)))
        return untranslatable(t, variable,
                              "OpenCL has no static variables in functions; declare '%s' "
                              "outside, with __device__",
                              name);
    const char *declared = type_declare(f, type, name, own, pointee_memory(f, variable));
    CXCursor value = initializer_of(t, variable);
    if (has_no_value(f, variable, value)) return declared;
    if (is_reference(canonical(type)))
        return arena_printf(f->arena, "%s = %s", declared, bound_to(f, type, value));
    if (is_array(canonical(type)) && value.kind == CXCursor_CallExpr)
        return arena_printf(f->arena, "%s; %s", declared,
                            fill_array(f, canonical(type), name, render(f, value)));
    return arena_printf(f->arena, "%s = %s", declared, render_initializer(f, value));
}

/* NULL for a declaration that moves out of the function, or that generates no code. */
static const char *declaration_text(Function *f, CXCursor declaration)
{
    if (declaration.kind == CXCursor_VarDecl) return variable_text(f, declaration);
    if (declaration.kind != CXCursor_TypedefDecl && declaration.kind != CXCursor_TypeAliasDecl)
        return NULL;
    CXType type = clang_getTypedefDeclUnderlyingType(declaration);
    return arena_printf(f->arena, "typedef %s",
                        type_declare(f, type, name_of(f->t, declaration), IN_PRIVATE, IN_GLOBAL));
}

static void warn_of_lockstep(Function *f, CXCursor variable)
{
    CXType type = type_of(variable);
    bool is_pointer = type.kind == CXType_Pointer;
    if (clang_isVolatileQualifiedType(is_pointer ? clang_getPointeeType(type) : type) &&
        (is_pointer ? pointee_memory(f, variable) == IN_LOCAL
                    : is_marked(f->t, variable, "shared")))
        finding_add(
            f->t, SEVERITY_WARNING, location_of(f->t, variable),
            "'%s' is volatile shared memory, as in code that counts on a warp running in step, "
            "which OpenCL's work-items need not; put barriers between the steps",
            name_of(f->t, variable));
}

void variable_review(Function *f, CXCursor variable)
{
    warn_of_lockstep(f, variable);
    const char *name = name_of(f->t, variable);
    if (word_is_among(name, "threadIdx blockIdx blockDim gridDim warpSize") ||
        (word_is_among(name, "self made") && f->cursor.kind != CXCursor_FunctionDecl))
        untranslatable(f->t, variable, "the translation needs the name '%s'; rename this variable",
                       name);
}

void declarations_cut(Function *f, CXCursor statement, Cuts *cuts)
{
    Translation *t = f->t;
    Cursors group = unit_children(&t->unit, statement);
    Span span = written(t, statement);
    if (!group.count || !span.begin) return;
    const char *outer = t->anchor, *own = location_of(t, group.at[group.count - 1]);
    t->anchor = own;
    LIST_FOR (declaration, group)
        if (declaration->kind == CXCursor_VarDecl) variable_review(f, *declaration);
    if (group.at[0].kind != CXCursor_VarDecl || !cut_declarators(f, group, span, cuts)) {
        Text text = {.arena = f->arena};
        LIST_FOR (declaration, group) {
            const char *one = declaration_text(f, *declaration);
            if (one) text_printf(&text, "%s%s;", text.length ? " " : "", one);
        }
        macros_expose(t, own, span);
        LIST_PUSH(f->arena, *cuts, {span, text_string(&text)});
    }
    t->anchor = outer;
}

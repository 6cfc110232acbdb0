/* The expressions and statements, other than calls and declarations, that OpenCL C writes in
 * another way. */
#include "translate/translation.h"

#include <string.h>

/* ---- References ---- */

const char *pointed_at(Function *f, CXCursor use, const char *pointer)
{
    Span span = written(f->t, use);
    const char *next = span.end ? token_next(span.end).begin : ".";
    bool binds_more = strchr("[.(", *next) || starts_with(next, "->") || starts_with(next, "++") ||
                      starts_with(next, "--") || span.begin[-1] == '/' ||
                      macro_use_around(f->t, span.begin);
    return arena_printf(f->arena, binds_more ? "(*%s)" : "*%s", as_operand(f, pointer));
}

/* Returns p if the text has the form *p, or else NULL. */
static const char *pointer_in(Function *f, const char *text)
{
    if (*text == '(' && !*token_group(text).end)
        text = span_string(f->arena, span_inside(span_of(text)));
    return *text == '*' && as_operand(f, text + 1) == text + 1 ? text + 1 : NULL;
}

static bool is_lane(Function *f, CXCursor node)
{
    CXCursor field = clang_getCursorReferenced(node);
    return node.kind == CXCursor_MemberRefExpr && field.kind == CXCursor_FieldDecl &&
           is_vector(f->t, type_of(clang_getCursorSemanticParent(field)));
}

const char *address_of(Function *f, CXCursor object)
{
    CXCursor node = unwrapped(f->t, object);
    Cursors operands = operands_of(f->t, node);
    if (node.kind == CXCursor_ConditionalOperator)
        return arena_printf(f->arena, "(%s ? %s : %s)", as_operand(f, render(f, operands.at[0])),
                            address_of(f, operands.at[1]), address_of(f, operands.at[2]));
    if (is_lane(f, node)) { /* in OpenCL a vector's lane has no address of its own */
        CXCursor vector = operands.at[0];
        return arena_printf(f->arena, "((%s)%s + %d)",
                            type_declare(f, type_of(node), "*", lives_in(f, node), IN_GLOBAL),
                            is_pointer_value(vector) ? as_operand(f, render(f, vector))
                                                     : address_of(f, vector),
                            (*name_of(f->t, node) - 'x' + 4) % 4);
    }
    const char *text = render(f, object), *pointer = pointer_in(f, text);
    return pointer ? pointer : arena_printf(f->arena, "&%s", as_operand(f, text));
}

static const char *declare_temporary(Function *f, CXType type, const char *stars, Memory own,
                                     Memory pointee)
{
    const char *name = arena_printf(f->arena, "temporary_%d", f->temporaries.count + 1);
    const char *declarator = arena_printf(f->arena, "%s%s", stars, name);
    LIST_PUSH(f->arena, f->temporaries,
              arena_printf(f->arena, ADDED_LINE "    %s;",
                           type_declare(f, type, declarator, own, pointee)));
    return name;
}

const char *temporary_pointer(Function *f, CXCursor object)
{
    return declare_temporary(f, type_of(object), "*", lives_in(f, object), IN_GLOBAL);
}

const char *temporary(Function *f, CXType type, CXCursor value)
{
    const char *name = declare_temporary(f, clang_getUnqualifiedType(canonical(type)), "",
                                         IN_PRIVATE, points_to(f, value));
    return arena_printf(f->arena, "(%s = %s, &%s)", name, render(f, value), name);
}

const char *bound_to(Function *f, CXType reference, CXCursor value)
{
    return binds_directly(f, reference, value)
               ? address_of(f, value)
               : temporary(f, clang_getPointeeType(canonical(reference)), value);
}

/* ---- Names ---- */

static const char *name_if_changed(Function *f, CXCursor node, const char *name)
{
    const char *own = word_translate(f->arena, name_of(f->t, clang_getCursorReferenced(node)));
    Span span = written(f->t, node);
    bool is_qualified =
        !macro_use_at(f->t, span.begin) && (mentions(span, ":") || mentions(span, "::"));
    return name && (is_qualified || strcmp(own, name) != 0) ? name : NULL;
}

static const char *name_rewritten(Function *f, CXCursor node)
{
    CXCursor named = clang_getCursorReferenced(node);
    if (named.kind == CXCursor_EnumConstantDecl)
        return name_if_changed(f, node, enumerator_name(f, named));
    if (named.kind == CXCursor_VarDecl || named.kind == CXCursor_ParmDecl)
        return name_if_changed(f, node, variable_use(f, node, named));
    if (cursor_is_function(named))
        return untranslatable(f->t, node,
                              "OpenCL has no pointers to functions; choose with a switch");
    if (named.kind == CXCursor_UnexposedDecl)
        return untranslatable(f->t, node,
                              "'%s' is a variable template or a structured binding; "
                              "declare a plain variable",
                              name_of(f->t, node));
    /* The name may be a template's parameter, which a partial specialisation does not bind. */
    return template_is_partial(f) ? constant_of(f->t, node) : NULL;
}

static const char *type_reference_rewritten(Function *f, CXCursor node)
{
    CXCursor named = clang_getCursorReferenced(node);
    if (named.kind == CXCursor_TemplateTypeParameter ||
        (!is_in_user_code(f->t, named) && word_is_among(name_of(f->t, named), "size_t ptrdiff_t")))
        return NULL;
    return name_if_changed(f, node, type_name(f, named));
}

static bool is_implicit_this(Function *f, CXCursor base)
{
    CXCursor node = unwrapped(f->t, base);
    return is_null(base) ||
           (node.kind == CXCursor_CXXThisExpr && !mentions(written(f->t, node), "this"));
}

static bool is_behind_pointer(Function *f, CXCursor object)
{
    CXCursor node = unwrapped(f->t, object), named = clang_getCursorReferenced(node);
    if (node.kind == CXCursor_CallExpr) return is_in_user_code(f->t, named) && is_lvalue(f, node);
    return node.kind == CXCursor_DeclRefExpr &&
           (becomes_pointer(named) || variable_carried(f, named));
}

static const char *member_rewritten(Function *f, CXCursor node)
{
    CXCursor field = clang_getCursorReferenced(node), base = last_operand(f->t, node);
    if (field.kind == CXCursor_VarDecl) return variable_use(f, node, field);
    if (field.kind == CXCursor_EnumConstantDecl) return enumerator_name(f, field);
    const char *name = word_translate(f->arena, name_of(f->t, field)), *text = NULL;
    if (is_implicit_this(f, base)) {
        text = arena_printf(f->arena, "self->%s", name);
    } else if (!is_pointer_value(base) && is_behind_pointer(f, base)) {
        const char *object = render(f, base), *pointer = pointer_in(f, object);
        bool takes_arrow = pointer && !is_lane(f, node); /* some compilers refuse -> on vectors */
        text = arena_printf(f->arena, takes_arrow ? "%s->%s" : "%s.%s",
                            takes_arrow ? pointer : as_operand(f, object), name);
    } else if (is_reference(type_of(field))) {
        text = arena_printf(f->arena, is_pointer_value(base) ? "%s->%s" : "%s.%s",
                            as_operand(f, render(f, base)), name);
    }
    return is_reference(type_of(field)) ? pointed_at(f, node, text) : text;
}

/* ---- Casts and lists ---- */

static const char *cast_rewritten(Function *f, CXCursor node)
{
    CXCursor operand = last_operand(f->t, node);
    CXType type = clang_getCursorType(node);
    bool is_pointer = canonical(type).kind == CXType_Pointer;
    Span head = {written(f->t, node).begin, written(f->t, operand).begin};
    if (casts_to_reference(f, node)) {
        const char *pointer = type_declare(f, type, "*", lives_in(f, operand), IN_GLOBAL);
        return pointed_at(f, node,
                          arena_printf(f->arena, "(%s)%s", pointer, address_of(f, operand)));
    }
    if (canonical(type).kind == CXType_Record || operand.kind == CXCursor_InitListExpr)
        return render(f, operand);
    const char *saturated =
        operand.kind == CXCursor_UnexposedExpr ? conversion_rewritten(f, operand) : NULL;
    if (saturated) return saturated;
    if (node.kind == CXCursor_CStyleCastExpr && !is_pointer && type_stays(f, type, head))
        return NULL;

    const char *name =
        type_declare(f, type, "", IN_PRIVATE, is_pointer ? points_to(f, operand) : IN_GLOBAL);
    Span word = token_next(head.begin ? head.begin : "");
    const MacroUse *use = macro_use_at(f->t, word.begin);
    if (node.kind == CXCursor_CXXFunctionalCastExpr && !is_pointer && type_stays(f, type, head) &&
        (!use || use->span.end == word.end))
        name = words_translate(f->t, word);
    const char *text = arena_printf(f->arena, "(%s)%s", name, as_operand(f, render(f, operand)));
    return node.kind != CXCursor_CStyleCastExpr && is_pointer ? as_operand(f, text) : text;
}

const char *zero_of(Function *f, CXType type)
{
    if (element_of(type).kind == CXType_Pointer) return "0";
    bool is_struct = canonical(type).kind == CXType_Record && !is_vector(f->t, type);
    return arena_printf(f->arena, is_struct ? "(%s){0}" : "(%s)0", type_text(f, type));
}

static bool is_braced(Function *f, CXType type, Cursors values)
{
    bool is_copy =
        values.count == 1 && clang_equalCursors(clang_getTypeDeclaration(type),
                                                clang_getTypeDeclaration(type_of(values.at[0])));
    return is_array(type) || (type.kind == CXType_Record && !is_vector(f->t, type) && !is_copy);
}

static const char *unbraced(Function *f, CXType type, Cursors values)
{
    if (!values.count) return zero_of(f, type);
    if (type.kind != CXType_Record || type_of(values.at[0]).kind == CXType_Record)
        return render(f, values.at[0]);
    Strings lanes = {0};
    for (int i = 0; i < fields_of(f->t, type).count; i++)
        LIST_PUSH(f->arena, lanes, i < values.count ? render(f, values.at[i]) : "0");
    return arena_printf(f->arena, "(%s)(%s)", type_text(f, type), joined(f->arena, lanes, ", "));
}

const char *render_initializer(Function *f, CXCursor value)
{
    CXCursor list = unwrapped(f->t, value);
    if (list.kind != CXCursor_InitListExpr) return render(f, value);
    CXType type = type_of(list);
    Cursors values = operands_of(f->t, list);
    if (!is_braced(f, type, values)) return unbraced(f, type, values);
    int wanted = is_array(type) ? (int)clang_getArraySize(type) : fields_of(f->t, type).count;
    if (values.count < wanted && !clang_isPODType(element_of(type)))
        return untranslatable(f->t, list,
                              "what this list leaves out has values of its own; give them all");
    if (!values.count) return "{0}";

    macros_expose_operand(f->t, written(f->t, list));
    Cuts cuts = {0};
    LIST_FOR (element, values) {
        if (element->kind == CXCursor_InitListExpr)
            LIST_PUSH(f->arena, cuts, {written(f->t, *element), render_initializer(f, *element)});
        else
            render_cuts(f, *element, &cuts);
    }
    return render_splice(f, written(f->t, list), cuts);
}

static const char *list_rewritten(Function *f, CXCursor node)
{
    const char *text = render_initializer(f, node);
    return *text == '{' ? arena_printf(f->arena, "(%s)%s", type_text(f, type_of(node)), text)
                        : text;
}

/* sizeof is folded where OpenCL C would give another answer: an array that has become a parameter
 * has the size of a pointer, and in C comparisons and character literals have the size of an
 * int. */
static const char *size_rewritten(Function *f, CXCursor node)
{
    CXCursor operand = last_operand(f->t, node);
    Span span = written(f->t, node);
    CXType measured = type_of(unwrapped(f->t, operand));
    bool is_plain = is_null(operand) ? type_stays(f, type_of(node), span) && !mentions(span, ".")
                                     : !is_array(measured) && clang_Type_getSizeOf(measured) > 1;
    return is_plain ? NULL : constant_of(f->t, node);
}

/* ---- Statements ---- */

static const char *return_rewritten(Function *f, CXCursor node)
{
    if (!f->first_return) f->first_return = location_of(f->t, node);
    if (f->skip_label) {
        CXCursor call = last_operand(f->t, node);
        return arena_printf(f->arena, "do { %s%socl_has_returned = true; goto %s; } while (0)",
                            is_null(call) ? "" : render(f, call), is_null(call) ? "" : "; ",
                            f->skip_label);
    }
    if (f->cursor.kind == CXCursor_Constructor) return "return made";
    CXType result = canonical(clang_getCursorResultType(f->cursor));
    return is_reference(result)
               ? arena_printf(f->arena, "return %s", address_of(f, last_operand(f->t, node)))
               : NULL;
}

static const char *if_rewritten(Function *f, CXCursor node)
{
    Span span = written(f->t, node);
    Cursors parts = unit_children(&f->t->unit, node);
    if (!clang_isExpression(parts.at[0].kind))
        return untranslatable(f->t, node,
                              "C has no declarations in a condition; put this one before it");
    if (!span.begin || !span_is(token_next(token_next(span.begin).end), "constexpr")) return NULL;
    const char *truth = constant_of(f->t, parts.at[0]);
    int taken = truth && *truth == '0' ? 2 : 1;
    if (taken >= parts.count) return "{}";
    const char *text = render(f, parts.at[taken]);
    bool lacks_end = span.end[-1] == '}' && text[strlen(text) - 1] != '}';
    return lacks_end ? arena_printf(f->arena, "%s;", text) : text;
}

static const char *lacking(Function *f, CXCursor node, const char *what, const char *advice)
{
    return untranslatable(f->t, node, "OpenCL C has no %s; %s", what, advice);
}

const char *expression_rewritten(Function *f, CXCursor node)
{
    if (is_cast(node)) return cast_rewritten(f, node);
    switch (node.kind) {
    case CXCursor_DeclRefExpr: return name_rewritten(f, node);
    case CXCursor_TypeRef: return type_reference_rewritten(f, node);
    case CXCursor_MemberRefExpr: return member_rewritten(f, node);
    case CXCursor_CXXThisExpr: return "self";
    case CXCursor_InitListExpr: return list_rewritten(f, node);
    case CXCursor_CompoundLiteralExpr: return render(f, last_operand(f->t, node));
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator: return operator_rewritten(f, node);
    case CXCursor_UnaryExpr: return size_rewritten(f, node);
    case CXCursor_UnaryOperator: {
        CXCursor operand = last_operand(f->t, node);
        bool takes_address = clang_getCursorUnaryOperatorKind(node) == CXUnaryOperator_AddrOf;
        return takes_address &&
                       (is_lane(f, unwrapped(f->t, operand)) || is_behind_pointer(f, operand))
                   ? address_of(f, operand)
                   : NULL;
    }
    case CXCursor_UnexposedExpr: { /* T() has no cursor of its own */
        Span span = written(f->t, node);
        return !operands_of(f->t, node).count && span.begin && span.end[-1] == ')'
                   ? zero_of(f, clang_getCursorType(node))
                   : conversion_rewritten(f, node);
    }
    case CXCursor_ReturnStmt: return return_rewritten(f, node);
    case CXCursor_CompoundStmt: return f->skipped.used ? returns_block_rewritten(f, node) : NULL;
    case CXCursor_IfStmt: return if_rewritten(f, node);
    case CXCursor_GCCAsmStmt: return lacking(f, node, "inline PTX", "write the operation in C");
    case CXCursor_LambdaExpr:
        return lacking(f, node, "lambdas", "write a struct with an operator()");
    case CXCursor_CXXForRangeStmt:
        return lacking(f, node, "loops over ranges", "count with an index");
    case CXCursor_CXXNewExpr:
    case CXCursor_CXXDeleteExpr: return lacking(f, node, "heap", "pass a buffer from the host");
    case CXCursor_SizeOfPackExpr:
    case CXCursor_PackExpansionExpr:
        return lacking(f, node, "parameter packs", "name each parameter");
    default: return NULL;
    }
}

/* Renders a node as OpenCL C. The result is the user's text, in which the nested nodes that need
 * rewriting are replaced, and the rest is translated word by word. */
#include "translate/translation.h"

#include <stdlib.h>
#include <string.h>

/* The position of a token that belongs to the node itself. For an overloaded operator, that is the
 * operator. */
static const char *anchor_of(Translation *t, CXCursor node)
{
    if (node.kind == CXCursor_CallExpr) {
        Cursors operands = operands_of(t, node);
        LIST_FOR (operand, operands)
            if (type_of(unwrapped(t, *operand)).kind == CXType_FunctionProto)
                return location_of(t, *operand);
    }
    return location_of(t, node);
}

static const char *rewritten(Function *f, CXCursor node)
{
    Translation *t = f->t;
    const char *outer = t->anchor, *own = anchor_of(t, node);
    if (own) t->anchor = own;
    const char *text =
        (node.kind == CXCursor_CallExpr ? call_rewritten : expression_rewritten)(f, node);
    if (text && own) macros_expose(t, own, written(t, node));
    t->anchor = outer;
    return text;
}

/* Whether the node is a constant from a system macro, which OpenCL or a helper defines under the
 * same name. */
static bool is_system_constant(Translation *t, CXCursor node, Span span)
{
    const MacroUse *use = macro_use_at(t, span.begin);
    return use && !use->macro && use->span.end == span.end && span.end[-1] != ')' &&
           clang_isExpression(node.kind);
}

void render_cuts_inside(Function *f, CXCursor node, Cuts *cuts)
{
    if (node.kind == CXCursor_DeclRefExpr) return;
    Cursors parts = unit_children(&f->t->unit, node);
    if (node.kind == CXCursor_CallExpr) {
        Call call = call_of(f->t, node);
        parts = call.arguments;
        if (!is_null(call.object)) LIST_PUSH(f->arena, parts, call.object);
    }
    LIST_FOR (part, parts) render_cuts(f, *part, cuts);
}

void render_cuts(Function *f, CXCursor node, Cuts *cuts)
{
    Span span = written(f->t, node);
    if (clang_isAttribute(node.kind) || is_system_constant(f->t, node, span)) return;
    if (node.kind == CXCursor_DeclStmt) {
        declarations_cut(f, node, cuts);
        return;
    }
    const char *text = rewritten(f, node);
    if (!text)
        render_cuts_inside(f, node, cuts);
    else if (span.begin)
        LIST_PUSH(f->arena, *cuts, {span, text});
}

static int compare_cuts(const void *first, const void *second)
{
    const Span *a = first, *b = second;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

static void settle_overlap(Translation *t, const Cut *cut)
{
    MacroUse *use = macro_use_around(t, cut->span.begin);
    if (!use) use = macro_use_at(t, cut->span.begin);
    if (use) use->must_expand = true;
    finding_add(t, SEVERITY_ERROR, cut->span.begin,
                "this text stands for several things, or for part of a function in another file; "
                "write it out in place");
}

const char *render_splice(Function *f, Span span, Cuts cuts)
{
    if (cuts.count) qsort(cuts.at, (size_t)cuts.count, sizeof *cuts.at, compare_cuts);
    Text text = {.arena = f->arena};
    const char *done = span.begin;
    LIST_FOR (cut, cuts) {
        /* A macro may use its argument twice. */
        if (cut > cuts.at && !compare_cuts(cut, cut - 1) && !strcmp(cut->text, cut[-1].text))
            continue;
        if (cut->span.begin < done || cut->span.end > span.end) {
            settle_overlap(f->t, cut);
            continue;
        }
        text_printf(&text, "%s%s", words_translate(f->t, (Span){done, cut->span.begin}), cut->text);
        done = cut->span.end;
    }
    text_printf(&text, "%s", words_translate(f->t, (Span){done, span.end}));
    return text_string(&text);
}

const char *render(Function *f, CXCursor node)
{
    Span span = written(f->t, node);
    if (!span.begin) {
        const char *text = rewritten(f, unwrapped(f->t, node));
        if (!text) text = constant_of(f->t, node);
        return text ? text
                    : untranslatable(f->t, node, "this value comes from a library; write it out");
    }
    macros_expose_operand(f->t, span);
    Cuts cuts = {0};
    render_cuts(f, node, &cuts);
    return render_splice(f, span, cuts);
}

/* ---- Putting texts together ---- */

const char *as_operand(Function *f, const char *expression)
{
    Span token = token_next(expression);
    bool is_tight = !strchr("*&-+!~{", *token.begin), may_be_cast = *token.begin == '(';
    token = token_next(may_be_cast ? token_group(token.begin).end : token.end);
    while (is_tight && *token.begin) {
        if (*token.begin == '[' || (*token.begin == '(' && !may_be_cast))
            token = token_next(token_group(token.begin).end);
        else if (*token.begin == '.' || starts_with(token.begin, "->"))
            token = token_next(token_next(token.begin + 1 + (*token.begin == '-')).end);
        else
            is_tight = false;
    }
    return is_tight ? expression : arena_printf(f->arena, "(%s)", expression);
}

const char *joined(Arena *arena, Strings parts, const char *separator)
{
    Text text = {.arena = arena};
    LIST_FOR (part, parts) text_printf(&text, "%s%s", part > parts.at ? separator : "", *part);
    return text_string(&text);
}

const char *comma_before(Function *f, Span before, Span element)
{
    if (!before.end || !element.begin || element.begin < before.end) return ", ";
    Span comma = token_next(before.end);
    bool is_alone = span_is(comma, ",") && token_next(comma.end).begin == element.begin;
    const char *gap = source_text(f->t->project, (Span){before.end, element.begin});
    return is_alone && strchr(gap, '\n') && !strchr(gap, '#') ? gap : ", ";
}

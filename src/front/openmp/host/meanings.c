/* Rewrites the C++ in a region that would lose its meaning when the region's variables are declared
 * anew, as they are in both the host's copy and the device's text. */
#include "front/openmp/source.h"
#include "front/syntax/query.h"

#include <string.h>

/* A mapped variable is declared anew as a reference, which `decltype` would show. */
static void hide_references(Source *source, Node *region)
{
    const char *text = source->unit.text;
    Nodes names = {0};
    for (Span t = token_next(text + ast_kid(region, 0)->begin); t.begin < text + region->end;
         t = token_next(t.end)) {
        if (!span_is(t, "decltype")) continue;
        Span operand = token_next(token_next(t.end).end);
        if (!span_is(token_next(operand.end), ")")) continue;
        if (!names.count) ast_collect(source->arena, region, NODE_NAME, &names);
        bool is_outer = false, is_reference = false;
        LIST_FOR (name, names) {
            const Decl *decl = (*name)->decl;
            if (decl->is_static || !span_is(operand, decl->name)) continue;
            is_outer |= decl->begin < region->begin;
            is_reference |= decl->is_reference && decl->cursor.kind != CXCursor_UnexposedDecl;
        }
        if (is_outer && !is_reference)
            source_share_edit(source, (int)(t.begin - text), (int)(t.end - text), "__typeof__");
    }
}

/* Each `this` in a region becomes the device's object, so a lambda that copies `*this` must name
 * its copy otherwise. */
static bool name_copies_of_this(Source *source, Node *region, Error *err)
{
    const char *text = source->unit.text;
    Nodes lambdas = {0};
    ast_collect(source->arena, region, NODE_LAMBDA, &lambdas);
    LIST_FOR (lambda, lambdas) {
        Spans captures =
            token_split(source->arena, span_inside(token_group(text + (*lambda)->begin)), ',');
        LIST_FOR (capture, captures) {
            Span star = token_next(capture->begin);
            if (!span_is(star, "*")) continue;
            if (ast_contains(ast_kid(*lambda, 0), NODE_LAMBDA))
                return error_at(err, (*lambda)->place,
                                "in a region, a lambda that copies `*this` cannot hold another; "
                                "name the copy, as in `[self = *this]`");
            source_share_edit(source, (int)(star.begin - text), (int)(star.end - text),
                              "__troika_self=*");
            Nodes uses = {0};
            ast_collect(source->arena, *lambda, NODE_THIS, &uses);
            LIST_FOR (use, uses)
                source_share_edit(source, (*use)->begin, (*use)->end,
                                  (*use)->begin == (*use)->end
                                      ? "__troika_self."
                                      : "(__builtin_addressof(__troika_self))");
        }
    }
    return true;
}

/* g++ computes the length of an array's typedef where it is first used, and crashes if that is in
 * one of the branches that the host's text has for a region. */
static void settle_lengths(Source *source, Node *region)
{
    const char *text = source->unit.text;
    Nodes names = {0};
    ast_collect(source->arena, region, NODE_TYPE_NAME, &names);
    LIST_FOR (name, names) {
        const Decl *decl = (*name)->decl;
        const char *semicolon = token_find((Span){text + decl->begin, text + region->begin}, ';');
        if (!semicolon) continue;
        int end = (int)(semicolon + 1 - text);
        const char *use = arena_printf(
            source->arena, "__attribute__((unused))unsigned long __troika_size%d=sizeof(%s);",
            cursor_offset(decl->cursor), decl->name);
        bool is_settled = false;
        LIST_FOR (edit, source->shared_edits) is_settled |= !strcmp(edit->text, use);
        if (!is_settled)
            LIST_PUSH(source->arena, source->shared_edits,
                      {source_offset(source, end), source_offset(source, end), use});
    }
}

/* ---- Parameter packs ----
 *
 * The instances of a template share one list of items, so a pack travels as one closure:
 *
 *     { auto pack = [args...](auto f) mutable { return f(args...); };
 *       #pragma omp target
 *       pack([&](auto &...args) { statement; }); }
 *
 * A use that is not rewritten in this way is refused when the captures are found. */

typedef struct Pack {
    const char *name;
    bool has_object; /* which is mapped, whereas a scalar is copied */
    bool may_change_scalar;
} Pack;

static Pack pack_of(Source *source, const Directive *d)
{
    Pack pack = {0};
    LIST_FOR (region, d->instances) {
        Nodes names = {0};
        ast_collect(source->arena, *region, NODE_NAME, &names);
        LIST_FOR (name, names) {
            const Decl *decl = (*name)->decl;
            if (decl->is_function || decl->begin >= (*region)->begin ||
                !cursor_is_pack(&source->unit, decl->cursor) ||
                (pack.name && strcmp(pack.name, decl->name) != 0))
                continue;
            pack.name = decl->name;
            pack.has_object |= !ctype_is_scalar(decl->type);
            pack.may_change_scalar |= ctype_is_scalar(decl->type) && !decl->is_const &&
                                      ast_uses(*region, decl) > AST_READ;
        }
    }
    return pack;
}

static bool uses_pack(Span statement, const char *name)
{
    for (Span t = token_next(statement.begin); t.begin < statement.end; t = token_next(t.end))
        if (span_is(t, name)) return true;
    return false;
}

/* Of a declaration only the initialiser is wrapped, and only if it is one value. */
static void wrap_statement(Source *source, Nodes declarations, Span statement, const char *name)
{
    const char *text = source->unit.text, *opening = "";
    if (!uses_pack(statement, name) || span_is(token_next(statement.begin), "return")) return;
    LIST_FOR (each, declarations) {
        if (text + (*each)->begin != statement.begin) continue;
        const char *sign = token_find(statement, '=');
        if (!sign || !(*each)->decl || (*each)->decl->is_reference || token_find(statement, ',') ||
            *token_next(sign + 1).begin == '{')
            return;
        statement.begin = sign + 1;
        opening = "return ";
        break;
    }

    /* Other edits may insert text where the statement begins, and must come after this one. */
    int begin = (int)(statement.begin - text), end = (int)(statement.end - text);
    begin -= text[begin - 1] == ' ';
    source_share_edit(
        source, begin, begin,
        arena_printf(source->arena, " __troika_pack([&](auto&...%s){%s", name, opening));
    source_share_edit(source, end, end, ";})");
}

/* The tree does not show how far an expanded pattern reaches, so statements are found by tokens. */
static void wrap_statements(Source *source, Node *region, const char *name)
{
    const char *text = source->unit.text, *end = text + region->end;
    Nodes declarations = {0};
    ast_collect(source->arena, region, NODE_DECLARE, &declarations);
    for (Span t = token_next(text + region->begin); t.begin < end; t = token_next(t.end)) {
        if (span_is(t, "if") || span_is(t, "for") || span_is(t, "while") || span_is(t, "switch")) {
            t = token_group(strchr(t.end, '('));
        } else if (span_is(t, "case") || span_is(token_next(t.end), ":")) {
            t.end = strchr(t.end, ':') + 1;
        } else if (!strchr("{};", *t.begin) && !span_is(t, "else") && !span_is(t, "do")) {
            t.end = token_find((Span){t.begin, end}, ';');
            if (!t.end) return;
            wrap_statement(source, declarations, t, name);
        }
    }
}

static void pass_pack(Source *source, const Directive *d)
{
    Pack pack = pack_of(source, d);
    if (!pack.name || (pack.has_object && pack.may_change_scalar)) return;
    int line_start = d->begin;
    while (source->input->text[line_start - 1] == ' ') line_start--;
    LIST_PUSH(source->arena, source->shared_edits,
              {line_start, line_start,
               arena_printf(source->arena,
                            "{auto __troika_pack=[%s%s...](auto __troika_use)mutable"
                            "{return __troika_use(%s...);};\n# %d\n",
                            pack.has_object ? "&" : "", pack.name, pack.name, d->place.line)});
    Node *region = d->instances.at[0];
    wrap_statements(source, region, pack.name);
    source_share_edit(source, region->end, region->end, "}");
}

bool meanings_keep(Source *source, const Directive *d, Error *err)
{
    LIST_FOR (region, d->instances) {
        hide_references(source, *region);
        settle_lengths(source, *region);
        if (!name_copies_of_this(source, *region, err)) return false;
    }
    pass_pack(source, d);
    return true;
}

/* Finds the directives in preprocessed text, and writes the shadow text that clang parses; see
 * source.h. */
#include "front/openmp/source.h"

#include "base/text.h"
#include "front/syntax/lines.h"

#include <string.h>

typedef struct Scanner {
    Source *source;
    const char *text;
    Lines lines;
    int depth, function_depth; /* depths of braces; the second is 0 outside functions */
    Templates templates;
} Scanner;

/* The probes of a `declare reduction`. clang types the combiner and the initialiser once for each
 * listed type, with omp_in and the others declared. In a class template, `used` makes clang
 * instantiate them, and the key lets the indexer find the instance. */
static const char *reduction_probes(Arena *arena, const Directive *d, bool is_in_function,
                                    bool is_in_template)
{
    Spans parts = token_split(arena, span_of(d->argument ? d->argument : ""), ':');
    if (parts.count != 3) return "";
    const Clause *clause = directive_clause(d, CLAUSE_INITIALIZER);
    const char *initializer = clause && clause->value.text ? clause->value.text : "omp_priv = {}";
    bool declares = span_is(token_next(initializer), "omp_priv");
    Strings probed = {0};
    LIST_PUSH(arena, probed, "omp_out");
    LIST_PUSH(arena, probed, "omp_in");
    LIST_PUSH(arena, probed, "omp_priv");
    LIST_PUSH(arena, probed, "omp_orig");
    LIST_PUSH(arena, probed, span_string(arena, parts.at[2]));

    Text text = {.arena = arena};
    if (!is_in_function)
        text_printf(&text, "__attribute__((used))static void __troika_reduction_%d(void)",
                    d->number);
    text_printf(&text, "{%s", is_in_template && !is_in_function ? "__troika_key<>();" : "");
    Spans types = token_split_types(arena, parts.at[1]);
    LIST_FOR (each, types) {
        const char *type = arena_printf(arena, "__typeof__(%s)", span_string(arena, *each));
        text_printf(&text, "{extern %s *__troika_object_%d_%d;", type, d->number,
                    (int)(each - types.at));
        for (int i = 0; i < 4; i++)
            text_printf(&text, "%s %s=*__troika_object_%d_%d;", type, probed.at[i], d->number,
                        (int)(each - types.at));
        text_printf(&text, "%s{%s %s;}}", ast_probe_text(arena, d->number, probed),
                    declares ? type : "", initializer);
    }
    text_printf(&text, "}");
    return text_string(&text);
}

/* The argument is `[name :] type variable`. The probe's last expression is that variable. */
static const char *mapper_probe(Arena *arena, Directive *d, bool is_in_function)
{
    Span declaration = span_of(d->argument ? d->argument : ""), variable = {0};
    const char *colon = token_find(declaration, ':');
    d->mapper = colon ? span_string(arena, (Span){declaration.begin, colon}) : "default";
    if (colon) declaration.begin = colon + 1;
    for (Span t = token_next(declaration.begin); *t.begin; t = token_next(t.end)) variable = t;
    if (!variable.begin || d->error) return "";
    LIST_PUSH(arena, d->probed, span_string(arena, variable));
    const char *head = arena_printf(arena, "static void __troika_mapper_%d(void)", d->number);
    return arena_printf(arena, "%s{extern %s *__troika_object_%d;%s=*__troika_object_%d;%s;}",
                        is_in_function ? "" : head,
                        span_string(arena, (Span){declaration.begin, variable.begin}), d->number,
                        declaration.begin, d->number, ast_probe_text(arena, d->number, d->probed));
}

static const char *shadow_of(const Scanner *s, Directive *d)
{
    Arena *arena = s->source->arena;
    if (d->leaves & LEAF_DECLARE_REDUCTION)
        return reduction_probes(arena, d, s->function_depth, s->templates.in_scope.count);
    if (d->leaves & LEAF_DECLARE_MAPPER) return mapper_probe(arena, d, s->function_depth);
    if (d->leaves & LEAVES_DECLARATIVE || !s->function_depth) return "";
    const char *probe = ast_probe_text(arena, d->number, d->error ? (Strings){0} : d->probed);
    return d->stands_alone ? arena_printf(arena, "%s;", probe) : probe;
}

static void read_directive(Scanner *s, Span line, const char *rest)
{
    Source *source = s->source;
    Directive *d = NEW(source->arena, Directive);
    *d = (Directive){.number = source->directives.count,
                     .place = lines_place(&s->lines, line.begin),
                     .begin = (int)(line.begin - s->text),
                     .end = (int)(line.end - s->text)};
    const char *text = span_string(source->arena, (Span){rest, line.end});
    directive_parse(source->arena, d, text);

    /* The host compiler must never see a target construct, wherever it hides. */
    for (Span t = token_next(text); d->leaves & LEAF_UNKNOWN && *t.begin; t = token_next(t.end))
        if (span_is(t, "target")) d->leaves |= LEAF_TARGET;
    source->concerns_devices |=
        (d->leaves & (LEAVES_DEVICE | LEAF_DECLARE_TARGET | LEAF_DECLARE_MAPPER)) ||
        directive_asks_for_hardware(d) || directive_clause(d, CLAUSE_UNIFIED_MEMORY);
    if (source->input->language == FRONT_CXX && !(d->leaves & LEAVES_DECLARATIVE))
        templates_add_keys(source->arena, &s->templates, d);
    LIST_PUSH(source->arena, source->directives, d);
    edits_replace(&source->shadow, d->begin, d->end, shadow_of(s, d));
}

/* Loop hints are removed from the shadow, since clang may not understand their arguments. */
static void read_hash_line(Scanner *s, Span line)
{
    Span first = token_or_directive(line.begin + 1), second = token_or_directive(first.end);
    if (first.begin >= line.end || lines_read_marker(&s->lines, line)) return;
    if (span_is(first, "pragma") && span_is(second, "omp") && second.begin < line.end)
        read_directive(s, line, second.end);
    else if (span_is(first, "pragma") &&
             hints_read(s->source->arena, s->text, (Span){first.end, line.end}, &s->source->hints))
        edits_replace(&s->source->shadow, (int)(line.begin - s->text), (int)(line.end - s->text),
                      "");
}

/* Whether braces after this text hold a type's or a namespace's declarations. Any others are taken
 * for a function's body. */
static bool opens_scope_of_declarations(Span head)
{
    static const char *const keywords[] = {"struct", "class", "union", "namespace", "extern"};
    bool has_keyword = false;
    for (Span t = token_next(head.begin); t.begin < head.end; t = token_next(t.end)) {
        if (span_is(t, "__attribute__") || span_is(t, "alignas"))
            t.end = token_group(token_next(t.end).begin).end;
        if (span_is(t, "(")) return false;
        for (int i = 0; i < COUNT_OF(keywords); i++) has_keyword |= span_is(t, keywords[i]);
    }
    return has_keyword;
}

void source_scan(Source *source, Arena *arena, const FrontInput *input)
{
    *source = (Source){.arena = arena, .input = input, .shadow = {arena, input->text}};
    static const char last_of_abi[] = "troika_next(void **parameters);";
    const char *abi = strstr(input->text, last_of_abi);
    if (!abi || !strstr(abi, "omp ")) return;
    source->abi_end = (int)(abi + strlen(last_of_abi) - input->text);
    Scanner s = {source, input->text, {arena, {input->path, 1, 1}, input->text}};
    LIST_FOR (flag, input->flags)
        s.templates.has_concepts |= starts_with(*flag, "-std=") && strstr(*flag, "++2");
    const char *head = input->text;
    for (Span t = token_or_directive(s.text); *t.begin; t = token_or_directive(t.end)) {
        char c = *t.begin;
        if (c == '#') read_hash_line(&s, t);
        if (c != '#' && input->language == FRONT_CXX)
            templates_read_token(&s.templates, &source->shadow, (Span){head, t.begin}, t, s.depth,
                                 s.function_depth);
        if (input->language == FRONT_CXX && (span_is(t, "switch") || span_is(t, "for")))
            ast_reveal_init_statement(&source->shadow, t);
        if (c == '{') s.depth++;
        if (c == '{' && !s.function_depth && !opens_scope_of_declarations((Span){head, t.begin}))
            s.function_depth = s.depth;
        if (c == '}' && s.depth-- == s.function_depth) s.function_depth = 0;
        if (c == ';' || c == '}') templates_end_declaration(&s.templates, t, s.depth);
        if (c == 't' && span_is(t, "template") && span_is(token_next(t.end), "<"))
            head = t.end =
                templates_read_header(arena, &s.templates, token_next(t.end).begin, s.depth);
        if (c == ';' || c == '{' || c == '}') head = t.end;
    }
}

static bool parse_shadow(Source *source, Error *err)
{
    const char *shadow = edits_apply(&source->shadow);
    const Edit *edit = source->shadow.list.at;
    LIST_FOR (directive, source->directives) {
        while (edit->begin != (*directive)->begin || edit->end != (*directive)->end) edit++;
        (*directive)->shadow_begin = edit->result_end - (int)strlen(edit->text);
        (*directive)->shadow_end = edit->result_end;
    }
    if (!unit_open(&source->unit, source->arena, source->input, shadow, err)) return false;
    source_find_declarations(source);
    return true;
}

void source_share_edit(Source *source, int begin, int end, const char *text)
{
    Edit edit = {source_offset(source, begin), source_offset(source, end), text};
    LIST_FOR (earlier, source->shared_edits)
        if (earlier->begin == edit.begin) return;
    LIST_PUSH(source->arena, source->shared_edits, edit);
}

void source_add_shared_edits(const Source *source, Edits *edits)
{
    LIST_FOR (edit, source->shared_edits) edits_replace(edits, edit->begin, edit->end, edit->text);
}

bool source_parse(Source *source, Error *err)
{
    if (source->input->language != FRONT_CXX) return parse_shadow(source, err);
    unit_mend_library(&source->shadow);
    Source scanned = *source;
    bool changes_shadow = false;
    if (!parse_shadow(source, err) || !closures_share_edits(source, &changes_shadow, err))
        return false;
    if (!changes_shadow) return true;
    unit_close(&source->unit);
    scanned.shared_edits = source->shared_edits;
    *source = scanned;
    LIST_FOR (directive, source->directives) (*directive)->instances = (Nodes){0};
    source_add_shared_edits(source, &source->shadow);
    return parse_shadow(source, err);
}

Directive *source_directive(const Source *source, const Node *probe)
{
    return source->directives.at[probe->op];
}

const Clause *source_requires(const Source *source, ClauseKind kind)
{
    LIST_FOR (directive, source->directives)
        if ((*directive)->leaves & LEAF_REQUIRES && directive_clause(*directive, kind))
            return directive_clause(*directive, kind);
    return NULL;
}

int source_offset(const Source *source, int shadow_offset)
{
    return edits_source_offset(&source->shadow, shadow_offset);
}

Nodes source_loops(Source *source, const Node *probe)
{
    const Directive *directive = source_directive(source, probe);
    const Clause *collapse = directive_clause(directive, CLAUSE_COLLAPSE);
    int64_t depth = directive->leaves & LEAVES_LOOP ? 1 : 0;
    if (collapse && collapse->value.kid < probe->kids.count)
        ast_integer(&source->unit, ast_kid(probe, collapse->value.kid), &depth);
    Nodes loops = {0};
    for (Node *next = ast_kid(probe, 0); loops.count < depth; next = ast_kid(next, 3)) {
        next = ast_unbraced(next);
        if (next->kind != NODE_FOR) break;
        LIST_PUSH(source->arena, loops, next);
    }
    return loops;
}

Decl *source_loop_counter(const Node *loop)
{
    Node *init = ast_kid(loop, 0);
    if (!init) return NULL;
    if (init->kind == NODE_SEQUENCE && init->kids.count == 1)
        return ast_kid(ast_kid(init, 0), 0) ? ast_kid(init, 0)->decl : NULL;
    bool assigns = init->kind == NODE_ASSIGN && init->op == CXBinaryOperator_Assign;
    return assigns ? ast_variable(ast_kid(init, 0)) : NULL;
}

Nodes source_privates(Source *source, const Node *probe)
{
    const Directive *d = source_directive(source, probe);
    Nodes names = {0}, loops = source_loops(source, probe);
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items)
            if (clause->kind == CLAUSE_PRIVATE && item->base.kid < probe->kids.count)
                LIST_PUSH(source->arena, names, ast_kid(probe, item->base.kid));
    LIST_FOR (loop, loops) {
        const Decl *counter = source_loop_counter(*loop);
        if (counter && ast_kid(*loop, 0)->kind == NODE_ASSIGN &&
            !directive_listing(d, CLAUSE_PRIVATE, counter->name) &&
            !directive_listing(d, CLAUSE_LASTPRIVATE, counter->name) &&
            !directive_listing(d, CLAUSE_LINEAR, counter->name))
            LIST_PUSH(source->arena, names, ast_bare(ast_kid(ast_kid(*loop, 0), 0)));
    }
    return names;
}

const UnitError *source_error_near(const Source *source, const Directive *d)
{
    const UnitError *nearest = NULL;
    LIST_FOR (error, source->unit.errors) {
        if (!error->place.file || strcmp(error->place.file, d->place.file) != 0) continue;
        nearest = error;
        if (error->offset >= d->shadow_begin) break;
    }
    return nearest;
}

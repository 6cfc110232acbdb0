/* Assembles the .cl file: helpers, the macros that are still used, and the declarations, each after
 * what it needs. The file is then compiled, so that anything that the translator has missed is
 * reported too. */
#include "translate/translation.h"

#include "translate/device/race_probe.h"

#include <limits.h>
#include <string.h>

void piece_add(Translation *t, CXCursor declaration, const char *text, const char *check)
{
    Span span = declaration_span(t, declaration);
    const char *comment = source_text(t->project, source_comment_before(t->project, span.begin));
    if (span.begin &&
        token_next(source_at(t->project, span.begin)->code.begin).begin == span.begin &&
        source_at(t->project, span.begin) == t->main)
        comment = ""; /* it is the file's opening comment, which is copied anyway */
    LIST_FOR (piece, t->pieces)
        if (piece->origin == location_of(t, declaration))
            comment = ""; /* another instance of the template already has it */
    LIST_PUSH(t->arena, t->pieces,
              {span_string(t->arena, span_of(comment)), text, location_of(t, declaration), check});
}

/* ---- Macros ---- */

typedef LIST(const Macro *) Macros;

static int order_at(Translation *t, const char *at)
{
    const Source *source = source_at(t->project, at);
    int order = INT_MAX;
    if (!source) return order;
    LIST_FOR (use, source->uses)
        if (use->span.end >= at && use->order < order) order = use->order;
    LIST_FOR (macro, t->macros)
        if (span_holds((Span){at, source->code.end}, (*macro)->whole.begin) &&
            (*macro)->order < order)
            order = (*macro)->order;
    return order;
}

static bool has_macro(Macros macros, const Macro *wanted)
{
    LIST_FOR (macro, macros)
        if (*macro == wanted) return true;
    return false;
}

static void find_macros(Translation *t, const char *text, int order, Macros *found)
{
    char *code = arena_strdup(t->arena, text);
    for (char *hash = code; (hash = strchr(hash, '#'));) *hash = ' ';
    for (Span token = token_next(code); *token.begin; token = token_next(token.end)) {
        const Macro *in_force = NULL;
        LIST_FOR (macro, t->macros)
            if ((*macro)->order < order && span_is(token, (*macro)->translated)) in_force = *macro;
        if (!in_force || has_macro(*found, in_force)) continue;
        LIST_PUSH(t->arena, *found, in_force);
        find_macros(t, words_translate(t, in_force->body), order, found);
    }
}

/* Whether the macro can be defined once at the top of the file: it has one definition, and no
 * earlier code uses its name for something else. */
static bool can_define_at_top(Translation *t, const Macro *macro)
{
    LIST_FOR (piece, t->pieces)
        if (mentions(span_of(piece->text), macro->translated) &&
            order_at(t, piece->origin) <= macro->order)
            return false;
    LIST_FOR (other, t->macros)
        if (!strcmp((*other)->name, macro->name) && (*other)->whole.begin != macro->whole.begin)
            return false;
    return true;
}

/* Whether the host can pass the macro's value when it builds the program. The macro must be a
 * number or a type, and mean the same at the end of the host's file. */
static bool can_come_from_host(Translation *t, const Macro *macro)
{
    if (macro->parameters.begin != macro->parameters.end || span_is_blank(macro->body) ||
        word_is_reserved(macro->name) ||
        mentions(source_at(t->project, macro->whole.begin)->code, "__CUDA_ARCH__") ||
        strcmp(words_translate(t, macro->whole), source_text(t->project, macro->whole)) != 0)
        return false;
    for (Span token = token_next(macro->body.begin); token.begin < macro->body.end;
         token = token_next(token.end))
        if (span_is_identifier(token) &&
            !word_is_among(span_string(t->arena, token),
                           "float double int unsigned short char long"))
            return false;
    LIST_FOR (source, t->project->sources)
        if (strstr((*source)->text, arena_printf(t->arena, "undef %s", macro->name))) return false;
    return true;
}

static void write_macro(Translation *t, const Macro *macro, bool is_at_top, Text *text)
{
    const char *definition = words_translate(t, macro->whole);
    const char *rest = macro->whole.end + strspn(macro->whole.end, " \t");
    const char *close = strstr(rest, "*/"), *line_end = strchrnul(rest, '\n');
    bool has_comment =
        starts_with(rest, "//") || (starts_with(rest, "/*") && close && close < line_end);
    const char *comment =
        has_comment ? source_text(t->project, (Span){macro->whole.end, line_end}) : "";
    if (is_at_top && can_come_from_host(t, macro)) {
        LIST_PUSH(t->arena, t->passed_macros, macro->name);
        text_printf(text, "#ifndef %s\n#define %s%s\n#endif\n", macro->name, definition, comment);
        return;
    }
    if (!is_at_top || word_is_reserved(macro->translated) || starts_with(macro->name, "M_") ||
        starts_with(macro->name, "FLT_"))
        text_printf(text, "#undef %s\n", macro->translated);
    text_printf(text, "#define %s%s\n", definition, comment);
}

/* ---- The file ---- */

typedef struct Assembly {
    Macros at_top, in_force;
    Text shown, checked; /* `checked` is only compiled here, and has the user's line numbers */
} Assembly;

/* A macro with several definitions gets the right one before each piece. */
static void write_piece(Translation *t, const Piece *piece, Assembly *a)
{
    Macros needed = {0};
    Text macros = {.arena = t->arena};
    find_macros(t, piece->text, order_at(t, piece->origin), &needed);
    LIST_FOR (old, a->in_force) {
        if (!*old || has_macro(needed, *old) || !mentions(span_of(piece->text), (*old)->translated))
            continue;
        text_printf(&macros, "#undef %s\n", (*old)->translated);
        *old = NULL;
    }
    LIST_FOR (macro, needed) {
        if (has_macro(a->at_top, *macro)) continue;
        if (can_define_at_top(t, *macro)) {
            LIST_PUSH(t->arena, a->at_top, *macro);
        } else if (!has_macro(a->in_force, *macro)) {
            LIST_FOR (old, a->in_force)
                if (*old && !strcmp((*old)->name, (*macro)->name)) *old = NULL;
            LIST_PUSH(t->arena, a->in_force, *macro);
            write_macro(t, *macro, false, &macros);
        }
    }
    text_printf(&a->shown, "\n%s%s%s%s\n", text_string(&macros), piece->comment,
                *piece->comment ? "\n" : "", piece->text);
    text_printf(&a->checked, "%s", text_string(&macros));
    Place place = source_place(t->project, piece->origin);
    if (place.file) {
        text_printf(&a->checked, "#line %d ", place.line);
        text_quote(&a->checked, place.file, strlen(place.file));
    }
    text_printf(&a->checked, "\n%s%s\n",
                piece->check ? arena_printf(t->arena, "%s %s", piece->text, piece->check)
                             : piece->text,
                "");
}

static void compile(Translation *t, const char *text)
{
    static const char *const flags[] = {"-xcl",
                                        "-cl-std=CL1.2",
                                        "-target",
                                        "spir64",
                                        "-Wno-everything",
                                        "-Werror=incompatible-pointer-types",
                                        "-Wno-incompatible-pointer-types-discards-qualifiers",
                                        "-Werror=int-conversion",
                                        "-fno-spell-checking"};
    struct CXUnsavedFile file = {"translated.cl", text, strlen(text)};
    Unit unit = {.arena = t->arena};
    unit.parsed = clang_parseTranslationUnit(t->unit.index, file.Filename, flags, COUNT_OF(flags),
                                             &file, 1, 0);
    if (!unit.parsed)
        finding_add(t, SEVERITY_ERROR, t->main->code.begin,
                    "libclang could not parse the translation");
    for (unsigned i = 0; unit.parsed && i < clang_getNumDiagnostics(unit.parsed); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit.parsed, i);
        Place place = unit_place(&unit, clang_getDiagnosticLocation(diagnostic));
        const char *message = unit_string(&unit, clang_getDiagnosticSpelling(diagnostic));
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error && place.file)
            LIST_PUSH(t->arena, t->findings,
                      {place, SEVERITY_ERROR,
                       arena_printf(t->arena,
                                    "near here the translation is not valid OpenCL C (%s); "
                                    "simplify the line, or mend it in the .cl file",
                                    message)});
        clang_disposeDiagnostic(diagnostic);
    }
    unit_close(&unit);
}

static bool contracts(const Project *project)
{
    bool is_allowed = true;
    LIST_FOR (flag, project->request->flags)
        if (starts_with(*flag, "-ffp-contract=")) is_allowed = !strstr(*flag, "=off");
    return is_allowed;
}

static void find_races(Translation *t, const char *text)
{
    ProbedKernels probed = probe_kernels(t->arena, t->project->request->root, text);
    LIST_FOR (kernel, probed) {
        RaceReport race = kernel->race;
        if (race.is_ordered_by_waits)
            LIST_PUSH(
                t->arena, t->findings,
                {race.load, SEVERITY_ERROR,
                 arena_printf(
                     t->arena,
                     "data race: this reads what another thread of its warp writes at line %d, "
                     "and OpenCL's work-items do not run in step; put a __syncthreads between them",
                     race.store.line)});
        LIST_FOR (f, t->functions)
            if ((*f)->name && !strcmp((*f)->name, kernel->name)) (*f)->race = race;
    }
}

const char *program_text(Translation *t)
{
    if (!t->launchers.count) return NULL;
    Arena *arena = t->arena;
    Assembly a = {.shown = {.arena = arena}, .checked = {.arena = arena}};
    LIST_FOR (piece, t->pieces) write_piece(t, piece, &a);
    Text macros = {.arena = arena};
    Strings done = {0}; /* a header may have been included twice */
    LIST_FOR (macro, t->macros) {
        if (!has_macro(a.at_top, *macro) || strings_have(done, (*macro)->name)) continue;
        LIST_PUSH(arena, done, (*macro)->name);
        write_macro(t, *macro, true, &macros);
    }
    const char *code = arena_printf(arena, "%s%s", text_string(&macros), text_string(&a.shown));
    const char *head = arena_printf(
        arena, "%s%s%s%s%s", contracts(t->project) ? "" : "#pragma OPENCL FP_CONTRACT OFF\n\n",
        helpers_for(t->project, code), aliasing_definitions(t, code),
        t->passed_macros.count
            ? "/* The host passes its own values of the macros under #ifndef. */\n"
            : "",
        text_string(&macros));
    const char *checked = arena_printf(arena, "%s%s", head, text_string(&a.checked));
    if (!findings_have_errors(t->findings)) compile(t, checked);
    if (!findings_have_errors(t->findings)) find_races(t, checked);

    Span title = {t->main->code.begin, token_next(t->main->code.begin).begin};
    while (title.end > title.begin && strchr(" \t\n", title.end[-1])) title.end--;
    return arena_printf(arena, "%s%s%s%s", source_text(t->project, title),
                        title.end > title.begin ? "\n\n" : "", head,
                        text_string(&a.shown) + (*head || !a.shown.length ? 0 : 1));
}

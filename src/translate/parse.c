/* Parses a file without preprocessing it first, and records its macros, functions and variables.
 * CUDA is parsed as C++, with its keywords defined as annotations and the <<<...>>> of launches
 * blanked out. */
#include "translate/translation.h"

#include "front/cuda/cuda.h"
#include "front/cuda/source.h"

#include <string.h>

static const char *without_launches(Arena *arena, const Source *source)
{
    char *text = arena_strdup(arena, source->text);
    const char *code = source->code.begin, *inside, *after;
    for (Span before = {code, code}, t = token_next(code); *t.begin; t = token_next(t.end)) {
        if (cuda_launch_end(before, t.begin, &inside, &after)) {
            for (char *c = text + (t.begin - code); c < text + (after - code); c++)
                if (*c != '\n' && !(c[0] == '\\' && c[1] == '\n')) *c = ' ';
            t.end = after;
        }
        before = t;
    }
    return text;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

bool is_cuda_path(const char *path)
{
    return ends_with(path, ".cu");
}

static Strings flags_of(Translation *t)
{
    const char *path = t->main->path;
    Strings flags = {0};
    bool is_c = ends_with(path, ".c");
    LIST_PUSH(t->arena, flags, is_c ? "-xc" : "-xc++");
    LIST_PUSH(t->arena, flags, is_c ? "-std=gnu17" : "-std=gnu++17");
    LIST_FOR (flag, t->project->parser_flags)
        if (!is_c || !starts_with(*flag, "-std=")) LIST_PUSH(t->arena, flags, *flag);
    LIST_PUSH(t->arena, flags,
              arena_printf(t->arena, "-include%s", t->project->definitions->identity));
    if (is_cuda_path(path)) {
        LIST_PUSH(t->arena, flags, "-D__CUDACC__");
        LIST_PUSH(t->arena, flags, "-includecuda_runtime.h");
    }
    LIST_FOR (header, t->project->forced)
        LIST_PUSH(t->arena, flags,
                  arena_printf(t->arena, "-include%s",
                               header->source ? header->source->identity : header->path));
    return flags;
}

static bool run_clang(Translation *t, Error *err)
{
    LIST(struct CXUnsavedFile) files = {0};
    LIST_FOR (each, t->project->sources) {
        Source *source = *each;
        const char *text = without_launches(t->arena, source);
        LIST_PUSH(t->arena, files, {source->identity, text, strlen(text)});
        source->file = NULL;
        source->uses.count = source->includes.count = source->skipped.count = 0;
    }
    Strings flags = flags_of(t);
    unit_close(&t->unit);
    t->unit = (Unit){.arena = t->arena, .index = clang_createIndex(0, 0)};
    t->sources = (Map){0};
    enum CXErrorCode code = clang_parseTranslationUnit2(
        t->unit.index, t->main->path, flags.at, flags.count, files.at, (unsigned)files.count,
        CXTranslationUnit_KeepGoing | CXTranslationUnit_DetailedPreprocessingRecord,
        &t->unit.parsed);
    return code == CXError_Success ||
           error_set(err,
                     "libclang could not parse %s (its error %d); see that it knows the flags "
                     "that you gave",
                     t->main->path, code);
}

/* ---- Files ---- */

typedef struct Reading {
    Translation *t;
    Error *err;
    bool has_failed;
    int order;
} Reading;

static void note_file(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData data)
{
    Reading *reading = data;
    Translation *t = reading->t;
    const char *path = unit_string(&t->unit, clang_getFileName(file));

    /* Two of CUDA's headers are plain code, which is translated like the user's. */
    if (clang_Location_isInSystemHeader(clang_getLocationForOffset(t->unit.parsed, file, 0)) &&
        !ends_with(path, "/math_constants.h") && !ends_with(path, "/cuComplex.h"))
        return;
    Source *source = source_load(t->project, path, reading->err);
    reading->has_failed |= !source;
    if (!source) return;
    source->file = file;
    map_put(t->arena, &t->sources, file, source);
}

static void note_skipped(Translation *t)
{
    CXSourceRangeList *list = clang_getAllSkippedRanges(t->unit.parsed);
    for (unsigned i = 0; i < list->count; i++) {
        Span span = {written_at(t, clang_getRangeStart(list->ranges[i])),
                     written_at(t, clang_getRangeEnd(list->ranges[i]))};
        if (span.begin) LIST_PUSH(t->arena, source_at(t->project, span.begin)->skipped, span);
    }
    clang_disposeSourceRangeList(list);
}

/* ---- Macros and declarations ---- */

static void note_macro(Translation *t, CXCursor cursor, Span span, int order)
{
    Macro *macro = NEW(t->arena, Macro);
    const char *after = token_next(span.begin).end;
    const char *name = name_of(t, cursor);
    *macro = (Macro){name, word_translate(t->arena, name), span, {after, after}, .order = order};
    if (*after == '(' && after < span.end) macro->parameters = token_group(after);
    macro->body = (Span){macro->parameters.end, span.end};
    LIST_PUSH(t->arena, t->macros, macro);
}

static const Macro *macro_named_at(Translation *t, const char *at)
{
    LIST_FOR (macro, t->macros)
        if ((*macro)->whole.begin == at) return *macro;
    return NULL;
}

/* Files are compared with clang_File_isEqual, since libclang has a CXFile for each spelling of a
 * path. */
static Source *source_included(Translation *t, CXCursor directive)
{
    CXFile file = clang_getIncludedFile(directive);
    LIST_FOR (source, t->project->sources)
        if (file && clang_File_isEqual(file, (*source)->file)) return *source;
    return NULL;
}

static enum CXChildVisitResult note_variable(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Translation *t = data;
    if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl)
        LIST_PUSH(t->arena, t->variables, cursor);
    return CXChildVisit_Recurse;
}

static enum CXChildVisitResult note_entity(CXCursor cursor, CXCursor parent, CXClientData data)
{
    Reading *reading = data;
    Translation *t = reading->t;
    Source *source = source_at(t->project, location_of(t, cursor));
    if (!source) return CXChildVisit_Continue;
    Span span = written(t, cursor);
    reading->order++;
    if (cursor.kind == CXCursor_MacroDefinition) {
        note_macro(t, cursor, span, reading->order);
    } else if (cursor.kind == CXCursor_MacroExpansion) {
        const Macro *macro = macro_named_at(t, location_of(t, clang_getCursorReferenced(cursor)));
        LIST_PUSH(t->arena, source->uses, {span, macro, reading->order});
    } else if (cursor.kind == CXCursor_InclusionDirective) {
        LIST_PUSH(t->arena, source->includes,
                  {span, name_of(t, cursor), source_included(t, cursor)});
    } else if (cursor_is_function(cursor) || cursor.kind == CXCursor_FunctionTemplate) {
        LIST_PUSH(t->arena, t->declared, cursor);
        if (is_marked(t, cursor, "device") || is_marked(t, cursor, "global"))
            clang_visitChildren(cursor, note_variable, t);
    } else if (cursor.kind == CXCursor_VarDecl) {
        LIST_PUSH(t->arena, t->variables, cursor);
    } else {
        return CXChildVisit_Recurse;
    }
    return CXChildVisit_Continue;
}

static void note_instance(CXClientData data, const CXIdxEntityRefInfo *reference)
{
    Translation *t = data;
    if (!reference->container) return;
    CXCursor holder = reference->container->cursor;
    if (!cursor_is_function(holder) || !is_in_user_code(t, holder) ||
        is_null(clang_getSpecializedCursorTemplate(holder)))
        return;
    LIST_FOR (known, t->instances)
        if (key_of(*known) == key_of(holder)) return;
    LIST_PUSH(t->arena, t->instances, holder);
}

/* Instances of templates are not in libclang's tree. But the indexer reports each name that an
 * instance uses, with the instance as its container. */
static void note_instances(Translation *t)
{
    IndexerCallbacks callbacks = {.indexEntityReference = note_instance};
    CXIndexAction action = clang_IndexAction_create(t->unit.index);
    clang_indexTranslationUnit(action, t, &callbacks, sizeof callbacks,
                               CXIndexOpt_IndexImplicitTemplateInstantiations |
                                   CXIndexOpt_IndexFunctionLocalSymbols,
                               t->unit.parsed);
    clang_IndexAction_dispose(action);
}

/* ---- Errors ---- */

static bool is_in_device_code(Translation *t, const char *at)
{
    LIST_FOR (function, t->declared)
        if (span_holds(written(t, *function), at))
            return is_marked(t, *function, "device") || is_marked(t, *function, "global");
    return true; /* a type or a constant may be used by either side */
}

/* False if an included header belongs to a library that troika refuses. clang's errors would then
 * add nothing. */
static bool accepts_headers(Translation *t)
{
    int known = t->findings.count;
    LIST_FOR (source, t->project->sources) {
        LIST_FOR (include, (*source)->includes) {
            Error err;
            if (!include->source && !cuda_accepts_header(include->path, (Place){0}, &err))
                finding_add(t, SEVERITY_ERROR, include->span.begin, "%s", error_cause(&err));
        }
    }
    return t->findings.count == known;
}

/* Errors in host code are mostly only warnings, since another compiler builds it and may accept
 * what clang does not. */
static void note_errors(Translation *t)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(t->unit.parsed); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(t->unit.parsed, i);
        const char *at = written_at(t, clang_getDiagnosticLocation(diagnostic));
        if (at && clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
            const char *message = unit_string(&t->unit, clang_getDiagnosticSpelling(diagnostic));
            bool matters =
                is_in_device_code(t, at) || strstr(message, "'cu") || strstr(message, "'CU");
            finding_add(t, matters ? SEVERITY_ERROR : SEVERITY_WARNING, at, "%s%s", message,
                        strstr(message, "file not found") ? "; name its folder with -I" : "");
        }
        clang_disposeDiagnostic(diagnostic);
    }
}

bool parse_unit(Translation *t, Error *err)
{
    Reading reading = {t, err};
    /* Parse again while new headers turn up, since their <<<...>>> were not yet blanked. */
    for (int known = 0; known < t->project->sources.count;) {
        known = t->project->sources.count;
        if (!run_clang(t, err)) return false;
        clang_getInclusions(t->unit.parsed, note_file, &reading);
        if (reading.has_failed) return false;
    }
    note_skipped(t);
    clang_visitChildren(clang_getTranslationUnitCursor(t->unit.parsed), note_entity, &reading);
    note_instances(t);
    if (accepts_headers(t)) note_errors(t);
    return true;
}

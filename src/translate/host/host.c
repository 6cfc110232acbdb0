/* Translates the host's files. A kernel becomes a function that launches it, device code is
 * removed, and the CUDA runtime's names become those of the support files. Everything else stays as
 * it is. */
#include "translate/translation.h"

#include "front/cuda/source.h"

#include <string.h>
#include <unistd.h>

#define GRID_PARAMETER "OclGrid ocl_grid"

typedef struct Host {
    Translation *t; /* NULL for the support files */
    Project *project;
    Source *source;
    Edits edits;
    Spans replaced; /* spans that are already replaced, in which later edits are ignored */
    int rank;
} Host;

static void replace(Host *h, Span span, const char *text)
{
    const char *code = h->source->code.begin;
    LIST_FOR (done, h->replaced)
        if (span_holds(*done, span.begin)) return;
    edits_replace(&h->edits, (int)(span.begin - code), (int)(span.end - code), text);
    if (span.end > span.begin) LIST_PUSH(h->project->arena, h->replaced, span);
}

static void insert(Host *h, const char *at, const char *text)
{
    replace(h, (Span){at, at}, text);
}

/* Inserts a first parameter or argument into the brackets that open at `open`. */
static void insert_first(Host *h, const char *open, const char *text)
{
    Span first = token_next(open + 1);
    bool is_void = span_is(first, "void") && span_is(token_next(first.end), ")");
    if (is_void)
        replace(h, first, text);
    else
        insert(h, open + 1,
               arena_printf(h->project->arena, "%s%s", text,
                            span_is(first, ")") ? ""
                            : open[1] == '\n'   ? ","
                                                : ", "));
}

static const char *next_bracket(const char *at)
{
    Span token = token_next(at);
    while (*token.begin && *token.begin != '(') token = token_next(token.end);
    return token.begin;
}

/* ---- Declarations ---- */

bool is_device_only(Translation *t, CXCursor function)
{
    return is_marked(t, function, "device") && !is_marked(t, function, "host") &&
           !clang_CXXMethod_isDefaulted(function);
}

Span declaration_span(Translation *t, CXCursor declaration)
{
    Span span = written(t, declaration), before[2] = {0};
    if (!span.begin) return span;
    for (Span token = token_next(source_at(t->project, span.begin)->code.begin);
         token.begin < span.begin; token = token_next(token.end))
        before[0] = before[1], before[1] = token;
    if (before[0].begin && span_is(before[0], "extern") && *before[1].begin == '"')
        span.begin = before[0].begin;
    if (before[1].begin && span_is(before[1], "typedef")) span.begin = before[1].begin;
    return span;
}

static void remove_declaration(Host *h, CXCursor declaration)
{
    Span span = declaration_span(h->t, declaration), next = token_next(span.end);
    Span comment = source_comment_before(h->project, span.begin);
    if (comment.begin > h->source->code.begin) span.begin = comment.begin;
    if (span_is(next, ";")) span.end = next.end;
    const char *after = span.end + strspn(span.end, " \t\n"), *text = h->source->text;
    if (text[after - h->source->code.begin] != '#' &&
        !memchr(text + (span.end - h->source->code.begin), '#', (size_t)(after - span.end)))
        span.end = after;
    replace(h, span, "");
}

static void make_launcher(Host *h, CXCursor kernel)
{
    Translation *t = h->t;
    insert_first(h, next_bracket(location_of(t, kernel)), GRID_PARAMETER);
    LIST_FOR (launcher, t->launchers) {
        if (launcher->place != location_of(t, kernel)) continue;
        Cursors parameters = parameters_written(t, kernel);
        for (int i = 0; i < parameters.count; i++)
            if (!*name_of(t, parameters.at[i]))
                insert(h, location_of(t, parameters.at[i]),
                       arena_printf(t->arena, " unused_%d", i));
        replace(h, written(t, body_of(t, kernel)), launcher_body(t, launcher));
        h->rank += 1 + launcher->instances.count;
    }
}

static void add_static(Host *h, Spans declarations)
{
    LIST_FOR (each, declarations) {
        if (!span_holds(h->source->code, each->begin)) continue;
        insert(h, each->begin, "static ");
        h->rank++;
    }
}

static void edit_declarations(Host *h)
{
    Translation *t = h->t;
    LIST_FOR (function, t->declared) {
        const char *name = location_of(t, *function);
        bool is_kernel = is_marked(t, *function, "global");
        if (!span_holds(h->source->code, name) || !(is_kernel || is_device_only(t, *function)))
            continue;
        macros_expose(t, name, written(t, *function));
        if (macro_use_at(t, name) || macro_use_around(t, name)) continue;
        (is_kernel ? make_launcher : remove_declaration)(h, *function);
        h->rank++;
    }
    LIST_FOR (open, t->kernel_pointers)
        if (span_holds(h->source->code, *open)) insert_first(h, *open, "OclGrid");
    LIST_FOR (variable, t->variables)
        if (span_holds(h->source->code, location_of(t, *variable)) &&
            is_marked(t, *variable, "managed"))
            untranslatable(
                t, *variable,
                "OpenCL has no __managed__ variables; allocate '%s' with cudaMallocManaged",
                name_of(t, *variable));
}

/* The output file that replaces an included header, or NULL for a system header, which stays. */
static const char *translated_header(const Project *project, const Include *include)
{
    if (include->source) return include->source->name;
    const char *own = arena_printf(project->arena, "%s/include/troika/cuda/%s",
                                   project->request->root, include->path);
    return access(own, F_OK) == 0 ? "ocl.h" : NULL;
}

static void edit_includes(Host *h)
{
    LIST_FOR (include, h->source->includes) {
        const char *header = translated_header(h->project, include);
        if (!header) continue;
        if (!include->source &&
            word_is_among(include->path, "cuda_fp16.h cuda_bf16.h cooperative_groups.h"))
            finding_add(h->t, SEVERITY_ERROR, include->span.begin,
                        "%s is not translated; use float, and __syncthreads with threadIdx",
                        include->path);
        if (include->source) include->source->is_included = true;
        replace(h, include->span, arena_printf(h->project->arena, "#include \"%s\"", header));
    }
}

/* ---- Words ---- */

static bool is_skipped(const Host *h, const char *at)
{
    LIST_FOR (range, h->source->skipped)
        if (span_holds(*range, at)) return true;
    return false;
}

static const char *renamed(Host *h, Span token, const char *word)
{
    static const char *const names[][2] = {
        {"__forceinline__", "inline"},        {"__align__", "OCL_ALIGN"},
        {"__builtin_align__", "OCL_ALIGN"},   {"__CUDACC__", "OCL_KERNELS"},
        {"__CUDA_RUNTIME_H__", "OCL_H"},      {"__DRIVER_TYPES_H__", "OCL_H"},
        {"CUDA_SUCCESS", "oclSuccess"},       {"CUresult", "oclError_t"},
        {"cuMemGetInfo", "oclMemGetInfo"},    {"CUDART_VERSION", "OCL_CALLS_VERSION"},
        {"CUDA_VERSION", "OCL_CALLS_VERSION"}};
    Arena *arena = h->project->arena;
    for (int i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(word, names[i][0])) return names[i][1];
    if (!h->t && starts_with(word, "TROIKA_"))
        return arena_printf(arena, "OCL_%s", word + strlen("TROIKA_"));
    if (!h->t && starts_with(word, "Troika"))
        return arena_printf(arena, "Ocl%s", word + strlen("Troika"));
    if (!h->t && starts_with(word, "__troika_"))
        return arena_printf(arena, "ocl_%s", word + strlen("__troika_"));
    const char *cuda = starts_with(word, "make_") ? word + strlen("make_") : word;
    if (!starts_with(cuda, "cuda")) return NULL;
    if (!h->t && !strings_have(h->project->cuda_names, word))
        LIST_PUSH(arena, h->project->cuda_names, word);
    if (strings_have(h->project->cuda_names, word))
        return arena_printf(arena, "%.*socl%s", (int)(cuda - word), word, cuda + strlen("cuda"));
    if (!strcmp(word, "cudaLaunchKernel") && !is_skipped(h, token.begin))
        finding_add(h->t, SEVERITY_ERROR, token.begin,
                    "cudaLaunchKernel is not translated; launch with <<<...>>>");
    return NULL;
}

static void edit_keyword(Host *h, Span before, Span token)
{
    if (span_is(token, "__global__") && is_skipped(h, token.begin)) {
        finding_add(h->t, SEVERITY_WARNING, token.begin,
                    "this kernel is not translated, since the preprocessor skips it; give the -D "
                    "that chooses it");
        return;
    }
    if (span_is(token, "__global__") && span_is(before, "template")) /* an explicit instantiation */
        insert_first(h, next_bracket(token.end), "OclGrid");
    if (span_is(token, "__launch_bounds__") || span_is(token, "__maxnreg__"))
        token.end = token_group(token_next(token.end).begin).end;
    const char *text = h->source->text + (token.end - h->source->code.begin);
    token.end += strspn(text, " \t");
    replace(h, token, "");
}

/* k<<<grid, block>>>(a) becomes k(oclGrid(grid, block), a). The text of the sizes is not moved. */
static void edit_launch(Host *h, Span open, Span close)
{
    const char *bracket = token_next(close.end).begin;
    replace(h, open, "(oclGrid(");
    replace(h, close,
            span_is(token_next(bracket + 1), ")") ? ")"
            : bracket[1] == '\n'                  ? "),"
                                                  : "), ");
    bool is_adjacent = !strchr(source_text(h->project, (Span){close.end, bracket}), '\n');
    replace(h, (Span){is_adjacent ? close.end : bracket, bracket + 1}, "");
}

static void edit_words(Host *h)
{
    static const char keywords[] =
        "__global__ __device__ __host__ __constant__ __shared__ __grid_constant__ "
        "__noinline__ __launch_bounds__ __maxnreg__ CUDART_CB CUDARTAPI";
    Arena *arena = h->project->arena;
    Span before = span_of("?");
    for (Span token = token_next(h->source->code.begin); *token.begin;
         before = token, token = token_next(token.end)) {
        const char *inside, *after, *close = cuda_launch_end(before, token.begin, &inside, &after);
        if (close) edit_launch(h, (Span){token.begin, inside}, (Span){close, after});
        if (!span_is_identifier(token)) continue;
        const char *word = span_string(arena, token), *name = renamed(h, token, word);
        bool is_tested =
            word_is_among(span_string(arena, before), "define undef ifdef ifndef defined (");
        if (name)
            replace(h, token, name);
        else if (word_is_among(word, keywords) && !is_tested)
            edit_keyword(h, before, token);
    }
}

/* ---- Files ---- */

static const char *program_definition(Translation *t, const char *program_name)
{
    Text text = {.arena = t->arena};
    text_printf(&text,
                "\n// The kernels of this file. The Makefile makes a string of %s.\n"
                "static OclProgram &oclProgram()\n{\n    static OclProgram &ocl_program = "
                "oclAddProgram(\"%s\",\n",
                program_name, program_name);
    LIST_FOR (name, t->passed_macros)
        text_printf(&text, "#ifdef %s\n        OCL_DEFINE(%s)\n#endif\n", *name, *name);
    text_printf(&text, "#include \"%s.inc\"\n        )%s%s", program_name,
                t->stores_pointers ? "\n        .storesPointers()" : "",
                host_support_text(t->project, text_string(&t->registry)));
    LIST_FOR (variable, t->variables) {
        if (!is_symbol(t, *variable) || !clang_isCursorDefinition(*variable)) continue;
        const char *name = host_name_of(t, *variable);
        text_printf(&text, "\n        .symbol(&%s, sizeof %s)", name, name);
    }
    text_printf(
        &text,
        ";\n    return ocl_program;\n}\nstatic OclProgram &ocl_added_at_start = oclProgram();\n");
    return text.bytes;
}

static Host host_for(Project *project, Translation *t, Source *source)
{
    return (Host){t, project, source, {.arena = project->arena, .source = source->text}};
}

/* Includes the headers that -include named or that nvcc includes implicitly, after the file's
 * opening comment. */
static void add_first_includes(Host *h)
{
    const Source *source = h->source;
    Text text = {.arena = h->project->arena};
    if (is_cuda_path(source->path)) text_printf(&text, "#define OCL_KERNELS\n#include \"ocl.h\"\n");
    LIST_FOR (include, h->project->forced) {
        const char *header = translated_header(h->project, include);
        text_printf(&text, header ? "#include \"%s\"\n" : "#include <%s>\n",
                    header ? header : include->path);
    }
    Span title = source_comment_before(h->project, token_next(source->code.begin).begin);
    const char *line = memrchr(title.begin, '\n', (size_t)(title.end - title.begin));
    edits_insert(&h->edits, line ? (int)(line + 1 - source->code.begin) : 0, text_string(&text));
}

void host_translate(Translation *t, const char *program_name)
{
    Spans private_declarations = linkage_private_declarations(t);
    LIST_FOR (each, t->project->sources) {
        Source *source = *each;
        if (!source->file || !source->name) continue;
        Host h = host_for(t->project, t, source);
        edit_declarations(&h);
        add_static(&h, private_declarations);
        edit_includes(&h);
        if (source->is_compiled) add_first_includes(&h);
        edit_words(&h);
        if (source->host_text && source->host_owner != t->main && h.rank <= source->host_rank)
            continue;
        source->host_text = edits_apply(&h.edits);
        source->host_edits = h.edits;
        source->host_rank = h.rank;
        source->host_owner = t->main;
    }
    if (program_name) t->main->host_end = program_definition(t, program_name);
}

const char *host_support_text(Project *project, const char *text)
{
    Source *source = source_add(project, "support", text);
    Host h = host_for(project, NULL, source);
    edit_words(&h);
    project->sources.count--;
    return edits_apply(&h.edits);
}

/* Translates each file that is to be compiled, and adds the support files and the Makefile. */
#include "translate/translation.h"

#include "base/file.h"
#include "base/process.h"

#include <string.h>
#include <unistd.h>

enum { MOST_ROUNDS = 24 }; /* each round expands macros by one level */

static const char *own_file(Project *project, const char *name, Error *err)
{
    const char *path =
        arena_printf(project->arena, "%s/include/troika/%s", project->request->root, name);
    return file_read(project->arena, path, NULL, err);
}

/* Builds ocl_calls.h from the CUDA headers that `troika cc` compiles with, with the runtime's names
 * translated. */
static const char *calls_header(Project *project, Error *err)
{
    static const char *const parts[] = {"vector_types",      "driver_types",
                                        "runtime_calls",     "runtime_aliases",
                                        "runtime_overloads", "texture_references"};
    Text text = {.arena = project->arena};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        const char *part =
            own_file(project, arena_printf(project->arena, "cuda/%s.h", parts[i]), err);
        if (!part) return NULL;
        for (const char *line = part, *end; *line; line = end + (*end != 0)) {
            end = strchrnul(line, '\n');
            if (!starts_with(line, "#include \"") && !starts_with(line, "#pragma GCC"))
                text_printf(&text, "%.*s\n", (int)(end - line), line);
        }
        text_printf(&text, "\n");
    }
    return host_support_text(project, text.bytes);
}

static bool add_support(Project *project, Error *err)
{
    static const char *const copied[] = {"ocl.h", "ocl.cpp", "ptx_faults.h", "ptx_reader.h"};
    for (int i = 0; i < COUNT_OF(copied); i++) {
        const char *text =
            own_file(project, arena_printf(project->arena, "translated/%s", copied[i]), err);
        if (!text) return false;
        output_add(project, copied[i], text);
    }
    const char *calls = calls_header(project, err);
    project->helpers = own_file(project, "translated/helpers.cl", err);
    if (!calls || !project->helpers) return false;
    output_add(project, "ocl_calls.h", calls);
    return true;
}

/* A header that is neither in the current folder nor in one named by -I is taken for a system
 * header. */
static bool force_include(Project *project, const char *name, Error *err)
{
    Include include = {.path = name};
    const char *path = name;
    LIST_FOR (flag, project->request->flags)
        if (access(path, F_OK) != 0 && starts_with(*flag, "-I"))
            path = arena_printf(project->arena, "%s/%s", *flag + 2, name);
    if (access(path, F_OK) == 0 && !(include.source = source_load(project, path, err)))
        return false;
    LIST_PUSH(project->arena, project->forced, include);
    return true;
}

/* -D and -U go into a generated header, so that kernels can use those macros like any others. */
static bool read_flags(Project *project, Error *err)
{
    Arena *arena = project->arena;
    const char *root = project->request->root;
    Text definitions = {.arena = arena};
    LIST_FOR (flag, project->request->flags) {
        const char *name = *flag + 2, *value = strchrnul(name, '=');
        if (starts_with(*flag, "-D"))
            text_printf(&definitions, "#define %.*s %s\n", (int)(value - name), name,
                        *value ? value + 1 : "1");

        else if (starts_with(*flag, "-U"))
            text_printf(&definitions, "#undef %s\n", name);
        else if (starts_with(*flag, "-I") || starts_with(*flag, "-isystem") || strstr(*flag, "++2"))
            LIST_PUSH(arena, project->parser_flags, *flag);
        else if (starts_with(*flag, "-include") &&
                 !force_include(project, *flag + strlen("-include"), err))
            return false;
    }
    text_printf(&definitions, "#ifdef __CUDACC__\n#define __CUDA_ARCH__ %d\n#endif\n",
                project->request->architecture);
    project->definitions = source_add(project, "/command line", definitions.bytes);

    Process gcc = {.capture = true}; /* for omp.h, which belongs to the compiler */
    PROCESS_ADD(arena, &gcc, "cc", "-print-file-name=include");
    if (!process_check(arena, &gcc, err)) return false;
    const char *const flags[] = {
        arena_printf(arena, "-isystem%s/include/troika/translated/parsing", root),
        arena_printf(arena, "-isystem%s/include/troika/cuda", root),
        arena_printf(arena, "-idirafter%.*s", (int)strcspn(gcc.output, "\n"), gcc.output),
        "-DTROIKA_TRANSLATING",
        "-Wno-everything",
        "-ferror-limit=0",
        "-fno-spell-checking",
        "-fno-access-control"};
    for (int i = 0; i < COUNT_OF(flags); i++) LIST_PUSH(arena, project->parser_flags, flags[i]);
    return true;
}

static void finish(Translation *t, const char *program_name)
{
    const char *program = program_text(t);
    if (program_name) output_add(t->project, program_name, program ? program : "");
    host_translate(t, program_name);
    linkage_note_definitions(t);
    t->main->host_errors = findings_report(t->arena, t->findings, SEVERITY_ERROR, "#error ");
    LIST_FOR (finding, t->findings) LIST_PUSH(t->arena, t->project->findings, *finding);
}

static bool translate_file(Project *project, Source *main, Error *err)
{
    const char *stem = output_stem(project->arena, main->name);
    const char *program_name =
        is_cuda_path(main->path) ? arena_printf(project->arena, "%s.cl", stem) : NULL;
    for (int round = 0;; round++) {
        Translation t = {project, project->arena, main, .registry = {.arena = project->arena}};
        bool is_parsed = parse_unit(&t, err), is_last = true;
        if (is_parsed) {
            kernels_translate(&t);
            pointers_find(&t);
            host_translate(&t, program_name);
            is_last = round == MOST_ROUNDS || !(macros_expand(&t) || t.must_repeat);
            if (round == MOST_ROUNDS)
                finding_add(&t, SEVERITY_ERROR, main->code.begin,
                            "its macros are nested too deeply; expand some");
            if (is_last) finish(&t, program_name);
        }
        unit_close(&t.unit);
        if (is_last) return is_parsed;
    }
}

static void add_host_file(Project *project, const Source *source)
{
    const char *end = source->host_end ? source->host_end : "";
    if (*end && source->is_included)
        end = arena_printf(project->arena, "\n#if __INCLUDE_LEVEL__ == 0%s#endif\n", end);
    output_add(project, source->name,
               arena_printf(project->arena, "%s%s%s",
                            source->is_compiled ? source->host_errors : "", source->host_text,
                            end));
}

bool translate(Arena *arena, const TranslateRequest *request, TranslateResult *result, Error *err)
{
    Project project = {arena, request};
    if (!add_support(&project, err) || !read_flags(&project, err)) return false;
    LIST_FOR (path, request->paths) {
        Source *source = source_load(&project, *path, err);
        if (!source) return false;
        if (!source->is_compiled) LIST_PUSH(arena, project.compiled, source);
        source->is_compiled = true;
    }
    LIST_FOR (source, project.compiled)
        if (!translate_file(&project, *source, err)) return false;
    LIST_FOR (source, project.sources)
        if ((*source)->host_text) add_host_file(&project, *source);

    result->program = output_stem(arena, project.compiled.at[0]->name);
    output_add(&project, "Makefile", output_makefile(&project, result->program));
    if (!findings_have_errors(project.findings) && !trial_build(&project, err)) return false;
    result->report = findings_report(arena, project.findings, SEVERITY_NOTE, "");
    result->is_whole = !findings_have_errors(project.findings);
    output_add(&project, "findings.txt",
               *result->report ? result->report : "Everything was translated.\n");
    return output_write(&project, err);
}

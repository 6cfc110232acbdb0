/* Builds the translated host files with the generated Makefile, so that a translation that would
 * not build is reported at the user's line. ocl.cpp is left out, since OpenCL need not be installed
 * on this machine. */
#include "translate/translation.h"

#include "base/file.h"
#include "base/process.h"

#include <stdlib.h>
#include <string.h>

static const char undefined[] = "undefined reference to `";

/* Maps a position in the translated text to a line of the user's file. Inserted text maps to the
 * start of what it replaced. */
static int source_line(const Source *source, int line, int column)
{
    const Edits *edits = &source->host_edits;
    const char *at = source->host_text;
    for (; line > 1 && *at; at++) line -= *at == '\n' || *at == *ADDED_LINE;
    int offset = (int)(at - source->host_text) + (int)strnlen(at, column ? column - 1 : 0);
    int original = edits_source_offset(edits, offset);
    LIST_FOR (edit, edits->list)
        if (edit->result_end > offset && edit->begin < original) original = edit->begin;
    line = 1;
    for (int i = 0; i < original && edits->source[i]; i++) line += edits->source[i] == '\n';
    return line;
}

/* The place that a compiler's or linker's message names, if it is in the user's files. */
static Place place_in(const Project *project, const char *message)
{
    LIST_FOR (each, project->sources) {
        const Source *source = *each;
        if (!source->host_text) continue;
        const char *name = arena_printf(project->arena, "%s:", source->name);
        const char *at = strstr(message, name);
        if (!at || (at > message && !strchr("/ ", at[-1]))) continue;
        char *end;
        int line = (int)strtol(at + strlen(name), &end, 10);
        int column = *end == ':' ? (int)strtol(end + 1, NULL, 10) : 0;
        if (line) return (Place){source->path, source_line(source, line, column)};
    }
    return (Place){0};
}

static bool is_in_support(const Project *project, const char *symbol)
{
    const char *name = span_string(project->arena, token_next(symbol));
    LIST_FOR (output, project->outputs)
        if (!strcmp(output->name, "ocl.cpp") && !strncasecmp(name, "ocl", strlen("ocl")))
            return mentions(span_of(output->text), name);
    return false;
}

/* The error in a line of output, or NULL. A missing main is no error, since kernels may be
 * translated without the rest of their program. */
static const char *complaint_in(const Project *project, const char *message)
{
    const char *error = strstr(message, " error: "), *link = strstr(message, undefined);
    const char *twice = strstr(message, "multiple definition of ");
    if (twice) return arena_strndup(project->arena, twice, strcspn(twice, ";"));
    const char *symbol = link ? link + strlen(undefined) : NULL;
    if (symbol) return starts_with(symbol, "main'") || is_in_support(project, symbol) ? NULL : link;
    return error && !strstr(message, "ld returned") && !strstr(message, "linker command")
               ? error + strlen(" error: ")
               : NULL;
}

/* An error in a system header is reported at the last of the user's lines that the messages
 * named. */
static void read_messages(Project *project, const char *messages)
{
    Place place = {project->compiled.at[0]->path, 1};
    for (const char *line = messages, *end; *line; line = end + (*end != 0)) {
        end = strchrnul(line, '\n');
        const char *message = arena_strndup(project->arena, line, (size_t)(end - line));
        if (starts_with(message, "  ")) continue; /* a quotation of the source */
        Place named = place_in(project, message);
        const char *complaint = complaint_in(project, message);
        if (named.file) place = named;
        if (complaint)
            LIST_PUSH(project->arena, project->findings,
                      {place, SEVERITY_ERROR,
                       arena_printf(project->arena,
                                    "the translation of this does not build (%s); write it in "
                                    "another way, or mend the translated file",
                                    complaint)});
    }
}

static bool build_in(Project *project, const char *folder, Error *err)
{
    Arena *arena = project->arena;
    LIST_FOR (output, project->outputs)
        if (!file_write(arena_printf(arena, "%s/%s", folder, output->name), output->text,
                        strlen(output->text), err))
            return false;
    Process make = {.folder = folder, .capture = true};
    PROCESS_ADD(arena, &make, "env", "LC_ALL=C", "MAKEFLAGS=", "make", "-s", "-k",
                "TARGET_ARCH=-w -g1", "LDFLAGS=-Wl,--warn-unresolved-symbols",
                arena_printf(arena, "OBJECTS =%s", output_objects(project)));
    if (!process_run(arena, &make, err)) return false;
    read_messages(project, make.output);
    if (make.status && !findings_have_errors(project->findings))
        LIST_PUSH(arena, project->findings,
                  {{project->compiled.at[0]->path, 1},
                   SEVERITY_WARNING,
                   arena_printf(arena, "the translation could not be tried here: %.*s",
                                (int)strcspn(make.output, "\n"), make.output)});
    return true;
}

bool trial_build(Project *project, Error *err)
{
    const char *folder = file_scratch_folder(project->arena, NULL, err);
    if (!folder) return false;
    bool ok = build_in(project, folder, err);
    file_remove_tree(folder);
    return ok;
}

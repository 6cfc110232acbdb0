/* The output folder: the names of its files, its Makefile, and writing it without overwriting
 * anything that a person has changed there. */
#include "translate/translation.h"

#include "base/cache.h"
#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* This file has a line for each file that was written, with its digest. */
static const char stamp_name[] = ".translated", stamp_head[] = "troika-translated 1\n";

void output_add(Project *project, const char *name, const char *text)
{
    char *copy = arena_strdup(project->arena, text);
    for (char *at = copy; (at = strchr(at, *ADDED_LINE));) *at = '\n';
    LIST_PUSH(project->arena, project->outputs, {name, copy});
}

const char *output_stem(Arena *arena, const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? arena_strndup(arena, name, (size_t)(dot - name)) : name;
}

static bool is_source_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && word_is_among(dot, ".c .cc .cpp .cxx .cu");
}

/* Sources that differ only in their suffix clash too, since they would share an object file. */
static bool is_taken(Project *project, const char *name)
{
    Arena *arena = project->arena;
    LIST_FOR (source, project->sources) {
        const char *other = (*source)->name;
        if (other && (!strcmp(other, name) ||
                      (is_source_name(other) && is_source_name(name) &&
                       !strcmp(output_stem(arena, other), output_stem(arena, name)))))
            return true;
    }
    return word_is_among(output_stem(arena, name), "ocl ocl_calls ptx_faults ptx_reader Makefile");
}

/* All files go into one folder, under names that need no escaping in a Makefile. */
const char *output_name_for(Project *project, const char *path)
{
    Arena *arena = project->arena;
    char *base = arena_strdup(arena, strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    for (char *c = base; *c; c++)
        if (!isalnum((unsigned char)*c) && !(*c & 0x80) && (!strchr("._+-", *c) || c == base))
            *c = '_';
    const char *stem = output_stem(arena, base), *suffix = base + strlen(stem);
    suffix = !strcmp(suffix, ".cu") ? ".cpp" : !strcmp(suffix, ".cuh") ? ".hpp" : suffix;
    const char *name = arena_printf(arena, "%s%s", stem, suffix);
    for (int n = 2; is_taken(project, name); n++)
        name = arena_printf(arena, "%s_%d%s", stem, n, suffix);
    return name;
}

/* ---- The Makefile ---- */

/* Quotes the word so that it passes through make and then the shell as one word. */
static void write_word(Text *text, const char *word)
{
    bool is_plain = true;
    for (const char *c = word; *c; c++)
        is_plain &= isalnum((unsigned char)*c) || strchr("-_=+./,", *c);
    text_printf(text, is_plain ? " " : " '");
    for (const char *c = word; *c; c++) {
        const char *escaped = *c == '\''   ? "'\\''"
                              : *c == '$'  ? "$$"
                              : *c == '#'  ? "\\#"
                              : *c == '\n' ? " "
                                           : NULL;
        text_append(text, escaped ? escaped : c, escaped ? strlen(escaped) : 1);
    }
    if (!is_plain) text_printf(text, "'");
}

static void write_flags(Project *project, Text *text, const char *variable, const char *prefixes)
{
    text_printf(text, "%s", variable);
    LIST_FOR (flag, project->request->flags)
        for (const char *prefix = prefixes; *prefix; prefix += strspn(prefix, " ")) {
            size_t length = strcspn(prefix, " ");
            if (!strncmp(*flag, prefix, length)) write_word(text, *flag);
            prefix += length;
        }
    text_printf(text, "\n");
}

const char *output_objects(Project *project)
{
    Text text = {.arena = project->arena};
    LIST_FOR (source, project->compiled)
        text_printf(&text, " %s.o", output_stem(project->arena, (*source)->name));
    return text_string(&text);
}

const char *output_makefile(Project *project, const char *program)
{
    Arena *arena = project->arena;
    Text text = {.arena = arena};
    bool uses_openmp = false;
    LIST_FOR (source, project->sources)
        uses_openmp |= strstr((*source)->text, "<omp.h>") || strstr((*source)->text, "\"omp.h\"");
    text_printf(&text, "# Needs a C++ compiler, and OpenCL's headers and loader.\n");
    write_flags(project, &text, "CPPFLAGS =", "-D -U");
    write_flags(project, &text, uses_openmp ? "CFLAGS = -O2 -fopenmp" : "CFLAGS = -O2",
                "-O -g -fopenmp -pthread");
    write_flags(project, &text, "CXXFLAGS = $(CFLAGS)", "-std=c++ -std=gnu++");
    write_flags(project, &text, "LDLIBS = -lOpenCL -pthread", "-L -l");
    text_printf(&text, "\nOBJECTS = ocl.o%s\nINCLUDED =", output_objects(project));
    LIST_FOR (output, project->outputs) {
        bool is_included = strcmp(output->name, "ocl.cpp") != 0;
        LIST_FOR (source, project->compiled)
            is_included &= strcmp((*source)->name, output->name) != 0;
        const char *suffix = output->name + strlen(output_stem(arena, output->name));
        if (is_included)
            text_printf(&text, " %s%s", output->name, strcmp(suffix, ".cl") ? "" : ".inc");
    }
    text_printf(
        &text,
        "\n\n%s: $(OBJECTS)\n\t$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $(OBJECTS) $(LDLIBS)\n\n"
        "$(OBJECTS): $(INCLUDED)\n\n"
        "%%.o: %%.cxx\n\t$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c -o $@ $<\n\n"
        "# The program holds its kernels as a string, so that it runs from any folder.\n"
        "%%.cl.inc: %%.cl\n\t{ printf 'R\"OPENCL(#line 1\\n'; cat $<; echo ')OPENCL\"'; } > $@\n\n"
        "clean:\n\trm -f %s $(OBJECTS) *.cl.inc\n\n.PHONY: clean\n",
        program, program);
    return text.bytes;
}

/* ---- Writing ---- */

static const char *stamp_line(Arena *arena, const char *name, const char *text)
{
    return arena_printf(arena, "%s %s\n", cache_digest(arena, (Strings){&text, 1}), name);
}

static bool make_folder(Arena *arena, const char *path, Error *err)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        if (mkdir(arena_strndup(arena, path, (size_t)(end - path)), 0777) != 0 && errno != EEXIST)
            return error_set(err, "cannot make the folder %s: %s; name another with -o", path,
                             strerror(errno));
    }
    return true;
}

bool output_write(Project *project, Error *err)
{
    Arena *arena = project->arena;
    const char *folder = project->request->folder;
    const char *stamp_path = arena_printf(arena, "%s/%s", folder, stamp_name);
    const char *known =
        access(stamp_path, F_OK) == 0 ? file_read(arena, stamp_path, NULL, err) : "";
    if (!known) return false;
    Text stamp = {.arena = arena};
    text_printf(&stamp, "%s", stamp_head);
    LIST_FOR (output, project->outputs) {
        const char *path = arena_printf(arena, "%s/%s", folder, output->name);
        const char *old =
            access(path, F_OK) == 0 ? file_read(arena, path, NULL, err) : output->text;
        if (!old) return false;
        if (strcmp(old, output->text) != 0 && !strstr(known, stamp_line(arena, output->name, old)))
            return error_set(
                err,
                "%s is not as a translation left it, so nothing was written; move it away, "
                "or name another folder with -o",
                path);
        text_printf(&stamp, "%s", stamp_line(arena, output->name, output->text));
    }
    if (!make_folder(arena, folder, err)) return false;
    LIST_FOR (output, project->outputs)
        if (!file_write(arena_printf(arena, "%s/%s", folder, output->name), output->text,
                        strlen(output->text), err))
            return false;
    return file_write(stamp_path, stamp.bytes, stamp.length, err);
}

/* Builds OpenCL C in three steps: it turns the build options into macros, runs the host's
 * preprocessor, and runs the front end, `troika opencl-c`. */
#include "runtime/programs/opencl_c.h"

#include "base/cache.h"
#include "base/file.h"
#include "base/process.h"
#include "base/settings.h"
#include "base/text.h"
#include "ir/grid.h"

#include <fnmatch.h>
#include <string.h>

typedef struct Job {
    Arena *arena;
    OpenclBuild *build;
    Text defines; /* these come after the prelude, whose names they might otherwise change */
    Process cpp;
    Strings flags; /* for the front end */
    const char *text;
} Job;

typedef enum OptionStage {
    COMPILING,            /* it is passed to the front end */
    COMPILING_OR_LINKING, /* likewise, and clLinkProgram accepts it too */
    PREPROCESSING,
    LINKING
} OptionStage;

typedef struct Option {
    const char *name; /* a final * stands for any text */
    OptionStage stage;
    const char *macro; /* that it defines for the prelude and the program */
} Option;

/* Most options only permit something, or ask for what troika does anyway: it rounds quotients and
 * roots correctly, keeps the arguments' names, and makes groups of one size. */
// clang-format off
static const Option options[] = {
    {"-cl-std=CL1.0", COMPILING, "__OPENCL_C_VERSION__=100"},
    {"-cl-std=CL1.1", COMPILING, "__OPENCL_C_VERSION__=110"},
    {"-cl-std=CL1.2"},
    {"-cl-std=CL2.0", COMPILING, "__OPENCL_C_VERSION__=200"},
    {"-cl-std=CL3.0", COMPILING, "__OPENCL_C_VERSION__=300"},
    {"-cl-single-precision-constant"}, {"-cl-fp32-correctly-rounded-divide-sqrt"},
    {"-cl-opt-disable"},               {"-cl-strict-aliasing"},
    {"-cl-kernel-arg-info"},           {"-cl-uniform-work-group-size"},
    {"-cl-mad-enable"},
    {"-cl-fast-relaxed-math", COMPILING_OR_LINKING, "__FAST_RELAXED_MATH__=1"},
    {"-cl-denorms-are-zero", COMPILING_OR_LINKING},
    {"-cl-unsafe-math-optimizations", COMPILING_OR_LINKING},
    {"-cl-no-signed-zeros", COMPILING_OR_LINKING},
    {"-cl-no-signed-zeroes", COMPILING_OR_LINKING},
    {"-cl-finite-math-only", COMPILING_OR_LINKING},
    {"-cl-no-subgroup-ifp", COMPILING_OR_LINKING},
    {"-create-library", LINKING},      {"-enable-link-options", LINKING},
    {"-w", PREPROCESSING},             {"-Werror", PREPROCESSING},
    {"-g", COMPILING_OR_LINKING},

    /* Other compilers' options, of which only the first changes a result. */
    {"-ffp-contract=*"}, {"-c"}, {"-s"}, {"-save-temps*"}, {"-W*"}, {"-O*"}, {"-g*"},
    {"-cl-nv-verbose"}, {"-cl-nv-maxrregcount*"}, {"-cl-nv-opt-level*"},
};
// clang-format on

static const Option *option_named(const char *word)
{
    for (const Option *o = options; o < options + COUNT_OF(options); o++)
        if (fnmatch(o->name, word, 0) == 0) return o;
    return NULL;
}

bool opencl_c_links_with(Strings words)
{
    LIST_FOR (word, words) {
        const Option *option = option_named(*word);
        if (!option || (option->stage != LINKING && option->stage != COMPILING_OR_LINKING))
            return false;
    }
    return true;
}

static bool read_switch(Job *j, const char *word, Error *err)
{
    const Option *option = option_named(word);
    if (!option || option->stage == LINKING)
        return error_set(err, "'%s' is not an option of OpenCL C; leave it out", word);
    if (option->macro) PROCESS_ADD(j->arena, &j->cpp, "-D", option->macro);
    if (option->stage == PREPROCESSING)
        PROCESS_ADD(j->arena, &j->cpp, word);
    else
        LIST_PUSH(j->arena, j->flags, word);
    return true;
}

static bool read_options(Job *j, Error *err)
{
    Strings words = j->build->options;
    for (int i = 0; i < words.count; i++) {
        const char *word = words.at[i];
        if (fnmatch("-[DUI]*", word, 0) != 0) {
            if (!read_switch(j, word, err)) return false;
            continue;
        }
        if (!word[2] && ++i == words.count)
            return error_set(err, "'%s' needs a value after it", word);
        const char *value = word[2] ? word + 2 : words.at[i], *equals = strchrnul(value, '=');
        if (word[1] == 'I')
            PROCESS_ADD(j->arena, &j->cpp, "-I", value);
        else if (word[1] == 'U')
            text_line(&j->defines, "#undef %s", value);
        else
            text_line(&j->defines, "#define %.*s %s", (int)(equals - value), value,
                      *equals ? equals + 1 : "1");
    }
    return true;
}

static bool write_sources(Job *j, const char *folder, const char *path, Error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const OpenclBuild *build = j->build;
    LIST_FOR (header, build->headers) {
        if (strstr(header->name, ".."))
            return error_set(err, "the header '%s' cannot have '..' in its name", header->name);
        char *file = arena_printf(j->arena, "%s/%s", folder, header->name);
        if (!file_make_folders(arena_strndup(j->arena, file, (size_t)(strrchr(file, '/') - file)),
                               err) ||
            !file_write(file, header->text, strlen(header->text), err))
            return false;
    }
    Text main = {.arena = j->arena};
    text_printf(&main, "#line 1 \"<options>\"\n%s#line 1 ", text_string(&j->defines));
    text_quote(&main, build->name, strlen(build->name));
    text_printf(&main, "\n%s\n",
                build->source + (strncmp(build->source, byte_order_mark, 3) ? 0 : 3));
    return file_write(path, main.bytes, main.length, err);
}

/* Removes each occurrence of `unwanted`. This is used for the scratch folder's name, which would
 * otherwise change the cache's key in every build. */
static const char *without(Arena *arena, const char *text, const char *unwanted)
{
    Text kept = {.arena = arena};
    for (const char *found; (found = strstr(text, unwanted)); text = found + strlen(unwanted))
        text_append(&kept, text, (size_t)(found - text));
    text_printf(&kept, "%s", text);
    return text_string(&kept);
}

static bool preprocess(Job *j, const char *folder, Error *err)
{
    Arena *arena = j->arena;
    const char *in = arena_printf(arena, "%s/.source", folder),
               *out = arena_printf(arena, "%s/.out", folder);
    PROCESS_ADD(arena, &j->cpp, "-I.", "-include",
                arena_printf(arena, "%s/include/troika/opencl/prelude.h", j->build->root), in, "-o",
                out);
    if (!write_sources(j, folder, in, err)) return false;
    if (!process_run(arena, &j->cpp, err))
        return error_note(err, "install gcc or clang, or name one in TROIKA_CC");
    const char *prefix = arena_printf(arena, "%s/", folder);
    j->build->log = without(arena, j->cpp.output, prefix);
    if (j->cpp.status) return error_set(err, "the source cannot be preprocessed");
    const char *text = file_read(arena, out, NULL, err);
    if (text) j->text = without(arena, text, prefix);
    return text;
}

static const char *command_of(const Job *j)
{
    return arena_printf(j->arena, "%s/bin/troika", j->build->root);
}

static bool run_front_end(void *context, const char *folder, const char *product, Error *err)
{
    Job *j = context;
    const char *path = arena_printf(j->arena, "%s/source.i", folder);
    Process front = {.capture = true};
    PROCESS_ADD(j->arena, &front, command_of(j), "opencl-c", path, product);
    LIST_FOR (flag, j->flags) PROCESS_ADD(j->arena, &front, *flag);
    if (!file_write(path, j->text, strlen(j->text), err)) return false;
    if (!process_run(j->arena, &front, err) || !process_survived(&front, err))
        return error_note(err, "building OpenCL source needs the troika command; elsewhere use a "
                               "binary from `troika synth`");
    j->build->log = arena_printf(j->arena, "%s%s", j->build->log, front.output);
    return !front.status || error_set(err, "the program cannot be built");
}

static json_t *fetch(Job *j, Error *err)
{
    CacheEntry entry = {.suffix = ".json",
                        .build = run_front_end,
                        .context = j,
                        .maker = file_stamp(j->arena, command_of(j))};
    LIST_FOR (flag, j->flags) LIST_PUSH(j->arena, entry.key, *flag);
    LIST_PUSH(j->arena, entry.key, j->text);
    LIST_PUSH(j->arena, entry.key, TROIKA_VERSION);
    if (!cache_fetch(j->arena, &entry, err)) return NULL;
    json_t *program = json_loads(entry.bytes, 0, NULL);
    if (!program) error_set(err, "'%s' wrote no program; install troika again", command_of(j));
    return program;
}

/* Replaces an object's list of offers by all that opencl_c_export() needs. The text is kept in
 * hexadecimal, since JSON cannot hold every byte. */
static void keep_source(const Job *j, json_t *object)
{
    json_t *offers = json_object_get(object, "offers");
    if (!offers) return;
    json_t *flags = json_array();
    LIST_FOR (flag, j->flags) json_array_append_new(flags, json_string(*flag));
    json_object_set_new(object, "sources",
                        json_pack("[{sOsoss}]", "offers", offers, "flags", flags, "text",
                                  text_to_hex(j->arena, j->text, strlen(j->text))));
    json_object_del(object, "offers");
}

json_t *opencl_c_export(Arena *arena, OpenclBuild *build, const json_t *source, Strings names)
{
    Job j = {arena, build};
    Error err;
    const char *hex = json_string_value(json_object_get(source, "text"));
    json_t *flags = json_object_get(source, "flags");
    for (size_t i = 0; i < json_array_size(flags); i++)
        if (json_is_string(json_array_get(flags, i)))
            LIST_PUSH(arena, j.flags, json_string_value(json_array_get(flags, i)));
    LIST_FOR (name, names) LIST_PUSH(arena, j.flags, arena_printf(arena, GRID_EXPORT "%s", *name));
    j.text = hex ? text_from_hex(arena, hex, &(size_t){0}) : NULL;
    if (!j.text) error_set(&err, "this program binary is damaged; build it again from its source");
    json_t *program = j.text ? fetch(&j, &err) : NULL;
    if (!program) build->log = arena_printf(arena, "%s%s\n", build->log, err.message);
    return program;
}

json_t *opencl_c_build(Arena *arena, OpenclBuild *build)
{
    Job j = {arena, build, {.arena = arena}, process_of(arena, setting_text("TROIKA_CC", "cc"))};
    j.cpp.capture = true;
    Error err;
    json_t *program = NULL;
    build->log = "";
    PROCESS_ADD(arena, &j.cpp, "-E", "-dD", "-xc", "-std=gnu99", "-undef", "-nostdinc");
    build->has_bad_option = !read_options(&j, &err);
    const char *folder = build->has_bad_option ? NULL : file_scratch_folder(arena, NULL, &err);
    if (folder && preprocess(&j, folder, &err)) program = fetch(&j, &err);
    if (program) keep_source(&j, program);
    if (folder) file_remove_tree(folder);
    if (!program) build->log = arena_printf(arena, "%s%s\n", build->log, err.message);
    return program;
}

/* Reads, applies and writes schedule files. This parses only the lines around a schedule's steps;
 * the optimiser parses the steps. */
#include "runtime/tune/schedule_file.h"

#include "base/cache.h"
#include "ir/text.h"
#include "ir/tree.h"
#include "opt/schedule/schedule.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DIGEST_DIGITS = 16, MAX_NEST = 1 << 20 };

static const char advice[] = "correct the file, delete it, or run `troika tune` again";

/* ---- What a file is for ---- */

/* Returns the text with single spaces between its words, and without anything that would end a line
 * or start a comment. */
static char *tidied(Arena *arena, const char *text)
{
    Text words = {.arena = arena};
    char *rest = arena_strdup(arena, text);
    for (const char *word; (word = strtok_r(rest, " \t\r\n#", &rest));)
        text_printf(&words, "%s%s", words.length ? " " : "", word);
    return arena_strdup(arena, text_string(&words));
}

KernelIdentity kernel_identity_of(Arena *arena, const char *name, Place place,
                                  const IrModule *linked)
{
    Arena *scratch = arena_new();
    IrModule *nameless = ir_module_clone(scratch, linked);
    nameless->funcs.at[0]->name = "kernel";
    const char *text = ir_print(scratch, nameless, false);
    const char *digest = cache_digest(scratch, (Strings){&text, 1});
    KernelIdentity identity = {arena_strdup(arena, name), place,
                               arena_strndup(arena, digest, DIGEST_DIGITS)};
    arena_free(scratch);
    return identity;
}

const char *schedule_file_describe_device(Arena *arena, const Device *device)
{
    return tidied(arena, arena_printf(arena, "%s, %s", device->ops->name, device->description));
}

static void describe_argument(Text *out, const OptRequest *request, int index)
{
    IrVars params = request->linked->funcs.at[0]->params;
    const GuardParam *promises = request->guard->params, *promise = &promises[index];
    const char *name = params.at[index]->name;
    Range range = promise->range;
    if (params.at[index]->type.scalar != IR_PTR) {
        if (range.most == INT64_MAX && range.least < range.most) return; /* it is not a size */
        text_printf(out, ", %s=%" PRId64, name, request->args[index].value.i);
        if (range.least != range.most)
            text_printf(out, " in %" PRId64 "..%" PRId64, range.least, range.most);
        return;
    }
    int first = 0;
    while (promises[first].buffer != promise->buffer) first++;
    if (!promise->buffer)
        text_printf(out, ", %s anywhere", name);
    else if (first < index)
        text_printf(out, ", %s overlaps %s", name, params.at[first]->name);
    if (request->limits->execution == IR_LOCKSTEP && promise->align_bytes == 1)
        text_printf(out, ", %s unaligned", name);
}

const char *schedule_file_describe_launch(Arena *arena, const OptRequest *request)
{
    Text parts = {.arena = arena};
    for (int i = 0; i < request->guard->count; i++) describe_argument(&parts, request, i);
    return parts.length ? tidied(arena, text_string(&parts) + 1) : "without sizes";
}

double schedule_file_launch_distance(const char *launch, const char *other)
{
    double distance = 1;
    for (;; launch++, other++) {
        launch = strchr(launch, '=');
        other = strchr(other, '=');
        if (!launch || !other) return launch || other ? INFINITY : distance;
        double a = fabs((double)strtoll(launch + 1, NULL, 10)) + 1;
        double b = fabs((double)strtoll(other + 1, NULL, 10)) + 1;
        distance = fmax(distance, fmax(a / b, b / a));
    }
}

/* ---- Reading ---- */

typedef struct Reader {
    Arena *arena;
    ScheduleFile *file;
    Place place;
    Error *err;
} Reader;

/* What follows the word at the start of a line, or NULL if another word is there. */
static const char *after(const char *line, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(line, word, length) != 0 || (line[length] && line[length] != ' ')) return NULL;
    return line + length + (line[length] == ' ');
}

static bool take_number(const char **text, int64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    bool ok = end != *text && !errno;
    *text = end;
    return ok;
}

static bool take_nest(const char **text, int *nest)
{
    int64_t number;
    bool ok = take_number(text, &number) && number >= 1 && number <= MAX_NEST;
    *nest = (int)number;
    return ok;
}

static bool read_knob(Reader *r, const char *rest)
{
    Knob knob = {0};
    const char *equals = strrchr(rest, '='), *value = equals ? equals + 1 : "";
    if (!take_nest(&rest, &knob.nest) || !take_number(&value, &knob.value) || *value)
        return error_at(r->err, r->place, "expected 'knob NEST NAME = NUMBER'");
    knob.name = tidied(r->arena, arena_strndup(r->arena, rest, (size_t)(equals - rest)));
    if (knobs_find(r->file->knobs, &knob))
        return error_at(r->err, r->place, "'%s' is set twice", knob.name);
    LIST_PUSH(r->arena, r->file->knobs, knob);
    LIST_PUSH(r->arena, r->file->knob_lines, r->place.line);
    return true;
}

static bool read_nest(Reader *r, const char *rest)
{
    int nest;
    if (!take_nest(&rest, &nest) || *rest || nest != r->file->last_nest + 1)
        return error_at(r->err, r->place, "expected 'nest %d'; every nest is listed, in order",
                        r->file->last_nest + 1);
    r->file->last_nest = nest;
    r->file->last_nest_line = r->place.line;
    return true;
}

static bool read_line(Reader *r, const char *line, Text *steps)
{
    ScheduleFile *file = r->file;
    const struct {
        const char *word, **value;
    } facts[] = {{"kernel", &file->kernel}, {"device", &file->device}, {"launch", &file->launch}};
    const char *rest;
    for (int i = 0; i < COUNT_OF(facts); i++) {
        if (!(rest = after(line, facts[i].word))) continue;
        if (!*rest || *facts[i].value)
            return error_at(r->err, r->place, "expected '%s' once, with a value", facts[i].word);
        *facts[i].value = rest;
        return true;
    }
    if ((rest = after(line, "knob"))) return read_knob(r, rest);
    text_printf(steps, "%s", line);
    if ((rest = after(line, "nest"))) return read_nest(r, rest);
    return !*line || file->last_nest ||
           error_at(r->err, r->place, "expected kernel, device, launch, knob or nest, not '%.60s'",
                    line);
}

static bool read_header(const Reader *r, const char *line)
{
    if (strcmp(line, SCHEDULE_HEADER) == 0) return true;
    const char *version = after(line, "troika-schedule");
    if (!version)
        return error_at(r->err, r->place, "a schedule starts with the line '%s'", SCHEDULE_HEADER);
    return error_at(r->err, r->place, "this schedule has version '%.20s', but troika reads '%s'",
                    version, SCHEDULE_HEADER);
}

static bool read_file(Reader *r, const char *text)
{
    Text steps = {.arena = r->arena};
    text_printf(&steps, "%s", SCHEDULE_HEADER);
    for (; text; text = strchr(text, '\n')) {
        text += r->place.line++ > 0;
        const char *line = tidied(r->arena, arena_strndup(r->arena, text, strcspn(text, "#\n")));
        if (r->place.line == 1 ? !read_header(r, line) : !read_line(r, line, &steps)) return false;
        text_printf(&steps, "\n");
    }
    if (r->file->last_nest) r->file->steps = text_string(&steps);
    return r->file->kernel || error_at(r->err, (Place){r->place.file, 1},
                                       "no 'kernel' line says which kernel the schedule is for");
}

ScheduleFile *schedule_file_parse(Arena *arena, const char *path, const char *text, Error *err)
{
    Reader r = {arena, NEW(arena, ScheduleFile), {path}, err};
    r.file->path = path;
    if (read_file(&r, text)) return r.file;
    error_note(err, "%s", advice);
    return NULL;
}

/* ---- Applying ---- */

static const char *options_text(Arena *arena, const Knob *knob)
{
    Text options = {.arena = arena};
    LIST_FOR (option, knob->options) text_printf(&options, " %" PRId64, *option);
    return text_string(&options);
}

static bool knobs_were_taken(const ScheduleFile *file, const Code *code, Error *err)
{
    for (int i = 0; i < file->knobs.count; i++) {
        const Knob *wanted = &file->knobs.at[i], *taken = knobs_find(code->made.knobs, wanted);
        Place place = {file->path, file->knob_lines.at[i]};
        if (taken && taken->value != wanted->value)
            return error_at(err, place, "'%s' cannot be %" PRId64 "; choose among%s", wanted->name,
                            wanted->value, options_text(code->arena, taken));
        if (taken) continue;
        error_at(err, place, "with these values, nest %d has no knob '%s'", wanted->nest,
                 wanted->name);
        LIST_FOR (knob, code->made.knobs)
            error_note(err, "nest %d has '%s'", knob->nest, knob->name);
        return false;
    }
    return true;
}

static bool nests_are_the_same(const ScheduleFile *file, const Code *code, Error *err)
{
    int nests = code_nest_count(code);
    return nests == file->last_nest ||
           error_at(err, (Place){file->path, file->last_nest_line},
                    "the schedule ends with nest %d, but the kernel has %d", file->last_nest,
                    nests);
}

Code *schedule_file_apply(const ScheduleFile *file, bool is_exact, OptRequest request, Error *err)
{
    request.knobs = file->knobs;
    if (!is_exact) return code_optimise(&request, err);
    request.schedule = file->steps;
    request.schedule_path = file->path;
    Code *code = code_optimise(&request, err);
    if (code && (file->steps ? nests_are_the_same : knobs_were_taken)(file, code, err)) return code;
    code_free(code);
    if (!error_is_in(err, file->path))
        error_note(err, "while following the schedule in %s", file->path);
    error_note(err, "%s", advice);
    return NULL;
}

/* ---- Writing ---- */

/* Whether replaying the steps gives the same code. A knob may also have effects outside the steps,
 * and then only the recipes can make the code again. */
static bool steps_suffice(Arena *arena, const Code *code, OptRequest request)
{
    Error ignored;
    request.schedule = code->made.schedule;
    request.knobs = code->made.knobs;
    Code *replayed = code_optimise(&request, &ignored);
    bool is_same = replayed && strcmp(code_text(arena, replayed, code->device),
                                      code_text(arena, code, code->device)) == 0;
    code_free(replayed);
    return is_same;
}

const char *schedule_file_print(Arena *arena, const KernelIdentity *identity, const Code *code,
                                const OptRequest *request, const char *note)
{
    Text out = {.arena = arena};
    text_line(&out, "%s\n# %s", SCHEDULE_HEADER, note);
    text_line(&out, "kernel %s  # %s, %s:%d", identity->digest, tidied(arena, identity->name),
              tidied(arena, identity->place.file), identity->place.line);
    text_line(&out, "device %s", schedule_file_describe_device(arena, code->device));
    text_line(&out, "launch %s\n", schedule_file_describe_launch(arena, request));

    bool has_steps = steps_suffice(arena, code, *request);
    if (has_steps && code->made.knobs.count)
        text_line(&out,
                  "# For launches of similar sizes. Delete the nests below to use them here.");
    LIST_FOR (knob, code->made.knobs)
        text_line(&out, "knob %d %s = %" PRId64 "  # choose among%s", knob->nest, knob->name,
                  knob->value, options_text(arena, knob));
    char *rest = arena_strdup(arena, code->made.schedule + strlen(SCHEDULE_HEADER));
    text_line(&out, "%s", has_steps ? "" : "\n# With these values the recipes write:");
    for (const char *line; (line = strtok_r(rest, "\n", &rest));)
        text_line(&out, "%s%s", has_steps ? "" : "# ", line);
    return text_string(&out);
}

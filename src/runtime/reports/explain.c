/* Source lines are read from the files that the program was built from, where they still exist. */
#include "runtime/reports/explain.h"

#include "base/file.h"
#include "runtime/options.h"

#include <string.h>
#include <sys/stat.h>

enum { LONGEST_QUOTE = 200 };

/* What a report is about: a variant as it runs, or as it would on a device that is absent. */
typedef struct Topic {
    const Device *device;
    const OptRequest *request;
    const Code *code;
    Lookup stored;
} Topic;

static const char *source_line(Arena *arena, Place place)
{
    struct stat info;
    Error ignored;
    bool is_plain = place.file && stat(place.file, &info) == 0 && S_ISREG(info.st_mode);
    const char *text = is_plain ? file_read(arena, place.file, NULL, &ignored) : NULL;
    for (int line = 1; text && line < place.line; line++)
        if ((text = strchr(text, '\n'))) text++;
    if (!text) return "";
    text += strspn(text, " \t");
    return arena_strndup(arena, text, (size_t)min64((int64_t)strcspn(text, "\r\n"), LONGEST_QUOTE));
}

static int compare_places(Place a, Place b)
{
    int order = strcmp(a.file ? a.file : "", b.file ? b.file : "");
    return order ? order : a.line - b.line;
}

/* By place, and within a line in the order in which they were made. */
static Remarks sorted(Arena *arena, Remarks remarks)
{
    Remarks result = {0};
    LIST_FOR (remark, remarks) {
        LIST_PUSH(arena, result, *remark);
        Remark *slot = &result.at[result.count - 1];
        for (; slot > result.at && compare_places(slot[-1].place, remark->place) > 0; slot--)
            slot[0] = slot[-1];
        *slot = *remark;
    }
    return result;
}

static void print_remarks(Text *out, const Topic *t)
{
    Remarks remarks = sorted(out->arena, t->code->made.remarks);
    LIST_FOR (remark, remarks) {
        Place place = remark->place;
        if (remark == remarks.at || compare_places(remark[-1].place, place))
            text_line(out, "%s:%d: %s", place.file, place.line, source_line(out->arena, place));
        text_line(out, "    %s %s", remark->is_done ? "done:    " : "not done:", remark->text);
    }
    IrExecution execution = t->request->limits->execution;
    if (execution == IR_AS_WRITTEN)
        text_line(out, "This device runs the code as it is written.");
    else if (t->request->linked->as_written)
        text_line(out, "TROIKA_OPT=0 has turned the loop rewrites off.");
    else if (execution == IR_PIPELINES)
        text_line(out, "`troika synth` reports on the pipelines that the loops become.");
    else if (!remarks.count && !strstr(t->code->made.schedule, "\nnest "))
        text_line(out, "The region has no loops to rewrite.");
}

static void print_schedule(Text *out, const Topic *t)
{
    const char *steps = t->code->made.schedule ? strstr(t->code->made.schedule, "\nnest ") : NULL;
    if (!steps) return;
    const Stored *file = t->stored.file, *other = t->stored.passed_over;
    if (file)
        text_printf(out, "\nschedule, %s %s:", t->stored.is_exact ? "from" : "with the knobs of",
                    file->path);
    else if (other)
        text_printf(
            out, "\nschedule, untuned, as %s is for another device or other sizes:", other->path);
    else
        text_printf(out, "\nschedule, untuned:");
    text_printf(out, "%s", steps);
}

static bool report(Arena *arena, const Kernel *k, const Topic *t, Error *err)
{
    Text out = {.arena = arena};
    text_line(&out, "==== %s:%d: %s", k->place.file, k->place.line, k->name);
    text_line(&out, "device: %s, %s", t->device->ops->name, t->device->description);
    if (t->request->limits->execution != IR_AS_WRITTEN)
        text_line(&out, "launch: %s", stored_describe_launch(arena, t->request));
    text_printf(&out, "\n");
    print_remarks(&out, t);
    print_schedule(&out, t);
    if (run_options.explain_code)
        text_printf(&out, "\ngenerated code:\n%s", code_text(arena, t->code, t->device));
    text_printf(&out, "\n");
    return file_append(run_options.explain_path, text_string(&out), err);
}

/* The other device gets the same promises about sizes, and its own about pointers. */
static bool report_for_absent(Arena *arena, const Kernel *k, const Variant *v, Error *err)
{
    const DeviceOps *ops = dev_kind_named(run_options.explain_for);
    if (!ops || !ops->imagine)
        return error_set(
            err, "TROIKA_EXPLAIN_FOR is '%s', which troika cannot stand in for; set it to cuda",
            run_options.explain_for);
    Device device = {ops};
    ops->imagine(&device);
    OptRequest request = v->request;
    Guard guard = guard_for(arena, request.linked, &device.limits, request.args, NULL);
    for (int i = 0; i < guard.count; i++) guard.params[i].range = v->guard.params[i].range;
    request.guard = &guard;
    request.limits = &device.limits;
    Code *code = code_optimise(&request, err);
    bool ok = code && report(arena, k, &(Topic){&device, &request, code}, err);
    code_free(code);
    return ok;
}

bool explain_variant(const Kernel *kernel, const Variant *variant, Error *err)
{
    Arena *arena = arena_new();
    Topic topic = {kernel->queue->device, &variant->request, variant->code, variant->stored};
    bool ok = run_options.explain_for ? report_for_absent(arena, kernel, variant, err)
                                      : report(arena, kernel, &topic, err);
    arena_free(arena);
    return ok;
}

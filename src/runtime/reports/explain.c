/* Writes the entries of the report of `troika explain`. Source lines are read from the files that
 * the program was built from, where they still exist. */
#include "runtime/reports/explain.h"

#include "base/file.h"

#include <string.h>
#include <sys/stat.h>

enum { LONGEST_QUOTE = 200 };

/* What one entry of the report is about. */
typedef struct ReportEntry {
    const Kernel *kernel;
    Device *device;
    const Variant *variant; /* NULL if the optimiser refused the kernel */
    const Error *refusal;
} ReportEntry;

/* An imagined device gets variants of its own, so its guards widen as they would on a real one. */
typedef struct ImaginedDevice {
    Device *device;
    Variants *variants;
    bool has_refused;
} ImaginedDevice;

typedef struct Explained {
    Arena *arena;
    bool includes_running; /* the report is also about the device that runs the kernel */
    LIST(ImaginedDevice) imagined;
} Explained;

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

/* Sorts remarks by place. Those on one line keep the order in which they were made. */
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

static void print_remarks(Text *out, const Variant *v)
{
    Remarks remarks = sorted(out->arena, v->code->made.remarks);
    LIST_FOR (remark, remarks) {
        Place place = remark->place;
        if (remark == remarks.at || compare_places(remark[-1].place, place))
            text_line(out, "%s:%d: %s", place.file, place.line, source_line(out->arena, place));
        text_line(out, "    %s %s", remark->is_done ? "done:    " : "not done:", remark->text);
    }
    IrExecution execution = v->request.limits->execution;
    if (execution == IR_AS_WRITTEN)
        text_line(out, "This device runs the code as it is written.");
    else if (v->request.linked->as_written)
        text_line(out, "TROIKA_OPT=0 has turned the loop rewrites off.");
    else if (execution == IR_PIPELINES)
        text_line(out, "`troika synth` reports on the pipelines that the loops become.");
    else if (!remarks.count && !code_nest_count(v->code))
        text_line(out, "The region has no loops to rewrite.");
}

static void print_schedule(Text *out, const Variant *v)
{
    if (!code_nest_count(v->code)) return;
    const ScheduleFile *file = v->stored.file, *other = v->stored.passed_over;
    if (file)
        text_printf(out, "\nschedule, %s %s:", v->stored.is_exact ? "from" : "with the knobs of",
                    file->path);
    else if (other)
        text_printf(
            out, "\nschedule, untuned, as %s is for another device or other sizes:", other->path);
    else
        text_printf(out, "\nschedule, untuned:");
    text_printf(out, "\n");
    schedule_print_nests(out, v->code->made.steps);
}

static void print_code(Text *out, const ReportEntry *entry)
{
    Code packed = *entry->variant->code;
    const IrModule *module = packed.made.module;
    packing_open(out->arena, &module, entry->device);
    packed.made.module = (IrModule *)module;
    text_printf(out, "\ngenerated code:\n%s", code_text(out->arena, &packed, entry->device));
}

static void print_variant(Text *out, const ReportEntry *entry)
{
    const Variant *v = entry->variant;
    if (v->request.limits->execution != IR_AS_WRITTEN)
        text_line(out, "launch: %s", schedule_file_describe_launch(out->arena, &v->request));
    text_printf(out, "\n");
    print_remarks(out, v);
    print_schedule(out, v);
    if (queue_options(entry->kernel->queue)->explain_code) print_code(out, entry);
}

static bool report(const ReportEntry *entry, Error *err)
{
    const Kernel *k = entry->kernel;
    Text out = {.arena = arena_new()};
    const char *name = k->name ? k->name : k->is_fused ? "(fused)" : "(derived)";
    text_line(&out, "==== %s:%d: %s", k->place.file, k->place.line, name);
    text_line(&out, "device: %s, %s", entry->device->ops->name, entry->device->description);
    if (entry->variant)
        print_variant(&out, entry);
    else
        text_line(&out, "refused: %s", entry->refusal->message);
    text_printf(&out, "\n");
    bool ok = file_append(queue_options(k->queue)->explain_path, text_string(&out), err);
    arena_free(out.arena);
    return ok;
}

bool explain_devices(Arena *arena, const Queue *q, ExplainedDevices *out, Error *err)
{
    Device *running = q->device;
    const char *names = queue_options(q)->explain_for;
    if (!names) {
        LIST_PUSH(arena, *out, running);
        return true;
    }
    char *rest = arena_strdup(arena, names);
    for (const char *name; (name = strtok_r(NULL, ",", &rest));) {
        Device *device = strcmp(name, running->ops->name) ? dev_imagine(arena, name, err) : running;
        if (!device) return error_note(err, "TROIKA_EXPLAIN_FOR names it");
        LIST_PUSH(arena, *out, device);
    }
    return true;
}

static bool open_explained(Kernel *k, Error *err)
{
    Arena *arena = arena_new();
    ExplainedDevices devices = {0};
    if (!explain_devices(arena, k->queue, &devices, err)) {
        arena_free(arena);
        return false;
    }
    Explained *e = k->explained = NEW(arena, Explained);
    e->arena = arena;
    LIST_FOR (device, devices) {
        if (*device == k->queue->device)
            e->includes_running = true;
        else if (!k->is_fused)
            LIST_PUSH(arena, e->imagined,
                      {*device, variants_new(k->queue->runtime, k->module, *device, k->options)});
    }
    return true;
}

/* Turns a pointer into one that an imagined device might be given. The CPU uses host memory in
 * place, wherever that happens to lie, but another device would have each buffer at an aligned
 * address. A pointer into no known buffer counts as unaligned. */
static IrArg as_if_allocated(IrArg pointer)
{
    uint64_t start = pointer.buffer_address, aligned = start * DEV_ALIGN_BYTES;
    if (start)
        return (IrArg){{.u = pointer.value.u - start + aligned}, aligned, pointer.buffer_bytes};
    return (IrArg){{.u = pointer.value.u ? pointer.value.u | 1 : 0}};
}

static bool report_if_new(const Kernel *k, ImaginedDevice *imagined, const IrArg *given, Error *err)
{
    IrVars params = k->module->funcs.at[0]->params;
    IrArg args[params.count + 1];
    for (int p = 0; p < params.count; p++)
        args[p] = params.at[p]->type.scalar == IR_PTR ? as_if_allocated(given[p]) : given[p];
    Error refusal;
    Variant *v = variants_select(imagined->variants, args, &refusal);
    imagined->has_refused = !v;
    return (v && !variant_take_is_new(v)) ||
           report(&(ReportEntry){k, imagined->device, v, &refusal}, err);
}

/* Kernels that the runtime derives have no name, and are reported only if the generated code is
 * asked for. */
bool explain_call(const Call *call, const Variant *selected, Error *err)
{
    Kernel *k = call->kernel;
    if (!k->name && !queue_options(k->queue)->explain_code) return true;
    if (!k->explained && !open_explained(k, err)) return false;
    if (k->explained->includes_running && k->variant_is_new &&
        !report(&(ReportEntry){k, k->queue->device, selected}, err))
        return false;

    /* A refusal is not repeated for each launch, but only when the arguments have changed enough to
     * need a new variant on the running device. */
    LIST_FOR (imagined, k->explained->imagined)
        if ((!imagined->has_refused || k->variant_is_new) &&
            !report_if_new(k, imagined, call->args, err))
            return false;
    return true;
}

void explain_forget(Kernel *kernel)
{
    if (!kernel->explained) return;
    LIST_FOR (imagined, kernel->explained->imagined) variants_free(imagined->variants);
    arena_free(kernel->explained->arena);
}

bool explain_fused(Queue *q, const IrModule *fused, Device *device, const IrArg *args, Error *err)
{
    Kernel kernel = {q, .place = fused->funcs.at[0]->place, .is_fused = true, .module = fused};
    ImaginedDevice imagined = {
        device, variants_new(q->runtime, fused, device, (VariantOptions){.rewrite = true})};
    bool ok = report_if_new(&kernel, &imagined, args, err);
    variants_free(imagined.variants);
    return ok;
}

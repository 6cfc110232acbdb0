/* Finds the buffers that a call can access, and relocates pointers between copies of them.
 *
 * Layouts say where the pointers are. A 64-bit integer also counts as a pointer if the kernel
 * converts between the two, and its value is a large address inside a buffer. So does a word of
 * unknown type, such as one in a union or in an allocation that no argument names. */
#include "runtime/memory/snapshot.h"

#include <stdlib.h>
#include <string.h>

/* Host pointers lie between these. */
static const uint64_t lowest_pointer = 4096, pointer_limit = 1ULL << 47;

/* ---- Taking a snapshot ---- */

static void add_buffer(Snapshot *s, Buffer *buffer)
{
    LIST_PUSH(s->arena, s->buffers, {.buffer = buffer, .size_bytes = span_bytes(&buffer->span)});
}

static Buffer *argument_buffer(const Snapshot *s, int index)
{
    const IrArg *arg = &s->call.args[index];
    if (s->call.kernel->params[index].scalar != IR_PTR || !arg->buffer_bytes) return NULL;
    return (Buffer *)spans_from(s->call.home->buffers, arg->buffer_address);
}

/* Whether the kernel dereferences a pointer argument that has no buffer, and that may lead to any.
 * In an OpenMP region, a pointer that lies in no buffer does not count: it is a host address that
 * was never mapped. */
static bool has_unknown_buffer(const Snapshot *s, int index)
{
    const Kernel *k = s->call.kernel;
    const IrArg *arg = &s->call.args[index];
    return k->module && k->params[index].scalar == IR_PTR && arg->value.u && !arg->buffer_bytes &&
           (k->summary.params[index].reads || k->summary.params[index].writes) &&
           (k->module->has_warps || buffer_at(s->call.home, arg->value.u));
}

static void add_access(Access *sum, Access more)
{
    sum->reads |= more.reads;
    sum->writes |= more.writes;
    sum->depends_on_order |= more.depends_on_order;
}

static bool is_untyped(const Layout *layout)
{
    const Layout *element = layout_innermost(layout);
    return element->is_opaque || element->size_bytes == 1;
}

/* Gives the buffer a name and a layout. Those of the kernel's parameters can say more than those
 * under which the buffer was mapped, and are then preferred. */
static void describe_buffer(Snapshot *s, TypedBuffer *typed)
{
    const Kernel *k = s->call.kernel;
    const Buffer *buffer = typed->buffer;
    DevPtr origin = buffer->label.origin;
    typed->name = buffer->label.name;
    typed->layout = layout_parse(s->arena, buffer->label.layout);
    typed->access = k->summary.elsewhere;
    for (int i = 0; i < k->param_count; i++) {
        if (argument_buffer(s, i) != buffer) continue;
        const Layout *param_layout = layout_parse(s->arena, k->params[i].layout);
        bool is_same_object = s->call.args[i].value.u == origin &&
                              !param_layout->element == !typed->layout->element &&
                              layout_innermost(param_layout)->size_bytes ==
                                  layout_innermost(typed->layout)->size_bytes;
        if (!typed->name || (is_untyped(typed->layout) && !is_untyped(param_layout)) ||
            (is_same_object && !typed->access.writes)) {
            typed->name = k->params[i].name;
            typed->layout = param_layout;
            origin = s->call.args[i].value.u;
        }
        add_access(&typed->access, k->summary.params[i]);
    }
    for (int i = 0; i < k->param_count; i++)
        if (has_unknown_buffer(s, i)) add_access(&typed->access, k->summary.params[i]);
    if (!typed->name) typed->name = "device memory";
    typed->start = (int64_t)(buffer->span.start - origin);
    typed->runs = layout_runs(s->arena, typed->layout, typed->start, (int64_t)typed->size_bytes);
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = ((const TypedBuffer *)left)->buffer->span.start;
    uint64_t b = ((const TypedBuffer *)right)->buffer->span.start;
    return (a > b) - (a < b);
}

static void find_buffers(Snapshot *s)
{
    const Kernel *k = s->call.kernel;
    s->has_loose_pointers = k->summary.elsewhere.reads || k->summary.elsewhere.writes;
    for (int i = 0; i < k->param_count; i++) s->has_loose_pointers |= has_unknown_buffer(s, i);
    if (s->has_loose_pointers) {
        Span *all = s->call.home->buffers;
        for (Span *span = spans_from(all, 0); span; span = spans_from(all, span->end))
            add_buffer(s, (Buffer *)span);
        return;
    }
    for (int i = 0; i < k->param_count; i++) {
        Buffer *buffer = argument_buffer(s, i);
        for (int earlier = 0; buffer && earlier < i; earlier++)
            if (argument_buffer(s, earlier) == buffer) buffer = NULL;
        if (buffer) add_buffer(s, buffer);
    }
    if (s->buffers.count)
        qsort(s->buffers.at, (size_t)s->buffers.count, sizeof(TypedBuffer), by_address);
}

bool snapshot_take(Arena *arena, const Call *call, Snapshot *out, Error *err)
{
    *out = (Snapshot){.arena = arena, .call = *call};
    find_buffers(out);
    LIST_FOR (typed, out->buffers) describe_buffer(out, typed);
    out->before = snapshot_read(out, err);
    return out->before;
}

Image snapshot_copy(const Snapshot *s, Image from)
{
    Image image = NEW_ARRAY(s->arena, uint8_t *, s->buffers.count + 1);
    for (int i = 0; i < s->buffers.count; i++)
        image[i] = arena_copy(s->arena, from[i], s->buffers.at[i].size_bytes);
    return image;
}

Image snapshot_read(const Snapshot *s, Error *err)
{
    Image image = NEW_ARRAY(s->arena, uint8_t *, s->buffers.count + 1);
    for (int i = 0; i < s->buffers.count; i++) {
        const TypedBuffer *typed = &s->buffers.at[i];
        image[i] = arena_alloc(s->arena, typed->size_bytes);
        if (!queue_read(s->call.home, image[i], typed->buffer->span.start, typed->size_bytes, NULL,
                        err))
            return NULL;
    }
    return image;
}

/* ---- Relocating pointers ---- */

/* How one buffer moves. A pointer belongs to it if it lies between the origin of the buffer's
 * object, `lead_bytes` before the buffer, and one past the buffer's end. */
typedef struct Relocation {
    uint64_t from, to, size_bytes, lead_bytes;
} Relocation;

static int by_source(const void *left, const void *right)
{
    uint64_t a = ((const Relocation *)left)->from, b = ((const Relocation *)right)->from;
    return (a > b) - (a < b);
}

static Relocation relocation_of(const Snapshot *s, int index)
{
    const Buffer *buffer = s->buffers.at[index].buffer;
    uint64_t start = buffer->span.start, origin = buffer->label.origin;
    int64_t lead = (int64_t)(start - origin);
    return (Relocation){start, start, span_bytes(&buffer->span), lead > 0 ? (uint64_t)lead : 0};
}

/* The index of the relocation that applies to a pointer, or -1. They must be sorted by `from`. */
static int find_relocation(const Relocation *relocations, int count, uint64_t pointer)
{
    int above = 0;
    for (int end = count; above < end;) {
        int middle = (above + end) / 2;
        if (relocations[middle].from <= pointer)
            above = middle + 1;
        else
            end = middle;
    }
    if (above < count && relocations[above].from - relocations[above].lead_bytes == pointer)
        return above;
    if (above > 0 && pointer - relocations[above - 1].from <= relocations[above - 1].size_bytes)
        return above - 1;
    return above < count && relocations[above].from - pointer <= relocations[above].lead_bytes
               ? above
               : -1;
}

static Relocation *list_relocations(const Snapshot *s, const Placement *placement, bool back)
{
    Relocation *relocations = NEW_ARRAY(s->arena, Relocation, s->buffers.count + 1);
    for (int i = 0; i < s->buffers.count; i++) {
        relocations[i] = relocation_of(s, i);
        if (!placement) continue;
        *(back ? &relocations[i].from : &relocations[i].to) = placement->addresses[i];
        relocations[i].size_bytes += placement->reach_bytes;
        relocations[i].lead_bytes += placement->reach_bytes;
    }
    if (back) qsort(relocations, (size_t)s->buffers.count, sizeof *relocations, by_source);
    return relocations;
}

int snapshot_find(const Snapshot *s, DevPtr pointer)
{
    return find_relocation(list_relocations(s, NULL, false), s->buffers.count, pointer);
}

/* The program cannot have shifted the address of mapped data that it has never seen. */
static bool is_known_to_program(const Buffer *buffer)
{
    return buffer && (!buffer->label.owner || buffer->has_escaped);
}

static bool holds_known_memory(const Snapshot *s, uint64_t address)
{
    return is_known_to_program((const Buffer *)spans_holding(s->call.home->buffers, address));
}

bool snapshot_explains_by_shift(const Snapshot *s, Placement at, uint64_t address)
{
    if (!s->has_loose_pointers || !address) return false;
    bool explains = holds_known_memory(s, address - at.stray_tag);
    for (int i = 0; i < s->buffers.count; i++) {
        const TypedBuffer *typed = &s->buffers.at[i];
        uint64_t offset = address - at.addresses[i];
        bool is_overrun =
            offset + DEV_ALIGN_BYTES < typed->size_bytes + 2 * (size_t)DEV_ALIGN_BYTES;
        if (is_overrun) return false;
        explains |= is_known_to_program(typed->buffer) &&
                    holds_known_memory(s, typed->buffer->span.start + offset);
    }
    return explains;
}

static bool may_be_pointer(const Snapshot *s, IrScalar scalar)
{
    const KernelSummary *summary = &s->call.kernel->summary;
    bool converts = summary->observes_addresses || summary->stores_pointers ||
                    summary->elsewhere.reads || summary->elsewhere.writes;
    return scalar == IR_PTR || (converts && (scalar == IR_U64 || scalar == IR_I64));
}

static uint64_t relocated_value(const Snapshot *s, const Relocation *relocations,
                                uint64_t stray_tag, bool back, IrScalar scalar, uint64_t value)
{
    if (!value || (scalar != IR_PTR && value <= UINT32_MAX)) return value;
    int found = find_relocation(relocations, s->buffers.count, value);
    if (found >= 0) return value - relocations[found].from + relocations[found].to;
    uint64_t plain = back ? value - stray_tag : value;
    if (scalar != IR_PTR || s->keeps_strays || plain < lowest_pointer || plain >= pointer_limit)
        return value;
    return back ? plain : value + stray_tag;
}

/* Turns a run of bytes of unknown type into a run of the aligned words in it. Any other run is
 * returned as it is. */
static Run as_words(const TypedBuffer *typed, Run run)
{
    enum { WORD_BYTES = sizeof(uint64_t) };
    bool is_unknown = run.scalar == IR_VOID || is_untyped(typed->layout);
    if (!is_unknown || run.stride != 1) return run;
    int64_t lead_bytes =
        (int64_t)(-(typed->buffer->span.start + (uint64_t)run.offset) % WORD_BYTES);
    return (Run){run.offset + lead_bytes, WORD_BYTES, (run.count - lead_bytes) / WORD_BYTES,
                 IR_U64};
}

static void relocate_pointers(const Snapshot *s, Image image, Placement placement, bool back)
{
    const Relocation *relocations = list_relocations(s, &placement, back);
    for (int i = 0; i < s->buffers.count; i++) {
        LIST_FOR (each, s->buffers.at[i].runs) {
            Run run = as_words(&s->buffers.at[i], *each);
            if (!may_be_pointer(s, run.scalar)) continue;
            RUN_FOR (offset, &run) {
                uint64_t value;
                memcpy(&value, image[i] + offset, sizeof value);
                value =
                    relocated_value(s, relocations, placement.stray_tag, back, run.scalar, value);
                memcpy(image[i] + offset, &value, sizeof value);
            }
        }
    }
}

void snapshot_relocate(const Snapshot *s, Image image, Placement to)
{
    relocate_pointers(s, image, to, false);
}

void snapshot_restore(const Snapshot *s, Image image, Placement from)
{
    relocate_pointers(s, image, from, true);
}

IrArg *snapshot_arguments(const Snapshot *s, Placement to)
{
    const Kernel *k = s->call.kernel;
    const Relocation *relocations = list_relocations(s, &to, false);
    IrArg *args = NEW_ARRAY(s->arena, IrArg, k->param_count + 1);
    for (int i = 0; i < k->param_count; i++) {
        IrArg *arg = &args[i];
        *arg = s->call.args[i];
        const Buffer *buffer = argument_buffer(s, i);
        if (buffer) {
            TypedBuffer key = {.buffer = (Buffer *)buffer};
            const TypedBuffer *typed =
                bsearch(&key, s->buffers.at, (size_t)s->buffers.count, sizeof key, by_address);
            uint64_t distance = to.addresses[typed - s->buffers.at] - buffer->span.start;
            arg->value.u += distance;
            arg->buffer_address += distance;
        } else if (may_be_pointer(s, k->params[i].scalar)) {
            arg->value.u = relocated_value(s, relocations, to.stray_tag, false, k->params[i].scalar,
                                           arg->value.u);
        }
    }
    return args;
}

/* ---- Running from a snapshot ---- */

static bool run_placed(const Snapshot *s, Kernel *kernel, Image image, Placement at, Error *err)
{
    Queue *q = kernel->queue;
    snapshot_relocate(s, image, at);
    for (int i = 0; i < s->buffers.count; i++)
        if (!queue_write(q, at.addresses[i], image[i], s->buffers.at[i].size_bytes, NULL, err))
            return false;
    Call call = {kernel, q, snapshot_arguments(s, at), s->call.core_ranges};
    if (!kernel_launch(&call, err) || !queue_finish(q, err)) return false;
    for (int i = 0; i < s->buffers.count; i++)
        if (!queue_read(q, image[i], at.addresses[i], s->buffers.at[i].size_bytes, NULL, err))
            return false;
    snapshot_restore(s, image, at);
    return true;
}

Image snapshot_run(const Snapshot *s, Kernel *kernel, Image input, Placement *used, Error *err)
{
    int count = s->buffers.count;
    Buffer **copies = NEW_ARRAY(s->arena, Buffer *, count + 1);
    Placement at = {.addresses = NEW_ARRAY(s->arena, uint64_t, count + 1)};

    /* The interpreter's buffers lie far apart, so even a distant pointer can be relocated with its
     * buffer. A shifted pointer that was not relocated would access the originals. */
    if (kernel->queue == s->call.home && kernel->queue->device->limits.execution == IR_AS_WRITTEN)
        at.reach_bytes = UINT64_C(1) << 38;
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        const TypedBuffer *typed = &s->buffers.at[i];
        size_t skew_bytes = typed->buffer->span.start % DEV_ALIGN_BYTES;
        copies[i] = buffer_new(kernel->queue, typed->size_bytes, skew_bytes, err);
        ok = copies[i];
        if (ok) at.addresses[i] = copies[i]->span.start;
    }
    Image image = snapshot_copy(s, input);
    ok = ok && run_placed(s, kernel, image, at, err);
    for (int i = 0; i < count; i++) buffer_free(kernel->queue, copies[i]);
    if (used) *used = at;
    return ok ? image : NULL;
}

Image snapshot_call(const Snapshot *s, Placement *used, Error *err)
{
    Queue *home = s->call.home;
    if (s->call.kernel->queue == home) {
        *used = (Placement){.addresses = NEW_ARRAY(s->arena, uint64_t, s->buffers.count + 1)};
        for (int i = 0; i < s->buffers.count; i++)
            used->addresses[i] = s->buffers.at[i].buffer->span.start;
        return kernel_launch(&s->call, err) && queue_finish(home, err) ? snapshot_read(s, err)
                                                                       : NULL;
    }

    Image after = snapshot_run(s, s->call.kernel, s->before, used, err);
    for (int i = 0; after && i < s->buffers.count; i++) {
        const TypedBuffer *typed = &s->buffers.at[i];
        if (memcmp(after[i], s->before[i], typed->size_bytes) == 0) continue;
        if (!queue_write(home, typed->buffer->span.start, after[i], typed->size_bytes, NULL, err))
            return NULL;
    }
    return after;
}

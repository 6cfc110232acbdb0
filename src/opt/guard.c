/* Makes guards, widens them when the arguments change, and checks them. */
#include "opt/guard.h"

#include "base/text.h"
#include "ir/tree.h"
#include "opt/analysis/size_variables.h"

#include <inttypes.h>

/* Widens a range in a few large steps, so that a size that keeps growing causes only a few
 * compilations. The steps lie just below where a product of two or three sizes, or a size rounded
 * up to a tile, starts to overflow. */
static Range widened(Range seen, IrType type)
{
    static const int64_t ceilings[] = {1 << 15, 1 << 20, INT32_MAX - (1 << 24), INT64_C(1) << 40};
    if (seen.least == seen.most) return seen;
    for (int i = type.scalar != IR_U32; i < COUNT_OF(ceilings) && seen.least >= 0; i++)
        if (seen.most <= ceilings[i]) return (Range){min64(seen.least, 1), ceilings[i]};
    return RANGE_ANY;
}

typedef struct Room {
    const IrVar *param;
    bool sizes_array;
    int64_t free_bytes; /* the shared memory that the arrays of fixed size leave */
} Room;

static void measure_shared_arrays(Room *room, const IrNode *s)
{
    if (s->op == IR_ARRAY) {
        Range count = range_of(ir_kid(s, 0));
        room->sizes_array |= ir_mentions(ir_kid(s, 0), room->param);
        if (count.least == count.most && range_within(count, (Range){0, INT32_MAX}))
            room->free_bytes -= ir_local_footprint(count.most * ir_size_bytes(s->var->element));
    } else if (s->op == IR_BLOCK || (s->op == IR_FOR && s->role == IR_GROUP)) {
        LIST_FOR (kid, s->kids) measure_shared_arrays(room, *kid);
    }
}

/* On a GPU, a shared array is given the largest size that its guard allows, so the large steps
 * above would push it out of shared memory. A parameter that sizes such an array is only rounded up
 * to a power of two. */
static int64_t ceiling_in_local_memory(const IrFunc *kernel, const IrVar *param, int64_t size_bytes,
                                       const IrLimits *limits)
{
    Room room = {param, false, max64(limits->local_bytes, limits->open_local_bytes)};
    if (limits->execution == IR_LOCKSTEP) measure_shared_arrays(&room, kernel->body);
    if (!room.sizes_array || size_bytes > room.free_bytes) return INT64_MAX;
    int64_t ceiling = 8192;
    while (ceiling < size_bytes) ceiling *= 2;
    return min64(ceiling, room.free_bytes);
}

/* A null pointer reaches nothing, so it overlaps nothing. */
static bool has_known_buffer(const IrArg *arg)
{
    return arg->buffer_address || arg->value.u == 0;
}

static bool same_buffer(const IrArg *a, const IrArg *b)
{
    return a->buffer_address && a->buffer_address == b->buffer_address;
}

static int buffer_number(const IrFunc *kernel, const IrArg *args, int index)
{
    if (!has_known_buffer(&args[index])) return 0;
    for (int i = 0; i < index; i++)
        if (kernel->params.at[i]->type.scalar == IR_PTR && same_buffer(&args[i], &args[index]))
            return i + 1;
    return index + 1;
}

Guard guard_general(Arena *arena, const IrModule *linked)
{
    int count = linked->funcs.at[0]->params.count;
    Guard guard = {NEW_ARRAY(arena, GuardParam, count), count};
    for (int i = 0; i < count; i++) guard.params[i] = (GuardParam){RANGE_ANY, 1, 0};
    return guard;
}

Guard guard_for(Arena *arena, const IrModule *linked, const IrLimits *limits, const IrArg *args,
                const Guard *earlier)
{
    const IrFunc *kernel = linked->funcs.at[0];
    const bool *is_size = size_variables_find(arena, linked);
    const bool *is_count = size_variables_find_counts(arena, linked);
    Guard guard = guard_general(arena, linked);
    int useful_alignment = limits->execution == IR_THREADS ? 0 : limits->vector_bytes;
    for (int i = 0; i < guard.count; i++) {
        const IrVar *param = kernel->params.at[i];
        GuardParam *promise = &guard.params[i];
        int64_t value = args[i].value.i;
        if (param->type.scalar == IR_PTR) {
            int wanted = earlier ? earlier->params[i].align_bytes : useful_alignment;
            promise->align_bytes = wanted && value % wanted == 0 ? wanted : 1;
            promise->buffer = buffer_number(kernel, args, i);
        } else if (ir_is_integer(param->type) && is_size[param->id]) {
            Range seen = earlier ? earlier->params[i].range : (Range){value, value};
            seen = (Range){min64(seen.least, value), max64(seen.most, value)};
            promise->range = widened(seen, param->type);
            promise->range.most = min64(promise->range.most,
                                        ceiling_in_local_memory(kernel, param, seen.most, limits));
        } else if (ir_is_signed(param->type) && is_count[param->id]) {
            promise->range = value > 1 ? (Range){2, INT64_MAX} : (Range){value, value};
        }
    }
    return guard;
}

Guard guard_for_any_size(Arena *arena, const IrModule *linked, const IrLimits *limits,
                         const IrArg *args, IrArg **typical)
{
    enum { USUAL_SIZE = 100, USUAL_BYTES = 1 << 24 };
    Guard guard = guard_for(arena, linked, limits, args, NULL);
    *typical = arena_copy(arena, args, (size_t)guard.count * sizeof *args);
    for (int i = 0; i < guard.count; i++) {
        IrType type = linked->funcs.at[0]->params.at[i]->type;
        IrArg *arg = &(*typical)[i];
        if (arg->buffer_address)
            arg->buffer_bytes = arg->value.u - arg->buffer_address + USUAL_BYTES;
        if (!ir_is_integer(type)) continue;
        Range *range = &guard.params[i].range;
        if (range->least == range->most)
            *range = widened((Range){min64(range->least, 0), max64(range->most, 1 << 21)}, type);
        arg->value = ir_integer_value(type.scalar, USUAL_SIZE);
    }
    return guard;
}

bool guard_holds(const Guard *guard, const IrArg *args)
{
    for (int i = 0; i < guard->count; i++) {
        const GuardParam *promise = &guard->params[i];
        int64_t value = args[i].value.i;
        if (value < promise->range.least || value > promise->range.most) return false;
        if (value & (promise->align_bytes - 1)) return false;
        if (!promise->buffer) continue;
        if (!has_known_buffer(&args[i])) return false;
        for (int j = 0; j < i; j++) {
            int other = guard->params[j].buffer;
            if (other && other != promise->buffer && same_buffer(&args[i], &args[j])) return false;
        }
    }
    return true;
}

/* A parameter with a single value stays in the list. The simplifier replaces its uses by that
 * value. */
static void specialise(IrVar *param, const GuardParam *promise, const IrArg *arg)
{
    if (param->type.scalar == IR_PTR) {
        param->buffer = promise->buffer;
        param->align_bytes = promise->align_bytes > 1 ? promise->align_bytes : 0;
        int64_t left_bytes = (int64_t)(arg->buffer_address + arg->buffer_bytes - arg->value.u);
        param->facts.has_typical = arg->buffer_address && left_bytes > 0;
        param->facts.typical = param->facts.has_typical ? left_bytes : 0;
    } else if (ir_is_integer(param->type)) {
        Range whole = range_of_type(param->type);
        param->facts = (IrFacts){.bounded = true,
                                 .least = max64(promise->range.least, whole.least),
                                 .most = min64(promise->range.most, whole.most),
                                 .has_typical = true,
                                 .typical = arg->value.i};
    }
}

void guard_specialise(IrFunc *kernel, const Guard *guard, const IrArg *args)
{
    for (int i = 0; i < guard->count; i++)
        specialise(kernel->params.at[i], &guard->params[i], &args[i]);
}

const char *guard_describe(Arena *arena, const IrModule *linked, const Guard *guard,
                           const IrArg *args)
{
    const bool *is_size = size_variables_find(arena, linked);
    Text text = {arena};
    for (int i = 0; i < guard->count; i++) {
        IrVar param = *linked->funcs.at[0]->params.at[i];
        specialise(&param, &guard->params[i], &args[i]);
        if (param.type.scalar != IR_PTR && !is_size[param.id]) param.facts.typical = 0;
        text_line(&text, "%d %d %" PRId64 " %" PRId64 " %" PRId64, param.buffer, param.align_bytes,
                  param.facts.least, param.facts.most, param.facts.typical);
    }
    return text_string(&text);
}

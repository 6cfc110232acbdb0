/* Runs instructions: control flow, calls, and the items of a group.
 *
 * A task is one line of execution. An item loop that may reach a barrier forks a task for each
 * item, and runs each in turn up to the barrier. If that loop is itself within an item, the task
 * that forked waits there too, so that the items of all dimensions meet. */
#include "ir/interp/machine.h"

#include "ir/traps.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CALL_DEPTH = 100000, MAX_FORK_DEPTH = 32, MAX_FORKED_ITEMS = 1 << 16 };

typedef struct Frame {
    struct Frame *caller;
    const Instruction *call;
    int slot_count;
    int array_base; /* where its arrays start among the task's */
    Slot slots[];
} Frame;

typedef enum Outcome { RUNNING, FINISHED, WAITING, FAILED } Outcome;

typedef struct Task {
    Arena *arena;
    const Instruction *next;
    Frame *frame, *first_frame;
    int depth;
    LIST(uint64_t) arrays;
    const Instruction *barrier; /* where it is WAITING */
    LIST(ConcurrentLoop)
    paused_levels; /* the concurrent loops that it was inside when it began to wait */
    /* The tasks that its current DO_FORK has made; they share an arena. */
    struct Task *items;
    int item_count;
    bool has_finished;
} Task;

static const Instruction *instruction_at(const Machine *m, int index)
{
    return &m->code->instructions.at[index];
}

static bool push_frame(Machine *m, Task *t, const Slot *first_slots, int count, int slot_count)
{
    Frame *frame = calloc(1, sizeof(Frame) + (size_t)slot_count * sizeof(Slot));
    if (!frame)
        return error_coded(m->err, ERROR_HOST_MEMORY,
                           "the interpreter is out of memory for variables");
    *frame = (Frame){t->frame, .slot_count = slot_count, .array_base = t->arrays.count};
    if (count) memcpy(frame->slots, first_slots, (size_t)count * sizeof(Slot));
    if (!t->frame) t->first_frame = frame;
    t->frame = frame;
    t->depth++;
    return true;
}

static void release_arrays(Machine *m, Task *t, int keep)
{
    while (t->arrays.count > keep && t->arrays.count > 0)
        ir_memory_release(m->memory, t->arrays.at[--t->arrays.count]);
}

static void pop_frame(Machine *m, Task *t)
{
    Frame *frame = t->frame;
    release_arrays(m, t, frame->array_base);
    t->frame = frame->caller;
    free(frame);
    t->depth--;
}

static void end_task(Machine *m, Task *t);

static void end_items(Machine *m, Task *t)
{
    for (int i = 0; i < t->item_count; i++) end_task(m, &t->items[i]);
    if (t->items) arena_free(t->items[0].arena);
    t->items = NULL;
    t->item_count = 0;
}

static void end_task(Machine *m, Task *t)
{
    end_items(m, t);
    while (t->frame) pop_frame(m, t);
}

static bool call(Machine *m, Task *t, const Instruction *call)
{
    const Routine *routine = &m->code->routines[call->target];
    if (t->depth >= MAX_CALL_DEPTH)
        return error_at(m->err, call->node->place,
                        "calls are nested more than %d deep; check that the recursion ends",
                        MAX_CALL_DEPTH);
    if (!push_frame(m, t, &m->slots[call->in[0]], call->count, routine->slot_count)) return false;
    t->frame->call = call;
    t->next = instruction_at(m, routine->entry);
    m->slots = t->frame->slots;
    return true;
}

static Outcome leave_function(Machine *m, Task *t, const Instruction *leave)
{
    const Instruction *call = t->frame->call;
    if (!call) return FINISHED;
    Slot *outer = t->frame->caller->slots;
    for (int lane = 0; call->node->var && lane < call->node->var->type.lanes; lane++)
        outer[call->out + lane] = m->slots[leave->in[0] + lane];
    pop_frame(m, t);
    m->slots = outer;
    t->next = call + 1;
    return RUNNING;
}

static bool new_array(Machine *m, Task *t, const Instruction *array)
{
    const Slot *count = machine_operand(m, array->in[0]);
    const IrVar *var = array->node->var;
    if (count->undefined) return machine_report_undefined(m, array, count, "is an array's length");
    if (count->value.u >= REGION_MIDDLE)
        return error_at(m->err, array->node->place, "'%s' cannot have %" PRId64 " elements",
                        var->name, count->value.i);
    uint64_t address, size_bytes = count->value.u * (uint64_t)ir_size_bytes(var->element);
    if (!memory_add(m->memory, REGION_ARRAY, size_bytes, &address, m->err)) return false;
    LIST_PUSH(t->arena, t->arrays, address);
    m->slots[array->out] = (Slot){.value = ir_integer_value(IR_PTR, address)};
    return true;
}

static void geometry(Machine *m, const Instruction *query)
{
    IrOp op = query->node->op;
    IrRole role = op == IR_GROUP_ID || op == IR_GROUP_COUNT ? IR_GROUP : IR_ITEM;
    bool wants_count = op == IR_GROUP_COUNT || op == IR_ITEM_COUNT;
    int64_t answer = wants_count, dimension = 0;
    for (int i = m->levels.count - 1; i >= 0; i--) {
        const ConcurrentLoop *level = &m->levels.at[i];
        if (level->loop->role == role && dimension++ == query->node->number)
            answer = wants_count ? level->count : level->position;
    }
    m->slots[query->out] = (Slot){.value = ir_integer_value(IR_I64, (uint64_t)answer)};
}

static bool is_concurrent(const IrNode *loop)
{
    return loop->role != IR_SEQUENTIAL && loop->role != IR_UNROLLED;
}

static void push_level(Machine *m, const IrNode *loop, int64_t position, int64_t count)
{
    uint64_t now = ++m->memory->time;
    LIST_PUSH(m->arena, m->levels, {now, now, loop, position, count});
}

static void next_iteration(Machine *m)
{
    ConcurrentLoop *level = &m->levels.at[m->levels.count - 1];
    level->iteration_time = ++m->memory->time;
    level->position++;
}

static bool count_trips(Machine *m, const Instruction *loop, uint64_t *trips)
{
    const Slot *first = &m->slots[loop->out], *end = &m->slots[loop->in[0]];
    bool runs =
        ir_is_signed(loop->type) ? first->value.i < end->value.i : first->value.u < end->value.u;
    *trips = runs ? end->value.u - first->value.u : 0;
    if (!first->undefined && !end->undefined) return true;
    return machine_report_undefined(m, loop, first->undefined ? first : end, "bounds this loop");
}

static bool enter_loop(Machine *m, Task *t, const Instruction *loop)
{
    uint64_t trips;
    if (!count_trips(m, loop, &trips)) return false;
    if (!trips)
        t->next = instruction_at(m, loop->target);
    else if (is_concurrent(loop->node))
        push_level(m, loop->node, 0, (int64_t)trips);
    return true;
}

static void repeat_loop(Machine *m, Task *t, const Instruction *loop)
{
    bool again = ++m->slots[loop->out].value.u != m->slots[loop->in[0]].value.u;
    if (again) t->next = instruction_at(m, loop->target);
    if (!is_concurrent(loop->node)) return;
    if (again)
        next_iteration(m);
    else
        m->levels.count--;
}

/* Each item gets a copy of the frame: it can set nothing outside the loop but reductions. */
static bool fork_items(Machine *m, Task *t, const Instruction *fork)
{
    uint64_t trips;
    if (!count_trips(m, fork, &trips)) return false;
    if (trips > MAX_FORKED_ITEMS || m->fork_depth >= MAX_FORK_DEPTH)
        return error_at(m->err, fork->node->place,
                        "too many items meet at a barrier; the interpreter takes %d",
                        MAX_FORKED_ITEMS);
    if (!trips) return true;
    Arena *arena = arena_new();
    t->items = NEW_ARRAY(arena, Task, trips);
    t->item_count = (int)trips;
    for (int i = 0; i < t->item_count; i++) t->items[i] = (Task){arena, .next = fork + 1};
    for (int i = 0; i < t->item_count; i++) {
        Task *item = &t->items[i];
        if (!push_frame(m, item, m->slots, t->frame->slot_count, t->frame->slot_count))
            return false;
        item->frame->array_base = -fork->count;
        item->frame->slots[fork->out].value.u += (uint64_t)i;
    }
    return true;
}

static void hand_over_reductions(Machine *m, const IrNode *loop, Frame *to, const Frame *from)
{
    LIST_FOR (r, loop->reductions) {
        Operand at = m->code->operands[r->var->id];
        memcpy(&to->slots[at], &from->slots[at], r->var->type.lanes * sizeof(Slot));
    }
}

static Outcome report_divergence(Machine *m, const Instruction *barrier, const Instruction *other)
{
    error_at(m->err, barrier->node->place, "only some items of the group reach this barrier");
    if (other)
        error_note(m->err, "others wait at line %d", other->node->place.line);
    else
        error_note(m->err, "others have finished");
    error_note(m->err, "move it out of the code that depends on the item");
    return FAILED;
}

/* Whether items at these two barriers can continue together. A loose barrier (`barrier among` in
 * docs/ir.md), which has an operand, matches any other loose barrier. */
static bool can_meet(const Instruction *barrier, const Instruction *other)
{
    return barrier == other || (barrier->node->kids.count && other->node->kids.count);
}

static Outcome resume(Machine *m, Task *t);

/* Runs every item up to its next barrier or its end. */
static Outcome run_phase(Machine *m, Task *t, const Instruction *fork)
{
    push_level(m, fork->node, 0, t->item_count);
    t->barrier = NULL;
    bool some_have_finished = false;
    for (int i = 0; i < t->item_count; i++, next_iteration(m)) {
        Task *item = &t->items[i];
        if (item->has_finished) continue;
        hand_over_reductions(m, fork->node, item->first_frame, t->frame);
        if (resume(m, item) == FAILED) return FAILED;
        hand_over_reductions(m, fork->node, t->frame, item->first_frame);
        some_have_finished |= item->has_finished = !item->barrier;
        if (!t->barrier) t->barrier = item->barrier;
        if (item->barrier && !can_meet(item->barrier, t->barrier))
            return report_divergence(m, t->barrier, item->barrier);
        if (some_have_finished && t->barrier && !t->barrier->node->kids.count)
            return report_divergence(m, t->barrier, NULL);
    }
    m->levels.count--;
    return t->barrier ? WAITING : FINISHED;
}

static Outcome run_items(Machine *m, Task *t, const Instruction *fork)
{
    if (!t->items && !fork_items(m, t, fork)) return FAILED;
    bool is_outermost = m->fork_depth++ == 0;
    Outcome outcome = t->items ? WAITING : FINISHED;
    while (outcome == WAITING) {
        outcome = run_phase(m, t, fork);
        if (!is_outermost) break;
    }
    m->fork_depth--;
    m->slots = t->frame->slots;
    t->next = outcome == WAITING ? fork : instruction_at(m, fork->target);
    if (outcome != FINISHED) return outcome;
    end_items(m, t);
    return RUNNING;
}

static bool branch(Machine *m, Task *t, const Instruction *branch)
{
    const Slot *condition = machine_operand(m, branch->in[0]);
    if (condition->undefined && branch->node->op == IR_IF)
        return machine_report_undefined(m, branch, condition, "decides this branch");
    if (!condition->value.u) t->next = instruction_at(m, branch->target);
    return true;
}

static void move(Machine *m, const Instruction *move)
{
    const Slot *in = machine_operand(m, move->in[0]);
    for (int lane = 0; lane < move->type.lanes; lane++) m->slots[move->out + lane] = in[lane];
}

static Outcome step(Machine *m, Task *t)
{
    const Instruction *now = t->next++;
    bool ok = true;
    switch (now->opcode) {
    case DO_APPLY: ok = machine_apply(m, now); break;
    case DO_REPACK: machine_repack(m, now); break;
    case DO_ANY: machine_any(m, now); break;
    case DO_MOVE: move(m, now); break;
    case DO_CHECK_SELECT:
        if (machine_operand(m, now->in[0])->undefined)
            machine_undefine(m, now, machine_operand(m, now->in[0]));
        break;
    case DO_UNDEFINE: machine_undefine(m, now, NULL); break;
    case DO_GEOMETRY: geometry(m, now); break;
    case DO_LOAD:
    case DO_STORE: ok = machine_access(m, now); break;
    case DO_ARRAY: ok = new_array(m, t, now); break;
    case DO_RELEASE: release_arrays(m, t, t->frame->array_base + now->count); break;
    case DO_JUMP: t->next = instruction_at(m, now->target); break;
    case DO_BRANCH: ok = branch(m, t, now); break;
    case DO_ENTER: ok = enter_loop(m, t, now); break;
    case DO_NEXT: repeat_loop(m, t, now); break;
    case DO_FORK: return run_items(m, t, now);
    case DO_JOIN: return FINISHED;
    case DO_BARRIER:
        if (!m->fork_depth) break;
        t->barrier = now;
        return WAITING;
    case DO_CALL: ok = call(m, t, now); break;
    case DO_RETURN: return leave_function(m, t, now);
    case DO_PRINT: ok = machine_print(m, now); break;
    case DO_TRAP: ok = ir_trap_error(m->err, now->node->place, now->node->text); break;
    }
    return ok ? RUNNING : FAILED;
}

static Outcome resume(Machine *m, Task *t)
{
    int outer_levels = m->levels.count;
    LIST_FOR (level, t->paused_levels) push_level(m, level->loop, level->position, level->count);
    t->paused_levels.count = 0;
    t->barrier = NULL;
    m->slots = t->frame->slots;

    Outcome outcome;
    do outcome = step(m, t);
    while (outcome == RUNNING);

    for (int i = outer_levels; i < m->levels.count; i++)
        LIST_PUSH(t->arena, t->paused_levels, m->levels.at[i]);
    m->levels.count = outer_levels;
    return outcome;
}

static bool pass_arguments(Machine *m, Frame *frame, const IrFunc *kernel, const IrArg *args)
{
    for (int i = 0; i < kernel->params.count; i++) {
        const IrVar *param = kernel->params.at[i];
        frame->slots[i].value = ir_value_from_bytes(param->type.scalar, &args[i].value);
        if (param->align_bytes && args[i].value.u % (uint64_t)param->align_bytes)
            return error_at(m->err, kernel->place,
                            "'%s' is not aligned to the %d bytes that it promises", param->name,
                            param->align_bytes);
    }
    return true;
}

bool ir_interpret(const IrCode *code, const IrFunc *kernel, const IrArg *args, Error *err)
{
    const Routine *routine = &code->routines[code_routine_index(code, kernel)];
    Machine m = {arena_new(), code, code->memory, err};
    Task task = {m.arena, .next = instruction_at(&m, routine->entry)};
    bool ok = push_frame(&m, &task, NULL, 0, routine->slot_count) &&
              pass_arguments(&m, task.frame, kernel, args) && resume(&m, &task) == FINISHED;
    end_task(&m, &task);
    arena_free(m.arena);
    return ok;
}

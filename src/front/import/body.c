/* Writes a function's graph as ifs, loops and exits from labelled blocks.
 *
 * A follower is written after a labelled block that holds all jumps to it. Throughout, `next` is
 * the block that control comes to by running off the end of the code being written, so a jump there
 * needs no statement. Each function returns whether control may run off that end. */
#include "front/import/body.h"

#include "front/syntax/token.h"

#include <string.h>

/* Beyond this depth, a branch exits rather than runs off its end, so that the other need not be
 * nested. */
enum { DEEPEST_BRANCH = 64 };

static bool write_tree(Lower *l, Block *block, Block *next);

static void splice(Lower *l, const IrNode *block)
{
    LIST_FOR (statement, block->kids) lower_emit(l, *statement);
}

/* Closes a block to whose label code may have exited. */
static void close_labelled(Lower *l, IrNode *outer, IrVar *label)
{
    IrNode *block = lower_enter(l, outer);
    block->var = label;
    if (label)
        lower_emit(l, block);
    else
        splice(l, block);
}

static void exit_to(Lower *l, IrVar **label, const char *name)
{
    if (!*label) *label = ir_label_new(l->b, name);
    lower_emit(l, ir_statement(l->b, IR_EXIT, *label, NULL));
}

/* ---- Edges ---- */

/* The phis change all at once, so a new value that reads one of them is computed first. */
static void set_phis(Lower *l, Edge edge)
{
    LlvmValues phis = graph_phis(&l->body->graph, edge);
    IrNodes sets = {0};
    LIST_FOR (phi, phis) {
        LLVMValueRef source = llvm_incoming(*phi, edge.from);
        Slot *target = phis_leader(slot_of(l, *phi)), *given = slot_of(l, source);
        if (values_is_undefined(source) || (given && phis_leader(given) == target)) continue;
        IrNodes parts = values_parts(l, source, signs_of_value(l, *phi));
        for (int i = 0; i < parts.count; i++) {
            IrVar *var = target->vars.at[i];
            IrNode *value = lower_cast(l, var->type, parts.at[i]);
            LIST_FOR (earlier, sets)
                if (ir_mentions(value, (*earlier)->var)) value = lower_pin(l, var->name, value);
            LIST_PUSH(l->arena, sets, ir_statement(l->b, IR_SET, var, value));
        }
    }
    LIST_FOR (set, sets) lower_emit(l, *set);
}

static bool is_jump(const Block *from, const Block *to)
{
    return to->is_follower || to->number <= from->number;
}

static bool write_jump(Lower *l, const Block *from, Block *to, const Block *next)
{
    bool repeats = to != &l->body->end && to->number <= from->number;
    to->is_reached = true;
    if (to == next) return true;
    if (repeats)
        exit_to(l, &to->repeat_label, "continue");
    else
        exit_to(l, &to->label,
                to == &l->body->end                 ? "return"
                : !graph_is_in_loop(to, from->loop) ? "break"
                                                    : "skip");
    return false;
}

static void write_return(Lower *l, const Block *block)
{
    Body *body = l->body;
    LLVMValueRef value = LLVMGetOperand(block->terminator, 0);
    IrNodes parts = import_parts(l, value, SIGN_EITHER);
    if (!body->is_whole) {
        for (int i = 0; i < parts.count; i++)
            lower_emit(l, ir_statement(l->b, IR_SET, body->results.at[i],
                                       lower_cast(l, body->results.at[i]->type, parts.at[i])));
    } else if (l->func->result.scalar == IR_VOID) {
        if (parts.count)
            memory_write(l, ir_use(l->b, l->func->params.at[0]), LLVMTypeOf(value), 0, parts);
    } else {
        lower_emit(
            l, ir_statement(l->b, IR_RETURN, NULL, lower_cast(l, l->func->result, parts.at[0])));
    }
}

static bool write_end(Lower *l, const Block *block, const Block *next)
{
    IrNodes so_far = l->block->kids;
    if (!LLVMIsAReturnInst(block->terminator)) {
        if (!so_far.count || so_far.at[so_far.count - 1]->op != IR_TRAP)
            lower_trap(l,
                       "__builtin_unreachable was reached, or a function ended without its value");
        return false;
    }
    if (LLVMGetNumOperands(block->terminator)) write_return(l, block);
    if (l->body->is_whole && l->func->result.scalar != IR_VOID) return false;
    return write_jump(l, block, &l->body->end, next);
}

/* ---- Branches ---- */

typedef struct Arm {
    IrNode *code;
    bool runs_off;
} Arm;

static Arm write_arm(Lower *l, Block *from, Edge edge, Block *next)
{
    values_go_to(l, from->terminator);
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    l->body->depth++;
    set_phis(l, edge);
    bool runs_off =
        is_jump(from, edge.to) ? write_jump(l, from, edge.to, next) : write_tree(l, edge.to, next);
    l->body->depth--;
    return (Arm){lower_enter(l, outer), runs_off};
}

static int size_of_arm(const Block *from, int side)
{
    const Block *to = from->edges[side].to;
    return is_jump(from, to) ? 0 : to->dominated_count + 1 + (to->loop == from->loop);
}

/* Whether the branch is an `if` without `else` that ends in a jump, such as an early `return`. That
 * keeps its exit, from which the optimiser learns that the test may compare with a size. */
static bool leaves_early(const Block *from)
{
    Edge rest = from->edges[1];
    LLVMValueRef branch = rest.from ? LLVMGetBasicBlockTerminator(rest.from) : NULL;
    return branch && LLVMIsABranchInst(branch) && LLVMIsConditional(branch) &&
           starts_with(LLVMGetBasicBlockName(LLVMGetSuccessor(branch, 1)), "if.end") &&
           !is_jump(from, from->edges[0].to) && !is_jump(from, rest.to);
}

static void write_if(Lower *l, Place place, IrNode *test, int side, IrNode *taken, IrNode *other)
{
    l->b->place = place;
    bool swaps = other && (!taken->kids.count || (side && other->kids.count));
    if (side != swaps) test = lower_not(l, test);
    lower_emit(l, ir_if(l->b, test, swaps ? other : taken, swaps ? taken : other));
}

/* Writes the branch. If the code of one side can follow it without being nested, returns that side,
 * and otherwise -1 with `runs_off` set. */
static int write_branch(Lower *l, Block *block, Block *next, bool *runs_off)
{
    IrNode *test = values_term(l, block->test, SIGN_EITHER);
    if (test->op == IR_CONST) return !test->value.u;
    Place place = l->b->place;
    if (test->op == IR_VAR && !strcmp(test->var->name, IMPORT_KEPT_TEST)) {
        write_if(l, place, test, 0, write_arm(l, block, block->edges[0], block->edges[1].to).code,
                 NULL);
        return 1;
    }
    bool is_deep = l->body->depth >= DEEPEST_BRANCH, leaves = !is_deep && leaves_early(block);
    int small = !leaves && size_of_arm(block, 1) < size_of_arm(block, 0);
    Arm first = write_arm(l, block, block->edges[small], is_deep || leaves ? NULL : next);
    if (!first.runs_off) {
        write_if(l, place, test, small, first.code, NULL);
        return !small;
    }
    Arm second = write_arm(l, block, block->edges[!small], next);
    if (second.runs_off) {
        write_if(l, place, test, small, first.code, second.code);
    } else {
        write_if(l, place, test, !small, second.code, NULL);
        splice(l, first.code);
    }
    *runs_off = true;
    return -1;
}

/* Writes how the block ends. Returns the block whose code comes right after that, or NULL with
 * `runs_off` set. */
static Block *write_exits(Lower *l, Block *block, Block *next, bool *runs_off)
{
    values_go_to(l, block->terminator);
    if (!block->edge_count) {
        *runs_off = write_end(l, block, next);
        return NULL;
    }
    int side = block->test ? write_branch(l, block, next, runs_off) : 0;
    if (side < 0) return NULL;
    Block *to = block->edges[side].to;
    set_phis(l, block->edges[side]);
    if (!is_jump(block, to)) return to;
    *runs_off = write_jump(l, block, to, next);
    return NULL;
}

/* ---- Blocks and loops ---- */

typedef Block *Writer(Lower *l, Block *block, Block *next, bool *runs_off);

/* Has `write` write the block's part, inside a labelled block for each of the first `count`
 * followers. Returns as write_exits() does. */
static Block *write_followed(Lower *l, Block *block, Writer *write, Blocks followers, int count,
                             Block *next, bool *runs_off)
{
    if (!count) return write(l, block, next, runs_off);
    Block *last = followers.at[count - 1];
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    Block *rest = write_followed(l, block, write, followers, count - 1, last, runs_off);
    if (rest) write_tree(l, rest, last);
    close_labelled(l, outer, last->label);
    *runs_off = false;
    return last->is_reached ? last : NULL;
}

static Block *write_block(Lower *l, Block *block, Block *next, bool *runs_off)
{
    LIST_FOR (slot, block->declared_first) values_declare(l, *slot);
    LIST_FOR (step, block->steps) values_write_step(l, *step);
    LIST_FOR (slot, block->declared_last) values_declare(l, *slot);
    const Term *assumption = block->assumption;
    if (assumption)
        lower_emit(l, ir_statement(l->b, IR_SET, assumption->state,
                                   ir_number(l->b, assumption->state->type, assumption->number)));
    return write_followed(l, block, write_exits, block->followers, block->followers.count, next,
                          runs_off);
}

static Block *write_loop(Lower *l, Block *header, Block *next, bool *runs_off)
{
    values_go_to(l, header->terminator);
    IrNode *loop = ir_loop(l->b, NULL);
    LIST_FOR (from, header->predecessors) {
        Place keyword = (*from)->number < header->number
                            ? (Place){0}
                            : bitcode_loop_place(l->code, (*from)->terminator);
        if (!keyword.file) continue;
        loop->hints = bitcode_hints_at(l->code, keyword);
        if (!ir_name_find(&l->code->system_files, keyword.file)) loop->place = keyword;
    }
    lower_emit(l, loop);
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    Block *rest = write_block(l, header, header, runs_off);
    if (rest) write_tree(l, rest, header);
    close_labelled(l, ir_body(loop), header->repeat_label);
    lower_enter(l, outer);
    *runs_off = false;
    return NULL;
}

static bool write_tree(Lower *l, Block *block, Block *next)
{
    bool runs_off = false;
    while (block)
        block = block->latch ? write_followed(l, block, write_loop, block->loop_followers,
                                              block->loop_followers.count, next, &runs_off)
                             : write_block(l, block, next, &runs_off);
    return runs_off;
}

/* ---- The function ---- */

static void bind_parameters(Lower *l, IrNodes args)
{
    IrNode **arg = args.at;
    for (LLVMValueRef param = LLVMGetFirstParam(l->body->function); param;
         param = LLVMGetNextParam(param)) {
        Slot *slot = NEW(l->arena, Slot);
        slot->value = param;
        for (int i = import_part_types(l, LLVMTypeOf(param)).count; i > 0; i--)
            LIST_PUSH(l->arena, slot->parts, *arg++);
        map_put(l->arena, &l->body->slots, param, slot);
    }
}

IrNodes import_body(Lower *l, LLVMValueRef function, IrNodes args, bool is_whole)
{
    Body *outer_body = l->body, *body = NEW(l->arena, Body);
    *body = (Body){function, graph_of(l, function), .signs.arena = l->arena, .is_whole = is_whole};
    l->body = body;
    values_go_to(l, function);
    bind_parameters(l, args);
    plan_body(l);

    IrNodes results = {0};
    PartTypes types = import_part_types(l, LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    for (int i = 0; !is_whole && i < types.count; i++) {
        LIST_PUSH(l->arena, body->results, lower_variable(l, "result", types.at[i].type, NULL));
        LIST_PUSH(l->arena, results, ir_use(l->b, body->results.at[i]));
    }
    LIST_FOR (state, body->graph.states)
        lower_emit(l, ir_statement(l->b, IR_DECLARE, *state, NULL));
    IrNode *outer = body->preamble = lower_enter(l, ir_block(l->b, NULL));
    write_tree(l, body->graph.blocks.at[0], &body->end);
    close_labelled(l, outer, body->end.label);
    l->body = outer_body;
    return results;
}

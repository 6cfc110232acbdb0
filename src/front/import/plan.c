/* Decides, before any IR is written, how each value is held.
 *
 * A value that is used once, in its own block, is folded into the expression that uses it, provided
 * that nothing in between may change what it reads. That restores the source's trees, which the
 * optimiser matches. Any other value becomes a `let`, or a variable if it is needed outside the
 * scope of a `let`. */
#include "front/import/body.h"

#include "front/syntax/token.h"

#include <limits.h>

/* Well within the IR's limit on depth, which statements count towards as well. */
enum { DEEPEST_TREE = 400 };

typedef LIST(Slot *) Slots;

bool plan_has_no_effect(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMCall:
        return llvm_callee(instruction) && LLVMIsDeclaration(llvm_callee(instruction)) &&
               !bitcode_is_programs_own(llvm_callee(instruction)) &&
               (llvm_call_is_pure(instruction) || import_is_pure_call(instruction));
    case LLVMLoad: return LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
    case LLVMStore:
    case LLVMAlloca:
    case LLVMFence:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMCallBr:
    case LLVMVAArg: return false;
    default: return true;
    }
}

static Slot *slot_for(Lower *l, LLVMValueRef value)
{
    Slot *slot = slot_of(l, value);
    if (slot) return slot;
    slot = NEW(l->arena, Slot);
    *slot = (Slot){value, graph_block_of(&l->body->graph, value), .position = -1};
    if (LLVMIsAAllocaInst(value)) slot->variable_type = memory_variable_type(l, value);
    map_put(l->arena, &l->body->slots, value, slot);
    LIST_PUSH(l->arena, l->body->all_slots, slot);
    return slot;
}

/* ---- Uses ---- */

typedef struct Walk {
    Lower *l;
    Block *block;
    Slots steps; /* by position */
} Walk;

static void note_use(Walk *w, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value)) return;
    Slot *slot = slot_for(w->l, value);
    LIST_PUSH(w->l->arena, slot->users, w->block);
    if (slot->block == w->block) slot->last_use = w->steps.count;
}

static void walk_steps(Walk *w, LlvmValues steps);

static void walk_term(Walk *w, const Term *term)
{
    if (!term) return;
    walk_steps(w, term->steps);
    if (term->value) note_use(w, term->value);

    /* Several tests share a switch's value, so it must not be folded into one of them. */
    if (term->cases.count) note_use(w, term->value);
    walk_term(w, term->test);
    walk_term(w, term->then);
    walk_term(w, term->otherwise);
}

static void walk_steps(Walk *w, LlvmValues steps)
{
    LIST_FOR (step, steps) {
        if (LLVMIsAPHINode(*step))
            walk_term(w, map_get(&w->l->body->graph.choices, *step));
        else
            for (int i = 0; i < LLVMGetNumOperands(*step); i++)
                note_use(w, LLVMGetOperand(*step, (unsigned)i));
        Slot *slot = slot_for(w->l, *step);
        slot->position = w->steps.count;
        LIST_PUSH(w->l->arena, w->steps, slot);
    }
}

static Slots walk_block(Lower *l, Block *block)
{
    Walk w = {l, block};
    walk_steps(&w, block->steps);
    walk_term(&w, block->test);
    if (!block->edge_count && LLVMGetNumOperands(block->terminator))
        note_use(&w, LLVMGetOperand(block->terminator, 0));
    for (int i = 0; i < block->edge_count; i++) {
        LlvmValues phis = graph_phis(&l->body->graph, block->edges[i]);
        LIST_FOR (phi, phis) {
            note_use(&w, llvm_incoming(*phi, block->edges[i].from));
            slot_for(l, *phi);
        }
    }
    return w.steps;
}

/* ---- Folding ---- */

static Slot *variable_at(const Lower *l, LLVMValueRef pointer)
{
    Slot *slot = slot_of(l, pointer);
    return slot && slot->variable_type ? slot : NULL;
}

/* Gives each step the position of the next one that may change what it reads itself. */
static void find_deadlines(Lower *l, Slots steps)
{
    int next_write = INT_MAX, next_of_any_variable = INT_MAX;
    Map next_set = {0};
    for (int i = steps.count - 1; i >= 0; i--) {
        Slot *slot = steps.at[i];
        LLVMValueRef step = slot->value;
        bool is_load = LLVMIsALoadInst(step), is_store = LLVMIsAStoreInst(step);
        Slot *variable =
            is_load || is_store ? variable_at(l, LLVMGetOperand(step, is_store)) : NULL;
        const Slot *set = variable ? map_get(&next_set, variable) : NULL;
        slot->deadline = !is_load                                      ? INT_MAX
                         : !variable                                   ? next_write
                         : set && set->position < next_of_any_variable ? set->position
                                                                       : next_of_any_variable;
        if (is_store && variable)
            map_put(l->arena, &next_set, variable, slot);
        else if (!plan_has_no_effect(step) && !llvm_lifetime_of(step, NULL))
            next_write = i;
        if (starts_with(llvm_callee_name(step), IMPORT_TAKES_PLACES)) next_of_any_variable = i;
    }
}

static void inherit(Slot *slot, const Slot *operand)
{
    if (operand->deadline < slot->deadline) slot->deadline = operand->deadline;
    if (operand->depth >= slot->depth) slot->depth = operand->depth + 1;
}

static void inherit_if_folded(const Lower *l, Slot *slot, LLVMValueRef operand)
{
    const Slot *other = operand ? slot_of(l, operand) : NULL;
    if (other && other->is_folded) inherit(slot, other);
}

static void inherit_from_term(const Lower *l, Slot *slot, const Term *term)
{
    if (!term) return;
    LIST_FOR (step, term->steps) inherit(slot, slot_of(l, *step));
    inherit_if_folded(l, slot, term->value);
    inherit_from_term(l, slot, term->test);
    inherit_from_term(l, slot, term->then);
    inherit_from_term(l, slot, term->otherwise);
}

/* The address in `a[i] += x` is written out twice, as the source means it. */
static bool is_updated_address(const Slot *slot)
{
    if (!LLVMIsAGetElementPtrInst(slot->value) || slot->users.count != 2) return false;
    FOR_USES (use, slot->value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsALoadInst(user) && !LLVMIsAStoreInst(user) && !llvm_callee(user)) return false;
    }
    return true;
}

static bool can_fold(const Lower *l, const Slot *slot)
{
    if (slot->users.count != 1 && !is_updated_address(slot)) return false;
    LIST_FOR (user, slot->users)
        if (*user != slot->block) return false;
    return slot->last_use <= slot->deadline && slot->depth < DEEPEST_TREE &&
           plan_has_no_effect(slot->value) && import_is_one_part(LLVMTypeOf(slot->value)) &&
           !variables_name_of(l->code, slot->value).is_from_source;
}

static void fold(Lower *l, Slots steps)
{
    find_deadlines(l, steps);
    LIST_FOR (each, steps) {
        Slot *slot = *each;
        if (LLVMIsAPHINode(slot->value))
            inherit_from_term(l, slot, map_get(&l->body->graph.choices, slot->value));
        else
            for (int i = 0; i < LLVMGetNumOperands(slot->value); i++)
                inherit_if_folded(l, slot, LLVMGetOperand(slot->value, (unsigned)i));
        slot->is_folded = can_fold(l, slot);
    }
}

/* ---- Declarations ---- */

/* The last block whose scope holds both `first` and all the users. */
static Block *home_of(Block *first, Blocks users)
{
    Block *home = first;
    LIST_FOR (user, users) home = graph_common_dominator(home, *user);
    for (Block *loop = home->loop; loop; loop = loop->outer) {
        /* A jump through a dispatcher repeats its loop, which must not lose a value. */
        bool is_left = loop->is_dispatcher && (home != first || first == loop);
        LIST_FOR (user, users) is_left |= !graph_is_in_loop(*user, loop);
        if (is_left && graph_is_in_loop(home, loop)) home = loop->dominator;
    }
    return home;
}

static void declare_in(Lower *l, Block *home, Slot *slot, bool at_start)
{
    if (at_start)
        LIST_PUSH(l->arena, home->declared_first, slot);
    else
        LIST_PUSH(l->arena, home->declared_last, slot);
}

/* The first step of the block that uses the `alloca`, other than to start its life. */
static Slot *first_use_in(const Lower *l, const Block *block, LLVMValueRef alloca)
{
    Slot *first = NULL;
    FOR_USES (use, alloca) {
        Slot *user = slot_of(l, LLVMGetUser(use));
        if (user && user->block == block && !llvm_lifetime_of(user->value, NULL) &&
            (!first || user->position < first->position))
            first = user;
    }
    return first;
}

static void place_alloca(Lower *l, Slot *slot)
{
    Slot *start = slot;
    bool starts;
    FOR_USES (use, slot->value) {
        Slot *user = slot_of(l, LLVMGetUser(use));
        if (user && llvm_lifetime_of(user->value, &starts) && starts) start = user;
    }
    Block *home = home_of(start->block, slot->users);
    const Slot *first = first_use_in(l, home, slot->value);
    bool is_sized_here = !LLVMIsAConstantInt(LLVMGetOperand(slot->value, 0));
    if (is_sized_here && home != slot->block) {
        values_go_to(l, slot->value);
        lower_fail(l, l->b->place,
                   "an array of variable length cannot outlive the loop that makes it; declare it "
                   "before the loop");
    }
    if (is_sized_here)
        slot->declared_by = slot->value;
    else if (home != start->block || (first && first->position < start->position))
        declare_in(l, home, slot, first || home == start->block);
    else if (first && slot->variable_type && LLVMIsAStoreInst(first->value))
        slot->declared_by = first->value;
    else
        slot->declared_by = start->value;
}

static void place_phis(Lower *l)
{
    Graph *g = &l->body->graph;
    phis_coalesce(l);
    LIST_FOR (each, l->body->all_slots) {
        Slot *leader = phis_leader(*each);
        if (leader != *each)
            LIST_FOR (user, (*each)->users) LIST_PUSH(l->arena, leader->users, *user);
    }
    LIST_FOR (block, g->blocks)
        for (int i = 0; i < (*block)->edge_count; i++) {
            LlvmValues phis = graph_phis(g, (*block)->edges[i]);
            LIST_FOR (phi, phis) {
                Slot *leader = phis_leader(slot_of(l, *phi));
                LIST_PUSH(l->arena, leader->users, *block);
                LIST_PUSH(l->arena, leader->users, slot_of(l, *phi)->block);
            }
        }
}

static void place(Lower *l, Slot *slot)
{
    if (!slot->users.count || slot->leader || slot->is_folded) return;
    if (LLVMIsAAllocaInst(slot->value)) {
        place_alloca(l, slot);
        return;
    }
    Block *home = home_of(slot->block, slot->users);
    if (home != slot->block) declare_in(l, home, slot, false);
}

void plan_body(Lower *l)
{
    Blocks blocks = l->body->graph.blocks;
    Slots *steps = NEW_ARRAY(l->arena, Slots, blocks.count);
    for (int i = 0; i < blocks.count; i++) steps[i] = walk_block(l, blocks.at[i]);
    for (int i = 0; i < blocks.count; i++) fold(l, steps[i]);
    place_phis(l);
    LIST_FOR (slot, l->body->all_slots) place(l, *slot);
}

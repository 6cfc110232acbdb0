/* LLVM splits a member of a struct that changes in loops into one phi for each place where paths
 * meet. This joins them into one variable again, so that a sum in nested loops is still a sum into
 * one variable. Two phis can share a variable unless one is set while the other is still needed. */
#include "front/import/body.h"

/* Liveness takes time for each phi and each block, so huge functions keep their copies. */
enum { MOST_WORK = 1 << 24 };

typedef struct Group {
    LIST(Slot *) members;
    bool *is_live; /* at the start of each block, by its number */
} Group;

static bool is_variable_phi(const Slot *slot)
{
    return slot && LLVMIsAPHINode(slot->value) && slot->position < 0;
}

static Group *group_of(Lower *l, Map *groups, Slot *slot)
{
    Group *group = map_get(groups, slot);
    if (group) return group;
    group = NEW(l->arena, Group);
    map_put(l->arena, groups, slot, group);
    LIST_PUSH(l->arena, group->members, slot);
    group->is_live = NEW_ARRAY(l->arena, bool, l->body->graph.blocks.count);
    group->is_live[slot->block->number] = true;
    Blocks open = {0};
    LIST_FOR (user, slot->users) LIST_PUSH(l->arena, open, *user);
    while (open.count) {
        Block *block = open.at[--open.count];
        if (group->is_live[block->number]) continue;
        group->is_live[block->number] = true;
        LIST_FOR (from, block->predecessors) LIST_PUSH(l->arena, open, *from);
    }
    return group;
}

static bool is_set_while_live(const Group *set, const Group *live)
{
    LIST_FOR (member, set->members)
        if (live->is_live[(*member)->block->number]) return true;
    return false;
}

static void try_to_join(Lower *l, Map *groups, Slot *first, Slot *second)
{
    if (first == second) return;
    Group *a = group_of(l, groups, first), *b = group_of(l, groups, second);
    if (is_set_while_live(a, b) || is_set_while_live(b, a)) return;
    LIST_FOR (member, b->members) LIST_PUSH(l->arena, a->members, *member);
    for (int i = 0; i < l->body->graph.blocks.count; i++) a->is_live[i] |= b->is_live[i];
    second->leader = first;
}

void phis_coalesce(Lower *l)
{
    const Body *body = l->body;
    int64_t work = 0;
    LIST_FOR (slot, body->all_slots) work += is_variable_phi(*slot) ? body->graph.blocks.count : 0;

    /* Behind a dispatcher, a phi is set on the way to its block rather than on entering it. */
    if (work > MOST_WORK || body->graph.states.count) return;
    Map groups = {0};
    LIST_FOR (slot, body->all_slots) {
        if (!is_variable_phi(*slot)) continue;
        for (unsigned i = 0; i < LLVMCountIncoming((*slot)->value); i++) {
            Slot *source = slot_of(l, LLVMGetIncomingValue((*slot)->value, i));
            if (is_variable_phi(source))
                try_to_join(l, &groups, phis_leader(source), phis_leader(*slot));
        }
    }
}

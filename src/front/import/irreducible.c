/* Gives each loop a single entry. Where a `goto` or a `case` leads into the middle of one, every
 * jump to one of its entries notes which it means, and goes to a new header that dispatches on
 * that. */
#include "front/import/graph.h"

/* A block that control jumps back to, though it need not have come through there. */
static Block *find_side_entry(const Graph *g)
{
    LIST_FOR (block, g->blocks)
        LIST_FOR (from, (*block)->predecessors)
            if ((*from)->number >= (*block)->number &&
                graph_common_dominator(*from, *block) != *block)
                return *block;
    return NULL;
}

/* Marks, by their numbers, the blocks that `start` reaches or that reach it, without leaving those
 * that its dominator dominates. */
static bool *reach(Graph *g, Block *start, bool forwards)
{
    Arena *arena = g->l->arena;
    bool *reached = NEW_ARRAY(arena, bool, g->blocks.count);
    Block *fence = start->dominator;
    Blocks open = {0};
    LIST_PUSH(arena, open, start);
    while (open.count) {
        Block *block = open.at[--open.count];
        if (reached[block->number] || block == fence ||
            graph_common_dominator(block, fence) != fence)
            continue;
        reached[block->number] = true;
        for (int i = 0; i < (forwards ? block->edge_count : block->predecessors.count); i++)
            LIST_PUSH(arena, open, forwards ? block->edges[i].to : block->predecessors.at[i]);
    }
    return reached;
}

static Blocks entries_of_cycle(Graph *g, Block *member)
{
    const bool *after = reach(g, member, true), *before = reach(g, member, false);
    Blocks entries = {0};
    LIST_FOR (block, g->blocks) {
        bool is_entered = false;
        LIST_FOR (from, (*block)->predecessors)
            is_entered |= !after[(*from)->number] || !before[(*from)->number];
        if (is_entered && after[(*block)->number] && before[(*block)->number])
            LIST_PUSH(g->l->arena, entries, *block);
    }
    return entries;
}

static void redirect(Graph *g, Block *entry, Term *state, Block *header)
{
    LIST_FOR (from, entry->predecessors)
        for (int i = 0; i < (*from)->edge_count; i++) {
            if ((*from)->edges[i].to != entry) continue;
            Block *detour = graph_new_block(g, *from);
            detour->assumption = state;
            detour->edges[detour->edge_count++] = (Edge){header};
            (*from)->edges[i].to = detour;
        }
}

static void add_dispatcher(Graph *g, Blocks entries)
{
    IrVar *state = ir_var_new(g->l->b, "entry", IR_VAR_MUTABLE, ir_type(IR_I32));
    LIST_PUSH(g->l->arena, g->states, state);
    Block *header = graph_new_block(g, entries.at[0]), *tester = header;
    header->is_dispatcher = true;
    for (int i = 0; i < entries.count; i++) {
        Term *is_meant = graph_term(g, (Term){TERM_STATE, .state = state, .number = i});
        redirect(g, entries.at[i], is_meant, header);
        tester->edges[tester->edge_count++] = (Edge){entries.at[i]};
        if (i + 1 == entries.count) break;
        tester->test = is_meant;
        tester->edges[tester->edge_count++] = (Edge){graph_new_block(g, header)};
        tester = tester->edges[1].to;
    }
}

void graph_make_reducible(Graph *g)
{
    for (Block *entry; (entry = find_side_entry(g)); graph_order(g, g->blocks.at[0]))
        add_dispatcher(g, entries_of_cycle(g, entry));
}

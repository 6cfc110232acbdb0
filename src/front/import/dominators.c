/* Orders the blocks, and finds their dominators and loops. From those it follows where each block
 * is written, by the method of Ramsey, "Beyond Relooper" (2022): a block with one way in stands in
 * the branch that leads to it, and any other follows the branches of its dominator. */
#include "front/import/graph.h"

Block *graph_common_dominator(Block *a, Block *b)
{
    while (a != b) {
        if (a->number > b->number)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

/* The later successor in the source is visited first, so that the order follows the source. */
static Blocks post_order(Graph *g, Block *entry)
{
    Arena *arena = g->l->arena;
    Blocks path = {0}, order = {0};
    LIST_PUSH(arena, path, entry);
    entry->number = 0;
    while (path.count) {
        Block *block = path.at[path.count - 1], *next = NULL;
        for (int i = 0; i < block->edge_count; i++) {
            Block *to = block->edges[i].to;
            if (to->number < 0 && (!next || to->layout >= next->layout)) next = to;
        }
        if (next) {
            next->number = 0;
            LIST_PUSH(arena, path, next);
        } else {
            LIST_PUSH(arena, order, path.at[--path.count]);
        }
    }
    return order;
}

/* Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001). */
static void find_dominators(Graph *g)
{
    g->blocks.at[0]->dominator = g->blocks.at[0];
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 1; i < g->blocks.count; i++) {
            Block *block = g->blocks.at[i], *common = NULL;
            LIST_FOR (from, block->predecessors)
                if ((*from)->dominator)
                    common = common ? graph_common_dominator(common, *from) : *from;
            changed |= common != block->dominator;
            block->dominator = common;
        }
    }
    for (int i = g->blocks.count - 1; i > 0; i--)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the entry reaches each block
        g->blocks.at[i]->dominator->dominated_count += g->blocks.at[i]->dominated_count + 1;
}

void graph_order(Graph *g, Block *entry)
{
    LIST_FOR (block, g->blocks) (*block)->number = -1;
    Blocks order = post_order(g, entry);
    g->blocks.count = 0;
    for (int i = order.count - 1; i >= 0; i--) {
        Block *block = order.at[i];
        block->number = g->blocks.count;
        block->predecessors.count = block->dominated_count = 0;
        block->dominator = NULL;
        LIST_PUSH(g->l->arena, g->blocks, block);
    }
    LIST_FOR (block, g->blocks)
        for (int i = 0; i < (*block)->edge_count; i++)
            LIST_PUSH(g->l->arena, (*block)->edges[i].to->predecessors, *block);
    find_dominators(g);
}

/* ---- Loops ---- */

bool graph_is_in_loop(const Block *block, const Block *header)
{
    const Block *loop = block->loop;
    while (loop && loop != header) loop = loop->outer;
    return loop == header;
}

/* Inner loops must have been found first. */
static void find_natural_loop(Graph *g, Block *header)
{
    Blocks open = {0};
    LIST_FOR (from, header->predecessors) {
        if ((*from)->number < header->number) continue;
        if (!header->latch || (*from)->layout > header->latch->layout) header->latch = *from;
        LIST_PUSH(g->l->arena, open, *from);
    }
    if (header->latch) header->loop = header;
    while (open.count) {
        Block *block = open.at[--open.count];
        if (block->loop) {
            for (block = block->loop; block->outer;) block = block->outer;
            if (block == header) continue;
            block->outer = header;
        } else {
            block->loop = header;
        }
        LIST_FOR (from, block->predecessors) LIST_PUSH(g->l->arena, open, *from);
    }
}

/* Code that leads out of a loop, as before a `break`, is no part of the cycle. It is still written
 * inside the loop if the source has it there. */
static void keep_where_written(Block *block)
{
    Block **loop = block->latch ? &block->outer : &block->loop, *common = block->dominator->loop;
    LIST_FOR (from, block->predecessors)
        while ((*from)->number < block->number && !graph_is_in_loop(*from, common))
            common = common->outer;
    while (common != *loop && block->layout > common->latch->layout) common = common->outer;
    *loop = common;
}

static void find_owner(Graph *g, Block *block)
{
    int ways_in = 0;
    LIST_FOR (from, block->predecessors) ways_in += (*from)->number < block->number;
    Block *left = NULL;
    for (Block *loop = block->dominator->loop; !graph_is_in_loop(block, loop); loop = loop->outer)
        left = loop;
    block->is_follower = left || ways_in > 1;
    if (left)
        LIST_PUSH(g->l->arena, left->loop_followers, block);
    else if (ways_in > 1)
        LIST_PUSH(g->l->arena, block->dominator->followers, block);
}

void graph_find_loops(Graph *g)
{
    for (int i = g->blocks.count - 1; i >= 0; i--) find_natural_loop(g, g->blocks.at[i]);
    for (int i = 1; i < g->blocks.count; i++) {
        keep_where_written(g->blocks.at[i]);
        find_owner(g, g->blocks.at[i]);
    }
}

/* Turns the branches that clang makes of &&, || and ?: back into expressions, and joins blocks that
 * always follow each other.
 *
 * before: if a goto B else F;  B: if b goto T else F      after: if a && b goto T else F
 * before: if c goto A else B;  A, B: goto J;  J: x = phi   after: x = c ? a : b
 *
 * Both are safe when the blocks that disappear have no effect, and nothing else uses their
 * values. */
#include "front/import/body.h"

enum { DEEPEST_TERM = 100 };

static void append_steps(Graph *g, LlvmValues *to, LlvmValues steps)
{
    LIST_FOR (step, steps) LIST_PUSH(g->l->arena, *to, *step);
}

static Term *incoming(Graph *g, LLVMValueRef phi, Edge edge)
{
    return graph_term(g, (Term){TERM_VALUE, .value = llvm_incoming(phi, edge.from)});
}

static Term *choice_of(Graph *g, Term *test, Term *then, Term *otherwise)
{
    int depth = test->depth > then->depth ? test->depth : then->depth;
    if (otherwise->depth > depth) depth = otherwise->depth;
    return graph_term(g, (Term){TERM_CHOICE, .test = test, then, otherwise, .depth = depth + 1});
}

static void add_choice(Graph *g, Block *block, LLVMValueRef phi, Term *term)
{
    map_put(g->l->arena, &g->choices, phi, term);
    LIST_PUSH(g->l->arena, block->steps, phi);
}

/* Only the counts of predecessors are kept up to date here. */
static void take_exits(Block *block, Block *next)
{
    block->edges[0] = next->edges[0];
    block->edges[1] = next->edges[1];
    block->edge_count = next->edge_count;
    block->layout = next->layout;
    next->merged_into = block;
}

static void absorb(Graph *g, Block *block, Block *next)
{
    append_steps(g, &block->steps, next->steps);
    block->terminator = next->terminator;
    block->test = next->test;
    take_exits(block, next);
}

/* In a block with one way in, a phi is just another name for a value. */
static void dissolve_phis(Graph *g, Edge *edge)
{
    LlvmValues phis = graph_phis(g, *edge), steps = edge->to->steps;
    edge->into = NULL;
    if (!phis.count) return;
    edge->to->steps = (LlvmValues){0};
    LIST_FOR (phi, phis) add_choice(g, edge->to, *phi, incoming(g, *phi, *edge));
    append_steps(g, &edge->to->steps, steps);
}

/* Whether the block can become part of an expression in its only predecessor. */
static bool is_operand(const Graph *g, const Block *block)
{
    if (block->predecessors.count != 1 || (block->test && block->test->depth > DEEPEST_TERM))
        return false;
    LIST_FOR (step, block->steps) {
        const Term *term = map_get(&g->choices, *step);
        if (!plan_has_no_effect(*step) || (term && term->depth > DEEPEST_TERM)) return false;
    }
    return true;
}

static bool keeps_its_values(const Graph *g, const Block *block)
{
    LIST_FOR (step, block->steps)
        FOR_USES (use, *step) {
            LLVMValueRef user = LLVMGetUser(use);
            const Block *where = graph_block_of(g, user);
            if ((where && where != block) || (LLVMIsAPHINode(user) && !map_get(&g->choices, user)))
                return false;
        }
    return true;
}

static bool are_alike(const Graph *g, Edge a, Edge b)
{
    if (a.to != b.to || a.into != b.into) return false;
    LlvmValues phis = graph_phis(g, a);
    LIST_FOR (phi, phis)
        if (llvm_incoming(*phi, a.from) != llvm_incoming(*phi, b.from)) return false;
    return true;
}

static bool merge_tests(Graph *g, Block *block, int side)
{
    Block *next = block->edges[side].to;
    if (next->edge_count != 2 || next->test->kind == TERM_AMONG || next->test->kind == TERM_BELOW ||
        block->test->depth > DEEPEST_TERM)
        return false;
    int shared = are_alike(g, block->edges[!side], next->edges[1]);
    if (!are_alike(g, block->edges[!side], next->edges[shared]) || !is_operand(g, next) ||
        !keeps_its_values(g, next))
        return false;
    Term *arms[2];
    arms[side] = next->test;
    arms[side]->steps = next->steps;
    arms[!side] = graph_term(g, (Term){TERM_TRUTH, .number = !shared});
    block->test = choice_of(g, block->test, arms[0], arms[1]);
    next->edges[shared].to->predecessors.count--;
    take_exits(block, next);
    return true;
}

static bool merge_arms(Graph *g, Block *block)
{
    Block *arms[2] = {NULL, NULL};
    Edge ends[2] = {block->edges[0], block->edges[1]};
    for (int i = 0; i < 2; i++) {
        Block *arm = ends[i].to;
        if (arm->edge_count != 1 || !is_operand(g, arm)) continue;
        arms[i] = arm;
        ends[i] = arm->edges[0];
    }
    Block *join = ends[0].to;
    if (join != ends[1].to || join == block || join->predecessors.count != 2) return false;
    LlvmValues phis = graph_phis(g, ends[0]);
    if (phis.count != 1 || !import_is_one_part(LLVMTypeOf(phis.at[0]))) return false;
    Term *values[2];
    for (int i = 0; i < 2; i++) {
        values[i] = incoming(g, phis.at[0], ends[i]);
        if (!arms[i]) continue;
        values[i]->steps = arms[i]->steps;
        LIST_FOR (step, arms[i]->steps) {
            const Term *inner = map_get(&g->choices, *step);
            if (inner && inner->depth > values[i]->depth) values[i]->depth = inner->depth;
        }
        arms[i]->merged_into = block;
    }
    add_choice(g, block, phis.at[0], choice_of(g, block->test, values[0], values[1]));
    absorb(g, block, join);
    return true;
}

static bool merge_once(Graph *g, Block *block)
{
    for (int i = 0; i < block->edge_count; i++)
        if (block->edges[i].to->predecessors.count == 1) dissolve_phis(g, &block->edges[i]);
    if (block->edge_count == 2)
        return merge_tests(g, block, 0) || merge_tests(g, block, 1) || merge_arms(g, block);
    if (!block->edge_count || block->edges[0].to->predecessors.count != 1) return false;
    absorb(g, block, block->edges[0].to);
    return true;
}

void graph_merge_choices(Graph *g)
{
    /* Straight runs are joined from their start, so that no step is copied more than once. */
    LIST_FOR (block, g->blocks)
        while (!(*block)->merged_into && (*block)->edge_count == 1 && merge_once(g, *block)) {
        }
    for (int i = g->blocks.count - 1; i >= 0; i--)
        while (!g->blocks.at[i]->merged_into && merge_once(g, g->blocks.at[i])) {
        }
    graph_order(g, g->blocks.at[0]);
}

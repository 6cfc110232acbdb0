/* Builds the graph from LLVM's blocks. Branches on constants and blocks that control never reaches
 * are left out, since they may hold what no device can do. A switch becomes tests. */
#include "front/import/graph.h"

#include <stdlib.h>

/* A switch with more cases is first halved, so that neither its time nor its depth is linear. */
enum { MOST_TESTS_IN_A_ROW = 16 };

typedef struct Case {
    LLVMValueRef value;
    Edge edge;
} Case;

Term *graph_term(Graph *g, Term term)
{
    return arena_copy(g->l->arena, &term, sizeof term);
}

Block *graph_new_block(Graph *g, const Block *like)
{
    Block *block = NEW(g->l->arena, Block);
    *block = (Block){.terminator = like->terminator, .layout = like->layout, .number = -1};
    return block;
}

Block *graph_block_of(const Graph *g, LLVMValueRef instruction)
{
    Block *first = map_get(&g->block_of, LLVMGetInstructionParent(instruction)), *block = first;
    while (block->merged_into) block = block->merged_into;
    if (block != first) first->merged_into = block;
    return block->number < 0 ? NULL : block;
}

LlvmValues graph_phis(const Graph *g, Edge edge)
{
    LlvmValues phis = {0};
    for (LLVMValueRef phi = edge.into ? LLVMGetFirstInstruction(edge.into) : NULL;
         phi && LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
        LIST_PUSH(g->l->arena, phis, phi);
    return phis;
}

uint64_t graph_label_number(LLVMBasicBlockRef label)
{
    uint64_t number = 0;
    for (; label; label = LLVMGetPreviousBasicBlock(label)) number++;
    return number;
}

static Edge edge_to(const Graph *g, LLVMValueRef terminator, unsigned successor)
{
    LLVMBasicBlockRef into = LLVMGetSuccessor(terminator, successor);
    return (Edge){map_get(&g->block_of, into), LLVMGetInstructionParent(terminator), into};
}

static void jump(Block *block, Edge edge)
{
    block->edges[0] = edge;
    block->edge_count = 1;
}

static void branch(Block *block, Term *test, Edge then, Edge otherwise)
{
    block->test = test;
    block->edges[0] = then;
    block->edges[1] = otherwise;
    block->edge_count = 2;
}

/* ---- Switches ---- */

static int by_value(const void *a, const void *b)
{
    long long x = LLVMConstIntGetSExtValue(((const Case *)a)->value);
    long long y = LLVMConstIntGetSExtValue(((const Case *)b)->value);
    return (x > y) - (x < y);
}

static void test_in_a_row(Graph *g, Block *block, LLVMValueRef value, Case *cases, int count,
                          Edge otherwise)
{
    for (int i = 0; i < count; i++) {
        Edge edge = cases[i].edge;
        if (!cases[i].value || edge.to == otherwise.to) continue;
        Term *test = graph_term(g, (Term){TERM_AMONG, .value = value});
        for (int k = i; k < count; k++) {
            if (cases[k].edge.to != edge.to) continue;
            LIST_PUSH(g->l->arena, test->cases, cases[k].value);
            cases[k].value = NULL;
        }
        Block *rest = graph_new_block(g, block);
        branch(block, test, edge, (Edge){rest});
        block = rest;
    }
    jump(block, otherwise);
}

static void test_by_halves(Graph *g, Block *block, LLVMValueRef value, Case *cases, int count,
                           Edge otherwise)
{
    if (count <= MOST_TESTS_IN_A_ROW) {
        test_in_a_row(g, block, value, cases, count, otherwise);
        return;
    }
    int half = count / 2;
    Term *test = graph_term(g, (Term){TERM_BELOW, .value = value});
    LIST_PUSH(g->l->arena, test->cases, cases[half].value);
    Block *low = graph_new_block(g, block), *high = graph_new_block(g, block);
    branch(block, test, (Edge){low}, (Edge){high});
    test_by_halves(g, low, value, cases, half, otherwise);
    test_by_halves(g, high, value, cases + half, count - half, otherwise);
}

/* A computed goto is a switch on the label's number, whose first label serves as the default. */
static void read_switch(Graph *g, Block *block)
{
    LLVMValueRef choice = block->terminator, value = LLVMGetOperand(choice, 0);
    bool is_goto = LLVMIsAIndirectBrInst(choice);
    int count = (int)LLVMGetNumSuccessors(choice) - 1;
    Case *cases = NEW_ARRAY(g->l->arena, Case, count + 1);
    Edge otherwise = edge_to(g, choice, 0);
    for (int i = 0; i < count; i++) {
        Edge edge = edge_to(g, choice, (unsigned)i + 1);
        cases[i] = (Case){is_goto ? LLVMBlockAddress(llvm_function_of(choice), edge.into)
                                  : llvm_case_value(choice, (unsigned)i + 1),
                          edge};
        if (cases[i].value == value) otherwise = edge;
    }
    if (LLVMIsAConstantInt(value)) {
        jump(block, otherwise);
    } else if (is_goto || count <= MOST_TESTS_IN_A_ROW ||
               LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64) {
        test_in_a_row(g, block, value, cases, count, otherwise);
    } else {
        qsort(cases, (size_t)count, sizeof *cases, by_value);
        test_by_halves(g, block, value, cases, count, otherwise);
    }
}

/* ---- Blocks ---- */

static void read_terminator(Graph *g, Block *block)
{
    LLVMValueRef terminator = block->terminator;
    unsigned count = LLVMGetNumSuccessors(terminator);
    if (!count) return;
    if (LLVMIsASwitchInst(terminator) || LLVMIsAIndirectBrInst(terminator)) {
        read_switch(g, block);
    } else if (!LLVMIsABranchInst(terminator)) { /* `asm goto`, which is refused as a step */
        LIST_PUSH(g->l->arena, block->steps, terminator);
        jump(block, edge_to(g, terminator, 0));
    } else if (count == 1 || LLVMIsAConstantInt(LLVMGetCondition(terminator))) {
        jump(block, edge_to(g, terminator, count > 1 && LLVMIsNull(LLVMGetCondition(terminator))));
    } else {
        branch(block, graph_term(g, (Term){TERM_VALUE, .value = LLVMGetCondition(terminator)}),
               edge_to(g, terminator, 0), edge_to(g, terminator, 1));
    }
}

Graph graph_of(Lower *l, LLVMValueRef function)
{
    Graph g = {l};
    Blocks all = {0};
    for (LLVMBasicBlockRef each = LLVMGetFirstBasicBlock(function); each;
         each = LLVMGetNextBasicBlock(each)) {
        Block *block = graph_new_block(
            &g, &(Block){.terminator = LLVMGetBasicBlockTerminator(each), .layout = all.count});
        for (LLVMValueRef step = LLVMGetFirstInstruction(each); step != block->terminator;
             step = LLVMGetNextInstruction(step))
            if (!LLVMIsAPHINode(step) && !llvm_is_remark(step))
                LIST_PUSH(l->arena, block->steps, step);
        map_put(l->arena, &g.block_of, each, block);
        LIST_PUSH(l->arena, all, block);
    }
    LIST_FOR (block, all) read_terminator(&g, *block);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a definition has a block
    graph_order(&g, all.at[0]);
    graph_merge_choices(&g);
    graph_make_reducible(&g);
    graph_find_loops(&g);
    return g;
}

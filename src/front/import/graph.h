/* The control flow of one function, in the form from which ifs and loops can be written: each node
 * has at most two successors, and each loop has one entry. */
#ifndef TROIKA_FRONT_IMPORT_GRAPH_H
#define TROIKA_FRONT_IMPORT_GRAPH_H

#include "front/import/import.h"

typedef struct Block Block;
typedef LIST(Block *) Blocks;

typedef enum TermKind {
    TERM_VALUE,  /* value */
    TERM_TRUTH,  /* number */
    TERM_CHOICE, /* test ? then : otherwise */
    TERM_AMONG,  /* whether value is one of the cases */
    TERM_BELOW,  /* whether value, as a signed number, is less than the only case */
    TERM_STATE   /* whether state holds number */
} TermKind;

/* An expression that clang has compiled to branches, or that a branch tests. */
typedef struct Term {
    TermKind kind;
    LlvmValues steps; /* instructions without effects, which only this term uses */
    LLVMValueRef value;
    struct Term *test, *then, *otherwise;
    LlvmValues cases;
    IrVar *state;
    int number, depth;
} Term;

/* Taking an edge gives the phis of `into`, if that is not NULL, their values from `from`. */
typedef struct Edge {
    Block *to;
    LLVMBasicBlockRef from, into;
} Edge;

/* A run of instructions with one entry. */
struct Block {
    LlvmValues steps;
    LLVMValueRef terminator; /* for its place; without edges it is a `ret` or `unreachable` */
    Term *test;              /* NULL unless there are two edges; the first is taken if it holds */
    Edge edges[2];
    int edge_count;
    Term *assumption; /* NULL, or a TERM_STATE that the block makes true */
    int layout;       /* the position of its end in the function, which follows the source */
    Block *merged_into;

    /* From graph_order(). */
    int number; /* in reverse post-order; -1 if control never comes here */
    Blocks predecessors;
    Block *dominator; /* the nearest */
    int dominated_count;

    /* From graph_find_loops(). */
    Block *loop;  /* the header of the innermost loop that it is written in; itself for a header */
    Block *outer; /* header: that of the loop around its own */
    Block *latch; /* header: the last block that jumps back to it */
    bool is_dispatcher; /* header: it chooses among the entries of a loop that had several */

    /* The blocks that are written after this one's branches, and after its whole loop. */
    Blocks followers, loop_followers;
    bool is_follower;

    /* While it is written. */
    IrVar *label, *repeat_label;
    bool is_reached;
    LIST(struct Slot *) declared_first, declared_last;
};

typedef struct Graph {
    Lower *l;
    Blocks blocks; /* that control can reach, in reverse post-order */
    Map block_of;  /* by LLVM's block */
    Map choices;   /* the Term of each phi that has become an expression */
    IrVars states;
} Graph;

/* ---- graph.c ---- */

Graph graph_of(Lower *l, LLVMValueRef function);
Term *graph_term(Graph *g, Term term);
Block *graph_new_block(Graph *g, const Block *like);

/* The block that holds the instruction, or NULL if control never comes there. */
Block *graph_block_of(const Graph *g, LLVMValueRef instruction);

/* The phis that the edge sets. */
LlvmValues graph_phis(const Graph *g, Edge edge);

/* What stands for the address of a label. */
uint64_t graph_label_number(LLVMBasicBlockRef label);

/* ---- dominators.c ---- */

void graph_order(Graph *g, Block *entry);
Block *graph_common_dominator(Block *a, Block *b);

/* Fills in the loops and the followers. */
void graph_find_loops(Graph *g);
bool graph_is_in_loop(const Block *block, const Block *header);

/* ---- irreducible.c, choices.c ---- */

void graph_make_reducible(Graph *g);
void graph_merge_choices(Graph *g);

#endif

/* Builds the dataflow graph of a step. The constructors fold constants, narrow each result to its
 * span, and share equal nodes. While a loop is being built, nodes that are invariant in it go to
 * its setup block. */
#ifndef TROIKA_HLS_PLAN_GRAPH_H
#define TROIKA_HLS_PLAN_GRAPH_H

#include "hls/machine.h"

enum { HW_BUCKETS = 1024 };

typedef struct HwGraph {
    Arena *arena;
    HwMachine *machine;
    HwStep *step, *setup; /* `setup` is NULL unless a loop is being built */
    Place place;
    bool is_addressing; /* an address is being computed, so multipliers are not charged for */
    HwNode *buckets[HW_BUCKETS]; /* a hash table of the nodes that may be shared */
} HwGraph;

#define HW_BIT ((HwType){1, false})
#define HW_I64 ((HwType){64, true})
#define HW_U64 ((HwType){64, false})

/* A list of inputs, for hw_shared and hw_effect. */
#define HW_INPUTS(...)                \
    {.at = (HwNode *[]){__VA_ARGS__}, \
     .count = (int)(sizeof((HwNode *[]){__VA_ARGS__}) / sizeof(HwNode *))}

HwType hw_type_of(IrType type);
HwSpan hw_span_of(HwType type);
HwType hw_type_for(HwSpan span);
bool hw_fits(HwSpan span, HwType type);
HwSpan hw_product_span(const HwNode *a, const HwNode *b);

/* Finds or makes a node like `model`, which must have no side effect. model.span is the range of
 * its exact result, and that result is wrapped to `type`. */
HwNode *hw_shared(HwGraph *g, HwType type, HwNode model);

/* Makes a node in the current step that is never shared or hoisted. It has the model's type. */
HwNode *hw_effect(HwGraph *g, HwNode model);
void hw_order(HwGraph *g, HwNode *from, HwNode *to, int cycles, int distance);

HwNode *hw_const(HwGraph *g, HwInt value);
HwNode *hw_add(HwGraph *g, HwType type, HwNode *a, HwNode *b);
HwNode *hw_sub(HwGraph *g, HwType type, HwNode *a, HwNode *b);
HwNode *hw_bitwise(HwGraph *g, HwOp op, HwNode *a, HwNode *b);
HwNode *hw_shift(HwGraph *g, HwOp op, HwType type, HwNode *value, HwNode *count);
HwNode *hw_scale(HwGraph *g, HwType type, HwNode *value, int left);
HwNode *hw_slice(HwGraph *g, HwType type, HwNode *value, int right);
HwNode *hw_wrap(HwGraph *g, HwType type, HwNode *value);

/* Narrows `value` to `span`. The caller knows that it lies there whenever it is used. */
HwNode *hw_within(HwGraph *g, HwNode *value, HwSpan span);

HwNode *hw_equal(HwGraph *g, HwNode *a, HwNode *b);
HwNode *hw_less(HwGraph *g, HwNode *a, HwNode *b);
HwNode *hw_select(HwGraph *g, HwNode *condition, HwNode *then, HwNode *otherwise);
HwNode *hw_not(HwGraph *g, HwNode *a);
HwNode *hw_and(HwGraph *g, HwNode *a, HwNode *b);
HwNode *hw_or(HwGraph *g, HwNode *a, HwNode *b);

/* Whether the graph's structure shows that `condition` has this truth value whenever `given`
 * holds. */
bool hw_implies(const HwNode *given, const HwNode *condition, bool truth);

#endif

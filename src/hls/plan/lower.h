/* Lowers statements to the dataflow graph of one step.
 *
 * Branches are if-converted: both sides are computed, and each effect gets a predicate that says
 * when it happens. A loop nest is flattened into one loop, in which the statements before and after
 * an inner loop run in that loop's first and last iteration. An unrolled loop has several lanes,
 * each a copy of its statements, and the lanes share the loops inside it (unroll and jam). */
#ifndef TROIKA_HLS_PLAN_LOWER_H
#define TROIKA_HLS_PLAN_LOWER_H

#include "hls/plan/arithmetic.h"
#include "hls/plan/nest.h"

typedef struct HwVariable HwVariable;
typedef LIST(HwVariable *) HwVariables; /* by id */

/* The state that lasts from one step to the next. */
typedef struct HwKernel {
    HwMachine *machine;
    HwPointers *pointers;
    HwThreadedLoops threaded_loops;
    HwVariables fixed; /* the values of the immutable variables that blocks have declared */
    LIST(HwRegister *) registers; /* by id: a register for each vector lane */
} HwKernel;

/* One way to build a nest. explore.c searches for the best. */
typedef struct HwConfig {
    int lanes[HW_MAX_LOOPS]; /* the unroll factor of each loop */

    /* `interleave` iterations of the loop `interleaved_loop`, each with all its lanes, take turns
     * at every iteration of the innermost loop. A running sum then has that many turns to finish
     * one addition before the next term arrives. */
    int interleave, interleaved_loop;
    bool streams;       /* affine accesses may stream; otherwise all use ports */
    int64_t tile_bytes; /* the largest tile that one stream may keep on the chip */
} HwConfig;

/* One loop of the nest that is being flattened. */
typedef struct HwLoop {
    HwNode *first;   /* the first value of its counter */
    HwNode *runs;    /* it is not empty, nor is any loop between it and the outermost */
    HwNode *last;    /* its number of iterations in the source, minus one */
    HwNode *elapsed; /* how many of those come before the one that lane 0 is running */
    bool is_exact;   /* no lane ever runs past the loop's end */
} HwLoop;

/* Where one lane's access lies within its stream's element, or within its stencil. */
typedef struct HwElement {
    struct HwReferenceGroup *group;
    int row;
    int64_t offset_bytes;
} HwElement;

/* A load or a store that goes through a port. */
typedef struct HwAccess {
    HwNode *node, *when, *value;
    const HwSite *site;
    HwNode *address; /* without its constant part */
    int64_t offset_bytes;
    int size_bytes;
} HwAccess;

typedef struct HwExit {
    const IrVar *label;
    HwNode *when;
} HwExit;

typedef struct HwLowering {
    HwGraph g;
    HwKernel *kernel;
    HwNode *when;       /* the predicate that control reaches the current statement */
    LIST(HwExit) exits; /* exits from blocks that have not ended yet */
    HwVariables variables;
    LIST(HwAccess) accesses;

    /* The remaining fields are used only for loops. */
    const HwNest *nest;
    HwConfig config;
    HwStep *pipeline;
    HwLoop loops[HW_MAX_LOOPS];
    int loop;               /* the innermost loop around the current statement, or -1 */
    int lane[HW_MAX_LOOPS]; /* the lane of each loop that is being lowered */
    HwElement **elements;   /* by site, then by lane; NULL for a site that does not stream */
    LIST(struct HwReferenceGroup *) groups;

    /* Estimates for one run of the nest, in cycles. */
    double read_cycles, write_cycles; /* the time for which the streams occupy the memory port */
    double fetch_cycles;              /* the time that the slowest stream needs by itself */
    double fill_cycles;               /* the wait for tiles that are loaded only once */
} HwLowering;

/* lower.c. A value is an array with one node for each vector lane of its type. */
HwLowering *hw_lowering_new(Arena *arena, HwKernel *kernel, Place place);
HwNode **hw_lower_value(HwLowering *l, const IrNode *expr);
HwNode *hw_lower_scalar(HwLowering *l, const IrNode *expr);
void hw_lower_statement(HwLowering *l, const IrNode *statement);
void hw_trap(HwLowering *l, HwNode *when, const char *message);

/* variables.c */
HwRegister *hw_registers_of(HwKernel *kernel, const IrVar *var);
void hw_bind(HwLowering *l, const IrVar *var, HwNode **value);
HwNode **hw_read(HwLowering *l, const IrVar *var);
void hw_assign(HwLowering *l, const IrNode *set);

/* Carries the current lane's copy of a variable from one iteration of an inner loop to the next.
 * `is_new` holds in that loop's first iteration, where the variable takes its freshly declared
 * value. */
void hw_begin_carry(HwLowering *l, const IrVar *var, HwNode *is_new);
void hw_end_carry(HwLowering *l, const IrVar *var);

/* Writes the variables that the step has changed to their registers. */
void hw_save_variables(HwLowering *l);

/* access.c */
HwNode **hw_lower_load(HwLowering *l, const IrNode *load_or_atomic);
void hw_lower_store(HwLowering *l, const IrNode *store_or_atomic, HwNode **value);
void hw_order_iterations(HwLowering *l);
HwNode *hw_lower_poly(HwLowering *l, HwType type, Poly p);

/* For an affine site: its address in the first iteration, with `origin` in place of the site's own;
 * what the loops have added to that by the current iteration; and a stride as a node of the
 * setup. */
HwNode *hw_site_start(HwLowering *l, HwType type, const HwSite *site, Poly origin);
HwNode *hw_site_progress(HwLowering *l, HwType type, const HwSite *site);
HwNode *hw_site_stride(HwLowering *l, const HwSite *site, Poly stride);

/* The site's origin in the current lane. */
Poly hw_lane_origin(HwLowering *l, const HwSite *site);

/* streams.c */
void hw_plan_streams(HwLowering *l);
HwNode *hw_stream_read(HwLowering *l, const HwElement *element, int offset_bytes, HwType type);
void hw_stream_write(HwLowering *l, const HwElement *element, int offset_bytes, int size_bytes,
                     HwNode *when, HwNode *value);
void hw_finish_streams(HwLowering *l);

/* flatten.c. The result has two steps, g.setup and `pipeline`, which are not yet added to the
 * machine. */
HwLowering *hw_lower_nest(Arena *arena, HwKernel *kernel, const HwNest *nest, HwConfig config);

/* Whatever is lowered between hw_enter_setup and hw_leave_setup goes to the setup block, and takes
 * effect only if the given loop runs at all. */
typedef struct HwPosition {
    HwStep *step;
    HwNode *when;
    int loop;
} HwPosition;

HwPosition hw_enter_setup(HwLowering *l, int loop);
void hw_leave_setup(HwLowering *l, HwPosition saved);

/* The lanes of loops 0 to `loop` multiply. These give their total, give the current lane's number
 * among them, and make a given number the current lane. */
int hw_lane_count(const HwLowering *l, int loop);
int hw_lane_number(const HwLowering *l, int loop);
void hw_choose_lane(HwLowering *l, int loop, int number);

/* hw_lane_exists is the predicate that the current lane has not run past the end of any loop inside
 * `outer`, down to the current loop. hw_predicate is that for all loops, together with `when`: it
 * says that the current statement takes effect. */
HwNode *hw_lane_exists(HwLowering *l, int outer);
HwNode *hw_predicate(HwLowering *l);

/* The predicate that the statements on that side of the loop's body run in this iteration. */
HwNode *hw_side_runs(HwLowering *l, int loop, HwSide side);

/* Whether a level is at its first or its last index, and its index times a stride. */
HwNode *hw_level_is(HwLowering *l, HwOp first_or_last, int level);
HwNode *hw_level_times(HwLowering *l, HwType type, int level, HwNode *stride);

#endif

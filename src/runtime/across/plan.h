/* A window plan says how a window of delayed launches is run: which are fused, and which are
 * independent of each other. A window that recurs finds its plan again, and is not analysed a
 * second time. */
#ifndef TROIKA_RUNTIME_ACROSS_PLAN_H
#define TROIKA_RUNTIME_ACROSS_PLAN_H

#include "opt/across/fusion.h"
#include "runtime/across/delay.h"

/* A fused kernel, which several plans may use. */
typedef struct FusedKernel {
    Arena *arena;
    const char *text;
    Kernel kernel;
    const char *refusal; /* why the device cannot run it, or NULL */
    struct FusedKernel *next;
} FusedKernel;

/* One launch on the device, which does the work of the window's launches from `first` to just
 * before `end`. */
typedef struct PlanStep {
    int first, end;
    FusedKernel *fused; /* or NULL */
    IrArg *args;        /* the arguments of the fused kernel */
    int *from;          /* the index of each among the window's arguments; -1 for a zero */
    bool starts_wave;   /* a wave is a series of steps that do not depend on each other */
    const char *why_apart;
} PlanStep;

typedef struct WindowPlan {
    Arena *arena;
    Delayed *launches; /* this and `uses` are the key by which a window finds its plan */
    Use *uses;
    Window window;
    Batches batches;

    /* What fusion saves in one run, and what it would have saved in all runs so far. */
    double saving, saved;

    bool has_run, is_planned, is_fused;
    bool awaits_code; /* some launches run apart only until their fused kernel has been built */
    LIST(PlanStep) steps;

    IrArg *last_args;
    int repeats; /* the number of runs with exactly `last_args` */
    LaunchGraph *graph;
    struct WindowPlan *next;
} WindowPlan;

/* Runs the launches in the queue's window, by the plan that it finds or makes for them. */
bool window_plan_run(Queue *q, Error *err);
void window_plan_forget_all(Queue *q);

/* Fuses the window now, with at most `depth` launches in each step. 0 leaves the depth to the cost
 * model. */
void window_plan_fuse(Queue *q, WindowPlan *plan, int depth);

/* Whether the deepest fusion has tiles that overlap, as those of stencils do. */
bool window_plan_has_halos(const Queue *q, WindowPlan *plan);
bool window_plan_run_steps(Queue *q, const WindowPlan *plan, bool is_recorded, Error *err);

Call window_plan_call(const Delay *d, const PlanStep *step);

/* Where a fused kernel's parameter is among the window's arguments; -1 if it is always zero. */
int window_plan_argument(const WindowPlan *plan, const Fusion *fusion, Source source);

/* Runs the steps as one launch graph, if the device has those and the plan has repeated often
 * enough. Sets *has_run if it did. */
bool window_plan_replay(Queue *q, WindowPlan *plan, bool *has_run, Error *err);

/* Appends the window, before and after fusion, to the report of `troika explain`. For an imagined
 * device (see reports/explain.h) the window is planned afresh, and its fused kernels are reported
 * too. */
bool window_plan_explain(Queue *q, const WindowPlan *plan, Error *err);

#endif

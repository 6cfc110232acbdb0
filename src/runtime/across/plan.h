/* How a window of delayed launches is run. A window that recurs finds its script again, and is not
 * analysed a second time. */
#ifndef TROIKA_RUNTIME_ACROSS_PLAN_H
#define TROIKA_RUNTIME_ACROSS_PLAN_H

#include "opt/across/fusion.h"
#include "runtime/across/delay.h"

/* A fused kernel, which several scripts may use. */
typedef struct FusedKernel {
    Arena *arena;
    const char *text;
    Kernel kernel;
    const char *refusal; /* why the device cannot run it, or NULL */
    struct FusedKernel *next;
} FusedKernel;

/* One launch on the device, for those from `first` up to `end`. */
typedef struct PlanStep {
    int first, end;
    FusedKernel *fused; /* or NULL */
    IrArg *args;        /* of the fused kernel */
    int *from;          /* where in the window's arguments each is; -1 for a zero */
    bool starts_wave;   /* the steps of a wave do not depend on each other */
    const char *why_apart;
} PlanStep;

typedef struct WindowPlan {
    Arena *arena;
    Delayed *launches; /* these two tell it from others */
    Use *uses;
    Window window;
    Batches batches;
    double saving, saved; /* by fusing, in one run; and what it would have been so far */
    bool has_run, is_planned, is_fused;
    bool awaits_code; /* some launches run apart only until their fused kernel has been built */
    LIST(PlanStep) steps;

    IrArg *last_args;
    int repeats; /* runs with those very arguments */
    LaunchGraph *graph;
    struct WindowPlan *next;
} WindowPlan;

bool window_plan_run(Queue *q, Error *err);
void window_plan_forget_all(Queue *q);

/* Settles the steps now, with at most `depth` launches in each; 0 leaves that to the cost model. */
void window_plan_fuse(Queue *q, WindowPlan *plan, int depth);
bool window_plan_has_halos(const Queue *q, WindowPlan *plan);
bool window_plan_run_steps(Queue *q, const WindowPlan *plan, bool is_recorded, Error *err);

Call window_plan_call(const Delay *d, const PlanStep *step);

/* Where a fused kernel's parameter is among the window's arguments; -1 if it is always zero. */
int window_plan_argument(const WindowPlan *plan, const Fusion *fusion, Source source);

/* Runs the steps as one bundle, if the device has those and the script is ripe for it. */
bool window_plan_replay(Queue *q, WindowPlan *plan, bool *has_run, Error *err);

/* Appends the window before and after to the report of `troika explain`. For an imagined device
 * the window is planned afresh, and its fused kernels are reported too. */
bool window_plan_explain(Queue *q, const WindowPlan *plan, Error *err);

#endif

/* How a window of delayed launches is run. A window that recurs finds its script again, and is not
 * analysed a second time. */
#ifndef TROIKA_RUNTIME_ACROSS_SCRIPT_H
#define TROIKA_RUNTIME_ACROSS_SCRIPT_H

#include "opt/across/fusion.h"
#include "runtime/across/delay.h"

/* A fused kernel, which several scripts may use. */
typedef struct Fused {
    Arena *arena;
    const char *text;
    Kernel kernel;
    const char *refusal; /* why the device cannot run it, or NULL */
    struct Fused *next;
} Fused;

/* One launch on the device, for those from `first` up to `end`. */
typedef struct Step {
    int first, end;
    Fused *fused;     /* or NULL */
    IrArg *args;      /* of the fused kernel */
    int *from;        /* where in the window's arguments each is; -1 for a zero */
    bool starts_wave; /* the steps of a wave do not depend on each other */
    const char *why_apart;
} Step;

typedef struct Script {
    Arena *arena;
    Delayed *launches; /* these two tell it from others */
    Use *uses;
    Window window;
    Batches batches;
    double saving, saved; /* by fusing, in one run; and what it would have been so far */
    bool has_run, is_planned, is_fused;
    LIST(Step) steps;

    IrArg *last_args;
    int repeats; /* runs with those very arguments */
    Bundle *bundle;
    struct Script *next;
} Script;

bool script_run(Queue *q, Error *err);
void script_forget_all(Queue *q);

/* Settles the steps now, with at most `depth` launches in each; 0 leaves that to the cost model. */
void script_fuse(Queue *q, Script *s, int depth);
bool script_has_halos(const Queue *q, Script *s);
bool script_run_steps(Queue *q, const Script *s, bool is_recorded, Error *err);

Call script_call(const Delay *d, const Step *step);

/* Runs the steps as one bundle, if the device has those and the script is ripe for it. */
bool script_replay(Queue *q, Script *s, bool *has_run, Error *err);

/* Appends the window before and after to the report of `troika explain`. */
bool script_explain(const Queue *q, const Script *s, Error *err);

#endif

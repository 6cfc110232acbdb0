/* What a kernel looks like to the analyses that work across launches and devices, for launches
 * that pass one guard. Everything but the guard is made when it is first asked for. */
#ifndef TROIKA_RUNTIME_ACROSS_OUTLINE_H
#define TROIKA_RUNTIME_ACROSS_OUTLINE_H

#include "opt/across/slice.h"
#include "opt/across/sweep.h"
#include "runtime/launch/kernel.h"

typedef enum Form { FORM_WHOLE, FORM_SLICE, FORM_FINISH, FORM_COUNT } Form;

typedef struct Derived {
    Form form;
    Kernel kernel;
} Derived;

typedef struct Outline {
    Arena *arena;
    Kernel *kernel;
    Guard guard;
    const IrArg *first_args;
    bool is_exact; /* all its sizes are fixed */

    IrModule *module;
    const char *why_no_module;
    Sweep *sweep;
    const char *why_no_sweep;
    int64_t planned_launches; /* in all the windows that it has been planned in */
    Slicing *slicing;
    const char *why_unsliced;
    IrModule *scratch[FORM_COUNT];
    LIST(Derived *) derived;
    struct Sharing *sharing; /* a team's */
} Outline;

typedef struct Outlines {
    Arena *arena;
    LIST(Outline *) all;
    Outline *general; /* which assumes nothing; with its latest answer, and the arguments of that */
    Footprint *footprints;
    IrArg *args;
} Outlines;

Outline *outline_for(Kernel *kernel, const IrArg *args);
void outlines_free(Outlines *outlines); /* accepts NULL */

/* These return NULL and leave the reason in the outline. */
const Sweep *outline_sweep(Outline *o);
const Slicing *outline_slicing(Outline *o);

/* A form of the kernel on any queue. Only the whole one has a name, and none has a site. */
Kernel *outline_kernel(Outline *o, Form form, Queue *queue);
int outline_param_count(const Outline *o, Form form);

/* Fills one for each of the form's parameters. */
void outline_footprints(Outline *o, Form form, const IrArg *args, Footprint *out);

/* The same for the whole form, whichever buffers the pointers lead to. They last until the next
 * call. */
const Footprint *outline_general_footprints(Kernel *kernel, const IrArg *args);

/* What a launch may do to one buffer, in bytes from its start. */
typedef struct Reach {
    Buffer *buffer;
    Range reads, writes;
} Reach;

/* Fills one for each buffer among the arguments, and returns their number. `footprints` may be NULL
 * for the whole form: then buffers count in full. */
int outline_reach(const Kernel *kernel, const IrArg *args, int count, const Footprint *footprints,
                  Reach *out);

#endif

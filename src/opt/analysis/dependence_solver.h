/* The last and most expensive stage of the dependence test. Only dependence.c calls it. */
#ifndef TROIKA_OPT_ANALYSIS_DEPENDENCE_SOLVER_H
#define TROIKA_OPT_ANALYSIS_DEPENDENCE_SOLVER_H

#include "opt/analysis/dependence.h"

/* A load, a store or an atomic, and where it stands in the kernel. */
typedef struct Reference {
    IrNodes path; /* from the kernel's body down to the access */
    Address address;
    int size_bytes;
} Reference;

/* Whether an execution of pair[0] and one of pair[1] may overlap when they are ordered as the
 * directions say. The two must have the same base, and it must not change in the first loop. */
bool depend_solve(Opt *o, const Reference pair[2], const Direction *directions, int count);

#endif

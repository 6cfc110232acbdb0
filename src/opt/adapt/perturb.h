/* Copies of a kernel with slightly different arithmetic. The check runs them to learn how far the
 * kernel's results may rightly differ between devices. */
#ifndef TROIKA_OPT_ADAPT_PERTURB_H
#define TROIKA_OPT_ADAPT_PERTURB_H

#include "ir/ir.h"

typedef enum Perturbation {
    PERTURB_NOTHING,
    PERTURB_NOISY_MATH, /* libm's results have their last bits flipped */
    PERTURB_LOW_MATH,   /* libm's results are a few roundings too small */
    PERTURB_MAGNITUDES  /* reductions and atomics add the absolute values of their terms */
} Perturbation;

/* Whatever the perturbation, the copy prints nothing and accumulates its reductions of float in
 * double. The original must outlive it. */
IrModule *perturb_module(Arena *arena, const IrModule *original, Perturbation perturbation);

#endif

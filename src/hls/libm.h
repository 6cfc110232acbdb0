/* The math functions that have no unit of their own, written out as plain arithmetic. */
#ifndef TROIKA_HLS_LIBM_H
#define TROIKA_HLS_LIBM_H

#include "ir/ir.h"

/* Builds a function that computes one lane of the IR_MATH node `call` from its arguments, or
 * returns NULL if there is no formula for it. The body is a series of lets, none of which loads or
 * can fault, and then a return. It calls only math functions that have a hardware unit. Its
 * variables belong to the module, but the function is not added to the module's `funcs`. */
const IrFunc *hls_libm_function(IrModule *module, const IrNode *call);

#endif

/* What each pointer of a function was derived from, through variables and selections and without
 * regard to position. Calls are not followed. */
#ifndef TROIKA_IR_ORIGINS_H
#define TROIKA_IR_ORIGINS_H

#include "ir/ir.h"

typedef enum IrOriginKind {
    IR_FROM_NOTHING,  /* it is never given a value */
    IR_FROM_CONSTANT, /* such as null */
    IR_FROM_ONE,      /* one parameter, array or symbol */
    IR_FROM_SEVERAL,  /* any of those */
    IR_FROM_ANYWHERE  /* it may have been loaded, made of an integer, or returned by a call */
} IrOriginKind;

typedef struct IrOrigin {
    IrOriginKind kind;
    IrVar *root; /* NULL unless there is just one */
} IrOrigin;

/* One for each variable that the module has now, by id. */
IrOrigin *ir_origins(const IrModule *module, const IrFunc *func);
IrOrigin ir_origin_of(const IrOrigin *origins, const IrNode *pointer);

#endif

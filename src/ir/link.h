/* Joins a kernel with the functions and data that it reaches, in whichever file they are. */
#ifndef TROIKA_IR_LINK_H
#define TROIKA_IR_LINK_H

#include "ir/ir.h"

/* Parameters whose names begin so come last, are i64, and tell a function about the place of its
 * call. Two modules need not agree on them: one that the caller does not pass is 0. */
#define IR_CONTEXT "context."

typedef struct IrDefinition {
    const IrModule *module;
    const IrFunc *func; /* with a body; NULL for none */
} IrDefinition;

/* Says what the names in a module mean. Either function may fail, with an error at `place`. */
typedef struct IrBinder {
    IrDefinition (*function)(void *context, const IrModule *caller, const IrFunc *callee,
                             Place place, Error *err);

    /* Returns a name for the object, which is the same in every module that means it. */
    const char *(*global)(void *context, const IrModule *user, const char *name, Place place,
                          Error *err);
    void *context;
} IrBinder;

/* Returns a new module whose first function is the kernel, and which has no missing bodies and no
 * globals; or NULL. Each global that is reached becomes a further pointer parameter of the kernel,
 * and its bound name is appended to `globals` in the same order. The float rules are the strictest
 * among the modules that contribute code. No two of its functions have one name. It shares strings
 * and tables' data with the originals, which must outlive it. */
IrModule *ir_link_bound(Arena *arena, const IrBinder *binder, IrDefinition kernel, Strings *globals,
                        Error *err);

/* The same by names alone, for a kernel of modules[0]. A function without a body means the exported
 * one of its name: of its own module if there is one, else of the first module that has one. */
IrModule *ir_link(Arena *arena, IrModule *const *modules, int module_count, const IrFunc *kernel,
                  Strings *globals, Error *err);

/* For binders. The first gives the module's function of that name, if it has a body. */
const IrFunc *ir_defined_in(const IrModule *module, const char *name);
IrDefinition ir_refuse_undefined(const IrFunc *callee, Place place, Error *err);

#endif

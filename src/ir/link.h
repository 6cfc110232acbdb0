/* Joins a kernel with the functions and data that it reaches, in whichever file they are. */
#ifndef TROIKA_IR_LINK_H
#define TROIKA_IR_LINK_H

#include "ir/ir.h"

/* Parameters whose names have this prefix come last, are i64, and tell a function about the context
 * in which it is called. Two modules need not agree on them: one that the caller does not pass is
 * 0. */
#define IR_CONTEXT "context."

typedef struct IrDefinition {
    const IrModule *module;
    const IrFunc *func; /* with a body; NULL for none */
} IrDefinition;

/* Resolves the names of functions and globals in a module. Either callback may fail, with an error
 * at `place`. */
typedef struct IrBinder {
    IrDefinition (*function)(void *context, const IrModule *caller, const IrFunc *callee,
                             Place place, Error *err);

    /* Returns a name for the object, which is the same for every module that refers to that
     * object. */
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

/* Likewise for a kernel of modules[0], resolving by names alone. A function without a body refers
 * to the exported function of that name: in its own module if there is one, and otherwise in the
 * first module that has one. */
IrModule *ir_link(Arena *arena, IrModule *const *modules, int module_count, const IrFunc *kernel,
                  Strings *globals, Error *err);

/* Helpers for binders. The first returns the module's function of that name, if it has a body. The
 * second reports that a function has no definition. */
const IrFunc *ir_defined_in(const IrModule *module, const char *name);
IrDefinition ir_refuse_undefined(const IrFunc *callee, Place place, Error *err);

#endif

/* What the files of the OpenCL layer share. Each function lowers a call to one of the language's
 * own functions, and is false if the call is not one of its kind. */
#ifndef TROIKA_FRONT_OPENCL_DIALECT_H
#define TROIKA_FRONT_OPENCL_DIALECT_H

#include "front/grid/grid.h"

extern const Dialect opencl_dialect;

bool opencl_conversion(Lower *l, Node *call, Value *result); /* convert_, as_, vload, vstore */
bool opencl_printf(Lower *l, Node *call, Value *result);
bool opencl_channel_call(Lower *l, Node *call, Value *result);
bool opencl_channel_variable(Lower *l, Decl *variable, Value *value);

/* The number in an attribute, which source.c has turned into an annotation; or -1 if there is
 * none. */
int64_t opencl_attribute(Lower *l, const Decl *decl, const char *name);

/* The channels that the module's code has used so far: [{"name", "count", "size_bytes"}...] */
static inline json_t *opencl_channels(Lower *l)
{
    return grid_of(l)->language;
}

#endif

/* The names of OpenCL C's built-in functions, which are overloaded and so mangled as in C++. */
#ifndef TROIKA_FRONT_OPENCL_OVERLOADS_H
#define TROIKA_FRONT_OPENCL_OVERLOADS_H

#include "base/arena.h"

#include <stdbool.h>

/* The numbers of the address spaces in code for SPIR. */
typedef enum Space {
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_GENERIC
} Space;

/* For a pointer, `type` and `lanes` describe what it points to, without qualifiers. */
typedef struct OverloadParam {
    const char *type; /* as it is mangled: "f", "Dh" or "11ocl_sampler" */
    int lanes;        /* 0 unless it is a vector */
    bool is_pointer;
    Space space;
} OverloadParam;

typedef struct Overload {
    const char *name;
    LIST(OverloadParam) params;
} Overload;

/* False if this is no name that a built-in function could have. Anything from a dot on is
 * ignored. */
bool overload_demangle(Arena *arena, const char *mangled, Overload *overload);
const char *overload_mangle(Arena *arena, const Overload *overload);

/* The name without `native_`, `half_` or `fast_`. Those forms may be less accurate than the plain
 * one, but need not be. */
const char *overload_plain_name(const Overload *overload);

bool overload_is_unsigned(const OverloadParam *param);

#endif

/* Builds OpenCL C into a program (see ir/grid.h), through the cache.
 *
 * The front end runs as a child process, since its LLVM would clash with those of other OpenCL
 * drivers. The cache's key is the preprocessed text, so a changed header is noticed. */
#ifndef TROIKA_RUNTIME_PROGRAMS_OPENCL_C_H
#define TROIKA_RUNTIME_PROGRAMS_OPENCL_C_H

#include "base/arena.h"
#include "base/error.h"

#include <jansson.h>

typedef struct OpenclHeader {
    const char *name, *text;
} OpenclHeader;

typedef struct OpenclBuild {
    const char *root; /* troika's installation, which holds bin and include */
    const char *name, *source;

    /* Those of clBuildProgram; -c makes an object, for opencl_link.h. */
    Strings options;

    LIST(OpenclHeader) headers;

    const char *log;
    bool has_bad_option;
} OpenclBuild;

/* The caller owns the result. On failure it is NULL, and the log says why. */
json_t *opencl_c_build(Arena *arena, OpenclBuild *build);

/* Builds the named functions and variables of one of the "sources" that an object has. It uses only
 * the build's root, and adds to its log. */
json_t *opencl_c_export(Arena *arena, OpenclBuild *build, const json_t *source, Strings names);

/* Whether all the words are options of clLinkProgram. */
bool opencl_c_links_with(Strings words);

#endif

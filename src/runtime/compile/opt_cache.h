/* Keeps the optimiser's results in the on-disk cache, so that a later process need not run the
 * optimiser. */
#ifndef TROIKA_RUNTIME_COMPILE_OPT_CACHE_H
#define TROIKA_RUNTIME_COMPILE_OPT_CACHE_H

#include "runtime/compile/code.h"

/* Like code_optimise, but through the cache. A cached result lacks its schedule, knobs and remarks,
 * so opt_cache_is_used is false if the options ask for something that reads them. `ir_digest` is
 * NULL where the cache is not used. */
Code *opt_cache_optimise(const Runtime *runtime, const OptRequest *request, const char *ir_digest,
                         const Device *device, Error *err);
const char *opt_cache_digest(Arena *arena, const IrModule *linked);

bool opt_cache_is_used(const RunOptions *options, const IrLimits *limits);

/* A text that changes whenever troika is built or installed anew. */
const char *opt_cache_identity(void);

/* Reads the entry whose key has this digest. Returns NULL if there is none. */
Code *opt_cache_read(const char *digest, bool as_written);

#endif

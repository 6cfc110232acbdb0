/* Keeps what the optimiser makes in the cache, so that a later process need not run it. */
#ifndef TROIKA_RUNTIME_COMPILE_OPT_CACHE_H
#define TROIKA_RUNTIME_COMPILE_OPT_CACHE_H

#include "runtime/compile/code.h"

/* As code_optimise. The result lacks its schedule, knobs and remarks, unless the run's options ask
 * for something that reads them. `ir_digest` is NULL where the memo is not used. */
Code *opt_cache_optimise(const Runtime *runtime, const OptRequest *request, const char *ir_digest,
                         const Device *device, Error *err);
const char *opt_cache_digest(Arena *arena, const IrModule *linked);

bool opt_cache_is_used(const RunOptions *options, const IrLimits *limits);

/* Changes whenever troika is built or installed anew. */
const char *opt_cache_identity(void);

/* An entry by the digest of its key; NULL if there is none. */
Code *opt_cache_read(const char *digest, bool as_written);

#endif

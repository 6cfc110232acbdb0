/* Reads and writes the entries of the optimiser's cache.
 *
 * An entry is the host driver and its kernels as IR text. It is written only if reading it back
 * gives the same generated code; otherwise it stays empty, and the optimiser runs each time.
 *
 * The entry of a kernel that may race ends in a comment, which has the integer arguments of the
 * launch that was examined, and any note for the user. */
#include "runtime/compile/opt_cache.h"

#include "base/cache.h"
#include "base/file.h"
#include "base/settings.h"
#include "base/text.h"
#include "ir/text.h"
#include "runtime/compile/preload.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define RACE_COMMENT "\n# race "

typedef struct CacheMiss {
    Arena *arena;
    const OptRequest *request;
    const Device *device;
    Code *code;
} CacheMiss;

/* The size and date of troika's own file; empty if that cannot be found. */
static char optimiser_identity[64];

/* This runs when the library is loaded, since its file may be replaced while the program runs. */
__attribute__((constructor)) static void identify_optimiser(void)
{
    Dl_info library;
    struct stat file;
    if (dladdr(optimiser_identity, &library) && stat(library.dli_fname, &file) == 0)
        snprintf(optimiser_identity, sizeof optimiser_identity, "%jd %jd.%ld",
                 (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

const char *opt_cache_identity(void)
{
    return optimiser_identity;
}

static const char *describe_limits(Arena *arena, const IrLimits *l)
{
    const IrCosts *c = &l->costs;
    return arena_printf(arena,
                        "%d %d %d %d %d %d %" PRId64 " %" PRId64 " %" PRId64
                        " %d %d %d %d %d %" PRId64 " %" PRId64 " %d %d %d",
                        l->execution, l->units, l->max_items, l->lockstep_items, l->vector_bytes,
                        l->vector_registers, l->local_bytes, l->open_local_bytes, l->cache_bytes,
                        l->has_masks, l->has_vector_math, l->has_double_tiles, l->has_half_fma,
                        l->has_bfloat16_fma, c->memory_bytes_per_ns, c->operations_per_ns,
                        c->launch_ns, c->local_access_operations, c->row_start_elements);
}

static const char *print_entry(Arena *arena, const Code *code)
{
    IrModule whole = *code->made.module;
    whole.funcs.at = NULL;
    whole.funcs.count = whole.funcs.capacity = 0;
    LIST_PUSH(arena, whole.funcs, (IrFunc *)code->made.driver);
    LIST_FOR (func, code->made.module->funcs) LIST_PUSH(arena, whole.funcs, *func);
    return ir_print_optimised(arena, &whole);
}

/* An entry's key leaves out the integer arguments that do not affect the code, but whether there is
 * a race may depend on them. */
static const char *describe_integer_arguments(Arena *arena, const OptRequest *request)
{
    Text text = {arena};
    IrVars params = request->linked->funcs.at[0]->params;
    for (int i = 0; i < params.count; i++)
        if (ir_is_integer(params.at[i]->type))
            text_printf(&text, "%" PRId64 ",", request->args[i].value.i);
    return text_string(&text);
}

static void read_race(Code *code, const char *text)
{
    const char *launch = strstr(text, RACE_COMMENT);
    const char *note = launch ? strchr(launch += strlen(RACE_COMMENT), ' ') : NULL;
    if (!note) return;
    code->made.race_launch = arena_strndup(code->arena, launch, (size_t)(note - launch));
    code->made.race.note = note[1] ? arena_strdup(code->arena, note + 1) : NULL;
}

static Code *parse_entry(const char *text, bool as_written)
{
    Error ignored;
    Arena *arena = arena_new();
    IrModule *module = ir_parse(arena, "the cache", text, &ignored);
    if (!module || module->funcs.count == 0) {
        arena_free(arena);
        return NULL;
    }
    module->as_written = as_written;
    Code *code = NEW(arena, Code);
    *code = (Code){arena, {module, opt_take_driver(module)}};
    read_race(code, text);
    return code;
}

static bool write_entry(void *context, const char *folder, const char *product, Error *err)
{
    CacheMiss *miss = context;
    if (!(miss->code = code_optimise(miss->request, err))) return false;
    const char *text = print_entry(miss->arena, miss->code);
    RaceReport race = miss->code->made.race;
    if (race.note || race.has_waits)
        text = arena_printf(miss->arena, "%s" RACE_COMMENT "%s %s", text,
                            describe_integer_arguments(miss->arena, miss->request),
                            race.note ? race.note : "");
    Code *copy = parse_entry(text, miss->request->linked->as_written);
    bool survives_round_trip = copy && !strcmp(code_text(miss->arena, copy, miss->device),
                                               code_text(miss->arena, miss->code, miss->device));
    code_free(copy);
    return file_write(product, text, survives_round_trip ? strlen(text) : 0, err);
}

Code *opt_cache_read(const char *digest, bool as_written)
{
    Arena *arena = arena_new();
    const char *text = cache_read(arena, arena_printf(arena, "%s.ir", digest));
    Code *code = text ? parse_entry(text, as_written) : NULL;
    arena_free(arena);
    return code;
}

bool opt_cache_is_used(const RunOptions *options, const IrLimits *limits)
{
    return (limits->execution == IR_THREADS || limits->execution == IR_LOCKSTEP) &&
           *optimiser_identity && !options_tune_stores(options) && !options->explain_path &&
           !setting_text("TROIKA_DUMP", NULL);
}

const char *opt_cache_digest(Arena *arena, const IrModule *linked)
{
    Arena *scratch = arena_new();
    const char *text = ir_print_optimised(scratch, linked);
    const char *digest = cache_digest(arena, (Strings){&text, 1});
    arena_free(scratch);
    return digest;
}

static Code *fetch(Arena *arena, const Runtime *runtime, const OptRequest *request,
                   const char *ir_digest, const Device *device)
{
    const IrModule *linked = request->linked;
    const char *key[] = {optimiser_identity,
                         device->ops->name,
                         describe_limits(arena, request->limits),
                         linked->as_written ? "as written" : "rewritten",
                         linked->has_warps ? "warps" : "",
                         guard_describe(arena, linked, request->guard, request->args),
                         ir_digest};
    CacheMiss miss = {arena, request, device};
    CacheEntry entry = {{key, COUNT_OF(key)}, ".ir", write_entry, &miss};
    Error ignored; /* the optimiser or the device's compile will report the same error */
    const char *digest = cache_digest(arena, entry.key);
    Code *loaded = preload_take(runtime->preload, device, digest, linked->as_written);
    if (loaded) return loaded;
    if (!cache_fetch(arena, &entry, &ignored) || miss.code) return miss.code;
    return parse_entry(entry.bytes, linked->as_written);
}

Code *opt_cache_optimise(const Runtime *runtime, const OptRequest *request, const char *ir_digest,
                         const Device *device, Error *err)
{
    Arena *arena = arena_new();
    Code *code =
        ir_digest && !request->schedule ? fetch(arena, runtime, request, ir_digest, device) : NULL;
    const char *proved_for = code ? code->made.race_launch : NULL;
    if (proved_for && strcmp(proved_for, describe_integer_arguments(arena, request)) != 0) {
        const char *note = opt_find_races(arena, request).note;
        code->made.race.note = note ? arena_strdup(code->arena, note) : NULL;
    }
    arena_free(arena);
    return code ? code : code_optimise(request, err);
}

/* From IR to a GPU's machine code, through the cache. */
#include "device/cuda/nvrtc.h"

#include "base/cache.h"
#include "base/file.h"
#include "base/loader/library.h"
#include "base/settings.h"
#include "device/cuda/cuda.h"
#include "emit/emit.h"
#include "troika/translated/ptx_faults.h"

#include <string.h>

#define NVRTC_SUFFIX ".cubin"

enum { HOPPER = 90 }; /* the first GPUs on which NVIDIA's compiler miscompiles clamps */
enum { NVRTC_INVALID_OPTION = 5 };

/* These options turn off the faulty loop rewrite that `ptx_may_miscount` describes. NVRTC 11.7 to
 * 13.5 accept them, but its manual does not list them. So they come last, and are dropped if NVRTC
 * refuses them. */
static const char *const workaround_options[] = {"-Xnvvm=-Xllc", "-Xnvvm=-lsr-fix-iv-inc=0"};

typedef struct NvrtcProgram *NvrtcProgram;

// clang-format off
#define NVRTC_FUNCTIONS(X) \
    X(version,      nvrtcVersion,              int *, int *) \
    X(target_count, nvrtcGetNumSupportedArchs, int *) \
    X(targets,      nvrtcGetSupportedArchs,    int *) \
    X(create,       nvrtcCreateProgram,        NvrtcProgram *, const char *, const char *, int, const char **, const char **) \
    X(destroy,      nvrtcDestroyProgram,       NvrtcProgram *) \
    X(compile,      nvrtcCompileProgram,       NvrtcProgram, int, const char *const *) \
    X(log_size,     nvrtcGetProgramLogSize,    NvrtcProgram, size_t *) \
    X(log,          nvrtcGetProgramLog,        NvrtcProgram, char *) \
    X(binary_size,  nvrtcGetCUBINSize,         NvrtcProgram, size_t *) \
    X(binary,       nvrtcGetCUBIN,             NvrtcProgram, char *) \
    X(ptx_size,     nvrtcGetPTXSize,           NvrtcProgram, size_t *) \
    X(ptx,          nvrtcGetPTX,               NvrtcProgram, char *)
// clang-format on

struct Nvrtc {
#define X(field, symbol, ...) int (*field)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    NVRTC_FUNCTIONS(X)
#undef X
};

/* Adds the file names that NVRTC may have in a folder. With an empty `folder`, the dynamic linker
 * searches its own path. */
static void add_names(Arena *arena, Strings *names, const char *folder)
{
    static const char *const versions[] = {"", ".13", ".12", ".11.2"};
    for (int i = 0; i < COUNT_OF(versions); i++)
        LIST_PUSH(arena, *names, arena_printf(arena, "%slibnvrtc.so%s", folder, versions[i]));
}

Nvrtc *nvrtc_open(Arena *arena, Error *err)
{
    static const LibrarySymbol symbols[] = {
#define X(field, symbol, ...) {#symbol, offsetof(Nvrtc, field)},
        NVRTC_FUNCTIONS(X)
#undef X
            {NULL}};
    const char *toolkit = setting_text("CUDA_HOME", NULL);
    Strings names = {0};
    if (toolkit) add_names(arena, &names, arena_printf(arena, "%s/lib64/", toolkit));
    if (toolkit) add_names(arena, &names, arena_printf(arena, "%s/lib/", toolkit)); /* conda's */
    add_names(arena, &names, "");
    if (!toolkit) add_names(arena, &names, "/usr/local/cuda/lib64/");
    LIST_PUSH(arena, names, NULL);
    Nvrtc *nvrtc = NEW(arena, Nvrtc);
    if (library_open(names.at, symbols, nvrtc, err)) return nvrtc;
    error_set(err,
              "NVRTC, CUDA's run-time compiler, is missing (%s); install the CUDA toolkit, or set "
              "CUDA_HOME",
              error_cause(err));
    return NULL;
}

typedef struct Build {
    Arena *arena;
    const Nvrtc *nvrtc;
    const char *source;
    Strings options;
    bool is_portable; /* compile to PTX, since the GPU is newer than any that NVRTC knows */
    int capability;
} Build;

/* Sets the PTX's minor version to 0. A driver refuses PTX from a later toolkit, though it runs that
 * toolkit's machine code. Up to Hopper, nothing that troika emits needs more than the first PTX of
 * a major version. */
static void lower_minor_version(char *ptx)
{
    char *version = strstr(ptx, "\n.version "), *point = version ? strchr(version + 2, '.') : NULL;
    if (point && !ptx_starts(version, "\n.version 7.")) point[1] = '0';
}

/* Writes NVRTC's machine code to the file. If the PTX had to be corrected (see ptx_mend), the
 * corrected PTX is written instead, and the driver compiles it. */
static bool save_code(const Build *b, NvrtcProgram program, const char *product, Error *err)
{
    const Nvrtc *n = b->nvrtc;
    size_t size_bytes = 0;
    n->ptx_size(program, &size_bytes);
    char *code = arena_alloc(b->arena, size_bytes + 1), *mended = NULL;
    bool has_code = n->ptx(program, code) == 0;
    if (!ptx_mend(code, b->capability >= HOPPER, &mended))
        return error_coded(err, ERROR_HOST_MEMORY,
                           "the host ran out of memory while a kernel was compiled");
    if (mended) {
        code = arena_strdup(b->arena, mended);
        size_bytes = strlen(code) + 1;
        free(mended);
        if (b->capability <= HOPPER) lower_minor_version(code);
    } else if (!b->is_portable) {
        n->binary_size(program, &size_bytes);
        code = arena_alloc(b->arena, size_bytes);
        has_code = n->binary(program, code) == 0;
    }
    if (!has_code) return error_set(err, "NVRTC compiled a kernel but gave no code");
    return file_write(product, code, size_bytes, err);
}

static bool save_result(const Build *b, NvrtcProgram program, const char *product, Error *err)
{
    const Nvrtc *n = b->nvrtc;
    size_t size_bytes = 0;
    int status = n->compile(program, b->options.count, b->options.at);
    if (status == NVRTC_INVALID_OPTION)
        status =
            n->compile(program, b->options.count - COUNT_OF(workaround_options), b->options.at);
    if (status != 0) {
        n->log_size(program, &size_bytes);
        char *log = arena_alloc(b->arena, size_bytes + 1);
        n->log(program, log);
        return error_set(err, "NVRTC could not compile a kernel:\n%.3000s", log);
    }
    return save_code(b, program, product, err);
}

static bool run_compiler(void *context, const char *folder, const char *product, Error *err)
{
    const Build *b = context;
    NvrtcProgram program;
    if (!b->nvrtc) {
        nvrtc_open(b->arena, err);
        return error_note(
            err,
            "this kernel is not in the cache; or fill that by a like run where there is a toolkit");
    }
    if (b->nvrtc->create(&program, b->source, "kernel.cu", 0, NULL, NULL) != 0)
        return error_set(err, "NVRTC could not start; the host may be out of memory");
    bool ok = save_result(b, program, product, err);
    b->nvrtc->destroy(&program);
    return ok;
}

/* The newest target that NVRTC knows and the GPU can run, or 0. */
static int best_target(Arena *arena, const Nvrtc *nvrtc, int capability)
{
    int count = 0, best = 0;
    nvrtc->target_count(&count);
    int *targets = NEW_ARRAY(arena, int, count);
    nvrtc->targets(targets);
    for (int i = 0; i < count; i++)
        if (targets[i] <= capability && targets[i] > best) best = targets[i];
    return best;
}

const char *nvrtc_compile(Arena *arena, const Nvrtc *nvrtc, const IrModule *module, int capability,
                          bool *built, Error *err)
{
    int major = 0, minor = 0, target = nvrtc ? best_target(arena, nvrtc, capability) : capability;
    if (nvrtc) nvrtc->version(&major, &minor);
    if (!target) {
        error_set(
            err,
            "NVRTC %d.%d no longer compiles for this GPU (sm_%d); install an older CUDA toolkit",
            major, minor, capability);
        return NULL;
    }
    IrLimits limits = cuda_limits(target);
    Build b = {arena, nvrtc, emit_module(arena, module, &emit_cuda, &limits, err),
               .is_portable = target != capability, .capability = capability};
    if (!b.source) return NULL;
    LIST_PUSH(arena, b.options,
              arena_printf(arena, "-arch=%s_%d", b.is_portable ? "compute" : "sm", target));
    if (module->float_rules.approximate) LIST_PUSH(arena, b.options, "-use_fast_math");
    LIST_PUSH(arena, b.options, module->float_rules.contract ? "-fmad=true" : "-fmad=false");
    LIST_PUSH(arena, b.options, "-std=c++17");
    LIST_PUSH(arena, b.options, "-w");
    for (int i = 0; i < COUNT_OF(workaround_options); i++)
        LIST_PUSH(arena, b.options, workaround_options[i]);

    /* The key leaves out the -arch option, which follows from the GPU and NVRTC's version. */
    CacheEntry entry = {.suffix = NVRTC_SUFFIX,
                        .build = run_compiler,
                        .context = &b,
                        .maker = nvrtc ? arena_printf(arena, "nvrtc %d.%d", major, minor) : NULL};
    LIST_PUSH(arena, entry.key, arena_printf(arena, "for sm_%d", capability));
    for (int i = 1; i < b.options.count; i++) LIST_PUSH(arena, entry.key, b.options.at[i]);
    LIST_PUSH(arena, entry.key, b.source);
    if (!cache_fetch(arena, &entry, err)) return NULL;
    *built = entry.built;
    return entry.bytes;
}

bool nvrtc_has_cached_code(Arena *arena)
{
    const char *folder = cache_folder(arena);
    Strings names = folder ? file_list(arena, folder) : (Strings){0};
    LIST_FOR (name, names)
        if (strstr(*name, NVRTC_SUFFIX)) return true;
    return false;
}

/* The cpu device. Kernels are printed as C, built by the machine's compiler for its own instruction
 * set, loaded, and run on a pool of threads. All work is finished by the time that a call
 * returns. */
#include "device/cpu/cpu.h"

#include "base/cache.h"
#include "base/clock.h"
#include "base/faults.h"
#include "base/file.h"
#include "base/float_mode.h"
#include "base/loader/imports.h"
#include "base/process.h"
#include "base/settings.h"
#include "base/thread_pool.h"
#include "device/cpu/rapl.h"
#include "device/host_processor.h"
#include "emit/emit.h"
#include "emit/gcc_faults.h"
#include "ir/traps.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* What `cc --version` gave. */
typedef struct CompilerIdentity {
    bool is_known;
    Error why_not;
    char version[];
} CompilerIdentity;

typedef struct Cpu {
    Arena *arena;
    HostProcessor machine;
    Pool *pool;
    const char *compiler;
    _Atomic(CompilerIdentity *) identity; /* NULL until the first compile */
    unsigned allocations;
    Rapl *rapl; /* NULL until energy is asked for */
} Cpu;

typedef void Entry(const IrArg *args, int64_t first_group, int64_t end_group);

struct Program {
    Arena *arena;
    const IrModule *module;
    void *library;
    Entry **entries; /* by the index of the kernel */
};

static bool cpu_open(Device *d, Error *err)
{
    if (d->ordinal)
        return error_set(err, "there is only one cpu device; leave out ':%d'", d->ordinal);
    Arena *arena = arena_new();
    Cpu *cpu = NEW(arena, Cpu);
    if (!host_processor_describe(arena, &cpu->machine, err)) {
        arena_free(arena);
        return false;
    }
    cpu->machine.limits.units =
        cpu->machine.limits.units > d->parts ? cpu->machine.limits.units / d->parts : 1;
    cpu->arena = arena;
    cpu->compiler = arena_strdup(arena, setting_text("TROIKA_CC", "cc"));
    cpu->pool = pool_new(cpu->machine.limits.units, &cpu->machine.cores);
    d->state = cpu;
    d->limits = cpu->machine.limits;
    d->reaches_host = true;
    d->memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    snprintf(d->description, sizeof d->description, "%.100s%s%d thread%s, %d-bit vectors",
             cpu->machine.name, *cpu->machine.name ? ", " : "", d->limits.units,
             d->limits.units == 1 ? "" : "s", 8 * d->limits.vector_bytes);
    return true;
}

static void cpu_close(Device *d)
{
    Cpu *cpu = d->state;
    pool_free(cpu->pool);
    free(cpu->identity);
    arena_free(cpu->arena);
}

/* ---- memory ---- */

static void *host_address(DevPtr p)
{
    return (void *)(uintptr_t)p; // NOLINT(performance-no-int-to-ptr)
}

/* Large buffers get huge pages, and start at different offsets in them. Otherwise the same element
 * of every buffer would compete for one cache set. The pointer to pass to free is stored just
 * before the buffer. */
static bool cpu_alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err)
{
    Cpu *cpu = d->state;
    bool is_large = size_bytes >= HUGE_PAGE_BYTES;
    size_t offset = DEV_ALIGN_BYTES * (1 + (is_large ? (size_t)(cpu->allocations++ % 16) * 37 : 0));
    size_t slack = DEV_ALIGN_BYTES; /* as on a GPU, a small overrun does not wreck the heap */
    void *block;
    if (size_bytes > SIZE_MAX / 2 ||
        posix_memalign(&block, is_large ? HUGE_PAGE_BYTES : DEV_ALIGN_BYTES,
                       offset + size_bytes + slack) != 0)
        return error_coded(
            err, ERROR_DEVICE_MEMORY,
            "out of memory: the cpu device cannot hold %zu more bytes; map less at a time",
            size_bytes);
    if (is_large) madvise(block, offset + size_bytes, MADV_HUGEPAGE);
    void **buffer = (void **)((char *)block + offset);
    buffer[-1] = block;
    *out = (uintptr_t)buffer;
    return true;
}

static void cpu_release(Device *d, DevPtr p)
{
    if (p) free(((void **)host_address(p))[-1]);
}

static bool cpu_copy(DevQueue *q, const Copy *c, Error *err)
{
    Pool *pool = ((Cpu *)q->device->state)->pool;
    if (c->kind == COPY_FILL)
        memset(host_address(c->dev), (int)c->source, c->size_bytes);
    else if (c->kind == COPY_OUT)
        pool_copy(pool, c->host, host_address(c->dev), c->size_bytes);
    else
        pool_copy(pool, host_address(c->dev),
                  c->kind == COPY_IN ? c->host : host_address(c->source), c->size_bytes);
    return true;
}

/* ---- compiling ---- */

typedef struct Build {
    Arena *arena;
    const CompilerIdentity *identity;
    Program *program;
    const char *source;
    Process compiler; /* with its flags */
} Build;

static bool run_compiler(void *context, const char *folder, const char *product, Error *err)
{
    Build *b = context;
    if (!b->identity->is_known) {
        *err = b->identity->why_not;
        return error_note(
            err,
            "the cpu device compiles a kernel that is not in the cache; install gcc or "
            "clang, or name one in TROIKA_CC, or fill the cache by a like run on a like machine");
    }
    const char *path = arena_printf(b->arena, "%s/kernel.c", folder);
    PROCESS_ADD(b->arena, &b->compiler, path, "-o", product, "-Wl,--as-needed", "-lm", "-latomic");
    if (file_write(path, b->source, strlen(b->source), err) &&
        process_check(b->arena, &b->compiler, err))
        return true;
    return error_note(err, "while compiling a kernel for the cpu; TROIKA_CC chooses the compiler");
}

/* Threads that compile at once may each ask the compiler. The first answer is kept. */
static const CompilerIdentity *identify_compiler(Arena *scratch, Cpu *cpu, Error *err)
{
    CompilerIdentity *first = cpu->identity;
    if (first) return first;
    Process version = process_of(scratch, cpu->compiler);
    PROCESS_ADD(scratch, &version, "--version");
    CompilerIdentity answer = {0};
    answer.is_known = process_check(scratch, &version, &answer.why_not);
    size_t length = answer.is_known ? strlen(version.output) : 0;
    CompilerIdentity *own = calloc(1, sizeof answer + length + 1);
    if (!own) {
        error_coded(err, ERROR_HOST_MEMORY, "out of host memory while compiling a kernel");
        return NULL;
    }
    *own = answer;
    if (length) memcpy(own->version, version.output, length);
    if (atomic_compare_exchange_strong(&cpu->identity, &first, own)) return own;
    free(own);
    return first;
}

/* Lowers the optimisation level for long sources. On long straight-line code, gcc 12's time grows
 * far faster than the code: 300 KB take 69 s with the SLP vectoriser, 4 s without it, and 1.5 s at
 * -O1. */
static void reduce_optimisation_if_long(Arena *arena, Process *cc, const char *source)
{
    enum { LONG_BYTES = 60000, VERY_LONG_BYTES = 400000 };
    size_t length = strlen(source);
    if (length > LONG_BYTES) PROCESS_ADD(arena, cc, "-fno-tree-slp-vectorize");
    if (length > VERY_LONG_BYTES) PROCESS_ADD(arena, cc, "-O1", "-fno-tree-vectorize");
}

static Process compiler_for(Arena *arena, const Cpu *cpu, const IrModule *module)
{
    Process cc = process_of(arena, cpu->compiler);
    PROCESS_ADD(arena, &cc, "-std=gnu11", "-O2", "-ftree-vectorize", "-fopenmp-simd",
                cpu->machine.native_flag, "-fPIC", "-shared", "-pipe", "-w", "-fno-strict-aliasing",
                "-fno-math-errno", "-fno-trapping-math",
                module->float_rules.contract ? "-ffp-contract=fast" : "-ffp-contract=off");
    /* gcc 12 writes some addresses as offsets from null. It then assumes that such an access never
     * happens, and may drop the whole kernel as having no effect. */
    PROCESS_ADD(arena, &cc, "-fno-delete-null-pointer-checks");
    /* In a leaf function, gcc may decide late not to align the stack, and so misalign the local
     * arrays that it stores vectors to. The stack protector adds a call to every function with a
     * local array, so that none of those is a leaf. */
    PROCESS_ADD(arena, &cc, "-fstack-protector-strong");
    if (gcc_may_drop_rounding(module)) PROCESS_ADD(arena, &cc, "-fno-tree-slp-vectorize");
    if (gcc_may_negate_zero(arena, module)) PROCESS_ADD(arena, &cc, "-frounding-math");
    if (cpu->machine.limits.vector_bytes == 64)
        PROCESS_ADD(arena, &cc, "-mprefer-vector-width=512");
    return cc;
}

static bool load_kernel_library(void *context, const char *path, Error *err)
{
    Program *program = ((Build *)context)->program;
    program->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (program->library) imports_protect(program->library);
    void (**trap_hook)(const char *) =
        program->library ? dlsym(program->library, "troika_trap") : NULL;
    if (!trap_hook)
        return error_set(
            err,
            "cannot load a compiled kernel: %s; see that TROIKA_CC names a C compiler, "
            "and that code may be run from TROIKA_CACHE_DIR",
            dlerror());

    /* Another device may have loaded the same file, and be running it. */
    void (*hook)(const char *) = __atomic_load_n(trap_hook, __ATOMIC_ACQUIRE);
    if (hook != faults_raise_trap)
        __atomic_compare_exchange_n(trap_hook, &hook, faults_raise_trap, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE);
    program->entries = NEW_ARRAY(program->arena, Entry *, program->module->funcs.count);
    for (int i = 0; i < program->module->funcs.count; i++)
        *(void **)&program->entries[i] =
            dlsym(program->library, emit_kernel_name(program->arena, i));
    return true;
}

static bool build_and_load(const Device *d, Arena *scratch, Program *program, bool *built,
                           Error *err)
{
    Cpu *cpu = d->state;
    const CompilerIdentity *identity = identify_compiler(scratch, cpu, err);
    if (!identity) return false;
    Build build = {scratch, identity, program,
                   emit_module(scratch, program->module, &emit_c, &d->limits, err),
                   compiler_for(scratch, cpu, program->module)};
    if (!build.source) return false;
    reduce_optimisation_if_long(scratch, &build.compiler, build.source);
    CacheEntry entry = {.suffix = ".so",
                        .build = run_compiler,
                        .context = &build,
                        .maker = identity->is_known ? identity->version : NULL,
                        .load = load_kernel_library};
    LIST_FOR (arg, build.compiler.args) LIST_PUSH(scratch, entry.key, *arg);
    LIST_PUSH(scratch, entry.key, cpu->machine.features);
    LIST_PUSH(scratch, entry.key, build.source);
    if (!cache_fetch(scratch, &entry, err)) return false;
    *built = entry.built;
    return true;
}

static void free_program(Program *program)
{
    if (program->library) dlclose(program->library);
    arena_free(program->arena);
}

static void cpu_unload(Device *d, Program *program)
{
    free_program(program);
}

static bool cpu_compile(const Device *d, const IrModule *module, Program **out, bool *built,
                        Error *err)
{
    Arena *arena = arena_new(), *scratch = arena_new();
    Program *program = NEW(arena, Program);
    *program = (Program){arena, module};
    bool ok = build_and_load(d, scratch, program, built, err);
    arena_free(scratch);
    if (ok)
        *out = program;
    else
        free_program(program);
    return ok;
}

/* ---- launching ---- */

typedef struct Job {
    Entry *entry;
    const IrArg *args;
    FloatMode float_mode; /* of the thread that launched it */
    atomic_bool has_failed;
    Trap trap;
} Job;

static void call_entry(void *context, int64_t first, int64_t end)
{
    const Job *job = context;
    job->entry(job->args, first, end);
}

static void run_groups(void *context, int64_t first, int64_t end)
{
    Job *job = context;
    if (job->has_failed) return;
    float_mode_enter(job->float_mode);
    Trap trap = faults_run(call_entry, job, first, end);
    if ((trap.message || trap.signal) && !atomic_exchange(&job->has_failed, true)) job->trap = trap;
}

static bool report(Trap trap, Place place, Error *err)
{
    if (trap.message) return ir_trap_error_from(err, trap.message);
    if (trap.signal == SIGFPE)
        error_at(err, place, "this kernel divided an integer by zero, or overflowed a division");
    else
        error_at(err, place,
                 "this kernel faulted at the address %p: it follows a bad pointer, goes outside an "
                 "array, or has run out of stack",
                 trap.address);
    return error_note(err, "TROIKA_DEVICE=interp finds the line");
}

static bool cpu_launch(DevQueue *q, const Launch *l, Cost *cost, Error *err)
{
    Job job = {l->program->entries[emit_kernel_index(l->program->module, l->kernel)], l->args,
               float_mode_of(float_state_read())};
    double start = cost ? clock_seconds() : 0;
    pool_run(((Cpu *)q->device->state)->pool, l->groups, run_groups, &job);
    if (cost) cost->seconds += clock_seconds() - start;
    return !job.has_failed || report(job.trap, l->kernel->place, err);
}

static bool cpu_energy(Device *d, double *joules)
{
    Cpu *cpu = d->state;
    if (!cpu->rapl) cpu->rapl = rapl_open(cpu->arena, RAPL_FOLDER);
    return rapl_joules(cpu->rapl, joules);
}

static const char *cpu_source(Arena *arena, const IrModule *module, const IrLimits *limits,
                              Error *err)
{
    return emit_module(arena, module, &emit_c, limits, err);
}

const DeviceOps dev_cpu = {
    .name = "cpu",
    .role = ROLE_HOST,
    .host_addressable = true,
    .fills = true,
    .open = cpu_open,
    .alloc = cpu_alloc,
    .release = cpu_release,
    .copy = cpu_copy,
    .compile = cpu_compile,
    .unload = cpu_unload,
    .launch = cpu_launch,
    .close = cpu_close,
    .energy = cpu_energy,
    .source = cpu_source,
};

/* Registers and unregisters source files, and places their globals on the device. Registration runs
 * in constructors, so it only records the file: the device is opened, and the IR is parsed, when a
 * construct first needs them. */
#include "api/openmp/modules.h"

#include "api/linker.h"
#include "api/openmp/data/mapping.h"
#include "api/openmp/mistakes/mistakes.h"
#include "ir/heap.h"
#include "runtime/memory/layout.h"

#include <stdlib.h>
#include <string.h>

typedef struct Dependent {
    void (*forget)(void *what);
    void **slot; /* a pointer in the library's memory, which unloading clears */
    void *what;  /* what the slot held before it was cleared */
} Dependent;

typedef struct Registered {
    LinkFile file;
    TroikaModule *module;        /* its `state` is set once the globals' initial values are known */
    const void **initial_values; /* of each global; NULL for zeroes */
    bool is_placed[ENVIRONMENT_COUNT];
    LIST(Dependent) dependents;

    /* What remains to be released after the file is unloaded, for it and for the other files of its
     * library. */
    LIST(Dependent) left_to_release;
    LIST(Buffer *) buffers;
} Registered;

#define REGISTERED_FOR(r)                                           \
    for (Registered * (r) = (Registered *)openmp.linker.files; (r); \
         (r) = (Registered *)(r)->file.next)

Arena *modules_arena(void)
{
    if (!openmp.arena) openmp.arena = arena_new();
    return openmp.arena;
}

static void require_version(int abi_version, const char *file)
{
    if (abi_version == TROIKA_ABI_VERSION) return;
    Error err;
    error_set(&err,
              "'%s' was built for version %d of libtroika's interface, and this library has "
              "version %d; build it again, or run it with the troika that built it",
              file, abi_version, TROIKA_ABI_VERSION);
    session_fail(&err);
}

/* The host compiler leaves out an inline member that nothing uses. */
static bool has_storage(const TroikaGlobal *global)
{
    return global->address && global->size_bytes;
}

/* Saves a global's initial value, since the host may change the global before the device is first
 * used. */
static const void *initial_value(Arena *arena, const TroikaGlobal *global)
{
    const char *bytes = global->address;
    if (global->flags & (TROIKA_GLOBAL_LINK | TROIKA_GLOBAL_CONSTANT) || !has_storage(global))
        return bytes;
    bool is_zero = !*bytes && memcmp(bytes, bytes + 1, global->size_bytes - 1) == 0;
    return is_zero ? NULL : arena_copy(arena, bytes, global->size_bytes);
}

static const char *read_ir(LinkFile *file)
{
    return ((Registered *)file)->module->ir;
}

static Registered *find_registered(const TroikaModule *module)
{
    REGISTERED_FOR (r) {
        if (r->module == module) return r;
    }
    return NULL;
}

static Registered *find_or_add(TroikaModule *module)
{
    require_version(module->abi_version, module->file);
    Registered *r = find_registered(module);
    if (r) return r;
    Arena *arena = arena_new();
    r = NEW(arena, Registered);
    *r = (Registered){{arena, module->file, read_ir}, module};
    for (int i = 0; i < module->global_count; i++)
        LIST_PUSH(arena, r->file.variables,
                  {module->globals[i].symbol, module->globals[i].address});
    linker_add(&openmp.linker, &r->file, module);
    return r;
}

void troika_register_symbols(TroikaModule *module, const TroikaSymbol *symbols, int count)
{
    bool is_locked = session_lock_or_borrow();
    LinkFile *file = &find_or_add(module)->file;
    file->symbols = symbols;
    file->symbol_count = count;
    session_unlock_or_return(is_locked);
}

/* Every construct registers its file, so this is kept out of that path. */
__attribute__((noinline)) static void register_once(TroikaModule *module)
{
    bool is_locked = session_lock_or_borrow();
    if (!module->state) {
        Registered *r = find_or_add(module);
        r->initial_values = NEW_ARRAY(r->file.arena, const void *, module->global_count + 1);
        for (int i = 0; i < module->global_count; i++)
            r->initial_values[i] = initial_value(r->file.arena, &module->globals[i]);
        for (int e = 0; e < ENVIRONMENT_COUNT; e++) openmp.lacks_globals[e] = true;
        __atomic_store_n(&module->state, r, __ATOMIC_RELEASE);
    }
    session_unlock_or_return(is_locked);
}

void troika_register(TroikaModule *module)
{
    if (!__atomic_load_n(&module->state, __ATOMIC_ACQUIRE)) register_once(module);
}

void troika_register_sources(int abi_version, const TroikaSource *sources, int count)
{
    require_version(abi_version, count ? sources->name : "a core");
    bool is_locked = session_lock_or_borrow();
    Arena *arena = modules_arena();
    for (const TroikaSource *source = sources; source < sources + count; source++) {
        bool is_known = false; /* two cores may include the same file */
        LIST_FOR (known, openmp.hardware)
            is_known |=
                strcmp(known->name, source->name) == 0 && strcmp(known->text, source->bytes) == 0;
        if (!is_known)
            LIST_PUSH(arena, openmp.hardware,
                      {arena_strdup(arena, source->name),
                       arena_strndup(arena, source->bytes, source->size_bytes)});
    }
    session_unlock_or_return(is_locked);
}

HlsSources modules_hardware(void)
{
    return openmp.hardware;
}

/* ---- Unloading ---- */

void modules_at_unload(const TroikaModule *module, void (*forget)(void *), void **slot)
{
    Registered *r = module->state;
    LIST_PUSH(r->file.arena, r->dependents, {forget, slot});
}

/* Removes the mappings of the library's own memory, since its addresses may be reused. The other
 * mappings stay, but their labels may point at strings in the library, so those strings are
 * copied. */
static void unmap_library(Registered *r)
{
    for (Mapping *m = mapping_after(NULL), *next; m; m = next) {
        next = mapping_after(m);
        if (m->buffer) {
            m->buffer->label.name = linker_lasting_text(m->buffer->label.name);
            m->buffer->label.layout = linker_lasting_text(m->buffer->label.layout);
        }
        if (!object_holds(&r->file.object, mapping_host(m))) continue;
        if (m->buffer) m->buffer->label.home = NULL;
        if (m->owns_buffer) LIST_PUSH(r->file.arena, r->buffers, m->buffer);
        m->owns_buffer = false;
        mapping_remove(openmp.home_queue, m);
    }
}

/* Removes every pointer into the library that is being unloaded. It does not touch the device,
 * since the lock may only be borrowed (see base/loader/lock_loan.h). */
static void detach(Registered *r)
{
    unmap_library(r);
    REGISTERED_FOR (other) {
        if (linker_is_too_late() || !linker_are_together(&other->file, &r->file)) continue;
        LIST_FOR (dependent, other->dependents) {
            LIST_PUSH(r->file.arena, r->left_to_release,
                      {dependent->forget, .what = *dependent->slot});
            *dependent->slot = NULL;
        }
        other->dependents.count = 0;
    }
    linker_remove(&openmp.linker, &r->file);
    r->module->state = NULL;
    r->file.next = openmp.unloaded;
    openmp.unloaded = &r->file;
}

static void finish_work(void)
{
    Error err;
    if (!linker_is_too_late() && openmp.home_queue && !queue_finish(openmp.home_queue, &err))
        session_fail(&err);
}

/* Releases what unloaded files have left. A plan may refer to any file of its library, so the files
 * are freed last. */
static bool release_unloaded(void)
{
    if (linker_is_too_late()) return true;
    for (LinkFile *file = openmp.unloaded; file; file = file->next) {
        Registered *r = (Registered *)file;
        LIST_FOR (buffer, r->buffers) buffer_free(openmp.home_queue, *buffer);
        r->buffers.count = 0;
    }
    if (!linker_can_close_kernels()) return false;
    LinkFile *files = openmp.unloaded;
    openmp.unloaded = NULL;
    finish_work();
    for (LinkFile *file = files; file; file = file->next)
        LIST_FOR (orphan, ((Registered *)file)->left_to_release) orphan->forget(orphan->what);
    linker_free_files(files);
    return true;
}

void troika_unregister(TroikaModule *module)
{
    bool is_locked = session_lock_or_borrow();
    Registered *r = find_registered(module);
    if (r && linker_can_unload(&r->file)) {
        if (is_locked && linker_can_close_kernels()) finish_work();
        detach(r);
        openmp.release_unloaded.run = release_unloaded;
        session_run_or_defer(&openmp.release_unloaded, is_locked);
    }
    session_unlock_or_return(is_locked);
}

/* ---- Globals ---- */

typedef struct Placing {
    Arena *scratch;
    LIST(const TroikaGlobal *) globals;
    LIST(const void *) values;
} Placing;

/* The definition of the global at this address. Several files may define one variable, and a strong
 * definition may differ in size from the weak one that it overrides. The defining file is
 * registered here, since a region in a constructor may need the global before that file's own
 * constructor has run. */
static const TroikaGlobal *definition_at(const void *address)
{
    const TroikaGlobal *found = NULL;
    TroikaModule *definer = NULL;
    REGISTERED_FOR (r) {
        for (int i = 0; i < r->module->global_count; i++) {
            if (r->module->globals[i].address != address) continue;
            if (!found || found->flags & ~r->module->globals[i].flags & TROIKA_GLOBAL_WEAK)
                found = &r->module->globals[i], definer = r->module;
        }
    }
    assert(found);
    troika_register(definer);
    return found;
}

static bool place_global(Placing *p, const Registered *r, int index, Error *err)
{
    const TroikaGlobal *global = &r->module->globals[index];
    size_t size_bytes = global->size_bytes;
    if (global->flags & TROIKA_GLOBAL_LINK || !has_storage(global) ||
        mapping_find(global->address, size_bytes) ||
        (global->flags & TROIKA_GLOBAL_WEAK && definition_at(global->address) != global))
        return true;
    const void *value = r->initial_values[index];
    if (!value) value = arena_alloc(p->scratch, size_bytes);
    LIST_PUSH(p->scratch, p->globals, global);
    LIST_PUSH(p->scratch, p->values, value);

    Queue *q = openmp.home_queue;
    Buffer *buffer = buffer_new(q, size_bytes, 0, err);
    Span host = {(uintptr_t)global->address, (uintptr_t)global->address + size_bytes};
    Mapping *mapping = buffer ? mapping_new(host, buffer, buffer->span.start, err) : NULL;
    if (!mapping) return error_note(err, "while placing '%s' of %s", global->name, r->module->file);
    mapping->references = MAPPED_FOR_EVER;
    mapping->owns_buffer = true;
    buffer->label = (Label){global->name, global->layout, mapping->address, global->address};
    if (session_runtime.options.check) mistakes_global_placed(mapping, value);
    return queue_write(q, mapping->address, value, size_bytes,
                       queue_site(q, (Place){0}, "(globals)"), err);
}

/* If a global's initial value points at another global, makes the device's copy point at the
 * device's copy of that one. */
static bool redirect_pointers(Arena *scratch, const TroikaGlobal *global, const char *value,
                              Error *err)
{
    Queue *q = openmp.home_queue;
    Runs runs =
        layout_runs(scratch, layout_parse(scratch, global->layout), 0, (int64_t)global->size_bytes);
    LIST_FOR (run, runs) {
        if (run->scalar != IR_PTR) continue;
        RUN_FOR (at, run) {
            void *pointer;
            memcpy((void *)&pointer, value + at, sizeof pointer);
            const Mapping *target = mapping_of_pointer(pointer);
            if (target &&
                !mapping_attach(q, mapping_find(global->address, 0), (char *)global->address + at,
                                mapping_translate(target, pointer), err))
                return false;
        }
    }
    return true;
}

/* This repeats, since placing one file's globals may register another file. */
static bool place_new_globals(Placing *p, Error *err)
{
    int environment = mapping_environment();
    while (openmp.lacks_globals[environment]) {
        openmp.lacks_globals[environment] = false;
        REGISTERED_FOR (r) {
            if (!r->initial_values || r->is_placed[environment]) continue;
            r->is_placed[environment] = true;
            for (int i = 0; i < r->module->global_count; i++)
                if (!place_global(p, r, i, err)) return false;
        }
    }
    return true;
}

/* OpenMP 5.0, 2.4: a device that cannot meet a requirement is not to be used. */
static bool meets_requirements(const Device *device, Error *err)
{
    REGISTERED_FOR (r) {
        if (r->module->flags & TROIKA_UNIFIED_MEMORY && !device->reaches_host)
            return error_set(err,
                             "%s requires unified_shared_memory, but %s (%s) cannot reach the "
                             "host's memory; set TROIKA_DEVICE=cpu, or map the data and remove "
                             "the requirement",
                             r->module->file, device->ops->name, device->description);
    }
    return true;
}

bool modules_place_globals(Queue *home, Error *err)
{
    if (!openmp.lacks_globals[mapping_environment()]) return true;
    if (!meets_requirements(home->device, err)) return false;
    openmp.home_queue = home;
    linker_watch_for_exit();
    Placing p = {arena_new()};
    bool ok = place_new_globals(&p, err);
    for (int i = 0; ok && i < p.globals.count; i++)
        ok = redirect_pointers(p.scratch, p.globals.at[i], p.values.at[i], err);
    arena_free(p.scratch);
    return ok;
}

/* ---- Linking ---- */

/* A copy, since the file that it is found in may be unloaded before the others that define it. */
static const TroikaGlobal *global_named(Arena *arena, const char *bound_name)
{
    /* Like a function's static variable, the heap is not the one that the host's code uses. */
    const TroikaGlobal of_heap = {bound_name, bound_name, .flags = TROIKA_GLOBAL_STATIC};
    TroikaGlobal *copy = arena_copy(
        arena, heap_is_global(bound_name) ? &of_heap : definition_at(linker_address_of(bound_name)),
        sizeof *copy);
    copy->name = linker_lasting_text(copy->name);
    copy->layout = linker_lasting_text(copy->layout);
    return copy;
}

bool modules_may_use_variants(const TroikaModule *module, const IrModule *linked)
{
    bool has_calls = linked && linked->funcs.count > 1;
    REGISTERED_FOR (r)
        if (r->module->flags & TROIKA_HAS_VARIANTS && (r->module == module || has_calls))
            return true;
    return false;
}

IrModule *modules_link(Arena *arena, const TroikaModule *module, const char *kernel,
                       Globals *globals, Error *err)
{
    Strings names;
    IrModule *linked = linker_link(arena, &openmp.linker, module->state, kernel, &names, err);
    if (!linked) return NULL;
    *globals = (Globals){0};
    LIST_FOR (name, names) LIST_PUSH(arena, *globals, global_named(arena, *name));
    return modules_place_globals(openmp.home_queue, err) ? linked : NULL;
}

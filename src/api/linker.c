/* Finds the definition of each function and global that a kernel names, on behalf of ir_link_bound.
 * linker.h gives the rules. */
#include "api/linker.h"

#include "api/openmp/entry.h"
#include "base/loader/imports.h"
#include "base/loader/library.h"
#include "base/loader/lock_loan.h"
#include "ir/heap.h"
#include "ir/names.h"
#include "ir/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Globals whose names begin so are troika's own, and the whole process has one of each. */
#define PROCESS_WIDE "__troika_"

typedef struct Binding {
    Arena *arena;
    const Linker *linker;
} Binding;

void linker_add(Linker *linker, LinkFile *file, const void *inside)
{
    if (!object_at(inside, &file->object)) file->object = (Object){.dlpi_name = ""};
    LinkFile **end = &linker->files;
    while (*end) end = &(*end)->next;
    *end = file;
}

void linker_remove(Linker *linker, const LinkFile *file)
{
    LinkFile **link = &linker->files;
    while (*link != file) link = &(*link)->next;
    *link = file->next;
}

void linker_free_files(LinkFile *files)
{
    for (LinkFile *next; files; files = next) {
        next = files->next;
        arena_free(files->arena);
    }
}

/* Parses the file's IR on first use. The module stays NULL if the file has no IR. */
static bool parse(LinkFile *file, Error *err)
{
    const char *text = file->module ? NULL : file->read_ir(file);
    return !text || (file->module = ir_parse(file->arena, file->name, text, err)) ||
           error_note(err, "in the device code of %s", file->name);
}

static const LinkFile *file_of(const Linker *linker, const IrModule *module)
{
    const LinkFile *file = linker->files;
    while (file->module != module) file = file->next;
    return file;
}

static const TroikaSymbol *bound_symbol(const LinkFile *file, const char *name)
{
    for (int i = 0; i < file->symbol_count; i++)
        if (file->symbols[i].address && !strcmp(file->symbols[i].symbol, name))
            return &file->symbols[i];
    return NULL;
}

/* Ranks a file as a candidate in a search by name; the highest rank wins. */
static int rank_candidate(const LinkFile *file, const LinkFile *user, const void *address)
{
    if (address) return object_holds(&file->object, address) ? 2 : 1;
    return file == user ? 3 : linker_are_together(file, user) ? 2 : 1;
}

/* Keeps the library of `file` loaded, since `user` now depends on it. The dynamic linker does that
 * only for the bindings that it has made itself. */
static void depend_on(const LinkFile *file, const LinkFile *user)
{
    if (linker_are_together(file, user)) return;
    Object lasting = {.dlpi_name = linker_lasting_text(file->object.dlpi_name)};
    lock_loan_offer();
    object_keep_loaded(&lasting);
    lock_loan_withdraw();
}

/* ---- Functions ---- */

/* Whether the row describes the file's own definition of the host function at `function`. Within
 * one program or library, a definition that is not weak cannot have been overridden. */
static bool is_defined_at(const LinkFile *file, const TroikaSymbol *row, const void *bound,
                          const void *function)
{
    if (!(row->flags & TROIKA_SYMBOL_DEFINED)) return false;
    if (row->weak_definition) return row->weak_definition == function;
    return (row->address == bound || row->address == function) &&
           object_holds(&file->object, function);
}

/* The file that defines the function at this address, or NULL. Aliases, and functions that the
 * linker has folded together, share an address, so a definition with the wanted name is
 * preferred. */
static LinkFile *definer_at(const Linker *linker, const TroikaSymbol *wanted, const void *function,
                            const char **name)
{
    LinkFile *found = NULL;
    LINK_FILES_FOR (file, linker) {
        for (const TroikaSymbol *row = file->symbols; row < file->symbols + file->symbol_count;
             row++) {
            if (!is_defined_at(file, row, wanted->address, function)) continue;
            found = file;
            *name = row->symbol;
            if (!strcmp(row->symbol, wanted->symbol)) return file;
        }
    }
    return found;
}

/* Searches for a function by name. If its host address `function` is known, files that have an
 * address for that name are skipped, since definer_at has already ruled them out. */
static bool find_function_named(const Linker *linker, const LinkFile *caller, const char *name,
                                const void *function, IrDefinition *found, Error *err)
{
    const LinkFile *best = NULL;
    LINK_FILES_FOR (file, linker) {
        if (function && bound_symbol(file, name)) continue;
        if (best &&
            rank_candidate(file, caller, function) <= rank_candidate(best, caller, function))
            continue;
        if (!parse(file, err)) return false;
        const IrFunc *func = file->module ? ir_defined_in(file->module, name) : NULL;
        if (!func || !func->is_exported) continue;
        *found = (IrDefinition){file->module, func};
        best = file;
    }
    if (best) depend_on(best, caller);
    return true;
}

static bool is_defined_anywhere(const Linker *linker, const char *name)
{
    LINK_FILES_FOR (file, linker) {
        const TroikaSymbol *row = bound_symbol(file, name);
        if (row && row->flags & TROIKA_SYMBOL_DEFINED) return true;
    }
    return false;
}

static IrDefinition refuse_overridden(const IrFunc *callee, const void *function, Place place,
                                      Error *err)
{
    Object object = {.dlpi_name = ""};
    object_at(function, &object);
    error_at(err, place,
             "the host calls a '%s' of %s that has no device code; put that definition under "
             "'#pragma omp declare target' and build its file with troika, or rename it",
             callee->name, *object.dlpi_name ? object.dlpi_name : "the program");
    error_note(err,
               "the linker chose it over a weak definition or another library's, or by --wrap");
    return (IrDefinition){0};
}

static IrDefinition bind_function(void *context, const IrModule *module, const IrFunc *callee,
                                  Place place, Error *err)
{
    const Linker *linker = ((const Binding *)context)->linker;
    const LinkFile *caller = file_of(linker, module);
    const TroikaSymbol *row = bound_symbol(caller, callee->name);
    IrDefinition own = {module, callee}, found = {0};
    if (row ? is_defined_at(caller, row, row->address, row->address) : callee->body != NULL)
        return own;

    lock_loan_offer();
    const void *function = row ? object_behind_stub(row->address) : NULL;
    bool is_of_c_library = row && row->flags & TROIKA_SYMBOL_LIBRARY &&
                           (function == library_c_function(callee->name) ||
                            imports_is_stand_in(callee->name, function));
    lock_loan_withdraw();
    const char *name = NULL;
    LinkFile *definer = row ? definer_at(linker, row, function, &name) : NULL;
    if (definer && !parse(definer, err)) return found;
    if (definer) return (IrDefinition){definer->module, ir_defined_in(definer->module, name)};
    if (is_of_c_library) return own;
    if (!find_function_named(linker, caller, callee->name, function, &found, err) || found.func)
        return found;
    bool is_overridden = callee->body || (function && is_defined_anywhere(linker, callee->name));
    return is_overridden ? refuse_overridden(callee, function, place, err)
                         : ir_refuse_undefined(callee, place, err);
}

/* ---- Variables ---- */

static const void *variable_named(const LinkFile *file, const char *name)
{
    LIST_FOR (variable, file->variables)
        if (!strcmp(variable->symbol, name)) return variable->address;
    return NULL;
}

static bool is_on_device(const Linker *linker, const void *address)
{
    LINK_FILES_FOR (file, linker) {
        LIST_FOR (variable, file->variables)
            if (variable->address == address) return true;
    }
    return false;
}

/* The variable's host address, or NULL if no file has declared it for the device. */
static const void *find_variable(const Linker *linker, const LinkFile *user, const char *name)
{
    bool is_process_wide = !strncmp(name, PROCESS_WIDE, strlen(PROCESS_WIDE));
    const void *own = is_process_wide ? NULL : variable_named(user, name);
    if (own) return own;
    if (user->symbols && !is_process_wide) {
        const TroikaSymbol *row = bound_symbol(user, name);
        return row && is_on_device(linker, row->address) ? row->address : NULL;
    }
    const LinkFile *best = NULL;
    LINK_FILES_FOR (file, linker) {
        if (!variable_named(file, name)) continue;
        if (!best || (!is_process_wide &&
                      rank_candidate(file, user, NULL) > rank_candidate(best, user, NULL)))
            best = file;
    }
    if (best) depend_on(best, user);
    return best ? variable_named(best, name) : NULL;
}

static const char *bind_global(void *context, const IrModule *module, const char *name, Place place,
                               Error *err)
{
    const Binding *b = context;
    if (heap_is_global(name)) return name;
    const void *address = find_variable(b->linker, file_of(b->linker, module), name);
    if (address) return arena_printf(b->arena, "%#" PRIxPTR, (uintptr_t)address);
    error_at(err, place, "'%s' is used on the device, but no file defines it there; %s", name,
             b->linker->advice_on_variable);
    return NULL;
}

const void *linker_address_of(const char *global)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (const void *)(uintptr_t)strtoull(global, NULL, 0);
}

IrModule *linker_link(Arena *arena, const Linker *linker, LinkFile *file, const char *kernel,
                      Strings *globals, Error *err)
{
    if (!parse(file, err)) return NULL;
    const IrFunc *entry = file->module ? ir_defined_in(file->module, kernel) : NULL;
    if (!entry || !entry->is_kernel) {
        error_set(err, "the device code of %s has no kernel '%s'", file->name, kernel);
        return NULL;
    }
    *globals = (Strings){0};
    IrBinder binder = {bind_function, bind_global, &(Binding){arena, linker}};
    return ir_link_bound(arena, &binder, (IrDefinition){file->module, entry}, globals, err);
}

/* ---- Unloading ---- */

static struct {
    pid_t device_owner;
    bool is_exiting;
    IrNames lasting_texts;
} process;

static void note_exit(void)
{
    process.is_exiting = true;
}

/* Exit handlers run in reverse order of registration, so this one runs before the driver's. */
void linker_watch_for_exit(void)
{
    if (process.device_owner) return;
    process.device_owner = getpid();
    atexit(note_exit);
}

bool linker_is_too_late(void)
{
    return process.is_exiting || (process.device_owner && process.device_owner != getpid());
}

const char *linker_lasting_text(const char *text_or_null)
{
    if (!text_or_null) return NULL;
    if (!process.lasting_texts.arena) process.lasting_texts.arena = arena_new();
    const char *copy = ir_name_find(&process.lasting_texts, text_or_null);
    if (copy) return copy;
    char *made = arena_strdup(process.lasting_texts.arena, text_or_null);
    return *ir_name_slot(&process.lasting_texts, made) = made;
}

bool linker_can_close_kernels(void)
{
    return !session_runtime.running_builds;
}

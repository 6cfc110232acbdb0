/* Links device code in the same way as the static and dynamic linkers have linked the host's code.
 * For each name in its IR, a file records the address that the name is bound to on the host. The
 * device runs the definition at that address, so weak symbols, aliases, visibility, archives and
 * the scopes of dlopen need no rules here. Definitions are found by name only where there is no
 * address: in files that troika 0.1 built, and for inline functions. All of this needs the
 * session's lock. */
#ifndef TROIKA_API_LINKER_H
#define TROIKA_API_LINKER_H

#include "base/loader/objects.h"
#include "ir/link.h"

typedef struct LinkVariable {
    const char *symbol;
    const void *address;
} LinkVariable;

/* One source file. Its owner fills in the members up to `symbol_count`. */
typedef struct LinkFile {
    Arena *arena;
    const char *name;
    const char *(*read_ir)(struct LinkFile *file); /* gives NULL if there is none */
    LIST(LinkVariable) variables;                  /* that it defines */
    const struct TroikaSymbol *symbols;            /* NULL if it has no such table */
    int symbol_count;

    Object object;
    IrModule *module;
    struct LinkFile *next;
} LinkFile;

/* The files of one language, in the order of their registration. */
typedef struct Linker {
    const char *advice_on_variable; /* ends the error about a variable that no file defines */
    LinkFile *files;
} Linker;

#define LINK_FILES_FOR(file, linker) \
    for (LinkFile * (file) = (linker)->files; (file); (file) = (file)->next)

/* `inside` is any address in the program or library that the file is part of. */
void linker_add(Linker *linker, LinkFile *file, const void *inside);
void linker_remove(Linker *linker, const LinkFile *file);

/* Frees the arenas of files that have been removed, and chained by `next`. */
void linker_free_files(LinkFile *files);

/* Links one of the file's kernels, as ir_link_bound does. The files that the result refers to stay
 * loaded for as long as all files of this file's own library do. */
IrModule *linker_link(Arena *arena, const Linker *linker, LinkFile *file, const char *kernel,
                      Strings *globals, Error *err);

/* The host address of one of the `globals` that linker_link has listed. The heap's are listed by
 * their own names, and have none. */
const void *linker_address_of(const char *global);

/* Only a library's files are unloaded. The program's own stay to the end, since other destructors
 * may need them. */
static inline bool linker_can_unload(const LinkFile *file)
{
    return *file->object.dlpi_name;
}

static inline bool linker_are_together(const LinkFile *a, const LinkFile *b)
{
    return a->object.dlpi_phdr == b->object.dlpi_phdr;
}

/* Call linker_watch_for_exit once a device is open. linker_is_too_late then tells a library's
 * destructor that the driver may be gone, because the process is exiting or is a forked child. */
void linker_watch_for_exit(void);
bool linker_is_too_late(void);

/* Interns the text, so that it outlives the library that holds it. Equal texts share one copy. */
const char *linker_lasting_text(const char *text_or_null);

/* Closing a kernel, or running the delayed launches before that, may wait for a build, and a build
 * may need the dynamic loader's lock, which a library's destructor holds. So the kernels of
 * unloaded files are not closed during any build. */
bool linker_can_close_kernels(void);

#endif

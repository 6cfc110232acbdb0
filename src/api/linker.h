/* Links device code as the host's linkers have linked the host's.
 *
 * A file tells, for each name in its IR, the address that the host has bound it to. The definition
 * that runs on the device is the one at that address, so weak symbols, aliases, visibility,
 * archives and the scopes of dlopen need no rules here. Names serve only where there is no address:
 * in files that troika 0.1 built, and for inline functions. All of this needs the session's lock.
 */
#ifndef TROIKA_API_LINKER_H
#define TROIKA_API_LINKER_H

#include "base/loader/objects.h"
#include "ir/link.h"

typedef struct LinkVariable {
    const char *symbol;
    const void *address;
} LinkVariable;

/* One source file. Its owner fills the first group of fields. */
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
    const char *advice_on_variable; /* that no file defines */
    LinkFile *files;
} Linker;

#define LINK_FILES_FOR(file, linker) \
    for (LinkFile * (file) = (linker)->files; (file); (file) = (file)->next)

/* `inside` is any address in the program or library that the file is part of. */
void linker_add(Linker *linker, LinkFile *file, const void *inside);
void linker_remove(Linker *linker, const LinkFile *file);

/* Frees the arenas of files that have been removed, and chained by `next`. */
void linker_free_files(LinkFile *files);

/* As ir_link_bound. The result refers to files that stay for as long as all those of the file's own
 * library do. */
IrModule *linker_link(Arena *arena, const Linker *linker, LinkFile *file, const char *kernel,
                      Strings *globals, Error *err);

/* The host's address of one of those globals. */
const void *linker_address_of(const char *global);

/* The program's own files stay to the end, for other destructors may need them. */
static inline bool linker_can_unload(const LinkFile *file)
{
    return *file->object.dlpi_name;
}

static inline bool linker_are_together(const LinkFile *a, const LinkFile *b)
{
    return a->object.dlpi_phdr == b->object.dlpi_phdr;
}

/* Call the first when a device has been opened. The second tells a library's destructor that the
 * driver may be gone, since the process is ending or is a child. */
void linker_watch_for_exit(void);
bool linker_is_too_late(void);

/* A copy that outlives the library which the text is in. Equal texts share one. */
const char *linker_lasting_text(const char *text_or_null);

#endif

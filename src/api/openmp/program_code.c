/* Searches the relocations of the loaded objects for the functions that they import, and their
 * machine code for instructions that read a clock without any import. */
#include "api/openmp/program_code.h"

#include "api/openmp/state.h"
#include "base/arena.h"
#include "base/host.h"
#include "base/loader/instructions.h"
#include "base/loader/objects.h"

#include <stdio.h>
#include <string.h>

/* An object that imports one of these could do anything, out of our sight: run a plug-in, call a
 * sanitiser's own functions, or make any system call. */
static const char *const opaque_imports[] = {"dlopen", "dlmopen", "dlvsym", "syscall", NULL};

/* A hooked clock is defined inside the object, so importing one of these means that it has no
 * hook. */
static const char *const clocks[] = {"clock",
                                     "clock_gettime",
                                     "ftime",
                                     "getitimer",
                                     "getrusage",
                                     "gettimeofday",
                                     "ntp_gettime",
                                     "ntp_gettimex",
                                     "setitimer",
                                     "sysinfo",
                                     "time",
                                     "timer_gettime",
                                     "timerfd_create",
                                     "times",
                                     "timespec_get",
                                     "omp_get_wtime",
                                     "MPI_Wtime",
                                     "_ZNSt6chrono3_V212steady_clock3nowEv",
                                     "_ZNSt6chrono3_V212system_clock3nowEv",
                                     NULL};

static const char *const mapping_calls[] = {"mmap", "mmap64", "shmat", NULL};

/* These libraries are not searched. They read clocks and map memory only for their own use, or on
 * behalf of a hook. */
static const char *const runtimes[] = {
    "ld-linux",   "linux-vdso.so", "libc.so",       "libm.so",    "libgcc_s.so", "libstdc++.so",
    "libgomp.so", "libomp.so",     "libasan.so",    "libtsan.so", "libubsan.so", "libtroika.so",
    "libisl.so",  "libgmp.so",     "libjansson.so", "libz.so"};

static int count_object(struct dl_phdr_info *object, size_t size_bytes, void *unused)
{
    openmp.objects_at_start++;
    return 0;
}

__attribute__((constructor)) static void count_objects(void)
{
    dl_iterate_phdr(count_object, NULL);
}

static const char *among(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0) names++;
    return *names;
}

/* The first import in a relocation table that is among `wanted` or could do anything, or NULL. */
static const char *import_in(const struct dl_phdr_info *object, ElfW(Sxword) table,
                             ElfW(Sxword) size, const char *const *wanted)
{
    const ElfW(Rela) *relocations = object_table(object, table);
    const ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
    const char *names = object_table(object, DT_STRTAB);
    size_t count = object_entry(object, size) / sizeof *relocations;
    for (size_t r = 0; r < count; r++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM((uint64_t)relocations[r].r_info)];
        if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF) continue;
        const char *name = names + symbol->st_name;
        if (among(name, wanted) || among(name, opaque_imports)) return name;
    }
    return NULL;
}

/* ---- Instructions ---- */

/* The sorted table of functions that unwinding uses (Linux Standard Base, ".eh_frame_hdr"). */
typedef struct Functions {
    uint8_t encodings[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, frame; /* from the start of this struct */
    } at[];
} Functions;

static const uint8_t *function_before(void *context, const uint8_t *address)
{
    static const uint8_t usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
    const Functions *table = context;
    if (!table || memcmp(table->encodings, usual_encodings, sizeof usual_encodings) != 0)
        return NULL;
    const uint8_t *found = NULL;
    for (uint32_t low = 0, high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const uint8_t *start = (const uint8_t *)table + table->at[middle].start;
        if (start <= address)
            found = start, low = middle + 1;
        else
            high = middle;
    }
    return found;
}

static const char *clock_instruction(const struct dl_phdr_info *object)
{
    const ElfW(Phdr) *end = object->dlpi_phdr + object->dlpi_phnum;
    void *functions = NULL;
    for (const ElfW(Phdr) *p = object->dlpi_phdr; p < end; p++)
        if (p->p_type == PT_GNU_EH_FRAME) functions = (void *)(object->dlpi_addr + p->p_vaddr);
    const char *reason = NULL;
    for (const ElfW(Phdr) *p = object->dlpi_phdr; !reason && p < end; p++) {
        if (p->p_type != PT_LOAD || !(p->p_flags & PF_X)) continue;
        const uint8_t *code = (const uint8_t *)(object->dlpi_addr + p->p_vaddr);
        reason = p->p_flags & PF_R
                     ? instructions_find_clock(code, code + p->p_filesz, function_before, functions)
                     : "has code that cannot be read";
    }
    return reason;
}

/* ---- Searching ---- */

typedef struct Search {
    const char *const *imports; /* or NULL, to search the instructions */
    Culprit *culprit;
    int objects_left;
} Search;

static int search_object(struct dl_phdr_info *object, size_t size_bytes, void *context)
{
    Search *s = context;
    if (s->objects_left-- <= 0) return false;
    for (int i = 0; i < COUNT_OF(runtimes); i++)
        if (strncmp(basename(object->dlpi_name), runtimes[i], strlen(runtimes[i])) == 0)
            return false;
    const char *found =
        s->imports ? import_in(object, DT_RELA, DT_RELASZ, s->imports) : clock_instruction(object);
    if (!found && s->imports) found = import_in(object, DT_JMPREL, DT_PLTRELSZ, s->imports);
    if (!found) return false;
    s->culprit->object = *object->dlpi_name ? object->dlpi_name : "the program";
    snprintf(s->culprit->reason, sizeof s->culprit->reason, "%s%s", s->imports ? "calls " : "",
             found);
    return true;
}

static bool search(const char *const *imports, Culprit *culprit)
{
    return dl_iterate_phdr(search_object, &(Search){imports, culprit, openmp.objects_at_start});
}

bool program_code_has_unhooked_clock(Culprit *culprit)
{
    return search(clocks, culprit) || search(NULL, culprit);
}

bool program_code_maps_memory(void)
{
    if (!openmp.knows_of_mapped_memory)
        openmp.maps_memory = HOST_IS_NARROW || search(mapping_calls, &(Culprit){0});
    openmp.knows_of_mapped_memory = true;
    return openmp.maps_memory;
}

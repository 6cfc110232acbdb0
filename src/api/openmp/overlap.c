/* Finds out from the loaded objects' relocations whether all clocks are hooked. */
#include "api/openmp/overlap.h"

#include "base/file.h"
#include "base/host.h"
#include "runtime/across/delay.h"
#include "runtime/options.h"

#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An object that imports one of these has no hook for it. The last two bring in code that we cannot
 * see: a plug-in, or a sanitiser's own clocks. */
static const char *const unhooked[] = {"clock",
                                       "clock_gettime",
                                       "ftime",
                                       "getrusage",
                                       "gettimeofday",
                                       "time",
                                       "times",
                                       "timespec_get",
                                       "omp_get_wtime",
                                       "MPI_Wtime",
                                       "_ZNSt6chrono3_V212steady_clock3nowEv",
                                       "_ZNSt6chrono3_V212system_clock3nowEv",
                                       "dlopen",
                                       "dlvsym"};

/* These read clocks for themselves, or on behalf of a hook. */
static const char *const runtimes[] = {"libc.so",    "libstdc++.so", "libgomp.so",  "libomp.so",
                                       "libasan.so", "libtsan.so",   "libubsan.so", "libtroika.so",
                                       "libisl.so",  "libjansson.so"};

static int objects_at_start; /* later ones are the devices' drivers */
static _Atomic enum { UNDECIDED, OVERLAPS, WAITS } policy;
static pid_t owner;
static _Atomic(Queue *) running;

/* ---- Which clocks can be read ---- */

static int count_object(struct dl_phdr_info *object, size_t size_bytes, void *unused)
{
    objects_at_start++;
    return 0;
}

__attribute__((constructor)) static void count_objects(void)
{
    dl_iterate_phdr(count_object, NULL);
}

static uintptr_t dynamic_entry(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
    for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++) {
        if (p->p_type != PT_DYNAMIC) continue;
        for (const ElfW(Dyn) *d = (const ElfW(Dyn) *)(object->dlpi_addr + p->p_vaddr); d->d_tag;
             d++)
            if (d->d_tag == tag) return d->d_un.d_val;
    }
    return 0;
}

/* The loader relocates these addresses only where the section is writable. */
static const void *dynamic_table(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
    uintptr_t address = dynamic_entry(object, tag);
    return (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

/* The first one, or NULL. */
static const char *imported_clock(const struct dl_phdr_info *object, ElfW(Sxword) table,
                                  ElfW(Sxword) size)
{
    const ElfW(Rela) *relocations = dynamic_table(object, table);
    const ElfW(Sym) *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    size_t count = dynamic_entry(object, size) / sizeof *relocations;
    for (size_t r = 0; r < count; r++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM((uint64_t)relocations[r].r_info)];
        if (!symbol->st_name || symbol->st_shndx != SHN_UNDEF) continue;
        for (int i = 0; i < COUNT_OF(unhooked); i++)
            if (strcmp(names + symbol->st_name, unhooked[i]) == 0) return unhooked[i];
    }
    return NULL;
}

static void explain_waiting(const char *object, const char *function)
{
    char text[PATH_MAX + 200];
    Error ignored;
    snprintf(text, sizeof text,
             "==== Every region is waited for, to keep timers truthful: %s calls %s, and troika "
             "cannot see when.\n\n",
             object, function);
    if (run_options.explain_path) file_append(run_options.explain_path, text, &ignored);
}

static int reads_clock_unseen(struct dl_phdr_info *object, size_t size_bytes, void *context)
{
    int *left = context;
    if ((*left)-- <= 0) return false;
    for (int i = 0; i < COUNT_OF(runtimes); i++)
        if (strncmp(basename(object->dlpi_name), runtimes[i], strlen(runtimes[i])) == 0)
            return false;
    const char *name = imported_clock(object, DT_RELA, DT_RELASZ);
    if (!name) name = imported_clock(object, DT_JMPREL, DT_PLTRELSZ);
    if (name) explain_waiting(*object->dlpi_name ? object->dlpi_name : "the program", name);
    return name != NULL;
}

/* ---- Waiting ---- */

/* A signal handler may read a clock while its thread is inside the runtime, and a child process has
 * no device. */
void troika_await(void)
{
    if (!running || session_is_held() || getpid() != owner) return;
    session_lock();
    Error err;
    if (running && !queue_finish(running, &err)) session_fail(&err);
    running = NULL;
    session_unlock();
}

/* Registered after the driver's exit handlers, so it runs while the driver still works. */
static void await_for_good(void)
{
    policy = WAITS;
    troika_await();
}

bool overlap_is_allowed(void)
{
    if (policy == UNDECIDED) {
        int left = objects_at_start;
        bool is_safe =
            !run_options.wait && !HOST_IS_NARROW && !dl_iterate_phdr(reads_clock_unseen, &left);
        policy = is_safe && atexit(await_for_good) == 0 ? OVERLAPS : WAITS;
        owner = getpid();
    }
    return policy == OVERLAPS;
}

bool overlap_finish(Queue *q, bool may_run_on, Error *err)
{
    bool has_work = q->device->limits.execution == IR_LOCKSTEP || q->team || delay_is_holding(q);
    if (!may_run_on || !has_work || !overlap_is_allowed()) return queue_finish(q, err);
    atomic_store_explicit(&running, q, memory_order_release);
    return true;
}

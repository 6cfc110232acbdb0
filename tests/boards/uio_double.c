/* Preloaded, it stands in for Linux's UIO on x86. A device is a file named uioN that holds the
 * path of a design's folder.
 *
 * The page of registers has no permissions, so each access faults. The handler opens the page, lets
 * that one instruction run under the processor's trap flag, and passes the word to or from the
 * simulator. The shared memory is copied in when a launch starts, and out when it is done. */
#include "base/file.h"
#include "card.h"
#include "hls/registers.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    MEMORY_BYTES = 1 << 20,
    MOST_DEVICES = 4,
    TRAP_FLAG = 0x100,
    FAULT_WRITES = 2
};

typedef struct Mapped {
    Card card;
    char *page;
} Mapped;

static Mapped devices[MOST_DEVICES], *stepping;
static int device_count;
static uint32_t *word;
static bool is_write;
static char *memory;

static DevPtr memory_address(void)
{
    static DevPtr address;
    return address ? address : (address = card_alloc(MEMORY_BYTES));
}

static uint32_t offset_of_word(void)
{
    return (uint32_t)((char *)word - stepping->page);
}

static void begin_access(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    word = info->si_addr;
    for (stepping = devices; (uintptr_t)word - (uintptr_t)stepping->page >= PAGE_BYTES; stepping++)
        card_require(stepping + 1 < devices + device_count, "a fault outside the registers");
    is_write = registers[REG_ERR] & FAULT_WRITES;
    mprotect(stepping->page, PAGE_BYTES, PROT_READ | PROT_WRITE);
    if (!is_write) *word = card_read(&stepping->card, offset_of_word());
    if (!is_write && offset_of_word() == REG_CONTROL && *word & CONTROL_DONE)
        card_copy(COPY_OUT, memory_address(), memory, MEMORY_BYTES);
    registers[REG_EFL] |= TRAP_FLAG;
}

static void end_access(int number, siginfo_t *info, void *context)
{
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    if (is_write && offset_of_word() == REG_CONTROL)
        card_copy(COPY_IN, memory_address(), memory, MEMORY_BYTES);
    if (is_write) card_write(&stepping->card, offset_of_word(), *word);
    mprotect(stepping->page, PAGE_BYTES, PROT_NONE);
}

static void *map_pages(void *at, size_t size_bytes, int protection, int flags, int fd, off_t offset)
{
    __typeof__(mmap) *next;
    *(void **)&next = dlsym(RTLD_NEXT, "mmap64");
    return next(at, size_bytes, protection, flags, fd, offset);
}

static void *map_registers(int fd)
{
    char folder[PAGE_BYTES] = "";
    card_require(pread(fd, folder, sizeof folder - 1, 0) > 0, "the device names no design");
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = begin_access, .sa_flags = SA_SIGINFO},
              NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = end_access, .sa_flags = SA_SIGINFO},
              NULL);
    devices[device_count] =
        (Mapped){card_load(folder),
                 map_pages(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    return devices[device_count++].page;
}

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

void *mmap(void *at, size_t size_bytes, int protection, int flags, int fd, off_t offset)
{
    char link[32], path[PAGE_BYTES] = "";
    if (fd >= 0) snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (fd < 0 || readlink(link, path, sizeof path - 1) < 0 ||
        strncmp(basename(path), "uio", 3) != 0)
        return map_pages(at, size_bytes, protection, flags, fd, offset);
    card_require(flags == MAP_SHARED && (offset == 0 || offset == PAGE_BYTES), "no such map");
    card_require(size_bytes <= (offset ? MEMORY_BYTES : PAGE_BYTES), "a map is too long");
    if (!offset) return map_registers(fd);
    memory = map_pages(NULL, MEMORY_BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memset(memory, 0xa5, MEMORY_BYTES);
}

FILE *fopen(const char *path, const char *mode)
{
    static char text[32];
    char map, fact[8];
    if (sscanf(path, "/sys/class/uio/uio%*[0-9]/maps/map%c/%7s", &map, fact) != 2) {
        FILE *(*next)(const char *, const char *);
        *(void **)&next = dlsym(RTLD_NEXT, "fopen");
        return next(path, mode);
    }
    uint64_t value = !strcmp(fact, "size")   ? (map == '0' ? PAGE_BYTES : MEMORY_BYTES)
                     : !strcmp(fact, "addr") ? (map == '0' ? 0x43c00000 : memory_address())
                                             : 0;
    return fmemopen(text, (size_t)snprintf(text, sizeof text, "0x%016" PRIx64 "\n", value), "r");
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

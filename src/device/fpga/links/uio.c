/* The link to an FPGA on the same chip as the processor, where each design is a device of Linux's
 * UIO.
 *
 * Map 0 of each device is its registers. Map 1 of the first device is the memory that all designs
 * share with the host, which Linux maps uncached. The system loads the designs; this link only
 * chooses among those that are there. */
#include "base/file.h"
#include "device/fpga/links/link.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct Map {
    void *pages;
    size_t pages_bytes;
    volatile char *start;
    LinkAperture aperture;
} Map;

typedef struct Uio {
    int fd;
    Map registers;
} Uio;

struct Link {
    LIST(Uio) devices;
    const Uio *chosen;
    Map memory;
};

static bool read_map_attribute(Arena *arena, const char *path, int map, const char *attribute,
                               uint64_t *value, Error *err)
{
    char *device = realpath(path, NULL); /* the path may be a symbolic link made by udev */
    const char *text = file_read(arena,
                                 arena_printf(arena, "/sys/class/uio/%s/maps/map%d/%s",
                                              basename(device ? device : path), map, attribute),
                                 NULL, err);
    free(device);
    if (text) *value = strtoull(text, NULL, 0);
    return text ||
           error_note(
               err,
               "%s must be a UIO device with two maps: the design's registers, and reserved memory",
               path);
}

/* The size in sysfs counts from the start of the page in which the map begins. */
static bool open_map(Arena *arena, const char *path, int fd, int index, Map *map, Error *err)
{
    uint64_t address = 0, size_bytes = 0, offset = 0;
    if (!read_map_attribute(arena, path, index, "addr", &address, err) ||
        !read_map_attribute(arena, path, index, "size", &size_bytes, err) ||
        !read_map_attribute(arena, path, index, "offset", &offset, err))
        return false;
    if (size_bytes < offset + BOARD_PAGE_BYTES || (address | offset) % BOARD_PAGE_BYTES)
        return error_set(err, "map %d of %s must be whole pages of %d bytes; mend the device tree",
                         index, path, BOARD_PAGE_BYTES);
    void *pages = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                       (off_t)index * getpagesize());
    if (pages == MAP_FAILED) return error_set(err, "cannot map %s: %s", path, strerror(errno));
    *map =
        (Map){pages, size_bytes, (char *)pages + offset, {address | offset, size_bytes - offset}};
    return true;
}

static void uio_close(Link *l)
{
    if (l->memory.pages) munmap(l->memory.pages, l->memory.pages_bytes);
    LIST_FOR (device, l->devices) {
        if (device->registers.pages) munmap(device->registers.pages, device->registers.pages_bytes);
        close(device->fd);
    }
}

static bool add_device(Arena *arena, Link *l, const char *path, Error *err)
{
    Uio device = {link_open_device(path, O_SYNC, err)};
    if (device.fd < 0) return false;
    bool ok = open_map(arena, path, device.fd, 0, &device.registers, err) &&
              (l->devices.count || open_map(arena, path, device.fd, 1, &l->memory, err));
    LIST_PUSH(arena, l->devices, device);
    return ok;
}

static bool uio_open(Arena *arena, const Board *board, const char *address, Link **out, Error *err)
{
    Link *l = *out = NEW(arena, Link);
    char *rest = arena_strdup(arena, address);
    for (const char *path; (path = strsep(&rest, ","));) {
        if (add_device(arena, l, path, err)) continue;
        uio_close(l);
        return false;
    }
    return true;
}

static bool uio_choose(Link *l, const LinkDesign *design, Error *err)
{
    LIST_FOR (device, l->devices) {
        uint64_t held;
        l->chosen = device;
        if (link_read_identity(&link_uio, l, &held, err) && held == design->identity) break;
    }
    return true;
}

static bool uio_reserve(Link *l, uint64_t size_bytes, LinkAperture *aperture, Error *err)
{
    *aperture = l->memory.aperture;
    return true;
}

/* Copies by words and bytes. Uncached memory allows only aligned accesses, which memcpy does not
 * promise. */
static void copy_aligned(volatile char *device, char *host, size_t size_bytes, bool to_device)
{
    for (size_t at = 0; at < size_bytes;) {
        uint64_t word;
        volatile uint64_t *whole = (volatile uint64_t *)(device + at);
        bool is_whole = (uintptr_t)whole % sizeof word == 0 && size_bytes - at >= sizeof word;
        if (is_whole && to_device)
            memcpy(&word, host + at, sizeof word), *whole = word;
        else if (is_whole)
            word = *whole, memcpy(host + at, &word, sizeof word);
        else if (to_device)
            device[at] = host[at];
        else
            host[at] = device[at];
        at += is_whole ? sizeof word : 1;
    }
}

static bool uio_write(Link *l, uint64_t offset, const void *bytes, size_t size_bytes, Error *err)
{
    copy_aligned(l->memory.start + offset, (void *)bytes, size_bytes, true);
    return true;
}

static bool uio_read(Link *l, uint64_t offset, void *bytes, size_t size_bytes, Error *err)
{
    copy_aligned(l->memory.start + offset, bytes, size_bytes, false);
    return true;
}

/* Orders accesses to memory and registers as the FPGA sees them. Arm's usual fence orders them only
 * among processor cores. */
static void fence(void)
{
#if defined __aarch64__ || defined __arm__
    __asm__ volatile("dsb sy" ::: "memory");
#else
    atomic_signal_fence(memory_order_seq_cst);
#endif
}

static bool uio_write_register(Link *l, int offset, uint32_t value, Error *err)
{
    fence();
    *(volatile uint32_t *)(l->chosen->registers.start + offset) = value;
    return true;
}

static bool uio_read_register(Link *l, int offset, uint32_t *value, Error *err)
{
    *value = *(volatile uint32_t *)(l->chosen->registers.start + offset);
    fence();
    return true;
}

const LinkOps link_uio = {
    .name = "UIO",
    .keeps_memory = true,
    .open = uio_open,
    .close = uio_close,
    .choose = uio_choose,
    .reserve = uio_reserve,
    .write = uio_write,
    .read = uio_read,
    .write_register = uio_write_register,
    .read_register = uio_read_register,
};

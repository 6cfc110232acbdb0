/* The link to an accelerator card under XRT. The kernel is opened exclusively, which XRT requires
 * for access to its registers. The aperture is one buffer object in the memory bank of the kernel's
 * first argument. */
#include "base/loader/library.h"
#include "base/settings.h"
#include "device/fpga/links/link.h"
#include "hls/mount.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { TO_DEVICE, FROM_DEVICE };

// clang-format off
#define XRT_FUNCTIONS(X) \
    X(void *,   xrtDeviceOpen,            unsigned) \
    X(int,      xrtDeviceClose,           void *) \
    X(int,      xrtDeviceLoadXclbinFile,  void *, const char *) \
    X(int,      xrtDeviceGetXclbinUUID,   void *, unsigned char *) \
    X(void *,   xrtPLKernelOpenExclusive, void *, const unsigned char *, const char *) \
    X(int,      xrtKernelClose,           void *) \
    X(int,      xrtKernelArgGroupId,      void *, int) \
    X(int,      xrtKernelReadRegister,    void *, uint32_t, uint32_t *) \
    X(int,      xrtKernelWriteRegister,   void *, uint32_t, uint32_t) \
    X(void *,   xrtBOAlloc,               void *, size_t, uint64_t, uint32_t) \
    X(int,      xrtBOFree,                void *) \
    X(uint64_t, xrtBOAddress,             void *) \
    X(int,      xrtBOSync,                void *, unsigned, size_t, size_t) \
    X(int,      xrtBOWrite,               void *, const void *, size_t, size_t) \
    X(int,      xrtBORead,                void *, void *, size_t, size_t)
// clang-format on

/* troika builds without XRT. If its headers are installed, the compiler checks the table above
 * against them. */
#if __has_include(<xrt/xrt_kernel.h>)
#include <xrt/xrt_kernel.h>
#define X(Result, name, ...) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), Result(__VA_ARGS__)), #name);
XRT_FUNCTIONS(X)
#undef X
_Static_assert(TO_DEVICE == (int)XCL_BO_SYNC_BO_TO_DEVICE &&
                   FROM_DEVICE == (int)XCL_BO_SYNC_BO_FROM_DEVICE,
               "XRT's directions");
#endif

typedef struct Xrt {
#define X(Result, name, ...) Result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    XRT_FUNCTIONS(X)
#undef X
} Xrt;

struct Link {
    Arena *arena;
    Xrt xrt;
    void *card, *kernel, *buffer;
};

static bool check_xrt(bool ok, const char *doing, Error *err)
{
    return ok ||
           error_set(err, "XRT failed while %s; `xbutil examine` shows the card's state", doing);
}

static bool xrt_open(Arena *arena, const Board *board, const char *address, Link **out, Error *err)
{
    static const LibrarySymbol symbols[] = {
#define X(Result, name, ...) {#name, offsetof(Xrt, name)},
        XRT_FUNCTIONS(X)
#undef X
            {NULL}};
    const char *root = setting_text("XILINX_XRT", NULL); /* XRT aborts if it is wrong */
    if (!root || access(arena_printf(arena, "%s/lib/libxrt_core.so.2", root), R_OK) != 0)
        return error_set(
            err, "XILINX_XRT names no folder with lib/libxrt_core.so.2; source XRT's setup.sh");
    const char *const names[] = {"libxrt_coreutil.so.2",
                                 arena_printf(arena, "%s/lib/libxrt_coreutil.so.2", root), NULL};
    char *end;
    unsigned long index = strtoul(address, &end, 10);
    if (*end || index > INT_MAX)
        return error_set(err, LINK_SETTING " is '%s'; set it to the card's number", address);
    Link *l = *out = NEW(arena, Link);
    l->arena = arena;
    if (!library_open(names, symbols, &l->xrt, err))
        return error_set(err, "XRT is missing (%s); install it where XILINX_XRT says",
                         error_cause(err));
    l->card = l->xrt.xrtDeviceOpen((unsigned)index);
    return l->card ||
           error_set(err,
                     "XRT has no card %lu; `xbutil examine` lists them, and " LINK_SETTING
                     " chooses one",
                     index);
}

static void free_buffer(Link *l)
{
    if (l->buffer) l->xrt.xrtBOFree(l->buffer);
    l->buffer = NULL;
}

/* A card accepts another xclbin only when no kernel or buffer of the previous one is in use. */
static void close_kernel(Link *l)
{
    free_buffer(l);
    if (l->kernel) l->xrt.xrtKernelClose(l->kernel);
    l->kernel = NULL;
}

static void xrt_close(Link *l)
{
    close_kernel(l);
    l->xrt.xrtDeviceClose(l->card);
}

static bool xrt_choose(Link *l, const LinkDesign *design, Error *err)
{
    const char *path = link_find_file(l->arena, design, "design.xclbin", err);
    if (!path) return false;
    close_kernel(l);
    unsigned char uuid[16];
    if (l->xrt.xrtDeviceLoadXclbinFile(l->card, path) != 0 ||
        l->xrt.xrtDeviceGetXclbinUUID(l->card, uuid) != 0)
        return error_set(err,
                         "XRT cannot load %s; see that it is for this card's platform, and that "
                         "the card is free",
                         path);
    const char *names[] = {hls_mounted_name(l->arena, design->name, design->identity),
                           hls_long_mounted_name(l->arena, design->name, design->identity)};
    for (int i = 0; i < COUNT_OF(names) && !l->kernel; i++)
        l->kernel = l->xrt.xrtPLKernelOpenExclusive(l->card, uuid, names[i]);
    return l->kernel ||
           error_set(
               err,
               "%s has no kernel %s, or another program is using it; build it again in its folder",
               path, names[0]);
}

static bool xrt_reserve(Link *l, uint64_t size_bytes, LinkAperture *aperture, Error *err)
{
    int bank = l->xrt.xrtKernelArgGroupId(l->kernel, 0);
    if (!check_xrt(bank >= 0, "finding the kernel's memory", err)) return false;
    free_buffer(l);
    l->buffer = l->xrt.xrtBOAlloc(l->card, size_bytes, 0, (uint32_t)bank);
    if (!l->buffer)
        return error_coded(err, ERROR_DEVICE_MEMORY,
                           "out of memory: the card's bank cannot hold %" PRIu64
                           " bytes; map less at a time",
                           size_bytes);
    *aperture = (LinkAperture){l->xrt.xrtBOAddress(l->buffer), size_bytes};
    return check_xrt(aperture->address % BOARD_PAGE_BYTES == 0, "placing a buffer", err);
}

static bool xrt_write(Link *l, uint64_t offset, const void *bytes, size_t size_bytes, Error *err)
{
    return check_xrt(l->xrt.xrtBOWrite(l->buffer, bytes, size_bytes, offset) == 0 &&
                         l->xrt.xrtBOSync(l->buffer, TO_DEVICE, size_bytes, offset) == 0,
                     "copying to the card", err);
}

static bool xrt_read(Link *l, uint64_t offset, void *bytes, size_t size_bytes, Error *err)
{
    return check_xrt(l->xrt.xrtBOSync(l->buffer, FROM_DEVICE, size_bytes, offset) == 0 &&
                         l->xrt.xrtBORead(l->buffer, bytes, size_bytes, offset) == 0,
                     "copying from the card", err);
}

static bool xrt_write_register(Link *l, int offset, uint32_t value, Error *err)
{
    return check_xrt(l->xrt.xrtKernelWriteRegister(l->kernel, (uint32_t)offset, value) == 0,
                     "writing a register", err);
}

static bool xrt_read_register(Link *l, int offset, uint32_t *value, Error *err)
{
    return check_xrt(l->xrt.xrtKernelReadRegister(l->kernel, (uint32_t)offset, value) == 0,
                     "reading a register", err);
}

const LinkOps link_xrt = {
    .name = "XRT",
    .open = xrt_open,
    .close = xrt_close,
    .choose = xrt_choose,
    .reserve = xrt_reserve,
    .write = xrt_write,
    .read = xrt_read,
    .write_register = xrt_write_register,
    .read_register = xrt_read_register,
};

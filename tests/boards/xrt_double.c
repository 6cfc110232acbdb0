/* Stands in for libxrt_coreutil, with one card, and holds its caller to what XRT's headers say.
 * An xclbin here is a file that holds the path of a design's folder. */
#include "base/file.h"
#include "card.h"

#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#include <xrt/xrt_kernel.h>
#pragma GCC visibility pop

enum { BANK = 3, REGISTER_BYTES = 0x1000 };

typedef struct Object {
    char *backing;
    DevPtr address;
    size_t size_bytes;
} Object;

static Card card;
static unsigned char loads;
static bool kernel_is_open;
static int objects;

xrtDeviceHandle xrtDeviceOpen(unsigned index)
{
    return index ? NULL : &card;
}

int xrtDeviceClose(xrtDeviceHandle dhdl)
{
    card_require(!kernel_is_open && !objects, "the device was closed while in use");
    return 0;
}

int xrtDeviceLoadXclbinFile(xrtDeviceHandle dhdl, const char *xclbin_fnm)
{
    card_require(!kernel_is_open && !objects, "an xclbin was loaded while the last was in use");
    Arena *arena = arena_new();
    const char *folder = file_read(arena, xclbin_fnm, NULL, &(Error){0});
    bool is_xclbin = folder && *folder == '/';
    if (is_xclbin) card = card_load(folder), loads++;
    arena_free(arena);
    return !is_xclbin;
}

int xrtDeviceGetXclbinUUID(xrtDeviceHandle dhdl, xuid_t out)
{
    memset(out, loads, sizeof(xuid_t));
    return 0;
}

xrtKernelHandle xrtPLKernelOpenExclusive(xrtDeviceHandle deviceHandle, const xuid_t xclbinId,
                                         const char *name)
{
    if (kernel_is_open || xclbinId[0] != loads || strcmp(name, card.name) != 0) return NULL;
    kernel_is_open = true;
    return &card;
}

int xrtKernelClose(xrtKernelHandle kernelHandle)
{
    kernel_is_open = false;
    return 0;
}

int xrtKernelArgGroupId(xrtKernelHandle kernelHandle, int argno)
{
    return kernel_is_open && argno == 0 ? BANK : -1;
}

static const Card *registers_at(uint32_t offset)
{
    card_require(kernel_is_open && offset % 4 == 0 && offset < REGISTER_BYTES, "no such register");
    return &card;
}

int xrtKernelReadRegister(xrtKernelHandle kernelHandle, uint32_t offset, uint32_t *datap)
{
    *datap = card_read(registers_at(offset), offset);
    return 0;
}

int xrtKernelWriteRegister(xrtKernelHandle kernelHandle, uint32_t offset, uint32_t data)
{
    card_write(registers_at(offset), offset, data);
    return 0;
}

xrtBufferHandle xrtBOAlloc(xrtDeviceHandle dhdl, size_t size, xrtBufferFlags flags,
                           xrtMemoryGroup grp)
{
    card_require(grp == BANK, "a buffer is in a bank that the kernel cannot reach");
    Object *object = malloc(sizeof *object);
    *object = (Object){calloc(size, 1), card_alloc(size), size};
    objects++;
    return object;
}

int xrtBOFree(xrtBufferHandle bhdl)
{
    Object *object = bhdl;
    card_release(object->address);
    free(object->backing);
    free(object);
    objects--;
    return 0;
}

uint64_t xrtBOAddress(xrtBufferHandle bhdl)
{
    return ((Object *)bhdl)->address;
}

static char *backing_of(const Object *object, size_t size_bytes, size_t offset)
{
    card_require(offset + size_bytes <= object->size_bytes, "a range goes past its buffer");
    return object->backing + offset;
}

int xrtBOSync(xrtBufferHandle bhdl, enum xclBOSyncDirection dir, size_t size, size_t offset)
{
    card_copy(dir == XCL_BO_SYNC_BO_TO_DEVICE ? COPY_IN : COPY_OUT, xrtBOAddress(bhdl) + offset,
              backing_of(bhdl, size, offset), size);
    return 0;
}

int xrtBOWrite(xrtBufferHandle bhdl, const void *src, size_t size, size_t seek)
{
    memcpy(backing_of(bhdl, size, seek), src, size);
    return 0;
}

int xrtBORead(xrtBufferHandle bhdl, void *dst, size_t size, size_t skip)
{
    memcpy(dst, backing_of(bhdl, size, skip), size);
    return 0;
}

/* The calling convention of OpenCL's and CUDA's kernels.
 *
 * A program is JSON: {"troika-program": 2, "ir": [TEXT...], "kernels": [KERNEL...]}, where
 *
 *     KERNEL    {"name", "arguments": [ARGUMENT...], "items": [X, Y, Z], "shared_bytes"}
 *     ARGUMENT  {"name", "kind", "size_bytes", "parts": [[OFFSET, LAYOUT]...]}
 *
 * An argument is a block of bytes. Each of its parts is read at its offset, and becomes one
 * parameter of the IR's kernel. From version 2 on, a large argument may be marked "in_memory"
 * instead. Its only part is then the address of a copy on the device, which the kernel only reads.
 * "items" is the size of group that the kernel requires, or zeroes. A CUDA program also has
 * "warps": true. docs/platform.md has the rest. */
#ifndef TROIKA_IR_GRID_H
#define TROIKA_IR_GRID_H

#include <stdint.h>

#define GRID_FORMAT "troika-program"
#define GRID_IN_MEMORY "in_memory"
#define GRID_MOST_ITEMS "most_items" /* a KERNEL's limit on the size of a group, if any */
enum { GRID_FORMAT_VERSION = 2, GRID_DIMENSIONS = 3, GRID_MOST_ARGUMENT_BYTES = 1 << 16 };

/* The first parameters of every kernel, all i64. The first three stand for x, y and z each. */
enum {
    GRID_GROUPS = 0,
    GRID_ITEMS = 3,
    GRID_OFFSET = 6,
    GRID_RANK = 9,
    GRID_SHARED_BYTES, /* beyond those that the source declares */
    GRID_PARAMS
};

/* The suffix of such a kernel's name in the IR. */
#define GRID_KERNEL ".grid"

/* A function in another file cannot see those parameters. It gets parameter N as the address of a
 * global whose name is this prefix and N. */
#define GRID_GLOBAL "grid@"

/* Followed by a name, this flag asks the OpenCL front end for one function or variable of a file.
 */
#define GRID_EXPORT "-export="

/* The layout of an image or a texture as an argument. The languages' libraries declare the same
 * struct. */
typedef struct GridImage {
    uint64_t data;
    int64_t row_bytes, slice_bytes;
    int32_t width, height, depth, element_bytes;
    int32_t order, format; /* OpenCL's numbers */
} GridImage;

#endif

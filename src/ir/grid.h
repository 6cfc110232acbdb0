/* How the kernels of OpenCL and CUDA are called.
 *
 * A program is JSON: {"troika-program": 2, "ir": [TEXT...], "kernels": [KERNEL...]}, where
 *
 *     KERNEL    {"name", "arguments": [ARGUMENT...], "items": [X, Y, Z], "shared_bytes"}
 *     ARGUMENT  {"name", "kind", "size_bytes", "parts": [[OFFSET, LAYOUT]...]}
 *
 * An argument is some bytes, and each of its parts is one parameter of the IR's kernel, read at
 * that offset. From version 2 on, a large one may have "in_memory" instead, and one part: the
 * address of a copy on the device, which the kernel only reads. "items" are those that the kernel
 * requires, or zeroes. A program of CUDA's also has "warps": true. docs/platform.md has the rest.
 */
#ifndef TROIKA_IR_GRID_H
#define TROIKA_IR_GRID_H

#include <stdint.h>

#define GRID_FORMAT "troika-program"
#define GRID_IN_MEMORY "in_memory"
#define GRID_MOST_ITEMS "most_items" /* of a group, in a KERNEL that sets a limit */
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

/* In the IR, this follows the name of a kernel. */
#define GRID_KERNEL ".grid"

/* A function of another file finds parameter N as the address of the global of this name and N. */
#define GRID_GLOBAL "grid@"

/* The bytes of an image or a texture as an argument; the languages' libraries declare the same. */
typedef struct GridImage {
    uint64_t data;
    int64_t row_bytes, slice_bytes;
    int32_t width, height, depth, element_bytes;
    int32_t order, format; /* OpenCL's numbers */
} GridImage;

#endif

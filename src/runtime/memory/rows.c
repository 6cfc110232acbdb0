/* Carries out rectangular copies and fills row by row. Rows that follow each other without a gap
 * are joined into one transfer. */
#include "runtime/memory/rows.h"

#include <string.h>

enum { SEED_BYTES = 4096 };

static void *host_address(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static void join_rows(Rows a, Rows b, size_t *region)
{
    if (region[1] > 1 && (a.row_bytes != region[0] || b.row_bytes != region[0])) return;
    region[0] *= region[1], region[1] = 1;
    if (a.slice_bytes != region[0] || b.slice_bytes != region[0]) return;
    region[0] *= region[2], region[2] = 1;
}

static uint64_t row_at(Rows rows, const size_t *region, size_t row)
{
    return rows.start + row % region[1] * rows.row_bytes + row / region[1] * rows.slice_bytes;
}

bool rows_copy(Queue *q, Rows to, Rows from, const size_t *region, Error *err)
{
    size_t size[] = {region[0], region[1], region[2]};
    join_rows(to, from, size);
    Site *site = queue_site(q, (Place){0}, "(copies)");
    bool ok = true;
    for (size_t row = 0; ok && row < size[1] * size[2]; row++) {
        uint64_t target = row_at(to, size, row), source = row_at(from, size, row);
        if (to.is_on_host && from.is_on_host)
            memmove(host_address(target), host_address(source), size[0]);
        else if (to.is_on_host)
            ok = queue_read(q, host_address(target), source, size[0], site, err);
        else if (from.is_on_host)
            ok = queue_write(q, target, host_address(source), size[0], site, err);
        else
            ok = queue_copy(q, target, source, size[0], err);
    }
    return ok;
}

/* Unless the device can fill by itself, a few kilobytes of the pattern are uploaded. Copies on the
 * device then double them until the first row is full, and repeat that row. */
bool rows_fill(Queue *q, Rows to, const size_t *region, const void *pattern, size_t pattern_bytes,
               Error *err)
{
    size_t size[] = {region[0], region[1], region[2]}, done = 0;
    join_rows(to, to, size);
    if (pattern_bytes == 1 && size[1] * size[2] == 1 && q->device->ops->fills && !q->spilled_count)
        return queue_fill(q, to.start, *(const uint8_t *)pattern, size[0], err);
    char seed[SEED_BYTES] = {0};
    for (; done < size[0] && done + pattern_bytes <= sizeof seed; done += pattern_bytes)
        memcpy(seed + done, pattern, pattern_bytes);
    bool ok = !size[1] || !size[2] || queue_write(q, to.start, seed, done, NULL, err);
    for (; ok && done < size[0] && size[1] && size[2]; done *= 2)
        ok = queue_copy(q, to.start + done, to.start, done < size[0] - done ? done : size[0] - done,
                        err);
    for (size_t row = 1; ok && row < size[1] * size[2]; row++)
        ok = queue_copy(q, row_at(to, size, row), to.start, size[0], err);
    return ok;
}

/* OpenMP's device and device memory routines. */
#include "api/openmp/data/clauses.h"
#include "api/openmp/mistakes/mistakes.h"
#include "runtime/memory/rows.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* From the host's OpenMP library, if the program has one. LLVM's libomp defines the GOMP functions
 * too, and only it defines kmp_get_blocktime. */
extern int omp_pause_resource_all(int kind) __attribute__((weak));
extern void GOMP_taskwait(void) __attribute__((weak));
extern void GOMP_taskwait_depend(void **dependences) __attribute__((weak));
extern int kmp_get_blocktime(void) __attribute__((weak));

static bool is_host(int device)
{
    return entry_resolve(device) == TROIKA_HOST;
}

int troika_omp_get_num_devices(void)
{
    return entry_device_count();
}

int troika_omp_get_initial_device(void)
{
    return entry_device_count();
}

/* Inside the check's reference run, these two answer as they would on the device. */
int troika_omp_get_device_num(void)
{
    return sandbox_is_inside() ? entry_selected_device() : entry_device_count();
}

int troika_omp_is_initial_device(void)
{
    return !sandbox_is_inside();
}

/* A device may keep its data through either kind of pause, and gives up only its spare memory. */
int troika_omp_pause_resource(int kind, int device)
{
    if (is_host(device)) return omp_pause_resource_all ? omp_pause_resource_all(kind) : 0;
    Queue *q = entry_begin();
    Error err;
    if (!queue_finish(q, &err)) session_fail(&err);
    queue_release_spares(q);
    session_unlock();
    return 0;
}

/* The program is about to learn the buffer's address, and may pass it to other libraries. So from
 * now on no work on the buffer is left running. */
static void let_escape(Queue *q, Buffer *buffer)
{
    Error err;
    if (!buffer->has_escaped && !queue_finish(q, &err)) session_fail(&err);
    buffer->has_escaped = true;
}

void *troika_omp_target_alloc(size_t size_bytes, int device)
{
    if (!size_bytes) return NULL;
    if (is_host(device)) return malloc(size_bytes);
    Queue *q = entry_begin();
    clauses_await_memory(q);
    Error err;
    Buffer *buffer = buffer_new(q, size_bytes, 0, &err);
    if (buffer && !buffer_poison(q, buffer, &err)) session_fail(&err);
    if (buffer && buffer->span.end != (uintptr_t)buffer->span.end) {
        error_set(&err, "%s has addresses that a 32-bit host cannot hold; use map clauses",
                  q->device->ops->name);
        session_fail(&err);
    }
    if (buffer) let_escape(q, buffer);
    void *address = buffer ? (void *)(uintptr_t)buffer->span.start : NULL;
    session_unlock();
    return address;
}

void troika_omp_target_free(void *address, int device)
{
    if (!address || is_host(device)) {
        free(address);
        return;
    }
    Queue *q = entry_begin();
    Buffer *buffer = buffer_at(q, (uintptr_t)address);
    if (!buffer || buffer->span.start != (uintptr_t)address || buffer->label.name) {
        Error err;
        error_set(&err,
                  "omp_target_free got %p, which is not from omp_target_alloc, or was freed "
                  "already",
                  address);
        session_fail(&err);
    }
    buffer_free(q, buffer);
    session_unlock();
}

int troika_omp_target_is_present(const void *host, int device)
{
    if (is_host(device)) return true;
    entry_begin_on(entry_resolve(device), false);
    clauses_await_address(host, 0, false);
    bool is_present = mapping_find(host, 0);
    session_unlock();
    return is_present;
}

int troika_omp_target_is_accessible(const void *host, size_t size_bytes, int device)
{
    if (is_host(device)) return true;
    bool shares_memory = queue_can_use_host_memory(entry_begin());
    session_unlock();
    return shares_memory;
}

static void *device_address(Queue *q, Mapping *mapping, const void *host, const void *otherwise)
{
    if (!mapping) return (void *)otherwise;
    if (mapping->buffer) let_escape(q, mapping->buffer);
    if (mapping->history) mistakes_escaped(mapping);
    return (void *)(uintptr_t)mapping_translate(mapping, host);
}

void *troika_omp_get_mapped_ptr(const void *host, int device)
{
    if (is_host(device)) return (void *)host;
    Queue *q = entry_begin_on(entry_resolve(device), true);
    clauses_await_address(host, 0, false);
    void *address = device_address(q, mapping_find(host, 0), host, NULL);
    session_unlock();
    return address;
}

void *troika_device_address(int device, const void *host)
{
    if (is_host(device)) return (void *)host;
    Queue *q = entry_begin_on(entry_resolve(device), true);
    clauses_await_address(host, 0, false);
    void *address = device_address(q, mapping_of_pointer(host), host, host);
    session_unlock();
    return address;
}

/* ---- Copies ---- */

/* Checks that a copy ends within its buffer. Memory that troika did not allocate may belong to
 * another library, and is not checked. */
static bool fits(const Queue *q, const char *routine, const char *address, size_t size_bytes,
                 Error *err)
{
    const Span *span = spans_holding(q->buffers, (uintptr_t)address);
    return !span || size_bytes <= span->end - (uintptr_t)address ||
           error_set(err, "%s is asked for %zu bytes, but the device's memory at %p ends after %zu",
                     routine, size_bytes, (const void *)address,
                     (size_t)(span->end - (uintptr_t)address));
}

static void copy(char *to, const char *from, size_t size_bytes, bool to_host, bool from_host)
{
    if (to_host && from_host) {
        memmove(to, from, size_bytes);
        return;
    }
    Queue *q = entry_begin();
    Site *site = queue_site(q, (Place){0}, "(omp_target_memcpy)");
    Error err;
    bool ok = (to_host || fits(q, "omp_target_memcpy", to, size_bytes, &err)) &&
              (from_host || fits(q, "omp_target_memcpy", from, size_bytes, &err));
    if (ok && from_host) ok = queue_write(q, (uintptr_t)to, from, size_bytes, site, &err);
    if (ok && to_host) ok = queue_read(q, to, (uintptr_t)from, size_bytes, site, &err);
    if (ok && !to_host && !from_host)
        ok = queue_copy(q, (uintptr_t)to, (uintptr_t)from, size_bytes, &err);
    if (!ok || !queue_finish(q, &err)) session_fail(&err);
    session_unlock();
}

int troika_omp_target_memcpy(void *to, const void *from, size_t size_bytes, size_t to_offset,
                             size_t from_offset, int to_device, int from_device)
{
    if (!size_bytes) return 0;
    if (!to || !from) return EINVAL;
    copy((char *)to + to_offset, (const char *)from + from_offset, size_bytes, is_host(to_device),
         is_host(from_device));
    return 0;
}

int troika_omp_target_memcpy_rect(void *to, const void *from, size_t element_bytes, int dimensions,
                                  const size_t *volume, const size_t *to_offsets,
                                  const size_t *from_offsets, const size_t *to_extents,
                                  const size_t *from_extents, int to_device, int from_device)
{
    if (!to && !from) return INT_MAX; /* two null pointers ask how many dimensions are supported */
    if (!to || !from || dimensions < 1) return EINVAL;
    size_t to_pitch = element_bytes, from_pitch = element_bytes;
    for (int d = 1; d < dimensions; d++) {
        to_pitch *= to_extents[d];
        from_pitch *= from_extents[d];
    }
    if (dimensions == 1)
        return troika_omp_target_memcpy(to, from, *volume * element_bytes, *to_offsets * to_pitch,
                                        *from_offsets * from_pitch, to_device, from_device);
    int status = 0;
    for (size_t i = 0; !status && i < *volume; i++)
        status = troika_omp_target_memcpy_rect(
            (char *)to + (*to_offsets + i) * to_pitch,
            (const char *)from + (*from_offsets + i) * from_pitch, element_bytes, dimensions - 1,
            volume + 1, to_offsets + 1, from_offsets + 1, to_extents + 1, from_extents + 1,
            to_device, from_device);
    return status;
}

void *troika_omp_target_memset(void *to, int value, size_t size_bytes, int device)
{
    if (!to || !size_bytes) return to;
    if (is_host(device)) return memset(to, value, size_bytes);
    Queue *q = entry_begin();
    const size_t region[] = {size_bytes, 1, 1};
    const uint8_t byte = (uint8_t)value;
    Error err;
    if (!fits(q, "omp_target_memset", to, size_bytes, &err) ||
        !rows_fill(q, (Rows){(uintptr_t)to}, region, &byte, 1, &err) || !queue_finish(q, &err))
        session_fail(&err);
    session_unlock();
    return to;
}

/* ---- The asynchronous routines, which run at once, as `nowait` constructs do ---- */

/* Waits for the tasks that the dependence objects name. libgomp takes five counts and then the
 * objects, which are two words each. LLVM's objects have another layout, so with libomp all of the
 * caller's tasks are waited for. */
static void await_dependences(int count, omp_depend_t *objects)
{
    if (count <= 0 || !GOMP_taskwait_depend) return;
    if (kmp_get_blocktime) {
        GOMP_taskwait();
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++)
        GOMP_taskwait_depend((void *[]){0, (void *)1, 0, 0, 0, (void *)((void **)objects + 2 * i)});
}

int troika_omp_target_memcpy_async(void *to, const void *from, size_t size_bytes, size_t to_offset,
                                   size_t from_offset, int to_device, int from_device,
                                   int dependence_count, omp_depend_t *dependences)
{
    await_dependences(dependence_count, dependences);
    return troika_omp_target_memcpy(to, from, size_bytes, to_offset, from_offset, to_device,
                                    from_device);
}

int troika_omp_target_memcpy_rect_async(void *to, const void *from, size_t element_bytes,
                                        int dimensions, const size_t *volume,
                                        const size_t *to_offsets, const size_t *from_offsets,
                                        const size_t *to_extents, const size_t *from_extents,
                                        int to_device, int from_device, int dependence_count,
                                        omp_depend_t *dependences)
{
    await_dependences(dependence_count, dependences);
    return troika_omp_target_memcpy_rect(to, from, element_bytes, dimensions, volume, to_offsets,
                                         from_offsets, to_extents, from_extents, to_device,
                                         from_device);
}

void *troika_omp_target_memset_async(void *to, int value, size_t size_bytes, int device,
                                     int dependence_count, omp_depend_t *dependences)
{
    await_dependences(dependence_count, dependences);
    return troika_omp_target_memset(to, value, size_bytes, device);
}

/* ---- Mappings that the program makes itself ---- */

int troika_omp_target_associate_ptr(const void *host, const void *address, size_t size_bytes,
                                    size_t offset, int device)
{
    if (is_host(device) || !host || !address || !size_bytes) return EINVAL;
    Queue *q = entry_begin_on(entry_resolve(device), false);
    clauses_await_address(host, size_bytes, false);
    DevPtr start = (uintptr_t)address + offset;
    Span span = {(uintptr_t)host, (uintptr_t)host + size_bytes};
    Error err;
    Mapping *mapping = mapping_find(host, size_bytes);
    if (!mapping) {
        mapping = mapping_new(span, buffer_at(q, start), start, &err);
        if (mapping) mapping->references = MAPPED_FOR_EVER;
    }
    bool ok = mapping && mapping->span.start == span.start && mapping->address == start;
    session_unlock();
    return ok ? 0 : EINVAL;
}

int troika_omp_target_disassociate_ptr(const void *host, int device)
{
    if (is_host(device)) return EINVAL;
    Queue *q = entry_begin_on(entry_resolve(device), true);
    clauses_await_address(host, 0, true);
    Mapping *mapping = mapping_find(host, 0);
    bool ok = mapping && mapping->span.start == (uintptr_t)host && !mapping->owns_buffer;
    if (ok) mapping_remove(q, mapping);
    session_unlock();
    return ok ? 0 : EINVAL;
}

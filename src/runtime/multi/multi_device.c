/* Opens a multi-device and gives it the interface of a device. That interface only manages memory;
 * the members compile and run the kernels (see run.c). */
#include "runtime/multi/multi_device.h"

#include "base/text.h"
#include "runtime/multi/replicas.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double multi_guess_speed(const MultiDevice *multi, int member)
{
    return (double)multi->members[member]->device->limits.costs.memory_bytes_per_ns;
}

bool multi_is_uniform(const MultiDevice *multi)
{
    for (int m = 0; m < multi->count; m++)
        if (multi->members[m]->device->ops != multi->members[0]->device->ops) return false;
    return true;
}

static bool multi_wait(DevQueue *q, Error *err)
{
    MultiDevice *multi = q->device->state;
    for (int m = 0; m < multi->count; m++)
        if (!queue_finish(multi->members[m], err)) return false;
    return true;
}

static void free_multi(MultiDevice *multi)
{
    for (int m = 0; m < multi->count; m++) queue_close(multi->members[m]);
    if (multi->pool) pool_free(multi->pool);
    arena_free(multi->arena);
}

static void multi_close(Device *d)
{
    free_multi(d->state);
}

bool multi_is_open(const Device *device)
{
    return device->ops->close == multi_close;
}

static bool open_members(MultiDevice *multi, const char *list, Error *err)
{
    Strings names = {0};
    int cpus = 0;
    for (char *rest = arena_strdup(multi->arena, list); rest;) {
        LIST_PUSH(multi->arena, names, strsep(&rest, "+"));
        cpus += dev_kind_named(names.at[names.count - 1]) == dev_kind_for(ROLE_HOST);
    }
    if (names.count > MOST_MEMBERS)
        return error_set(err, "at most %d devices can share work", MOST_MEMBERS);
    LIST_FOR (name, names) {
        Queue *q = NEW(multi->arena, Queue);
        Device *device;
        if (!dev_open_part(*name, cpus ? cpus : 1, &device, err)) return false;
        queue_open(q, NULL, device); /* it gets its runtime from the multi-device's own queue */
        multi->members[multi->count++] = q;
        if (multi_guess_speed(multi, multi->count - 1) > multi_guess_speed(multi, multi->lead))
            multi->lead = multi->count - 1;
    }
    return true;
}

bool multi_open(const char *names, Device **out, Error *err)
{
    Arena *arena = arena_new();
    MultiDevice *multi = NEW(arena, MultiDevice);
    multi->arena = arena;
    bool are_open = open_members(multi, names, err);
    Device *d = are_open ? malloc(sizeof *d) : NULL;
    if (are_open && !d)
        error_coded(err, ERROR_HOST_MEMORY, "out of host memory while opening %s", names);
    if (!d) {
        free_multi(multi);
        return false;
    }
    const Device *lead = multi->members[multi->lead]->device;
    multi->ops = (DeviceOps){.name = lead->ops->name,
                             .counts_cycles = lead->ops->counts_cycles,
                             .alloc = replicas_alloc,
                             .release = replicas_release,
                             .copy = replicas_copy,
                             .wait = multi_wait,
                             .close = multi_close};
    *d = (Device){&multi->ops, .limits = lead->limits, .queue = {d}, .state = multi};
    Text description = {.arena = arena};
    d->limits.units = 0;
    for (int m = 0; m < multi->count; m++) {
        const Device *member = multi->members[m]->device;
        text_printf(&description, "%s%s", m ? " + " : "", member->description);
        d->limits.units += member->ops == lead->ops ? member->limits.units : 0;
        if (member->memory_bytes > d->memory_bytes) d->memory_bytes = member->memory_bytes;
    }
    snprintf(d->description, sizeof d->description, "%s", text_string(&description));
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) memset(&cores, 0xff, sizeof cores);
    multi->pool = pool_new(multi->count, &cores);
    *out = d;
    return true;
}

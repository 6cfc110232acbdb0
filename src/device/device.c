/* The list of devices, and what is the same for all of them. */
#include "device/device.h"

#include "base/loader/lock_loan.h"
#include "device/cpu/cpu.h"
#include "device/cuda/cuda.h"
#include "device/fpga/fpga.h"
#include "device/interp/interp.h"
#include "device/opencl/opencl.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const DeviceOps *const dev_kinds[] = {
    &dev_cpu, &dev_cuda, &dev_opencl, &dev_fpga, &dev_interp, NULL,
};

static bool unknown_device(const char *name, Error *err)
{
    char choices[128] = "";
    for (const DeviceOps *const *kind = dev_kinds; *kind; kind++) {
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s", used ? ", " : "", (*kind)->name);
    }
    return error_set(err, "there is no device '%s'; choose one of %s, with :N for one of several",
                     name, choices);
}

static bool parse_ordinal(const char *suffix, int *ordinal)
{
    if (!*suffix) return true;
    char *end;
    long number = strtol(suffix + 1, &end, 10);
    *ordinal = (int)number;
    return isdigit((unsigned char)suffix[1]) && !*end && number < 1024;
}

const DeviceOps *dev_kind_named(const char *name)
{
    size_t length = strcspn(name, ":");
    for (const DeviceOps *const *kind = dev_kinds; *kind; kind++)
        if (strlen((*kind)->name) == length && strncmp((*kind)->name, name, length) == 0)
            return *kind;
    return NULL;
}

const DeviceOps *dev_kind_for(DeviceRole role)
{
    const DeviceOps *const *kind = dev_kinds;
    while ((*kind)->role != role) kind++;
    return *kind;
}

bool dev_open(const char *name, Device **out, Error *err)
{
    return dev_open_part(name, 1, out, err);
}

bool dev_open_part(const char *name, int parts, Device **out, Error *err)
{
    Device device = {dev_kind_named(name), .is_any = !strchr(name, ':'), .parts = parts};
    if (!device.ops || !parse_ordinal(name + strcspn(name, ":"), &device.ordinal))
        return unknown_device(name, err);

    Device *d = malloc(sizeof *d);
    if (!d) return error_coded(err, ERROR_HOST_MEMORY, "out of host memory while opening %s", name);
    *d = device;
    d->kind = d->ops;
    d->queue.device = d;
    lock_loan_offer();
    bool is_open = d->ops->open(d, err);
    lock_loan_withdraw();
    if (!is_open) {
        free(d);
        return false;
    }
    *out = d;
    return true;
}

void dev_close(Device *d)
{
    if (d) d->ops->close(d);
    free(d);
}

static bool compile_nothing(const Device *d, const IrModule *module, Program **out, bool *built,
                            Error *err)
{
    *out = NULL;
    *built = false;
    return true;
}

static void unload_nothing(Device *d, Program *p)
{
}

static void release_nothing(Device *d, DevPtr p)
{
}

Device *dev_imagine(Arena *arena, const char *name, Error *err)
{
    const DeviceOps *kind = dev_kind_named(name);
    if (!kind || !kind->imagine) {
        error_set(err, "troika cannot stand in for the device '%s'", name);
        return NULL;
    }
    DeviceOps *ops = NEW(arena, DeviceOps);
    *ops = (DeviceOps){kind->name,
                       kind->role,
                       .release = release_nothing,
                       .compile = compile_nothing,
                       .unload = unload_nothing,
                       .source = kind->source};
    Device *d = NEW(arena, Device);
    d->ops = ops;
    d->queue.device = d;
    return kind->imagine(d, err) ? d : NULL;
}

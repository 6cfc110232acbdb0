/* The operations that replace a device's own in a forked child, which cannot use its parent's
 * driver. Operations that need the driver fail, and those that would release something do
 * nothing. */
#include "device/device.h"

static bool refuse(const Device *d, Error *err)
{
    return error_set(err,
                     "this process was forked after its parent had used %s, whose driver does not "
                     "survive that; fork before the first region, or exec in the child",
                     d->ops->name);
}

// clang-format off
static bool no_memory(Device *d, size_t size_bytes, DevPtr *out, Error *err) { return refuse(d, err); }
static bool no_shared(Device *d, size_t size_bytes, bool migrates, void **out, Error *err) { return refuse(d, err); }
static bool no_copy(DevQueue *q, const Copy *c, Error *err) { return refuse(q->device, err); }
static bool no_code(const Device *d, const IrModule *module, Program **out, bool *built, Error *err) { return refuse(d, err); }
static bool no_launch(DevQueue *q, const Launch *l, Cost *cost, Error *err) { return refuse(q->device, err); }
static bool no_graph(DevQueue *q, LaunchGraph *graph, Error *err) { return refuse(q->device, err); }
static void keep_memory(Device *d, DevPtr p) {}
static void keep_shared(Device *d, void *p, bool migrates) {}
static void keep_code(Device *d, Program *p) {}
static void keep_graph(Device *d, LaunchGraph *graph) {}
static void keep_open(Device *d) {}
// clang-format on

void dev_after_fork(Device *d)
{
    if (!d->stays_with_parent) return;
    const DeviceOps *own = d->ops;
    d->forked_ops = (DeviceOps){.name = own->name,
                                .role = own->role,
                                .counts_cycles = own->counts_cycles,
                                .fills = own->fills,
                                .alloc = no_memory,
                                .release = keep_memory,
                                .copy = no_copy,
                                .alloc_shared = own->alloc_shared ? no_shared : NULL,
                                .release_shared = own->release_shared ? keep_shared : NULL,
                                .compile = no_code,
                                .unload = keep_code,
                                .launch = no_launch,
                                .run_graph = no_graph,
                                .free_graph = keep_graph,
                                .cores = own->cores,
                                .close = keep_open,
                                .source = own->source};
    d->ops = &d->forked_ops;
}

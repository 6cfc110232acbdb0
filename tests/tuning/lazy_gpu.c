/* Stands in for NVIDIA's driver, NVRTC and NVML, to show in which order work is done.
 *
 * Each stream does its work as late as CUDA's rules allow, so a missing wait gives wrong data.
 * Kernels compute nothing, but say on stdout when they run, and so do large copies. The GPU draws a
 * joule for each kernel. A kernel with the number in LAZY_GPU_FAULT fails. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    MOST_WORK = 4096,
    INVALID_VALUE = 1,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LARGE_BYTES = 1 << 18
};

/* A point in a stream. */
typedef struct Event {
    struct Stream *stream;
    int position;
} Event;

typedef struct Work {
    enum { COPY, KERNEL, FOLLOW } kind;
    void *to;
    const void *from;
    size_t size_bytes;
    Event event;
} Work;

typedef struct Stream {
    Work work[MOST_WORK];
    int queued, done;
} Stream;

static Stream default_stream, other_stream;
static int kernels, status;
static bool is_copying;

static int reach(Event event)
{
    for (Stream *s = event.stream; s && s->done < event.position;) {
        const Work *w = &s->work[s->done++ % MOST_WORK];
        if (w->kind == FOLLOW) reach(w->event);
        if (w->kind == COPY) memcpy(w->to, w->from, w->size_bytes);
        if (w->kind == COPY && w->size_bytes >= LARGE_BYTES && !is_copying)
            is_copying = puts("[copy]");
        if (w->kind != KERNEL) continue;
        const char *faulty = getenv("LAZY_GPU_FAULT");
        if (++kernels == (faulty ? strtol(faulty, NULL, 10) : 0)) status = ILLEGAL_ADDRESS;
        is_copying = !puts("[kernel]");
    }
    return status;
}

static Event end_of(Stream *s)
{
    return s ? (Event){s, s->queued} : (Event){&default_stream, default_stream.queued};
}

static int queue(Stream *s, Work work)
{
    s = end_of(s).stream;
    if (s->queued - s->done == MOST_WORK) reach((Event){s, s->done + 1});
    s->work[s->queued++ % MOST_WORK] = work;
    return status;
}

static int copy_now(void *to, const void *from, size_t size_bytes)
{
    queue(NULL, (Work){COPY, to, from, size_bytes});
    return reach(end_of(NULL));
}

// clang-format off
#define NOTHING(name) int name(void) { return 0; }
NOTHING(cuInit) NOTHING(cuDeviceGet) NOTHING(cuDevicePrimaryCtxRetain) NOTHING(cuCtxSetCurrent)
NOTHING(cuDevicePrimaryCtxRelease_v2) NOTHING(cuCtxSetLimit) NOTHING(cuModuleLoadData)
NOTHING(cuModuleUnload) NOTHING(cuModuleGetFunction) NOTHING(cuStreamDestroy_v2)
NOTHING(cuMemHostRegister_v2) NOTHING(cuMemHostUnregister)
NOTHING(cuDeviceGetPCIBusId) NOTHING(cuDeviceTotalMem_v2) NOTHING(cuFuncSetAttribute)
NOTHING(nvrtcVersion) NOTHING(nvrtcCreateProgram) NOTHING(nvrtcDestroyProgram)
NOTHING(nvrtcCompileProgram) NOTHING(nvrtcGetProgramLogSize) NOTHING(nvrtcGetProgramLog)
NOTHING(nvrtcGetCUBINSize) NOTHING(nvrtcGetCUBIN) NOTHING(nvrtcGetPTXSize) NOTHING(nvrtcGetPTX)
NOTHING(nvmlInit_v2) NOTHING(nvmlDeviceGetHandleByPciBusId_v2)

int nvrtcGetNumSupportedArchs(int *count) { *count = 1; return 0; }
int nvrtcGetSupportedArchs(int *targets) { *targets = 99; return 0; }
int nvmlDeviceGetTotalEnergyConsumption(void *gpu, uint64_t *millijoules) { *millijoules = 5000 + 1000 * kernels; return 0; }

int cuGetErrorString(int error, const char **text) { *text = "an illegal memory access"; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetName(char *name, int room, int gpu) { return snprintf(name, room, "lazy GPU") < 0; }
/* It reports no clocks (attributes 13 and 36), so it gets the costs of the reference GPU. */
int cuDeviceGetAttribute(int *value, int which, int gpu) { *value = which == 13 || which == 36 ? 0 : 9; return 0; }
int cuPointerGetAttribute(void) { return INVALID_VALUE; }
int cuModuleGetGlobal_v2(void **address) { static void *slot; *address = (void *)&slot; return 0; }

int cuMemAlloc_v2(void **out, size_t size_bytes) { printf("[alloc]\n"); return posix_memalign(out, 256, size_bytes); }
int cuMemHostAlloc(void **out, size_t size_bytes) { return posix_memalign(out, 256, size_bytes); }
int cuMemFree_v2(void *p) { reach(end_of(NULL)); reach(end_of(&other_stream)); free(p); return status; }
int cuMemFreeHost(void *p) { return cuMemFree_v2(p); }
int cuMemAllocManaged(void **out, size_t size_bytes) { return cuMemHostAlloc(out, size_bytes); }
int cuMemsetD8Async(void *to, unsigned char byte, size_t n, Stream *s) { reach(end_of(s)); memset(to, byte, n); return status; }

int cuMemcpyHtoD_v2(void *to, const void *from, size_t n) { return copy_now(to, from, n); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t n) { return copy_now(to, from, n); }
int cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t n, Stream *s) { return queue(s, (Work){COPY, to, from, n}); }
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t n, Stream *s) { return queue(s, (Work){COPY, to, from, n}); }
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t n, Stream *s) { return queue(s, (Work){COPY, to, from, n}); }
int cuMemcpyDtoD_v2(void *to, const void *from, size_t n) { return cuMemcpyDtoDAsync_v2(to, from, n, NULL); }
int cuMemsetD8_v2(void *to, unsigned char byte, size_t n) { return cuMemsetD8Async(to, byte, n, NULL); }
int cuLaunchKernel(void) { return queue(NULL, (Work){KERNEL}); }

/* A graph is the number of its kernels. */
int cuGraphCreate(int **graph) { return !(*graph = calloc(1, sizeof(int))); }
int cuGraphAddKernelNode(void *node, int *graph) { return !++*graph; }
int cuGraphInstantiateWithFlags(int **out, const int *graph) { return cuGraphCreate(out) || !(**out = *graph); }
int cuGraphLaunch(const int *graph) { puts("[graph]"); for (int i = 0; i < *graph; i++) cuLaunchKernel(); return status; }
int cuGraphDestroy(int *graph) { free(graph); return 0; }
int cuGraphExecDestroy(int *graph) { return cuGraphDestroy(graph); }

int cuStreamCreate(Stream **out) { *out = &other_stream; return 0; }
int cuStreamSynchronize(Stream *s) { return reach(end_of(s)); }
int cuStreamWaitEvent(Stream *s, const Event *e) { return queue(s, (Work){FOLLOW, .event = *e}); }
int cuEventCreate(Event **out) { return !(*out = calloc(1, sizeof(Event))); }
int cuEventDestroy_v2(Event *e) { free(e); return 0; }
int cuEventRecord(Event *e, Stream *s) { *e = end_of(s); return status; }
int cuEventSynchronize(const Event *e) { return reach(*e); }
int cuEventQuery(const Event *e) { return e->stream->done < e->position ? NOT_READY : status; }
int cuEventElapsedTime(float *milliseconds) { *milliseconds = 1e-3F; return 0; }
// clang-format on

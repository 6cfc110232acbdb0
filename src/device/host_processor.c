/* Describes the host's processor from /proc/cpuinfo, sysconf and the processor's feature bits. */
#include "device/host_processor.h"

#include "base/file.h"
#include "base/mpi_rank.h"
#include "base/settings.h"
#include "device/costs.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 4096, USUAL_CACHE_BYTES = 512 * 1024 };

/* The value of the first line of /proc/cpuinfo with this key, or "". */
static const char *cpuinfo_field(Arena *arena, const char *info, const char *key)
{
    const char *line = strstr(info, arena_printf(arena, "\n%s\t", key));
    const char *value = line ? strstr(line, ": ") : NULL;
    return value ? arena_strndup(arena, value + 2, strcspn(value + 2, "\n")) : "";
}

/* Under OMP_PROC_BIND, the host's OpenMP runtime has pinned this thread to one core before troika
 * starts. Only that runtime still knows which cores the process was given. */
static void add_openmp_places(cpu_set_t *cores)
{
    int (*place_count)(void), (*place_size)(int);
    void (*place_cores)(int, int *);
    *(void **)&place_count = dlsym(RTLD_DEFAULT, "omp_get_num_places");
    *(void **)&place_size = dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    *(void **)&place_cores = dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    if (!place_count || !place_size || !place_cores) return;
    for (int place = 0; place < place_count(); place++) {
        int ids[CPU_SETSIZE], count = place_size(place);
        if (count > CPU_SETSIZE) continue;
        place_cores(place, ids);
        for (int i = 0; i < count; i++) CPU_SET((size_t)ids[i], cores);
    }
}

static void describe_vectors(HostProcessor *machine)
{
    IrLimits *limits = &machine->limits;
    limits->vector_bytes = 16;
    limits->vector_registers = 32;
    machine->native_flag = "-mcpu=native";
#ifdef __x86_64__
    bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    limits->vector_bytes = has_avx512 ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;
    limits->vector_registers = has_avx512 ? 32 : 16;
    limits->has_masks = has_avx512;
    limits->has_vector_math = true;
    long cache_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    limits->cache_bytes = cache_bytes > 0 ? cache_bytes : 0;
    machine->native_flag = "-march=native";
#endif
}

/* OMP_NUM_THREADS may be a list, with a number for each level of nesting. */
static bool count_threads(HostProcessor *machine, Error *err)
{
    int64_t threads = CPU_COUNT(&machine->cores);
    int64_t cores_per_rank = sysconf(_SC_NPROCESSORS_ONLN) / mpi_rank_find().local_count;
    if (threads > cores_per_rank) threads = cores_per_rank ? cores_per_rank : 1;
    if (!setting_first_integer("OMP_NUM_THREADS", 1, MAX_THREADS, &threads, err)) return false;
    if (!setting_integer("TROIKA_THREADS", 1, MAX_THREADS, &threads, err)) return false;
    machine->limits.units = (int)threads;
    return true;
}

bool host_processor_describe(Arena *arena, HostProcessor *machine, Error *err)
{
    const char *info = file_read(arena, "/proc/cpuinfo", NULL, err);
    if (!info) return false;
    *machine = (HostProcessor){cpuinfo_field(arena, info, "model name")};
    machine->features =
        arena_printf(arena, "%s %s %s %s %s", machine->name, cpuinfo_field(arena, info, "model"),
                     cpuinfo_field(arena, info, "flags"), cpuinfo_field(arena, info, "CPU part"),
                     cpuinfo_field(arena, info, "Features"));
    if (sched_getaffinity(0, sizeof machine->cores, &machine->cores) != 0)
        memset(&machine->cores, 0xff,
               sizeof machine->cores); /* the machine has more cores than a cpu_set_t holds */
    add_openmp_places(&machine->cores);

    long cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    machine->limits = (IrLimits){.execution = IR_THREADS,
                                 .max_items = 1024,
                                 .lockstep_items = 1,
                                 .local_bytes = cache_bytes > 0 ? cache_bytes : USUAL_CACHE_BYTES,
                                 .costs = dev_cpu_costs};
    describe_vectors(machine);
    return count_threads(machine, err);
}

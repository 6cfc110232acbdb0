/* Memory that a region reaches under two addresses behaves as the device's copies would. */
#define _GNU_SOURCE
#include "../runtime/modes.h"

#include <omp.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { SMALL = 1 << 15, LARGE = 1 << 18 };

static void reverse(const int *in, int *out, int n)
{
    for (int i = 0; i < n; i++) out[i] = i;
#pragma omp target teams distribute parallel for map(to : in[0 : n]) map(from : out[0 : n])
    for (int i = 0; i < n; i++) out[i] = in[n - 1 - i];
    for (int i = 0; i < n; i++) EXPECT(out[i] == n - 1 - i);
}

static void views_of_a_file(void)
{
    size_t size_bytes = LARGE * sizeof(int);
    int file = memfd_create("ring", 0);
    EXPECT(ftruncate(file, (off_t)size_bytes) == 0);
    int *out = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    reverse(mmap(NULL, size_bytes, PROT_READ, MAP_SHARED, file, 0), out, SMALL);
    reverse(mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE, file, 0), out, LARGE);
}

static void views_of_a_segment(void)
{
    int segment = shmget(IPC_PRIVATE, LARGE * sizeof(int), 0600);
    EXPECT(segment >= 0);
    int *in = shmat(segment, NULL, 0), *out = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    reverse(in, out, LARGE);
}

/* `global` points into the other allocation, and leads to the same one as `local`. */
static void shifted_device_pointer(void)
{
    int device = omp_get_default_device(), last = 0;
    int *other = omp_target_alloc(1000 * sizeof(int), device), *global = other + 8;
    int *local = omp_target_alloc(1000 * sizeof(int), device);
    long first = local - global;
#pragma omp target is_device_ptr(global, local) map(from : last)
    {
        for (int i = 0; i < 1000; i++) local[i] = 0;
        for (int i = 1; i < 1000; i++) global[first + i] = local[i - 1] + 1;
        last = local[999];
    }
    EXPECT(last == 999);
    omp_target_free(other, device);
    omp_target_free(local, device);
}

int main(int argc, char **argv)
{
    MODE(views_of_a_file);
    MODE(views_of_a_segment);
    MODE(shifted_device_pointer);
    return 0;
}

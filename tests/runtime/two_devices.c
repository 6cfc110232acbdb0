/* Device numbers 0 and 1 in one program. What a number means is settled once, so each mode is a
 * run. */
#include "modes.h"

#include <omp.h>

#pragma omp declare target
static int counter = 5;
#pragma omp end declare target

static void separate_data(void)
{
    int part[1] = {1}, seen[2];
#pragma omp target enter data map(to : part)
    EXPECT(!omp_target_is_present(part, 1));
#pragma omp target enter data map(to : part) device(1)
    EXPECT(omp_get_num_devices() == 2 &&
           omp_get_mapped_ptr(part, 0) != omp_get_mapped_ptr(part, 1));
    for (int round = 0; round < 3; round++) {
#pragma omp target device(round % 2) map(from : seen[round % 2 : 1])
        seen[round % 2] = 100 * (counter += 1) + (part[0] *= 2);
    }
    EXPECT(seen[0] == 704 && seen[1] == 602);

    for (int device = 0; device < 2; device++) {
#pragma omp target device(device) map(from : seen)
        seen[0] = omp_get_device_num(), seen[1] = omp_get_num_devices();
        EXPECT(seen[0] == device && seen[1] == 2);
    }

    omp_set_default_device(1);
#pragma omp target exit data map(from : part)
#pragma omp target update from(counter)
    EXPECT(omp_get_default_device() == 1 && part[0] == 2 && counter == 6);
    EXPECT(omp_target_is_present(part, 0) && !omp_target_is_present(part, 1));
#pragma omp target exit data map(from : part) device(0)
    EXPECT(part[0] == 4);
}

/* As with `#define GPU 1`, where not every construct says so. */
static void one_is_the_default(void)
{
    int a[1] = {1};
#pragma omp target data map(a) device(1)
#pragma omp target
    a[0] += !omp_is_initial_device();
    EXPECT(a[0] == 2 && omp_get_default_device() == 1);
}

static void one_finds_the_defaults_data(void)
{
    int a[1] = {1};
#pragma omp target data map(a)
#pragma omp target device(1)
    a[0] += !omp_is_initial_device();
    EXPECT(a[0] == 2);
}

static void host_as_the_default(void)
{
    int is_on_host = 0;
    omp_set_default_device(omp_initial_device);
#pragma omp target map(is_on_host)
    is_on_host = omp_is_initial_device();
    EXPECT(is_on_host && omp_get_default_device() == omp_get_initial_device());
}

static void invalid(void)
{
#pragma omp target update to(counter) device(omp_invalid_device)
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    MODE(separate_data);
    MODE(one_is_the_default);
    MODE(one_finds_the_defaults_data);
    MODE(host_as_the_default);
    MODE(invalid);
}

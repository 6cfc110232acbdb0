/* RAPL's files, in a folder of our own, and the sharing out of a counter's readings. */
#include "base/file.h"
#include "device/cpu/rapl.h"
#include "runtime/reports/energy.h"
#include "unit.h"

static void put(const char *folder, int zone, const char *name, const char *text)
{
    const char *path = arena_printf(arena, "%s/intel-rapl:%d", folder, zone);
    assert_ok(file_make_folders(path, &err));
    assert_ok(file_write(arena_printf(arena, "%s/%s", path, name), text, strlen(text), &err));
}

static void packages_are_summed_across_a_wrap(void **state)
{
    static const char *const names[] = {"package-0\n", "psys\n", "package-1\n"};
    const char *folder = file_scratch_folder(arena, NULL, &err);
    double joules;
    assert_ok(folder);
    assert_false(rapl_joules(rapl_open(arena, folder), &joules));
    for (int zone = 0; zone < COUNT_OF(names); zone++) {
        put(folder, zone, "name", names[zone]);
        put(folder, zone, "energy_uj", "90000000\n");
        put(folder, zone, "max_energy_range_uj", "100000000\n");
    }
    Rapl *rapl = rapl_open(arena, folder);
    put(folder, 0, "energy_uj", "92000000\n");
    put(folder, 1, "energy_uj", "99000000\n");
    put(folder, 2, "energy_uj", "5000000\n");
    assert_true(rapl_joules(rapl, &joules));
    assert_float_equal(joules, 2 + 15, 1e-6);
    file_remove_tree(folder);
}

static double counter;

static bool read_counter(Device *d, double *joules)
{
    *joules = counter;
    return true;
}

static void work_gets_the_power_of_its_own_period(void **state)
{
    Device device = {&(DeviceOps){.energy = read_counter}};
    EnergyShare first = {0}, second = {0};
    counter = 1000;
    Meter *meter = energy_open(arena, &device, 0);
    energy_join(meter, &first);
    energy_join(meter, &second);
    counter += 10 * 50; /* idle */
    energy_update(meter, 10, false);
    first.recent_seconds = 0.025;
    second.recent_seconds = 0.05;
    counter += 0.1 * 400;
    energy_update(meter, 10.1, true);
    assert_float_equal(first.joules, 10, 1e-3);
    assert_float_equal(second.joules, 20, 1e-3);
    assert_float_equal(meter->joules, 540, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(packages_are_summed_across_a_wrap),
                                       UNIT(work_gets_the_power_of_its_own_period)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

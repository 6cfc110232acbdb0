/* The shell, its driver and the simulated board, around a design that only moves bytes. */
#include "../unit/unit.h"
#include "mover.h"

#include "device/fpga/fpga.h"

#include <stdlib.h>

enum { SIZE = 1 << 18 };

static Device *device;
static HlsDesign design;
static Program *program;
static DevPtr from, to;
static unsigned char source[SIZE], target[SIZE];
static Cost cost;

static void open_mover(const char *setting, const char *value)
{
    if (setting) setenv(setting, value, 1);
    assert_ok(dev_open("fpga", &device, &err));
    assert_ok(mover_design(arena, &design, &err));
    assert_ok(fpga_compile_design(device, &design, &program, &err));
    assert_ok(device->ops->load(device, program, &err));
    if (setting) unsetenv(setting);
    for (int i = 0; i < SIZE; i++) source[i] = (unsigned char)(1 + i % 251);
    assert_ok(dev_fpga.alloc(device, SIZE, &from, &err));
    assert_ok(dev_fpga.alloc(device, SIZE - 5, &to, &err));
    assert_ok(dev_write(&device->queue, from, source, SIZE, &err));
}

static int close_mover(void **state)
{
    dev_fpga.unload(device, program);
    dev_close(device);
    return unit_stop(state);
}

/* The addresses among the values are offsets into the two buffers. */
static bool run(const int64_t values[MOVER_ARGS])
{
    IrFunc kernel = {.name = "mover", .place = {"mover.c", 3}};
    IrArg args[MOVER_ARGS] = {0};
    for (int i = 0; i < MOVER_ARGS; i++) {
        IrVar *param = NEW(arena, IrVar);
        *param =
            (IrVar){.name = design.args.at[i].name, .type = ir_type(i <= TO ? IR_PTR : IR_U32)};
        LIST_PUSH(arena, kernel.params, param);
        args[i].buffer_address = i == FROM ? from : i == TO ? to : 0;
        args[i].value.u = args[i].buffer_address + (uint64_t)values[i];
    }
    memset(target, 0, SIZE);
    cost = (Cost){0};
    return dev_write(&device->queue, to, target, SIZE - 5, &err) &&
           dev_fpga.launch(&device->queue, &(Launch){program, &kernel, args, 1, 1}, &cost, &err) &&
           dev_read(&device->queue, target, to, SIZE - 5, &err);
}

#define RUN(...) run((const int64_t[MOVER_ARGS]){__VA_ARGS__})

static void assert_copies(int start, int bytes, int count, int stride)
{
    static unsigned char expected[SIZE];
    memset(expected, 0, SIZE);
    for (int at = start; at < start + count * stride; at += stride)
        memcpy(expected + at, source + at, (size_t)bytes);
    assert_ok(RUN(start, start, bytes, count, stride, [HOARD] = start < 4096 ? 4096 : 0));
    assert_memory_equal(target, expected, SIZE);
}

static void copy_awkward_pieces(void)
{
    static const int sizes[] = {0, 1, 63, 64, 65, 1023, 1025, 4097, 9001};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        assert_copies(0, sizes[i], 3, 10007);
        assert_copies(4095, sizes[i], 20, sizes[i] + 7);
    }
}

static void copies_exactly_the_bytes_while_another_channel_is_stalled(void **state)
{
    open_mover(NULL, NULL);
    copy_awkward_pieces();
}

static void copies_with_random_stalls_and_registers(void **state)
{
    setenv("TROIKA_FPGA_SEED", "7", 1);
    open_mover("TROIKA_FPGA_STRESS", "1");
    copy_awkward_pieces();
    assert_copies(0, 64 * 4000, 1, 1);
    assert_true(cost.cycles > 5000);
}

static void keeps_to_the_boards_timing(void **state)
{
    open_mover(NULL, NULL);
    assert_copies(0, 64, 1, 1);
    assert_in_range(cost.cycles, 2 * 64, 2 * 64 + 20);
    assert_copies(0, 64 * 4000, 1, 1);
    assert_in_range(cost.cycles, 4000 + 2 * 64, 4000 + 2 * 64 + 30);

    /* Single beats: sixteen of them in each trip to memory. */
    assert_copies(0, 64, 1600, 128);
    assert_in_range(cost.cycles, 100 * 64, 100 * 66 + 2 * 64);
}

static void reads_what_has_landed(void **state)
{
    open_mover(NULL, NULL);
    assert_ok(RUN([BYTES] = 128, [COUNT] = 1, [MODE] = MODE_ZERO_FIRST));
    assert_int_equal(target[63], 0);
    assert_int_equal(target[64], source[64]);
}

static void names_the_buffer_that_was_left(void **state)
{
    open_mover(NULL, NULL);
    assert_false(RUN(SIZE - 64, SIZE - 64, 60, 1));
    assert_contains(err.message, "mover.c:3: error: the kernel on the FPGA wrote outside 'to': "
                                 "byte 262139 of a buffer of 262139 bytes, in cycle ");
    assert_false(RUN(-64, 0, 4, 1));
    assert_contains(err.message, "read outside 'from': byte -64 of");
    assert_false(RUN(SIZE - 64, 0, 65, 1));
    assert_contains(err.message, "read outside 'from': byte 262144 of");
    assert_copies(SIZE - 64, 59, 1, 1);
}

static void recovers_from_a_trap_in_mid_burst(void **state)
{
    open_mover(NULL, NULL);
    assert_false(RUN([BYTES] = 100000, [COUNT] = 1, [MODE] = MODE_TRAP));
    assert_string_equal(err.message, "mover.c:7: error: it was asked to trap");
    assert_copies(5, 3000, 2, 4000);
}

static void tells_a_hang_from_a_long_computation(void **state)
{
    open_mover("TROIKA_FPGA_WATCHDOG", "1000");
    assert_false(RUN([MODE] = MODE_HANG));
    assert_contains(err.message,
                    "hangs: it made no progress from cycle 0 on, and was stopped 1000");
    assert_ok(RUN([MODE] = MODE_THINK));
    assert_true(cost.cycles > 5000);
}

static void stops_at_the_limit_of_cycles(void **state)
{
    open_mover("TROIKA_FPGA_MAX_CYCLES", "1000");
    assert_false(RUN([MODE] = MODE_THINK));
    assert_contains(err.message, "is still running after 1000 cycles");
    assert_copies(0, 100, 1, 1);
    assert_int_equal(device->compiles, 0); /* the tests before have filled the cache */
}

#define MOVER(test) cmocka_unit_test_setup_teardown(test, unit_start, close_mover)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MOVER(copies_exactly_the_bytes_while_another_channel_is_stalled),
        MOVER(copies_with_random_stalls_and_registers),
        MOVER(keeps_to_the_boards_timing),
        MOVER(reads_what_has_landed),
        MOVER(names_the_buffer_that_was_left),
        MOVER(recovers_from_a_trap_in_mid_burst),
        MOVER(tells_a_hang_from_a_long_computation),
        MOVER(stops_at_the_limit_of_cycles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

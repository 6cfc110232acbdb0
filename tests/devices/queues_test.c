/* Queues and events on one device.
 *
 *     queues_test DEVICE
 */
#include "../unit/kernel.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_SKIPPED = 77, COUNT = 1 << 16, ROUNDS = 20 };

static Device *device;

static const char step[] = "kernel step(n: i32, from: ptr<u32>, to: ptr<u32>) {\n"
                           "  parallel for i in 0 .. n { to[i] = 3 * from[i] + 1 } }";

typedef struct Arrays {
    DevPtr first, second;
    Variants *step;
    uint32_t *host;
} Arrays;

static Arrays arrays_open(void)
{
    Arrays a = {.step = variants_new(&unit_runtime, kernel_parse(step), device,
                                     (VariantOptions){.rewrite = true}),
                .host = NEW_ARRAY(arena, uint32_t, COUNT)};
    assert_ok(device->ops->alloc(device, COUNT * sizeof *a.host, &a.first, &err));
    assert_ok(device->ops->alloc(device, COUNT * sizeof *a.host, &a.second, &err));
    for (uint32_t i = 0; i < COUNT; i++) a.host[i] = i;
    assert_ok(dev_write(&device->queue, a.first, a.host, COUNT * sizeof *a.host, &err));
    assert_ok(dev_wait(&device->queue, &err));
    return a;
}

static void arrays_close(const Arrays *a)
{
    variants_free(a->step);
    device->ops->release(device, a->first);
    device->ops->release(device, a->second);
}

static void launch_step(const Arrays *a, DevQueue *q, DevPtr from, DevPtr to)
{
    size_t size_bytes = COUNT * sizeof *a->host;
    IrArg args[] = {{{.i = COUNT}}, {{.u = from}, from, size_bytes}, {{.u = to}, to, size_bytes}};
    const Variant *v = variants_select(a->step, args, &err);
    assert_ok(v && code_run(v->code, q, args, NULL, &err));
}

static void hand_over(DevQueue *from, DevQueue *to)
{
    DevEvent *event;
    assert_ok(dev_queue_record(from, &event, &err));
    assert_ok(dev_queue_follow(to, event, &err));
    dev_event_free(device, event);
}

static void expect_steps(const Arrays *a, DevQueue *q, DevPtr result, int steps)
{
    assert_ok(dev_read(q, a->host, result, COUNT * sizeof *a->host, &err));
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t expected = i;
        for (int s = 0; s < steps; s++) expected = 3 * expected + 1;
        assert_int_equal(a->host[i], expected);
    }
}

/* Only the events keep each launch from reading what the other queue has not yet written. */
static void events_order_the_work_of_two_queues(void **state)
{
    Arrays a = arrays_open();
    DevQueue other;
    assert_ok(dev_queue_open(device, &other, &err));
    for (int round = 0; round < ROUNDS; round++) {
        launch_step(&a, &device->queue, a.first, a.second);
        hand_over(&device->queue, &other);
        launch_step(&a, &other, a.second, a.first);
        hand_over(&other, &device->queue);
    }
    expect_steps(&a, &device->queue, a.first, 2 * ROUNDS);
    dev_queue_close(&other);
    arrays_close(&a);
}

static void an_awaited_event_has_passed(void **state)
{
    Arrays a = arrays_open();
    DevQueue other;
    DevEvent *event;
    bool has_passed = false;
    assert_ok(dev_queue_open(device, &other, &err));
    launch_step(&a, &other, a.first, a.second);
    assert_ok(dev_queue_record(&other, &event, &err));
    assert_ok(dev_event_await(device, event, &err));
    assert_ok(dev_event_poll(device, event, &has_passed, &err));
    assert_true(has_passed);
    expect_steps(&a, &device->queue, a.second, 1);
    dev_event_free(device, event);
    dev_queue_close(&other);
    arrays_close(&a);
}

static void another_queue_copies_and_fills(void **state)
{
    Arrays a = arrays_open();
    DevQueue other;
    size_t size_bytes = COUNT * sizeof *a.host;
    assert_ok(dev_queue_open(device, &other, &err));
    assert_ok(
        device->ops->copy(&other, &(Copy){COPY_WITHIN, a.second, a.first, NULL, size_bytes}, &err));
    expect_steps(&a, &other, a.second, 0);
    if (device->ops->fills) {
        assert_ok(
            device->ops->copy(&other, &(Copy){COPY_FILL, a.second, 1, NULL, size_bytes}, &err));
        assert_ok(dev_read(&other, a.host, a.second, size_bytes, &err));
        assert_int_equal(a.host[COUNT - 1], 0x01010101);
    }
    dev_queue_close(&other);
    arrays_close(&a);
}

/* The opencl device moves all its memory when it needs more. */
static void an_allocation_keeps_the_work_of_other_queues(void **state)
{
    Arrays a = arrays_open();
    DevQueue other;
    DevPtr large;
    assert_ok(dev_queue_open(device, &other, &err));
    for (int round = 0; round < ROUNDS; round++) {
        launch_step(&a, &other, a.first, a.second);
        launch_step(&a, &other, a.second, a.first);
    }
    assert_ok(device->ops->alloc(device, 32 << 20, &large, &err));
    launch_step(&a, &other, a.first, a.second);
    expect_steps(&a, &other, a.second, 2 * ROUNDS + 1);
    dev_queue_close(&other);
    device->ops->release(device, large);
    arrays_close(&a);
}

/* The first kernel ends only when a copy in another queue has overtaken it. */
static void queues_of_a_gpu_run_at_once(void **state)
{
    if (!device->ops->alloc_shared) {
        print_message("only a device that shares memory with the host is known to overlap work\n");
        skip();
    }
    static const char spin[] = "kernel spin(flag: ptr<u32>) {\n"
                               "  block done { loop {\n"
                               "    atomic seen = flag[] -> seen | 2\n"
                               "    if (seen & 1) != 0 { exit done } } } }";
    Variants *variants =
        variants_new(&unit_runtime, kernel_parse(spin), device, (VariantOptions){0});
    DevQueue other;
    DevEvent *event;
    DevPtr flag;
    bool has_passed = true;
    assert_ok(dev_queue_open(device, &other, &err));
    assert_ok(device->ops->alloc(device, sizeof(uint32_t), &flag, &err));
    assert_ok(dev_write(&other, flag, &(uint32_t){0}, sizeof(uint32_t), &err));
    IrArg args[] = {{{.u = flag}, flag, sizeof(uint32_t)}};
    assert_ok(variants_run(variants, args, NULL, &err));
    assert_ok(dev_queue_record(&device->queue, &event, &err));
    assert_ok(dev_event_poll(device, event, &has_passed, &err));
    assert_ok(dev_write(&other, flag, &(uint32_t){1}, sizeof(uint32_t), &err));
    assert_false(has_passed);
    assert_ok(dev_event_await(device, event, &err));
    dev_event_free(device, event);
    dev_queue_close(&other);
    device->ops->release(device, flag);
    variants_free(variants);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        UNIT(events_order_the_work_of_two_queues),
        UNIT(an_awaited_event_has_passed),
        UNIT(another_queue_copies_and_fills),
        UNIT(an_allocation_keeps_the_work_of_other_queues),
        UNIT(queues_of_a_gpu_run_at_once),
    };
    Arena *lasting = arena = arena_new();
    device = kernel_device(argc > 1 ? argv[1] : "cpu");
    if (!device) printf("skipped: %s\n", error_cause(&err));
    int status = device ? cmocka_run_group_tests(tests, NULL, NULL) != 0 : EXIT_SKIPPED;
    kernel_close_devices();
    arena_free(lasting);
    return status;
}

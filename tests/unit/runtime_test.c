/* The runtime as a library: several at once, builds by request, and memory that runs out. */
#include "kernel.h"
#include "runtime/across/delay.h"

#include <stdlib.h>

enum { COUNT = 100 };

static const char fill[] = "kernel fill(n: i32, out: ptr<i32>) {\n"
                           "  parallel for i in 0 .. n { out[i] = 3 * i } }";

/* The test is linked with --wrap=calloc, from which arenas grow. */
static long callocs_left = -1;
void *real_calloc(size_t count, size_t size_bytes) __asm__("__real_calloc");
void *failing_calloc(size_t count, size_t size_bytes) __asm__("__wrap_calloc");

void *failing_calloc(size_t count, size_t size_bytes)
{
    bool fails = callocs_left == 0;
    if (callocs_left >= 0) callocs_left--;
    return fails ? NULL : real_calloc(count, size_bytes);
}

typedef struct Bench {
    Runtime runtime;
    Kernel kernel;
    Buffer *out;
    IrArg args[2];
    Call call;
} Bench;

static Bench *bench_of(const char *kernel, RunOptions options)
{
    Bench *b = NEW(arena, Bench);
    assert_ok(runtime_open(&b->runtime, options, &err));
    Queue *q = runtime_queue_of(&b->runtime, dev_kind_for(ROLE_HOST), &err);
    assert_ok(q && (b->out = buffer_new(q, COUNT * sizeof(int32_t), 0, &err)));
    b->kernel = (Kernel){q};
    kernel_open_derived(&b->kernel, arena, kernel_parse(kernel), (VariantOptions){.rewrite = true});
    b->args[0].value.i = COUNT;
    b->args[1] = buffer_argument(b->out, b->out->span.start);
    b->call = (Call){&b->kernel, q, b->args};
    return b;
}

static void bench_expect_result(const Bench *b)
{
    int32_t out[COUNT];
    assert_ok(queue_read(b->call.home, out, b->out->span.start, sizeof out, NULL, &err));
    for (int i = 0; i < COUNT; i++) assert_int_equal(out[i], 3 * i);
}

static void bench_close(Bench *b)
{
    kernel_close(&b->kernel);
    buffer_free(b->call.home, b->out);
    runtime_close(&b->runtime);
}

static void runtimes_share_nothing(void **state)
{
    RunOptions limited = options_default;
    limited.memory_limit = 1 << 16;
    Bench *small = bench_of(fill, limited), *large = bench_of(fill, options_default);
    assert_ptr_not_equal(small->call.home->device, large->call.home->device);

    Buffer *buffer = buffer_new(large->call.home, 1 << 20, 0, &err);
    assert_non_null(buffer);
    buffer_free(large->call.home, buffer);
    assert_null(buffer_new(small->call.home, 1 << 20, 0, &err));
    assert_int_equal(err.code, ERROR_DEVICE_MEMORY);

    assert_ok(kernel_launch(&small->call, &err));
    bench_expect_result(small);
    bench_close(small);
    assert_ok(kernel_launch(&large->call, &err));
    bench_expect_result(large);
    bench_close(large);
}

static Build *request(Bench *b)
{
    Call call = b->call;
    call.may_retry = true;
    assert_false(kernel_launch(&call, &err));
    assert_int_equal(err.code, ERROR_NEEDS_CODE);
    return builds_take(&b->runtime);
}

static void a_launch_that_lacks_its_code_requests_one_build(void **state)
{
    Bench *b = bench_of(fill, options_default);
    Build *build = request(b);
    assert_non_null(build);
    assert_null(request(b));
    assert_false(b->kernel.has_run);
    build_run(build);
    build_finish(build);
    assert_false(builds_are_pending(&b->runtime));

    b->call.may_retry = true;
    assert_ok(kernel_launch(&b->call, &err));
    assert_true(b->kernel.variant_is_new);
    bench_expect_result(b);
    bench_close(b);
}

static void a_launch_that_cannot_wait_installs_the_build_of_another(void **state)
{
    Bench *b = bench_of(fill, options_default);
    Build *build = request(b);
    build_run(build);
    assert_ok(kernel_launch(&b->call, &err));
    bench_expect_result(b);
    build_finish(build);
    bench_close(b);
}

static void a_kernel_may_close_before_its_build_is_finished(void **state)
{
    Bench *b = bench_of(fill, options_default);
    Build *build = request(b);
    build_run(build);
    kernel_close(&b->kernel);
    build_finish(build);
    assert_false(builds_are_pending(&b->runtime));
    buffer_free(b->call.home, b->out);
    runtime_close(&b->runtime);
}

/* Each allocation of a build fails in turn. The optimiser's cache is off, so that it runs each
 * time.
 */
static void a_build_that_runs_out_of_memory_is_an_error(void **state)
{
    RunOptions options = options_default;
    options.tune = TUNE_ONLINE;
    Bench *b = bench_of(fill, options);
    int failures = 0;
    for (;; failures++) {
        Build *build = request(b);
        callocs_left = failures;
        build_run(build);
        bool has_run_out = callocs_left < 0;
        callocs_left = -1;
        build_finish(build);
        if (kernel_launch(&b->call, &err)) break;
        assert_true(has_run_out);
        assert_int_equal(err.code, ERROR_HOST_MEMORY);
    }
    assert_true(failures > 10);
    bench_expect_result(b);
    bench_close(b);
}

/* A failed allocation is not the end, since its caller may spill or return NULL to the program. */
static void a_launch_that_fails_while_memory_is_freed_is_still_reported(void **state)
{
    static const char divide[] = "kernel divide(n: i32, out: ptr<i32>) { out[0] = 100 / n }";
    RunOptions options = options_default;
    options.memory_limit = 1 << 16;
    Bench *b = bench_of(divide, options);
    Queue *q = b->call.home;
    bool is_delayed;
    b->args[0].value.i = 5;
    assert_ok(kernel_launch(&b->call, &err));
    b->args[0].value.i = 0;
    assert_ok(delay_launch(&b->call, &is_delayed, &err));
    assert_true(is_delayed);

    assert_null(buffer_new(q, 1 << 20, 0, &err));
    assert_int_equal(err.code, ERROR_DEVICE_MEMORY);
    assert_false(queue_read(q, &(int32_t){0}, b->out->span.start, sizeof(int32_t), NULL, &err));
    assert_contains(err.message, "by zero");
    bench_close(b);
}

static void traps_have_codes(void **state)
{
    static const struct {
        const char *text;
        ErrorCode code;
    } traps[] = {{"assertion failed: n > 1", ERROR_ASSERTION},
                 {"__builtin_trap was called", ERROR_TRAP},
                 {"this is not an assertion failed: by the program", ERROR_OTHER}};
    static const char *const devices[] = {"interp", "cpu"};
    for (int d = 0; d < COUNT_OF(devices); d++) {
        for (int t = 0; t < COUNT_OF(traps); t++) {
            IrModule *module = kernel_parse(
                arena_printf(arena, "kernel k(n: i32) { trap \"%s\" }", traps[t].text));
            assert_false(kernel_run(kernel_device(devices[d]), module,
                                    (KernelArg[]){arg_integer(1)}, (VariantOptions){0}, NULL));
            assert_int_equal(err.code, traps[t].code);
        }
    }
    kernel_close_devices();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(runtimes_share_nothing),
        UNIT(a_launch_that_lacks_its_code_requests_one_build),
        UNIT(a_launch_that_cannot_wait_installs_the_build_of_another),
        UNIT(a_kernel_may_close_before_its_build_is_finished),
        UNIT(a_build_that_runs_out_of_memory_is_an_error),
        UNIT(a_launch_that_fails_while_memory_is_freed_is_still_reported),
        UNIT(traps_have_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

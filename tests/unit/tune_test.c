/* The tuners in simulated time. The device is a model whose first code is slow, whose later codes
 * are faster, and whose fastest codes are wrong. */
#include "base/file.h"
#include "ir/text.h"
#include "kernel.h"
#include "model.h"
#include "runtime/launch/kernel.h"
#include "runtime/options.h"
#include "runtime/tune/population.h"
#include "unit.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 32, MOST_CODES = 1000 };

static const double compile_seconds = 0.3;

static const char turn_and_add[] = IR_TEXT_HEADER
    "kernel k(a: ptr<f32>, b: ptr<f32>) { parallel for i in 0 .. 32 { parallel for j in 0 .. 32 {\n"
    "    b[i*32 + j] = b[i*32 + j] + a[j*32 + i] } } }";

static struct {
    pthread_mutex_t lock;
    double now, slow_seconds;
    const DeviceOps *real;
    DeviceOps ops;
    Program *codes[MOST_CODES];
    int code_count, last_run;
} world = {PTHREAD_MUTEX_INITIALIZER};

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    *tp = (struct timespec){(time_t)world.now, (long)(1e9 * fmod(world.now, 1))};
    return 0;
}

static bool is_wrong(int code)
{
    return code % 3 == 1;
}

static bool compile(const Device *d, const IrModule *module, Program **out, bool *built,
                    Error *error)
{
    pthread_mutex_lock(&world.lock);
    bool ok = world.real->compile(d, module, out, built, error);
    world.now += compile_seconds;
    if (ok) world.codes[world.code_count++] = *out;
    pthread_mutex_unlock(&world.lock);
    return ok;
}

static bool launch(DevQueue *q, const Launch *l, Cost *done, Error *error)
{
    int code = world.code_count - 1;
    while (world.codes[code] != l->program) code--;
    double seconds = world.slow_seconds * (code == 0 ? 1 : is_wrong(code) ? 0.1 : 0.5);
    world.now += seconds;
    world.last_run = code;
    if (done) done->seconds += seconds;
    return is_wrong(code) || world.real->launch(q, l, NULL, error);
}

typedef struct Bench {
    Queue queue;
    Kernel kernel;
    Buffer *buffers[2];
    IrArg args[2];
    int launches;
} Bench;

static Bench *bench_open(TuneMode mode, double slow_seconds)
{
    static const Parameter params[] = {{"a", "[]f32", IR_PTR}, {"b", "[]f32", IR_PTR}};
    Bench *b = NEW(arena, Bench);
    Device *device;
    assert_ok(model_open("threads-model", &device, &err));
    queue_open(&b->queue, &unit_runtime, device);
    world.real = b->queue.device->ops;
    world.ops = *world.real;
    world.ops.compile = compile;
    world.ops.launch = launch;
    b->queue.device->ops = &world.ops;
    world.code_count = 0;
    world.slow_seconds = slow_seconds;
    unit_runtime.options.tune = mode;
    assert_ok(unit_runtime.options.schedules_path = file_scratch_folder(arena, NULL, &err));

    float values[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) values[i] = (float)i;
    for (int i = 0; i < 2; i++) {
        assert_ok(b->buffers[i] = buffer_new(&b->queue, sizeof values, 0, &err));
        b->args[i] = buffer_argument(b->buffers[i], b->buffers[i]->span.start);
        assert_ok(queue_write(&b->queue, b->args[i].value.u, values, sizeof values, NULL, &err));
    }
    b->kernel = (Kernel){&b->queue, {"turn.c", 1}, NULL, params, 2, "turn"};
    const IrModule *module = ir_parse(arena, "turn", turn_and_add, &err);
    assert_ok(module);
    kernel_open(&b->kernel, arena, module, (VariantOptions){.rewrite = true});
    return b;
}

static void bench_launch(Bench *b)
{
    assert_ok(kernel_launch(&(Call){&b->kernel, &b->queue, b->args}, &err));
    b->launches++;
}

/* Each launch has acted once, however often the tuner ran it, and one schedule is stored. */
static void bench_close(Bench *b)
{
    float got[SIDE * SIDE];
    assert_ok(queue_read(&b->queue, got, b->args[1].value.u, sizeof got, NULL, &err));
    for (int i = 0; i < SIDE * SIDE; i++)
        assert_int_equal(got[i], i + b->launches * (i % SIDE * SIDE + i / SIDE));
    ScheduleMatch stored;
    assert_ok(schedule_folder_find(arena, &unit_runtime.options, &b->kernel.identity,
                                   b->queue.device, "without sizes", &stored, &err));
    assert_true(stored.is_exact);

    file_remove_tree(unit_runtime.options.schedules_path);
    kernel_close(&b->kernel);
    for (int i = 0; i < 2; i++) buffer_free(&b->queue, b->buffers[i]);
    queue_close(&b->queue);
}

/* First, since the allowance counts from the start of the process. */
static void online_learns_within_its_share_of_the_time(void **state)
{
    Bench *b = bench_open(TUNE_ONLINE, 20e-3);
    double useful_seconds = compile_seconds;
    while (world.now < 50) {
        bench_launch(b);
        useful_seconds += world.slow_seconds * (world.last_run ? 0.5 : 1);
        assert_true(world.now - useful_seconds <= 0.05 * world.now + 1e-9);
    }
    assert_true(world.code_count > 2);
    assert_true(world.last_run > 0 && !is_wrong(world.last_run));
    bench_close(b);
}

static void a_search_drops_wrong_code_however_fast(void **state)
{
    Bench *b = bench_open(TUNE_SEARCH, 1e-3);
    bench_launch(b);
    assert_true(world.last_run > 0 && !is_wrong(world.last_run));
    bench_close(b);
}

static void a_search_of_a_slow_kernel_keeps_its_budget(void **state)
{
    Bench *b = bench_open(TUNE_SEARCH, 3);
    double start = world.now;
    bench_launch(b);
    assert_true(world.now - start < unit_runtime.options.tune_seconds);
    bench_close(b);
}

/* Alone, each of two knobs does harm; a third has one best value. */
static void breeding_finds_what_gains_only_in_combination(void **state)
{
    static int64_t options[] = {1, 2, 3, 4, 5, 6};
    Population *p = population_new(arena, 1);
    double best = INFINITY;
    int tried = 0;
    for (Candidate *c = population_add(p, (Knobs){0}); c; c = population_propose(p), tried++) {
        Knob knobs[] = {
            {1, "x", 1, {options, 2}}, {1, "y", 1, {options, 2}}, {2, "x", 1, {options, 6}}};
        for (int i = 0; i < COUNT_OF(knobs); i++)
            if (knobs_find(c->wanted, &knobs[i]))
                knobs[i].value = knobs_find(c->wanted, &knobs[i])->value;
        double pair = knobs[0].value != knobs[1].value ? 12 : knobs[0].value == 2 ? 5 : 10;
        double seconds = pair + fabs((double)knobs[2].value - 5);
        population_record(p, c, (Knobs){knobs, COUNT_OF(knobs)}, seconds);
        best = fmin(best, seconds);
    }
    assert_int_equal(best, 5);
    assert_true(tried <= 3 * 3 * 7); /* each knob is left open, or has one of its values */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(online_learns_within_its_share_of_the_time),
        UNIT(a_search_drops_wrong_code_however_fast),
        UNIT(a_search_of_a_slow_kernel_keeps_its_budget),
        UNIT(breeding_finds_what_gains_only_in_combination),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

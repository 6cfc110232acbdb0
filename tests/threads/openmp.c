/* What other threads can do while one waits for a compiler. The argument names the scene. */
#include "gate.h"

#include <omp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum { N = 1 << 16 };

static int shared[N];

static void *warm(void *unused)
{
    int a[64];
#pragma omp target teams distribute parallel for map(from : a)
    for (int i = 0; i < 64; i++) a[i] = 2 * i;
    EXPECT(a[63] == 126);
    return NULL;
}

/* Several devices cannot share this one, so they never want other code for it. */
static void *warm_serial(void *unused)
{
    int x = 1;
#pragma omp target map(tofrom : x)
    x++;
    EXPECT(x == 2);
    return NULL;
}

static void *cold(void *unused)
{
    int a[4096];
#pragma omp target teams distribute parallel for map(from : a)
    for (int i = 0; i < 4096; i++) a[i] = i * i;
    EXPECT(a[4095] == 4095 * 4095);
    return NULL;
}

static void *cold_sum(void *unused)
{
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : sum)
    for (int i = 0; i < 1000; i++) sum += i;
    EXPECT(sum == 499500);
    return NULL;
}

/* Both compilers must be at the gate before either is let through. */
static void two_compilers(void)
{
    warm(NULL);
    gate_close();
    pthread_t first = in_thread(cold), second = in_thread(cold_sum);
    gate_await_compilers(2);
    gate_open();
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static void same_kernel(void)
{
    warm(NULL);
    gate_close();
    pthread_t first = in_thread(cold), second = in_thread(cold);
    gate_await_compilers(1);
    usleep(PATIENCE_MICROSECONDS);
    warm(NULL);
    EXPECT(gate_compilers() == 1);
    gate_open();
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static void *read_first_half(void *unused)
{
    static int copy[N / 2];
#pragma omp target teams distribute parallel for map(to : shared) map(from : copy)
    for (int i = 0; i < N / 2; i++) copy[i] = shared[i];
    EXPECT(copy[N / 2 - 1] == N / 2 - 1);
    return NULL;
}

static void *raise_second_half(void *unused)
{
#pragma omp target teams distribute parallel for map(tofrom : shared)
    for (int i = N / 2; i < N; i++) shared[i]++;
#pragma omp target update from(shared)
    return NULL;
}

/* The paused region has mapped the array for itself alone. Were the other to find it present, it
 * would work on a half that was never copied in, and its results would never be copied back. */
static void same_data(void)
{
    for (int i = 0; i < N; i++) shared[i] = i;
    raise_second_half(NULL);
    one_behind_another(read_first_half, raise_second_half);
    for (int i = 0; i < N; i++) EXPECT(shared[i] == i + (i < N / 2 ? 0 : 2));
}

static void resident_data(void)
{
    for (int i = 0; i < N; i++) shared[i] = i;
#pragma omp target data map(tofrom : shared)
    overtake(read_first_half, raise_second_half);
    for (int i = 0; i < N; i++) EXPECT(shared[i] == i + (i < N / 2 ? 0 : 11));
}

static void *chain(void *unused)
{
    static float a[16 * N], b[16 * N];
#pragma omp target data map(alloc : a) map(from : b)
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < 16 * N; i++) a[i] = (float)(i % 7);
#pragma omp target teams distribute parallel for
        for (int i = 0; i < 16 * N; i++) b[i] = 2 * a[i];
    }
    EXPECT(b[13] == 12);
    return NULL;
}

/* Its first two compiles are those of the kernels, and the third is that of the two fused. */
static void fused(void)
{
    warm(NULL);
    gate_close_after(2);
    pthread_t thread = in_thread(chain);
    gate_await_compilers(1);
    warm(NULL);
    EXPECT(gate_compilers() == 1);
    gate_open();
    pthread_join(thread, NULL);
    chain(NULL);
}

static void *warm_at_the_gate(void *unused)
{
    gate_await_compilers(1);
    warm(NULL);
    gate_open();
    return NULL;
}

/* The second thread makes its very first call while the main one is in the compiler. */
static void newcomer(void)
{
    warm(NULL);
    gate_close();
    pthread_t thread = in_thread(warm_at_the_gate);
    cold(NULL);
    pthread_join(thread, NULL);
}

static void *ask_if_present(void *unused)
{
    EXPECT(!omp_target_is_present(shared, omp_get_default_device()));
    return NULL;
}

static void *use_device_1(void *unused)
{
    int x = 0;
#pragma omp target device(1) map(tofrom : x)
    x = 1;
    EXPECT(x == 1 && omp_get_default_device() == 1);
    return NULL;
}

static void *fill_large(void *unused)
{
    static int large[N];
#pragma omp target map(tofrom : large)
    for (int i = 1; i < N; i++) large[i] = large[i - 1] + 1;
    EXPECT(large[N - 1] == N - 1);
    return NULL;
}

/* The work must go as it would before or after the paused region, whose mappings last only for it.
 */
static void beside_paused_region(void *(*work)(void *))
{
    for (int i = 0; i < N; i++) shared[i] = i;
    warm(NULL);
    one_behind_another(read_first_half, work);
}

#pragma omp begin declare target
static int *rows;

static void set_row(int i)
{
    rows[i] = i;
}
#pragma omp end declare target

static void fill_rows(int first)
{
#pragma omp target teams distribute parallel for map(tofrom : rows[first : N])
    for (int i = first; i < first + N; i++) set_row(i);
}

static void *fill_early_rows(void *unused)
{
    fill_rows(0);
    return NULL;
}

static void *fill_late_rows(void *unused)
{
    fill_rows(N);
    return NULL;
}

/* Each region attaches the one pointer on the device to its own section. */
static void attached(void)
{
    rows = calloc(2 * (size_t)N, sizeof *rows);
    one_behind_another(fill_early_rows, fill_late_rows);
    for (int i = 0; i < 2 * N; i++) EXPECT(rows[i] == i);
}

static void *read_always(void *unused)
{
    int seen = -1;
#pragma omp target map(always, to : shared) map(from : seen)
    seen = shared[N - 1];
    EXPECT(seen == 0);
    return NULL;
}

static void *raise_on_device(void *unused)
{
    int seen;
#pragma omp target map(from : seen)
    seen = ++shared[N - 1];
    EXPECT(seen > 0);
    return NULL;
}

/* Whichever region is first, `always` sends the host's zero for its own kernel. */
static void always(void)
{
#pragma omp target data map(to : shared)
    {
        raise_on_device(NULL);
        one_behind_another(read_always, raise_on_device);
    }
}

static void leave(int signal)
{
    exit(0); // NOLINT(bugprone-signal-handler): programs do this
}

static void *interrupt(void *unused)
{
    gate_await_compilers(1);
    kill(getpid(), SIGTERM);
    gate_open();
    return NULL;
}

static void unmap_shared(void)
{
#pragma omp target exit data map(delete : shared)
}

static void interrupted(void)
{
    signal(SIGTERM, leave);
    warm(NULL);
    gate_close();
#pragma omp target enter data map(to : shared)
    atexit(unmap_shared);
    in_thread(interrupt);
    read_always(NULL);
    pause();
}

static void *fork_and_launch(void *unused)
{
    pid_t child = fork();
    if (!child) _exit(cold(NULL) != NULL);
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    return NULL;
}

/* The child must not wait for a build whose thread it does not have. */
static void forked(void)
{
    warm(NULL);
    one_behind_another(cold, fork_and_launch);
}

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "overtake")) overtake(cold, warm);
    if (!strcmp(argv[1], "overtake-sum")) overtake(cold_sum, warm);
    if (!strcmp(argv[1], "overtake-serial")) overtake(cold_sum, warm_serial);
    if (!strcmp(argv[1], "two-compilers")) two_compilers();
    if (!strcmp(argv[1], "same-kernel")) same_kernel();
    if (!strcmp(argv[1], "same-data")) same_data();
    if (!strcmp(argv[1], "resident-data")) resident_data();
    if (!strcmp(argv[1], "fused")) fused();
    if (!strcmp(argv[1], "newcomer")) newcomer();
    if (!strcmp(argv[1], "present")) beside_paused_region(ask_if_present);
    if (!strcmp(argv[1], "device-1")) beside_paused_region(use_device_1);
    if (!strcmp(argv[1], "memory")) beside_paused_region(fill_large);
    if (!strcmp(argv[1], "interrupted")) interrupted();
    if (!strcmp(argv[1], "attached")) attached();
    if (!strcmp(argv[1], "always")) always();
    if (!strcmp(argv[1], "forked")) forked();
}

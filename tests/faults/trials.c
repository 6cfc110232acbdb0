/* trials NAME does one thing that may go wrong, and prints "right" if its results were. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int zero;

static int sums_rightly(long n)
{
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (long i = 0; i < n; i++) sum += i ^ 1;
    return sum == (n > 0 ? n * (n - 1) / 2 : 0);
}

static int sum(void)
{
    return sums_rightly(10000);
}

static int empty(void)
{
    int n = zero, a[4] = {1, 2, 3, 4}, most = -7, last = 5, *nothing = NULL;
#pragma omp target teams distribute parallel for map(a[ : n], nothing[ : 0]) reduction(max : most)
    for (int i = 0; i < n; i++) most = a[i] = nothing[i];
#pragma omp target teams distribute parallel for collapse(2) map(a)
    for (int i = 0; i < 4; i++)
        for (int j = 3; j < n - 2; j++) a[i] = 0;
#pragma omp target teams distribute parallel for map(last)
    for (unsigned i = 9; i < (unsigned)n; i += 3) last = 0;
    return sums_rightly(n) && sums_rightly(n - 4) && most == -7 && last == 5 && a[0] + a[3] == 5;
}

static int long_loop(void)
{
    unsigned end = UINT32_MAX - 1 + zero;
    long count = 0, side = 70000 + zero, below = 0;
#pragma omp target teams distribute parallel for reduction(+ : count)
    for (unsigned i = 0; i < end; i++) count += i >> 31;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : below)
    for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++) below += j < i;
    return count == INT32_MAX - 1 && below == side * (side - 1) / 2 &&
           sums_rightly(3000000000L + zero);
}

static int large_buffer(void)
{
    size_t n = (UINT64_C(1) << 32) + 12345 + zero, wrong = 0;
    unsigned char *bytes = malloc(n);
#pragma omp target data map(from : bytes[ : n])
#pragma omp target teams distribute parallel for
    for (size_t i = 0; i < n; i++) bytes[i] = (unsigned char)(i + 7 * (i >> 30));
#pragma omp target teams distribute parallel for map(to : bytes[ : n]) reduction(+ : wrong)
    for (size_t i = 0; i < n; i++) wrong += bytes[i] != (unsigned char)(i + 7 * (i >> 30));
    for (size_t i = 0; i < n; i += 4099) wrong += bytes[i] != (unsigned char)(i + 7 * (i >> 30));
    return !wrong && bytes[n - 1] == (unsigned char)(n + 27);
}

static int exhaustion(void)
{
    size_t n = (size_t)1 << 46;
    char *bytes = calloc(1, 1);
    if (omp_target_alloc(n, 0) || !sum()) return 0;
    puts("went on");
#pragma omp target enter data map(alloc : bytes[ : n])
    return 0;
}

static int wild_pointer(void)
{
    uintptr_t wild = 4096 + zero;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 1000; i++) ((int *)wild)[i] = i;
    return sum();
}

static int depth_of(volatile int *n)
{
    volatile int own[64] = {*n + 1};
    return *n < 0 ? 0 : depth_of(own) + own[1];
}

static int endless_recursion(void)
{
    int n = zero;
#pragma omp target map(n)
    n = depth_of(&n);
    return n;
}

static void leave(int number)
{
    _exit(42);
}

static int own_fault(void)
{
    return sum() && *(volatile int *)(uintptr_t)zero;
}

static int own_handler(void)
{
    signal(SIGSEGV, leave);
    return own_fault();
}

static atomic_int stops;

static void *keep_launching(void *unused)
{
    while (!stops)
        if (!sum()) abort();
    return NULL;
}

static int child_succeeds(int (*work)(void))
{
    int status = -1;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) exit(!work());
    return waitpid(child, &status, 0) == child && status == 0;
}

/* Another thread is inside the runtime at most of these forks. */
static int forks(void)
{
    pthread_t thread;
    int ok = sum();
    pthread_create(&thread, NULL, keep_launching, NULL);
    for (int i = 0; i < 20; i++) ok &= child_succeeds(i ? sum : empty);
    stops = 1;
    pthread_join(thread, NULL);
    return ok;
}

static int idle(void)
{
    return omp_get_wtime() > 0;
}

/* For a stand-in that computes nothing. */
static int launch(void)
{
    return sum() >= 0;
}

static int fork_from_a_driver(void)
{
    int before = sum();
    return child_succeeds(idle) && !child_succeeds(launch) && (sum() || !before);
}

static int endless(void)
{
    sum();
    puts("running");
    fflush(stdout);
    return sums_rightly(INT64_C(1) << 41);
}

int main(int argc, char **argv)
{
#define TRIAL(name) {#name, name}
    static const struct {
        const char *name;
        int (*run)(void);
    } trials[] = {
        TRIAL(sum),         TRIAL(empty),        TRIAL(long_loop),          TRIAL(large_buffer),
        TRIAL(exhaustion),  TRIAL(wild_pointer), TRIAL(endless_recursion),  TRIAL(own_fault),
        TRIAL(own_handler), TRIAL(forks),        TRIAL(fork_from_a_driver), TRIAL(launch),
        TRIAL(endless)};
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
        if (!strcmp(argv[1], trials[i].name)) return trials[i].run() ? puts("right") < 0 : 3;
    return 2;
}

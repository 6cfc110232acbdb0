/* Correct programs that a careless check would fail. */
#include "modes.h"

#include <math.h>
#include <stdint.h>

enum { N = 1000 };

static float noise(int i)
{
    return (float)((unsigned)i * 2654435761U >> 8) / (1 << 24) - 0.5F;
}

static void elements_never_written(void)
{
    int *out = malloc(N * sizeof *out);
    unsigned char bytes[N];
#pragma omp target teams distribute parallel for map(from : out[0 : N], bytes)
    for (int i = 0; i < N; i += 3) bytes[i] = out[i] = i;
    EXPECT(out[999] == 999);
}

static void scratch_that_is_dropped(void)
{
    float tmp[N], work[N], out[N];
    for (int i = 0; i < N; i++) work[i] = i;
#pragma omp target data map(alloc : tmp) map(to : work) map(from : out)
    {
#pragma omp target teams distribute parallel for
        for (int i = 1; i < N; i++) tmp[i] = work[i] *= 2;
#pragma omp target teams distribute parallel for
        for (int i = 1; i < N; i++) out[i] = work[i] += tmp[i];
    }
    EXPECT(out[7] == 28);
}

static void structs_with_holes(void)
{
    struct Padded {
        char tag;
        double value;
        int unused;
    } made[N], copied[N];
#pragma omp target data map(alloc : made) map(from : copied)
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++) made[i].tag = 1, made[i].value = i;
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++) copied[i] = made[N - 1 - i];
    }
    EXPECT(copied[0].value == N - 1);
}

static void sum_that_float_cannot_hold(void)
{
    float sum = 1 << 24;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 20 * N; i++) sum += 0.7F;
    EXPECT(sum >= 1 << 24);
}

static void sums_that_cancel(void)
{
    double x[N], sum = 0;
    float atomic_sum = 0;
    for (int i = 0; i < N / 2; i++) x[N - 1 - i] = -(x[i] = noise(i) / 3e-5);
#pragma omp target teams distribute parallel for reduction(+ : sum) map(atomic_sum)
    for (int i = 0; i < N; i++) {
        sum += x[i];
#pragma omp atomic
        atomic_sum += (float)x[i];
    }
    EXPECT(fabs(sum) < 1e-6 && fabsf(atomic_sum) < 10);
}

static void contraction(void)
{
    int counts[32][32];
    float x[N], residue[N];
    for (int i = 0; i < N; i++) x[i] = noise(i);
#pragma omp target teams distribute parallel for collapse(2) map(from : counts)
    for (int row = 0; row < 32; row++) {
        for (int column = 0; column < 32; column++) {
            float a = -0.7454F + 1e-5F * column, b = 0.113F + 1e-5F * row, re = 0, im = 0;
            int n = 0;
            for (; n < 300 && re * re + im * im < 4; n++) {
                float next = re * re - im * im + a;
                im = 2 * re * im + b;
                re = next;
            }
            counts[row][column] = n;
        }
    }
#pragma omp target teams distribute parallel for map(from : residue)
    for (int i = 0; i < N; i++) residue[i] = x[i] * (1 / x[i]) - 1;
    EXPECT(counts[0][0] > 0 && fabsf(residue[5]) < 1e-6);
}

static void last_bits_of_libm(void)
{
    double x[N], on_host[N], difference[N];
    float chaos[N];
    int digits[N];
    for (int i = 0; i < N; i++) on_host[i] = sin(x[i] = 9 * noise(i));
#pragma omp target teams distribute parallel for map(from : difference, chaos, digits)
    for (int i = 0; i < N; i++) {
        difference[i] = sin(x[i]) - on_host[i];
        digits[i] = (int)(3e6F * expf((float)x[i] / 9));
        float v = (float)x[i];
        for (int k = 0; k < 20; k++) v = 3 * sinf(2 * v);
        chaos[i] = v;
    }
    EXPECT(fabs(difference[3]) < 1e-14 && digits[3] > 0 && fabsf(chaos[3]) <= 3);
}

static void special_values(void)
{
    float x[N], out[N];
    for (int i = 0; i < N; i++) x[i] = i % 3 - 1;
#pragma omp target teams distribute parallel for map(from : out)
    for (int i = 0; i < N; i++) out[i] = i % 2 ? sqrtf(x[i]) : -x[i] / (x[i] * x[i] - 1);
    EXPECT(isnan(out[3]) && isinf(out[0]));
}

static void order_of_atomics(void)
{
    int kept[20 * N], count = 0, last = 0;
#pragma omp target teams distribute parallel for map(from : kept) map(count, last)
    for (int i = 0; i < 20 * N; i++) {
        if (i % 3) continue;
        int slot;
#pragma omp atomic capture
        slot = count++;
        kept[slot] = i;
#pragma omp atomic write
        last = i;
    }
    EXPECT(count == 6667 && kept[0] % 3 == 0 && last % 3 == 0);
}

static void addresses_as_results(void)
{
    int data[N] = {0}, *found = NULL, *elsewhere = malloc(sizeof(int)), *passed = NULL;
    uintptr_t number = 0;
    struct {
        int **found, **passed;
    } unused = {&found, &passed};
    int *pointers[2];
#pragma omp target map(from : pointers, number) map(to : unused)
    {
        pointers[0] = &data[5];
        pointers[1] = elsewhere;
        number = (uintptr_t)&data[7] + (unused.found == 0);
    }
    EXPECT(number - (uintptr_t)pointers[0] == 2 * sizeof(int));
}

static void host_works_on_its_own_copy(void)
{
    int a[N], sum = 0;
    for (int i = 0; i < N; i++) a[i] = 1;
#pragma omp target data map(to : a)
    {
        for (int i = N / 2; i < N; i++) a[i] = 2;
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < N / 2; i++) sum += a[i];
    }
    EXPECT(sum == N / 2);
}

static void scalars_as_temporaries(void)
{
    int a[N], i = 0, square = 0, untouched = 5;
#pragma omp target map(from : a)
    for (i = 0; i < N; i++) a[i] = square = i * i;
#pragma omp target
    untouched++;
    for (i = 0; i < N; i++) EXPECT(a[i] == i * i && untouched == 5);
}

static void parts_that_suffice(void)
{
    int a[N], found = 0, where, unused;
    for (int i = 0; i < N; i++) a[i] = 1;
#pragma omp target map(to : a) map(from : a[0 : 1]) /* a sum in place */
    for (int i = N - 1; i > 0; i--) a[i - 1] += a[i];
    EXPECT(a[0] == N);
#pragma omp target data map(to : a)
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++) a[i] += i;
#pragma omp target update from(a[N - 4 : 4]) /* a sample */
    }
#pragma omp target teams distribute parallel for map(to : a) map(from : a[1 : N - 2])
    for (int i = 1; i < N - 1; i++) a[i] = i;
#pragma omp target map(to : a) map(found) map(from : where, unused)
    if (a[1] < 0) found = where = 1;
    EXPECT(a[N - 1] == N && !(found && where));
}

/* Its numbers look like the headers of malloc's blocks. */
static void sections_within_allocations(void)
{
    size_t *words = malloc(N * sizeof *words), sum = 0;
    char *token = malloc(1);
    for (int i = 0; i < N; i++) words[i] = 33;
    size_t *tail = words + 2;
#pragma omp target map(to : tail[0 : N - 2]) map(alloc : token[0 : 1]) map(sum)
    sum = tail[N - 3];
#pragma omp target enter data map(alloc : token[0 : 64])
#pragma omp target exit data map(release : token[0 : 64])
    EXPECT(sum == 33);
}

int main(int argc, char **argv)
{
    MODE(elements_never_written);
    MODE(scratch_that_is_dropped);
    MODE(structs_with_holes);
    MODE(sum_that_float_cannot_hold);
    MODE(sums_that_cancel);
    MODE(contraction);
    MODE(scalars_as_temporaries);
    MODE(last_bits_of_libm);
    MODE(special_values);
    MODE(order_of_atomics);
    MODE(addresses_as_results);
    MODE(host_works_on_its_own_copy);
    MODE(parts_that_suffice);
    MODE(sections_within_allocations);
}

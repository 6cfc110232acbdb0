/* Two kernels over data that stays on the device, so that a board has to change its design and keep
 * the data. The bytes take every value, those that a serial line escapes too.
 *
 *   steps COUNT [one]     `one` leaves out the second kernel */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int n = atoi(argv[1]), has_second = argc < 3;
    unsigned char *in = malloc(n), *out = malloc(n);
    int total = 0, expected = 0, wrong = 0;
    for (int i = 0; i < n; i++) in[i] = (unsigned char)(i * 7);

#pragma omp target data map(to : in[ : n]) map(from : out[ : n])
    for (int step = 1; step <= 2; step++) {
        if (step == 2) in[3] = 0x7e;
#pragma omp target update to(in[3 : 1])
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++) out[i] = in[i] ^ (unsigned char)(i + step);
        if (!has_second) continue;
        total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
        for (int i = 0; i < n; i++) total += out[i];
    }

    for (int i = 0; i < n; i++) {
        wrong += out[i] != (unsigned char)(in[i] ^ (i + 2));
        expected += has_second * out[i];
    }
    printf("%d wrong, total %s\n", wrong, total == expected ? "right" : "wrong");
    free(in);
    free(out);
    return wrong || total != expected;
}

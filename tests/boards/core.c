/* Calls lookup.v under the check. With an argument, the twin and the core disagree. */
#include <stdio.h>

int main(int argc, char **argv)
{
    enum { N = 50 };
    int in[N], out[N], wrong = 0;
    for (int i = 0; i < N; i++) in[i] = i * 3 % 4 + 4 * (argc > 1 && i == 17);

#pragma omp target map(to : in) map(from : out)
#pragma omp parallel for use(hrw) module(lookup) check
    for (int i = 0; i < N; i++)
        out[i] = in[i] == 0 ? 3 : in[i] == 1 ? 0x14 : in[i] == 2 ? 0x159 : in[i] == 3 ? 0x7e7d : 0;

    for (int i = 0; i < N; i++) wrong += out[i] != (int[]){3, 0x14, 0x159, 0x7e7d}[in[i] % 4];
    printf("%d wrong\n", wrong);
    return wrong != 0;
}

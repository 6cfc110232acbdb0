/* A twin's functions may reach its data by name, and see the device's copy when they do. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 40 };

int bug; /* add_one has a port of this name */
static uint32_t in[COUNT], *out;

static void model(void)
{
    for (int i = 0; i < COUNT; i++) out[i] = in[i] + 1;
}

/* No device could run this. */
static void model_on_host(void)
{
    model();
    fflush(stdout);
}

int main(int argc, char **argv)
{
    out = calloc(COUNT, sizeof *out);
#pragma omp target data map(alloc : in, out[0 : COUNT])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < COUNT; i++) in[i] = 3 * i;
        if (argc > 1) {
#pragma omp target map(to : in) map(from : out[0 : COUNT]) implements(add_one) check
            model_on_host();
        } else {
#pragma omp target map(to : in) map(from : out[0 : COUNT]) implements(add_one) check
            model();
        }
        assert(in[7] == 0 && out[7] == 0);
#pragma omp target update from(out[0 : COUNT])
    }
    for (uint32_t i = 0; i < COUNT; i++) assert(out[i] == 3 * i + 1);
}

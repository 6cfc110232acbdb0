/* A division by zero stops the program with its line, however the divisor comes to be zero. One
 * that is not reached does not. */
#include <string.h>

enum { COUNT = 64 };

static int a[COUNT], b[COUNT];

static int share(int total, int parts)
{
    return total / (parts - 1);
}

static void share_all(int parts)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < COUNT; i++) a[i] = share(b[i], parts);
}

int main(int argc, char **argv)
{
    int width = argc - 2;
    if (!strcmp(argv[1], "size")) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < COUNT; i++) a[i] = b[i / width];
    } else if (!strcmp(argv[1], "argument")) {
        for (int parts = 4; parts > 0; parts--) share_all(parts);
    } else if (!strcmp(argv[1], "data")) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < COUNT; i++) a[i] = (a[i] + 1) % (b[i] > 0 ? b[i] : 0);
    } else {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < COUNT; i++) a[i] = b[i] ? b[i] / width : 1;
        return a[COUNT - 1] != 1;
    }
    return 0;
}

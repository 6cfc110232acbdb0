/* A division by zero stops the program with its line, however the divisor comes to be zero. */
#include <string.h>

enum { COUNT = 64 };

int main(int argc, char **argv)
{
    static int a[COUNT], b[COUNT];
    int width = argc - 2;
    if (!strcmp(argv[1], "size")) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < COUNT; i++) a[i] = b[i / width];
    } else {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < COUNT; i++) a[i] = (a[i] + 1) % (b[i] > 0 ? b[i] : 0);
    }
    return 0;
}

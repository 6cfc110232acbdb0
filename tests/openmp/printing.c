/* No line of printf is lost, however many a launch prints, and each has its own values. */
#include "expect.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_lines(int count)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; i++) {
        char own[] = {(char)('a' + i % 26), 0};
        printf("%d %s %s %.1f %ld\n", i, own, i % 2 ? "odd" : "even", i + 0.5,
               -(long)i * (1 << 20));
    }
}

int main(int argc, char **argv)
{
    int count = atoi(argv[1]), out = dup(1), right = 0;
    char *is_seen = calloc(count, 1), line[100], expected[100];
    FILE *file = tmpfile();
    dup2(fileno(file), 1);
    print_lines(count);
    fflush(stdout), dup2(out, 1), rewind(file);
    while (fgets(line, sizeof line, file)) {
        int i = atoi(line);
        snprintf(expected, sizeof expected, "%d %c %s %d.5 %ld\n", i, 'a' + i % 26,
                 i % 2 ? "odd" : "even", i, -(long)i * (1 << 20));
        if (i >= 0 && i < count && !is_seen[i]++) right += !strcmp(line, expected);
    }
    EXPECT(right, count);
    fclose(file), free(is_seen);
    return failures;
}

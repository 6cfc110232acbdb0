/* loops product|sweeps|ramp: work for a schedule, for a window of launches and for a design. */
int printf(const char *format, ...);

enum { N = 96, LENGTH = 4096, STEPS = 6 };

static float a[N][N], b[N][N], c[N][N];
static int u[LENGTH], v[LENGTH];

static int product(void)
{
    for (int i = 0; i < N * N; i++) a[i / N][i % N] = i % 3, b[i / N][i % N] = i % 7;
#pragma omp target teams distribute parallel for collapse(2) map(to : a, b) map(c)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++) c[i][j] += a[i][k] * b[k][j];
    int wrong = 0;
    for (int i = 0; i < N * N; i++) {
        for (int k = 0; k < N; k++) c[i / N][i % N] -= a[i / N][k] * b[k][i % N];
        wrong += c[i / N][i % N] != 0;
    }
    return wrong;
}

/* Each sweep makes a row of Pascal's triangle from the one before. */
static int sweeps(void)
{
    u[100] = 1;
#pragma omp target data map(u, v)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 1; i < LENGTH; i++) v[i] = u[i - 1] + u[i];
#pragma omp target teams distribute parallel for
        for (int i = 1; i < LENGTH; i++) u[i] = v[i - 1] + v[i];
    }
    return u[100] != 1 || u[106] != 924 || u[113] != 0;
}

static int ramp_with_a_name_of_some_length(void)
{
#pragma omp target teams distribute parallel for map(from : u[ : 16])
    for (int i = 0; i < 16; i++) u[i] = 3 * i;
    return u[1] != 3 || u[15] != 45;
}

int main(int argc, char **argv)
{
    char choice = *argv[1];
    int wrong = choice == 'p'   ? product()
                : choice == 's' ? sweeps()
                                : ramp_with_a_name_of_some_length();
    printf("%s\n", wrong ? "wrong" : "right");
    return wrong != 0;
}

/* Built as several libraries, each with its own NUMBER and otherwise the same names. */
#pragma omp declare target
int shared = NUMBER;
__attribute__((visibility("hidden"))) int hidden = NUMBER;
static int grid[1 << 18];
int offered(void)
{
    return NUMBER;
}
__attribute__((visibility("protected"))) int kept(void)
{
    return NUMBER + hidden;
}
int elsewhere(void);
#pragma omp end declare target

static int left_mapped = NUMBER;

static int digits(void)
{
    return shared + 10 * hidden + 100 * offered() + 1000 * kept() + 10000 * elsewhere();
}

/* Returns how many times it has been called, or -1. It leaves its argument mapped. */
int run(int *mine)
{
    int got, calls, mapped;
#pragma omp target enter data map(to : left_mapped, mine[0 : 1])
#pragma omp target map(from : got, calls, mapped) map(to : left_mapped)
    got = digits(), calls = ++grid[5], mapped = left_mapped + mine[0];
    return got == digits() && mapped == NUMBER + *mine ? calls : -1;
}

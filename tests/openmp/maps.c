/* What map clauses can name, and what reaches the device without one. */
#include "expect.h"

#include <omp.h>
#include <stdlib.h>

enum { ROWS = 5, COLUMNS = 7 };

typedef struct Series {
    int count;
    double *values;
} Series;

static void sections_start_anywhere(void)
{
    int a[20] = {0}, *p = a + 10, grid[ROWS][COLUMNS] = {{0}};
#pragma omp target map(tofrom : p[-3 : 5]) map(from : grid[2 : 2][ : ])
    {
        for (int i = -3; i < 2; i++) p[i] = i;
        for (int i = 2 * COLUMNS; i < 4 * COLUMNS; i++) grid[i / COLUMNS][i % COLUMNS] = i;
    }
    EXPECT(a[6] + a[7] + a[11] + a[12], -2);
    EXPECT(grid[1][6] + grid[2][0] + grid[3][6] + grid[4][0], 14 + 27);
}

static void variable_lengths(int n, int m, double given[n][m])
{
    double own[n][m], scratch[m];
#pragma omp target teams distribute parallel for map(to : given[0 : n]) private(scratch)
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < m; j++) scratch[j] = given[i][j];
        for (int j = 0; j < m; j++) own[i][j] = scratch[m - 1 - j] + sizeof own[0];
    }
    EXPECT(own[n - 1][0], given[n - 1][m - 1] + m * sizeof(double));
}

static void rows_behind_pointers(void)
{
    float **a = malloc(ROWS * sizeof *a), **b = malloc(ROWS * sizeof *b);
    for (int i = 0; i < ROWS; i++) {
        a[i] = malloc(COLUMNS * sizeof **a);
        b[i] = malloc(COLUMNS * sizeof **b);
        for (int j = 0; j < COLUMNS; j++) a[i][j] = 10 * i + j;
    }
#pragma omp target enter data map(to : a[0 : ROWS])
    for (int i = 0; i < ROWS; i++) {
#pragma omp target enter data map(to : a[i][0 : COLUMNS])
    }
#pragma omp target teams distribute parallel for collapse(2) map(from : b[0 : ROWS][0 : COLUMNS])
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) b[i][j] = 2 * a[i][j];
#pragma omp target exit data map(release : a[0 : ROWS][0 : COLUMNS])
    EXPECT(b[4][6] + b[1][0], 92 + 20);
    EXPECT(omp_target_is_present(a[3], 0) + omp_target_is_present(a, 0), 0);
}

static void members(void)
{
    double values[4] = {1, 2, 3, 4}, sum = 0;
    Series s = {4, values}, *p = &s;
    struct {
        Series *series;
    } outer = {p};
#pragma omp target map(to : s.count, s.values[0 : 4]) map(tofrom : sum)
    sum += s.values[s.count - 1];
#pragma omp target map(to : outer.series->values[1 : 2]) map(tofrom : sum)
    sum += 10 * outer.series->values[2] + 100 * outer.series->count;
#pragma omp target data map(to : values)
#pragma omp target map(tofrom : sum)
    sum += 1000 * s.values[1];
    EXPECT(sum, 2434);
    EXPECT(s.values == values && outer.series == p, 1);
}

typedef struct Vector {
    int length;
    int *data;
} Vector;
#pragma omp declare mapper(Vector v) map(v, v.data[0 : v.length])
#pragma omp declare mapper(input : Vector v) map(to : v.length, v.data, v.data[0 : v.length])

static void mappers(void)
{
    int x[3] = {1, 2, 3}, y[2] = {4, 5}, z[1] = {6};
    Vector pair[2] = {{3, x}, {2, y}}, one = {1, z};
#pragma omp target map(pair) map(mapper(input), tofrom : one)
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < pair[k].length; i++) pair[k].data[i] *= one.data[0];
#pragma omp target
    one.data[0] += one.length;
    EXPECT(x[2] + y[1] + z[0], 18 + 30 + 7);
}

/* Each region writes to what was mapped `to`, so the host sees nothing of it but the sum. */
static void sections_through_any_lvalue(void)
{
    int a[4] = {1, 2, 3, 4}, b[4] = {5, 6, 7, 8}, *rows[3] = {a, NULL, b}, **t = rows, k = 2,
        sum = 0;
    int **tables[2] = {NULL, rows}, ***deep = tables, *p = a;
    void *untyped = b;
    double values[2] = {1, 2};
    Series all[2] = {{0}, {2, values}}, *series = all;
#pragma omp target map(to : (*(t + k))[0 : 4], t[0][1 : 2]) map(sum)
    sum += ++t[k][3] + ++t[0][2];
#pragma omp target map(to : (*(k + *(deep + 2 - 1)) + 1)[0 : 2]) map(sum)
    sum += 100 * ++deep[1][k][2];
    EXPECT(sum, 813);
#pragma omp target map(to : (p + 2)[0 : 2], ((int *)untyped + 1)[0 : 1], (&k)[0 : 1]) \
    map(from : sum)
    sum = ++p[3] * 100 + ++((int *)untyped)[1] * 10 + ++k;
    EXPECT(sum, 573);
#pragma omp target map(to : (series + 1)->values[0 : 2], (&a[1])[0 : 2]) map(from : sum)
    sum = (int)++series[1].values[1] * 10 + ++a[2];
    EXPECT(sum, 34);
#pragma omp target map(to : (*&series[1]).values[1 : 1], (k ? *t : p)[0 : 1]) map(from : sum)
    sum = (int)++series[1].values[1] * 10 + ++p[0];
    EXPECT(sum, 32);
    EXPECT(a[0] + a[2] + a[3] + b[1] + b[2] + b[3] + k + values[1], 33);
}

static void iterators(void)
{
    int a[1] = {1}, b[2] = {2, 3}, c[3] = {4, 5, 6}, *rows[] = {a, b, c}, **t = rows, i = 100;
    int x[6] = {1, 2, 3, 4, 5, 6};
    Series all[2] = {{1, (double[]){7}}, {1, (double[]){8}}};
#pragma omp target map(iterator(i = 0 : 3), tofrom : t[i][0 : i + 1])
    for (int r = 0; r < 3; r++) t[r][r] += i;
    EXPECT(a[0] + b[1] + c[2], 310);
#pragma omp target map(iterator(unsigned j = 5 : 0 : -2), to : x[j]) \
    map(iterator(Series *s = all : all + 2), tofrom : s -> values[0 : s->count]) map(to : all)
    all[1].values[0] += ++x[1] + x[5];
    EXPECT(all[1].values[0] * 10 + x[1], 172);
#pragma omp target data map(to : x)
    {
#pragma omp target
        for (int k = 0; k < 6; k++) x[k] = 0;
#pragma omp target update from(iterator(r = 0 : 2, long k = 0 : 2) : x[3 * r + k])
    }
    EXPECT(x[0] + x[1] + x[2] + x[3] + x[4] + x[5], 9);
}

static void updates_leave_gaps_alone(void)
{
    int grid[ROWS][COLUMNS] = {{0}}, sum = 0;
#pragma omp target data map(alloc : grid)
    {
#pragma omp target
        for (int i = 0; i < ROWS * COLUMNS; i++) grid[i / COLUMNS][i % COLUMNS] = 1;
#pragma omp target update from(grid[1 : 2][2 : 3]) from(grid[4][0 : 3 : 2])
    }
    for (int i = 0; i < ROWS * COLUMNS; i++) sum += grid[i / COLUMNS][i % COLUMNS];
    EXPECT(sum, 9);
    EXPECT(grid[2][4] + grid[4][4] - grid[4][3] - grid[2][5], 2);
}

static void device_addresses(void)
{
    int a[2] = {1, 2}, b[2] = {3, 4}, *p = a;
#pragma omp target data map(a, b) use_device_ptr(p) use_device_addr(b)
    {
        int *first = &b[0];
        EXPECT(p == omp_get_mapped_ptr(a, 0), 1);
#pragma omp target is_device_ptr(p, first) has_device_addr(b)
        p[1] += first[0] + b[1]++;
    }
    EXPECT(a[1] * 10 + b[1], 95);
    int *moved = NULL;
#pragma omp target data map(a, moved) use_device_addr(moved)
#pragma omp target has_device_addr(moved)
    moved = a;
    EXPECT(moved != NULL, 1);
    int *second = a + 1;
#pragma omp target data map(second[0 : 1])
#pragma omp target data use_device_addr(p[1 : 1])
    EXPECT(p + 1 == omp_get_mapped_ptr(second, 0), 1);
}

static void what_no_clause_names(void)
{
    static const int table[] = {5, 6};
    register int index = 1;
    int number = 1, mapped = 1, array[1] = {1}, own[1] = {1};
#pragma omp target firstprivate(own)
    number = array[0] = table[index] + own[0]++;
#pragma omp target defaultmap(tofrom : scalar)
    mapped++;
    EXPECT(number * 1000 + array[0] * 100 + mapped * 10 + own[0], 1721);
}

static const int odd[] = {1, 3}, even[] = {2, 4};
static const int *const by_parity[] = {even, odd};
#pragma omp declare target
const char *const elements[] = {"He", "Li"};
#pragma omp end declare target

/* Constant tables of pointers to constants need no clause. */
static void tables_of_constants(int one)
{
    int number;
#pragma omp target map(from : number)
    number = by_parity[one][one] + elements[one][0];
    EXPECT(number, 3 + 'L');
}

int main(void)
{
    double given[3][2] = {{1, 2}, {3, 4}, {5, 6}};
    sections_start_anywhere();
    variable_lengths(3, 2, given);
    rows_behind_pointers();
    members();
    mappers();
    sections_through_any_lvalue();
    iterators();
    updates_leave_gaps_alone();
    device_addresses();
    what_no_clause_names();
    tables_of_constants(1);
    return failures;
}

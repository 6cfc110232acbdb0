/* The `scan` directive, in each construct that takes it. */
#include "expect.h"

enum { COUNT = 1000 };

static int in[COUNT], out[COUNT];

static void inclusive(void)
{
    int sum = 5;
#pragma omp target parallel for reduction(inscan, + : sum) map(tofrom : sum)
    for (int i = 0; i < COUNT; i++) {
        sum += in[i];
#pragma omp scan inclusive(sum)
        out[i] = sum;
    }
    for (int i = 0; i < COUNT; i++) EXPECT(out[i], 5 + i * (i + 1) / 2);
    EXPECT(sum, 5 + COUNT * (COUNT - 1) / 2);
}

static void exclusive(void)
{
    int sum = 0;
#pragma omp target map(tofrom : sum)
#pragma omp simd reduction(inscan, + : sum)
    for (int i = 0; i < COUNT; i++) {
        out[i] = sum;
#pragma omp scan exclusive(sum)
        sum += in[i];
    }
    for (int i = 0; i < COUNT; i++) EXPECT(out[i], i * (i - 1) / 2);
    EXPECT(sum, COUNT * (COUNT - 1) / 2);
}

static void two_in_a_team(void)
{
    int largest = 0, product = 1, products[COUNT];
#pragma omp target map(tofrom : largest, product) map(from : products)
#pragma omp parallel
#pragma omp for reduction(inscan, max : largest) reduction(inscan, * : product)
    for (int i = 0; i < COUNT; i++) {
        largest = in[i] % 10 > largest ? in[i] % 10 : largest;
        product *= i % 2 ? -1 : 1;
#pragma omp scan inclusive(largest, product)
        out[i] = largest;
        products[i] = product;
    }
    for (int i = 0; i < COUNT; i++) {
        EXPECT(out[i], i < 9 ? i : 9);
        EXPECT(products[i], (i + 1) / 2 % 2 ? -1 : 1);
    }
}

int main(void)
{
    for (int i = 0; i < COUNT; i++) in[i] = i;
    inclusive();
    exclusive();
    two_in_a_team();
    return failures;
}

/* <tgmath.h> chooses on a device what it chooses on the host. */
#include "../openmp/expect.h"

#include <stdlib.h>
#include <tgmath.h>

static double hypotenuse(float x, int y)
{
    return sqrt(pow(x, 2) + fabs(pow(y, 2.0F)));
}

int main(void)
{
    float x = 3;
    double complex z = 3 + 4 * I;
    double values[6];
    int sizes[4];
#pragma omp target map(from : values, sizes) map(to : z)
    {
        int exponent;
        values[0] = hypotenuse(x, 4);
        values[1] = fabs(z);
        values[2] = cimag(conj(z));
        values[3] = frexp(ldexp(x, 4), &exponent);
        values[4] = exponent * !!isnan(nan(x > 0 ? "" : "1"));
        values[5] = div((int)x * 5, 4).rem + (double)ldiv(-7, (long)x).quot;
        sizes[0] = sizeof sqrt(x);
        sizes[1] = sizeof pow(x, 2);
        sizes[2] = sizeof ldexp(x, 2);
        sizes[3] = sizeof exp(z);
    }
    const double expected[] = {5, 5, -4, 0.75, 6, 1};
    for (int i = 0; i < 6; i++) EXPECT(round(values[i] * 1000), expected[i] * 1000);
    EXPECT(sizes[0] * 1000 + sizes[1] * 100 + sizes[2] * 10, 4840);
    EXPECT(sizes[3], 16);
    return failures;
}

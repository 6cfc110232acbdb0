/* A double that is rounded to a float and widened again has lost its last digits, in vectors and in
 * straight code. */
#include "../openmp/expect.h"

enum { COUNT = 64 };

int main(void)
{
    static double all[COUNT], pair[2] = {0.1, 0.2};
    for (int i = 0; i < COUNT; i++) all[i] = 0.1;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < COUNT; i++) all[i] = (float)all[i];
#pragma omp target
    pair[0] = (float)pair[0], pair[1] = (float)pair[1];
    EXPECT(all[COUNT / 2], 0.1f);
    EXPECT(pair[1], 0.2f);
    return failures;
}

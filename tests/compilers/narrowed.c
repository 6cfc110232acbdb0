/* Floats that became bytes compare as those bytes. */
#include "../openmp/expect.h"

enum { WINDOWS = 7 };

static void median_filter(void)
{
    float in[WINDOWS + 2] = {-83.5F, 107.5F, -47.5F, 77.5F, -89.5F, 9.5F, 300, 96.5F, -77.5F};
    const int wanted[WINDOWS] = {0, 77, 0, 9, 9, 96, 96};
    int medians[WINDOWS];
#pragma omp target map(to : in) map(from : medians)
    for (int x = 0; x < WINDOWS; x++) {
        unsigned char w[3];
        for (int k = 0; k < 3; k++) {
            float value = in[x + k];
            w[k] = (unsigned char)(value > 0 ? value < 127 ? value : 127 : 0);
        }
        for (int i = 1; i < 3; i++) {
            unsigned char key = w[i];
            int j = i - 1;
            for (; j >= 0 && w[j] > key; j--) w[j + 1] = w[j];
            w[j + 1] = key;
        }
        medians[x] = w[1];
    }
    for (int x = 0; x < WINDOWS; x++) EXPECT(medians[x], wanted[x]);
}

int main(void)
{
    median_filter();
    return failures;
}

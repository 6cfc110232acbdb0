/* Loops and conditions keep their shapes, their variables' names and their lines. */
void search(int n, const float *values, unsigned *found)
{
#pragma omp target teams distribute parallel for map(to : values[0 : 8 * n]) \
    map(from : found[0 : n])
    for (int row = 0; row < n; row++) {
        unsigned count = 0;
        for (int k = 0; k < 8; k++) {
            float value = values[row * 8 + k];
            if (value < 0) continue;
            if (value > 100 && k > 2) break;
            count++;
        }
        while (count > 3) count /= 2;
        found[row] = count;
    }
}

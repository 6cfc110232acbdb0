/* A region knows the lengths of the arrays and typedefs around it, as they were when declared.
 */
#include "expect.h"

int main(int argc, char **argv)
{
    int n = argc + 1, m = argc + 2, k = 5, unchosen = 6, chosen = 7;
    typedef int Row[n];
    typedef int(*Pointer)[m];
    int table[n][m], flat[12] = {0, 1, 2, 3, 4, 5};
    long r[6];
    n = m = 0;
#pragma omp target map(from : r)
    {
        __typeof__(table) *same = 0;
        r[0] = sizeof(Row);
        r[1] = sizeof *same;
        r[2] = ((Pointer)flat)[1][1];
        r[3] = sizeof(char[k]);
        r[4] = ((Row *)flat)[1][0];
        r[5] = _Generic(r[0], long: chosen, default: unchosen);
    }
    EXPECT(r[0] == 8 && r[1] == 24 && r[2] == 4 && r[3] == 5 && r[4] == 2 && r[5] == 7);
}

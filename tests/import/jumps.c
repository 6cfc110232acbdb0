/* A loop with two entries becomes one with a single entry, and a switch becomes conditions. */
#pragma omp declare target
int tangled(int n)
{
    if (n & 1) goto odd;
even:
    n /= 2;
odd:
    n -= 3;
    if (n > 10) goto even;
    return n;
}

int chosen(int kind, int x)
{
    switch (kind) {
    case 1: x *= 2; /* falls through */
    case 2: return x + 1;
    default: return 0;
    }
}
#pragma omp end declare target

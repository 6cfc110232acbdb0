#pragma omp begin declare target
int successor(int x)
{
    return x + 1;
}
#pragma omp end declare target

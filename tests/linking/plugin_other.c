#pragma omp declare target
int elsewhere(void)
{
    return NUMBER;
}
#pragma omp end declare target

/* The host runs a definition that the device has not got, so the region cannot run. */
#ifdef HOST_ONLY
int hook(int i)
{
    return 1;
}
#else
#pragma omp declare target
__attribute__((weak)) int hook(int i)
{
    return 0;
}
#pragma omp end declare target

int main(void)
{
    int got;
#pragma omp target map(from : got)
    got = hook(0);
    return 0;
}
#endif

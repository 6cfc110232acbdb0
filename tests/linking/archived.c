/* A member of an archive. With UNWANTED it is one that the linker leaves there. */
#pragma omp declare target
#ifdef UNWANTED
int only_weak(int i)
{
    return -1;
}
#else
int archived = 50;
int from_archive(int i)
{
    return archived + i;
}
#endif
#pragma omp end declare target

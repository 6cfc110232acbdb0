/* For the linker's --wrap. With HOST_ONLY the device has no code for it. */
int __real_from_archive(int i);

#ifndef HOST_ONLY
#pragma omp declare target
#endif
int __wrap_from_archive(int i)
{
    return 3 * __real_from_archive(i);
}
#ifndef HOST_ONLY
#pragma omp end declare target
#endif

// Each macro selects a fault that must stop the build.
static constexpr bool on_host()
{
    return true;
}
#pragma omp begin declare variant match(device = {kind(nohost)})
static constexpr bool on_host()
{
    return false;
}
#pragma omp end declare variant

int n;

#ifdef SELECTOR
void selector()
{
#pragma omp metadirective when(device = {colour(red)} : target)
    n++;
}
#endif

#ifdef OVERLOAD
int in_parallel(int);
#pragma omp declare variant(in_parallel) match(construct = {parallel})
int twice(int);
int twice(float);
#endif

#ifdef TRIANGLE
void triangle()
{
#pragma omp tile sizes(2, 2)
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < i; j++) n++;
}
#endif

template <bool flag> void launch()
{
#pragma omp target map(n)
    {
#ifdef ERROR
#pragma omp error message("not on a device")
#endif
        n = flag;
    }
}

template <bool> struct OnlyTrue;
template <> struct OnlyTrue<true> {
    static constexpr bool value = true;
};

int main()
{
    launch<false>();
#ifdef INSTANCE
    launch<on_host()>();
#endif
#ifdef REJECTED
    launch<OnlyTrue<on_host()>::value>();
#endif
#ifdef LAYOUT
    struct {
        char before[on_host() ? 1 : 2], after[on_host() ? 2 : 1];
    } padded = {};
#pragma omp target map(n)
    n = padded.after[0];
#endif
#ifdef VLA
    int row[n];
    auto first = [&] { return row[0]; };
#pragma omp target map(n)
    n = first();
#endif
}

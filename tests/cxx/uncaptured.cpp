/* Uses of outer variables that a region cannot capture. */
template <class... T> int second(T... values)
{
    int r = 0;
#pragma omp target map(r)
    {
        int all[] = {values...};
        r = all[1];
    }
    return r;
}

int main()
{
    union {
        int whole;
        float fraction;
    };
#pragma omp target
    whole = 1;
    return second(1, 2);
}

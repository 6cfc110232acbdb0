// The rewritten text of a template is valid C++98.
struct Pair {
    char first;
    long second;
};

template <class T, int amount> T increased(T x)
{
    Pair pair = {1, 2};
#pragma omp target map(x)
    x += amount + pair.second;
    return x;
}

int main()
{
    return increased<int, 1>(1) != 4 || increased<float, 2>(1) != 5;
}

// The host would launch something other than what the device has, so each must fail to build.
struct Pair {
#if defined __CUDA_ARCH__ && defined LAYOUT
    int second, first;
#else
    int first, second;
#endif
};

template <class T> __global__ void fill(T *out, Pair pair) { *out = pair.first; }
template <class F> __global__ void call(int *out, F f) { *out = f(); }

void launch(int *out, int x)
{
    fill<<<1, 1>>>(out, Pair());
#if !defined __CUDA_ARCH__ && defined INSTANCE
    fill<<<1, 1>>>((float *)out, Pair());
#endif
#ifdef LAMBDA
    call<<<1, 1>>>(out, [=] { return x; });
#endif
}

int main() {}

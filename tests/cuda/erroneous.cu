// An error that device code reaches stops the build with its line, in a template too.
template <class T> struct Word { static_assert(sizeof(T) == 4, "not a word"); T value; };
template <class T> __device__ T helped(T x) { return x.member; }

template <class T> __global__ void unknown(T *out) { *out = no_such_function(T(1)); }
template <class T> __global__ void through_helper(T *out) { *out = helped(*out); }
template <class T> __global__ void through_class(T *out) { *out = Word<T>().value; }
__global__ void plain(int *out) { int x = no_such_variable; *out = x; }
__device__ int for_other_files() { return misspelt; }

int main()
{
    unknown<<<1, 1>>>((int *)0);
    through_helper<<<1, 1>>>((int *)0);
    through_class<<<1, 1>>>((char *)0);
}

// Classes as arguments and in shared memory, virtual calls, and pointers to functions.
#include "expect.h"

// Only clang reads device code, and it rejects much of gcc's version of this header.
#if defined __x86_64__
#include <immintrin.h>
static int on_the_host(int x)
{
    _mm_pause();
    return _mm_cvtsi128_si32(_mm_add_epi32(_mm_set1_epi32(x), _mm_set1_epi32(1)));
}
#else
static int on_the_host(int x)
{
    return x + 1;
}
#endif

struct Empty {
};
struct Named {
    char letter;
};
struct Stored {
    const int *values;
};
struct Both : Named, Empty, Stored {
    bool is_negated;
};
struct Flags {
    unsigned low : 3, high : 9;
};
struct alignas(16) Padded {
    float x;
};
struct Counted {
    int count;
    __host__ __device__ Counted(int count) : count(count)
    {
    }
    __host__ __device__ Counted(const Counted &other) : count(other.count)
    {
    }
};

// The host's ABI passes each of these in a way of its own.
__global__ void arguments(int *out, Empty, Both both, float3 three, Flags flags, Padded padded,
                          Counted counted, char3 letters, __int128 wide, double2 pair, int last)
{
    out[0] = both.is_negated ? -both.values[both.letter] : 0;
    out[1] = three.x * 100 + three.y * 10 + three.z;
    out[2] = flags.high * 10 + flags.low;
    out[3] = padded.x + counted.count;
    out[4] = letters.x * 100 + letters.y * 10 + letters.z;
    out[5] = wide >> 64;
    float2 made = make_float2(pair.x, pair.y);
    out[6] = made.x * made.y + last;
}

struct Point {
    float x, y;
    __device__ Point()
    {
    }
};

__global__ void shared_objects(int *out)
{
    __shared__ Point points[4];
    points[threadIdx.x].x = (&threadIdx.x)[blockDim.y - 1] * 2;
    __syncthreads();
    out[threadIdx.x] = points[3 - threadIdx.x].x;
}

struct Shape {
    __device__ virtual int size() const = 0;
    __device__ virtual ~Shape()
    {
    }
};
struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side)
    {
    }
    __device__ int size() const override
    {
        return side * side;
    }
};
struct Dot : Shape {
    __device__ int size() const override
    {
        return 1;
    }
};

__global__ void shapes(int *out)
{
    int i = threadIdx.x;
    Shape *shape = i % 2 ? (Shape *)new Square(i) : new Dot;
    out[i] = shape->size();
    delete shape;
}

typedef int (*Operation)(int);
__device__ int doubled(int x)
{
    return 2 * x;
}
__device__ int negated(int x)
{
    return -x;
}
__device__ Operation operations[] = {doubled, negated};

__global__ void through_pointers(int *out, Operation given)
{
    out[threadIdx.x] = given(operations[threadIdx.x % 2](threadIdx.x));
}

// clang also rejects this array, which must not cost the device its instance of the template.
template <class T> __global__ void store(T *out, T value)
{
    *out = value;
}

static void after_an_error_of_the_hosts(int *out, int count)
{
#ifdef __clang__
    int values[1] = {41};
#else
    int values[count] = {41};
#endif
    count += values[0];
    store<<<1, 1>>>(out, count);
}

int main()
{
    Array<int> out(7), values(counting<int>(4));
    Both both;
    both.letter = 3, both.values = values.data, both.is_negated = true;
    arguments<<<1, 1>>>(out.data, Empty(), both, make_float3(1, 2, 3), Flags{5, 300}, Padded{2}, 40,
                        make_char3(4, 5, 6), (__int128)77 << 64, make_double2(3, 4),
                        on_the_host(8));
    EXPECT(out.read() == std::vector<int>({-3, 123, 3005, 42, 456, 77, 21}));

    after_an_error_of_the_hosts(out.data, 1);
    EXPECT(out.read()[0] == 42);

    shared_objects<<<1, 4>>>(values.data);
    EXPECT(values.read() == std::vector<int>({6, 4, 2, 0}));
    shapes<<<1, 4>>>(values.data);
    EXPECT(values.read() == std::vector<int>({1, 1, 1, 9}));

    Operation second;
    OK(cudaMemcpyFromSymbol(&second, operations, sizeof second, sizeof second));
    through_pointers<<<1, 4>>>(values.data, second);
    EXPECT(values.read() == std::vector<int>({0, 1, -4, 3}));
}

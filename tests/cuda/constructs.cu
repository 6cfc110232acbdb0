// C++ that OpenCL C lacks, and names and macros that get in a translator's way.
#include "expect.h"

#include <algorithm>
#include <limits>
#include <stdint.h>

static std::vector<int> run(void (*launch)(int *), int count)
{
    Array<int> out(count);
    launch(out.data);
    return out.read();
}
#define GIVES(kernel, ...)                                                         \
    do {                                                                           \
        std::vector<int> wanted = {__VA_ARGS__};                                   \
        EXPECT(run([](int *out) { kernel<<<1, 1>>>(out); }, wanted.size()) == wanted); \
    } while (0)

// ---- References ----

struct Pair {
    int a, b;
    __device__ int &operator[](int i) { return i ? b : a; }
    __device__ void operator/=(const int &by) { a /= by, b /= by; } // `by` may be a itself
};

__device__ const int &larger(const int &x, const int &y) { return x > y ? x : y; }
__device__ void twice(float &x) { x *= 2; }

__global__ void references(int *out)
{
    Pair p = {4, 12};
    p /= p.a;
    int &second = p[1];
    second++;
    out[0] = p.a, out[1] = p[1];
    out[2] = larger(p.b + 1, 3);
    float4 v = {1, 2};
    twice(v.y);
    out[3] = v.y + v.w;
    out[4] = reinterpret_cast<int &>(v.x) >> 23;
}

// ---- Classes ----

namespace outer {
enum class Side : char { Left = -1, Right = 1 };
__host__ __device__ constexpr int square(int x) { return x * x; }
__device__ const float table[] = {0.5f, 1.5f};

template <class T, int Size> class Stack {
    T items[Size];
    int count = 0;

public:
    static const int capacity = Size;
    __device__ Stack &push(T item)
    {
        items[count++] = item;
        return *this;
    }
    __device__ T pop() { return items[--count]; }
    template <class F> __device__ T fold(F combine, T start = T()) const
    {
        for (int i = 0; i < count; i++) start = combine(start, items[i]);
        return start;
    }
};
}

struct Add {
    template <class T> __device__ T operator()(T a, T b) const { return a + b; }
};

struct Counter {
    union {
        int whole;
        unsigned char bytes[4];
    };
    __device__ Counter() : whole(7) {}
    __device__ explicit Counter(int start) : Counter() { whole += start; }
    __device__ operator int() const { return whole; }
};

struct Link {
    Link *next;
    int value;
};

__global__ void classes(int *out)
{
    outer::Stack<short, outer::square(2)> stack;
    stack.push(1).push(20).push(300);
    out[0] = stack.pop();
    out[1] = stack.fold(Add()) + stack.capacity;
    Counter several[2], one(256);
    out[2] = several[1] + one.bytes[1] + Counter(1);
    out[3] = (int)outer::Side::Left + sizeof(outer::Side) * 10;
    Link last = {nullptr, 5}, first = {&last, 6};
    out[4] = first.next->value + Pair{1, 2}.b + Pair().a;
}

// ---- Macros ----

#define SQUARE(x) ((x) * (x))
#define BUMP(x) x += 1
#define SUM 1 + 2
#define POINTER(name, to) int *name = to
#define DEFINE_SETTER(suffix, value) \
    __device__ void set_##suffix(int &x) { x = value; }
DEFINE_SETTER(nine, 9)

__device__ int operator*(Pair p, int by) { return p.a * by; }
__device__ int earlier(int SCALE) { return SCALE + 1; }
#define SCALE 10
__device__ int scaled(int x) { return SCALE * x; }
#undef SCALE
#define SCALE 100

__global__ void macros(int *out)
{
    int &x = out[0];
    set_nine(x);
    BUMP(x);
    POINTER(rest, out + 1);
    rest[0] = SQUARE(x) + SQUARE(sqrtf(4));
    Pair p = {5, 0};
    rest[1] = p * SUM;
    rest[2] = scaled(SCALE) + earlier(1);
}

// ---- Words that mean something else in OpenCL ----

__device__ float dot(float2 a, float2 b) { return a.x * b.x - a.y * b.y; }
__device__ int step(int kernel, int = 0, int local = 3) { return kernel + local; }
__device__ int values[5] = {1, 2, 3};

template <bool Doubles> __device__ int chosen(int x)
{
    if constexpr (Doubles) return 2 * x;
    else return x;
}

__global__ void words(int *out)
{
    out[0] = dot(make_float2(3, 1), make_float2(2, 1)) + step(1);
    long long wide = 1LL << 40;
    out[1] = sizeof wide + sizeof(values) + values[2];
    out[2] = abs(-3) - 5 < 0 and std::numeric_limits<uint8_t>::max() == 255;
    out[3] = threadIdx.x - 1 == 0xffffffff;
    out[4] = chosen<true>(4) + chosen<false>(1) + std::max(1, 2) + 1'000;
    out[5] = (sqrtf(2) != sqrt(2)) + int(outer::table[1] * 2);
}

// ---- Arguments that OpenCL does not take as they are ----

struct Job {
    const int *from;
    size_t count;
    bool is_negated;
};

__global__ void arguments(Job job, int **rows, bool adds, size_t amount, float)
{
    for (size_t i = 0; i < job.count; i++)
        rows[i][0] = (job.is_negated ? -job.from[i] : job.from[i]) + (adds ? amount : 0);
}

int main()
{
    GIVES(references, 1, 13, 14, 4, 127);
    GIVES(classes, 300, 25, 16, 9, 7);
    GIVES(macros, 10, 104, 7, 1002);
    GIVES(words, 9, 31, 1, 1, 1011, 4);

    Array<int> from(counting<int>(4)), to(2);
    Array<int *> rows(std::vector<int *>{to.data + 1, to.data});
    arguments<<<1, 1>>>(Job{from.data + 2, 2, true}, rows.data, true, 10, 0);
    EXPECT(to.read() == std::vector<int>({7, 8}));
}

/* Mappers in namespaces, classes and templates. */
#include "expect.h"

#include <omp.h>

namespace math
{
int extra = 0;
struct Vector {
    int length, *data;
};
#pragma omp declare mapper(Vector v) map(v, v.data[0 : v.length + extra])
} // namespace math

struct Bare {
    int *data;
};

namespace first
{
#pragma omp declare mapper(Bare b) map(b, b.data[0 : 1])
}
namespace second
{
#pragma omp declare mapper(Bare b) map(b, b.data[1 : 1])
#pragma omp declare mapper(both : Bare b) map(b, b.data[0 : 2])
} // namespace second

static int present(const int *data)
{
    return omp_target_is_present(data, 0) * 10 + omp_target_is_present(data + 1, 0);
}

namespace first
{
static void own_namespace(Bare &bare)
{
#pragma omp target data map(to : bare)
    EXPECT(present(bare.data), 10);
}
} // namespace first

static void namespaces()
{
    int data[2] = {};
    Bare bare = {data};
    first::own_namespace(bare);
#pragma omp target data map(to : bare)
    EXPECT(present(data), 0);
#pragma omp target data map(mapper(second::both), to : bare)
    EXPECT(present(data), 11);
}

class Holder
{
    int gain = 3;
    math::Vector hidden;

  public:
    explicit Holder(int *data) : hidden{2, data}
    {
    }
    int scale(int i) const
    {
        return hidden.data[i] *= gain;
    }
    void scale_on_device() const
    {
#pragma omp target
        scale(0);
    }
    int scale_a_copy()
    {
        int result = 0;
#pragma omp target map(to : this[0 : 1]) map(from : result)
        result = hidden.data[1] *= ++gain;
        return result + 100 * gain;
    }
};

struct Derived : Holder {
    math::Vector own;
    Derived(int *a, int *b) : Holder(a), own{1, b}
    {
    }
};

static void classes()
{
    int a[2] = {1, 2}, b[1] = {5}, sum = 0;
    Derived derived(a, b);
#pragma omp target map(to : derived) map(from : sum)
    sum = derived.scale(1) + ++derived.own.data[0];
    EXPECT(sum * 100 + a[1] * 10 + b[0], 1225);
    derived.scale_on_device();
    EXPECT(a[0], 3);
    EXPECT(derived.scale_a_copy(), 308);
    EXPECT(a[1], 2);
}

template <class T> struct Pair {
    T left, right;
};

template <class T> static int present_with(T &object, const int *data)
{
    int found = 0;
#pragma omp target data map(to : object)
    found = present(data);
    return found;
}

static void templates()
{
    int data[2] = {};
    Pair<math::Vector> vectors = {{0, nullptr}, {1, data + 1}};
    math::Vector vector = {2, data};
    Pair<float> numbers = {};
    EXPECT(present_with(vectors, data), 1);
    EXPECT(present_with(vector, data), 11);
    EXPECT(present_with(numbers, data), 0);
}

int main()
{
    namespaces();
    classes();
    templates();
    return failures;
}

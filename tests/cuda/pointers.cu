// Kernels are launched through pointers of every spelling.
#include "expect.h"

__global__ void up(int *p, int by) { *p += by; }
__global__ void twice(int *p, int by) { *p *= 2; }
template <int N> __global__ void add(int *p, int by) { *p += N * by; }

typedef void (*Kernel)(int *, int);
using Function = void(int *, int);
struct Step {
    void (*kernel)(int *, int);
    int by;
};

Kernel chosen(bool doubles) { return doubles ? twice : up; }
void run(void (*kernel)(int *, int), int *p) { kernel<<<1, 1>>>(p, 1); }
template <class K> void run_any(K kernel, int *p) { kernel<<<1, 1>>>(p, 1); }

int main(int argc, char **)
{
    Array<int> x(1);
    void (*plain)(int *, int) = argc > 5 ? twice : up;
    void (*table[2])(int *, int) = {up, add<10>};
    Function *function = twice;
    Step step = {add<100>, 2};
    auto deduced = up;
    plain<<<1, 1>>>(x.data, 1);
    (*plain)<<<1, 1>>>(x.data, 2);
    for (int i = 0; i < 2; i++) table[i]<<<1, 1>>>(x.data, 1);
    function<<<1, 1>>>(x.data, 0);
    chosen(true)<<<1, 1>>>(x.data, 0);
    step.kernel<<<1, 1>>>(x.data, step.by);
    deduced<<<1, 1>>>(x.data, 4);
    run(add<1000>, x.data);
    run_any(twice, x.data);
    EXPECT(x.read()[0] == 2 * 1260);
}

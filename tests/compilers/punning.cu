// What a pointer of one type stores, a pointer of another reads, in every kind of memory.
#include "../cuda/expect.h"

#define WORD unsigned int

struct Pair {
    int low, high;
};
struct Halves {
    int first, second;
};

__device__ void negate(WORD *bits) { *bits ^= 0x80000000; }

__global__ void pun(float *reals, int *same, int *out, int zero)
{
    int t = threadIdx.x;
    same[0] = 1;
    reals[zero] = 0;
    int cleared = same[0];

    reals[zero] = 1;
    negate(reinterpret_cast<unsigned *>(reals + t));
    float negated = reals[zero];

    float own[4];
    for (int i = 0; i < 4; i++) ((signed *)own)[i] = 0x40400000;
    own[zero] += 1;

    __shared__ double room[2];
    room[zero] = 1;
    ((unsigned short int *)room)[t + 3] = 0x4000;
    double doubled = room[zero];

    unsigned long long *wide = (unsigned long long *)(reals + 2);
    wide[zero] = 1;
    ((Pair *)wide)[t].low = 5;
    long int whole = wide[zero];
    ((Halves *)wide)[zero].second = 1;
    ((Pair *)wide)[t].high = 6;
    int second = ((Halves *)wide)[zero].second;

    int all[] = {cleared, (int)negated, (int)(own[zero] + own[zero + 1]), (int)doubled, (int)whole,
                 second};
    for (int i = 0; i < 6; i++) out[i] = all[i];
}

int main()
{
    Array<float> reals(4);
    Array<int> out(6);
    pun<<<1, 1>>>(reals.data, (int *)reals.data, out.data, 0);
    EXPECT(out.read() == std::vector<int>({0, -1, 7, 2, 5, 6}));
}

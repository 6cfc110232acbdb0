/* A struct that is built one bit-field at a time keeps nothing of what its place held before. */
#include "../openmp/expect.h"

#include <stdint.h>

enum { N = 256, LENGTH = 500 };

typedef struct Hit {
    uint32_t position : 24, distance : 7, is_reversed : 1;
} Hit;

static Hit nearest(const int *scores, int wanted)
{
    Hit best = {.distance = 127};
    for (size_t j = 0; j < LENGTH; j++) {
        int score = (scores[j] ^ wanted) & 127;
        if (__builtin_expect(score < best.distance, 0)) best = (Hit){j, score};
    }
    return best;
}

int main(void)
{
    int scores[LENGTH];
    Hit hits[N];
    for (int j = 0; j < LENGTH; j++) scores[j] = j * j * 7 + j;
#pragma omp target teams distribute parallel for map(to : scores) map(from : hits)
    for (int i = 0; i < N; i++) {
        Hit forward = nearest(scores, i), backward = nearest(scores, ~i * 3);
        backward.is_reversed = 1;
        hits[i] = backward.distance < forward.distance ? backward : forward;
    }
    for (int i = 0; i < N; i++) {
        Hit wanted = nearest(scores, hits[i].is_reversed ? ~i * 3 : i);
        EXPECT(hits[i].position, wanted.position);
        EXPECT(hits[i].distance, wanted.distance);
    }
    return failures;
}

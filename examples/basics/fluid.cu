// A stream past a post, by the lattice Boltzmann method. Each cell holds the amounts of fluid that
// move in nine directions; a step takes them from the neighbours, and eases them towards balance.
#include "picture.h"

#include <utility>

#ifndef STEPS
#define STEPS 16000
#endif
enum { WIDTH = 512, HEIGHT = 128, CELLS = WIDTH * HEIGHT, RADIUS = 10 };
const float SPEED = 0.1f, EASING = 1.85f;

// Direction d moves by (d % 3 - 1, d / 3 - 1), so its opposite is 8 - d.
__host__ __device__ float balance(int d, float density, float u, float v)
{
    int dx = d % 3 - 1, dy = d / 3 - 1;
    float weight = (dx ? 1 / 6.0f : 2 / 3.0f) * (dy ? 1 / 6.0f : 2 / 3.0f), along = dx * u + dy * v;
    return weight * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
}

__device__ bool is_post(int x, int y)
{
    x -= WIDTH / 6, y -= HEIGHT / 2 + 3; // off the middle, so that the wake starts to swing
    return x * x + y * y < RADIUS * RADIUS;
}

__global__ void step(const float *before, float *after, float2 *velocity)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, cell = y * WIDTH + x;
    float arrived[9], density = 0, u = 0, v = 0;
#pragma unroll
    for (int d = 0; d < 9; d++) {
        int dx = d % 3 - 1, dy = d / 3 - 1;
        int from_x = (x - dx + WIDTH) % WIDTH, from_y = (y - dy + HEIGHT) % HEIGHT;
        arrived[d] = before[is_post(from_x, from_y) ? (8 - d) * CELLS + cell // it bounces back
                                                    : d * CELLS + from_y * WIDTH + from_x];
        density += arrived[d], u += dx * arrived[d], v += dy * arrived[d];
    }
    u /= density, v /= density;
    bool is_given = x == 0 || is_post(x, y);
    if (is_given) density = 1, u = x == 0 ? SPEED : 0, v = 0;
#pragma unroll
    for (int d = 0; d < 9; d++)
        after[d * CELLS + cell] = arrived[d] + (is_given ? 1 : EASING) * (balance(d, density, u, v) - arrived[d]);
    velocity[cell] = make_float2(u, v);
}

int main(int argc, char **argv)
{
    static float start[9 * CELLS], curl[CELLS];
    static float2 flow[CELLS];
    for (int i = 0; i < 9 * CELLS; i++) start[i] = balance(i / CELLS, 1, SPEED, i % WIDTH < WIDTH / 4 ? 0.01f : 0);

    float *now, *next;
    float2 *velocity;
    cudaMalloc(&now, sizeof start);
    cudaMalloc(&next, sizeof start);
    cudaMalloc(&velocity, sizeof flow);
    cudaMemcpy(now, start, sizeof start, cudaMemcpyHostToDevice);
    for (int i = 0; i < STEPS; i++, std::swap(now, next))
        step<<<dim3(WIDTH / 128, HEIGHT), 128>>>(now, next, velocity);
    cudaMemcpy(flow, velocity, sizeof flow, cudaMemcpyDeviceToHost);

    // As much must pass through the stream as enters it, and the post must have stirred it.
    double mean = 0, swirl = 0;
    for (int i = WIDTH; i < CELLS - WIDTH; i++) {
        curl[i] = flow[i + 1].y - flow[i - 1].y - flow[i + WIDTH].x + flow[i - WIDTH].x;
        mean += flow[i].x / (CELLS - 2 * WIDTH), swirl = fmax(swirl, curl[i]);
    }
    printf("the mean speed is %.4f, for %.4f at the inlet\n", mean, SPEED);
    shade(argv[1], curl, WIDTH, HEIGHT, SPEED / 4);
    return !(fabs(mean - SPEED) < SPEED / 10 && swirl > SPEED / 4);
}

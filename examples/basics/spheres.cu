// Rigid spheres in a box: a fast one breaks up a block of still ones. Collisions are elastic, so
// the energy must stay as it was.
#include "picture.h"
#include "vec.h"

#include <utility>

#ifndef STEPS
#define STEPS 700
#endif
enum { ROW = 12, COUNT = ROW * ROW * 2 + 1, WIDTH = 512, HEIGHT = 288, DEPTH = 48, RADIUS = 7 };

struct Sphere {
    Vec place, velocity;
};

// Of the spheres that touch this one and come closer, the one that does so fastest; or -1.
__global__ void choose(const Sphere *all, int *partner)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, chosen = -1;
    if (i >= COUNT) return;
    float fastest = 0;
    for (int j = 0; j < COUNT; j++) {
        Vec apart = all[j].place - all[i].place;
        float closing = apart.dot(all[i].velocity - all[j].velocity);
        if (apart.dot(apart) < 4 * RADIUS * RADIUS && closing > fastest) fastest = closing, chosen = j;
    }
    partner[i] = chosen;
}

__device__ void bounce(float place, float &speed, float wall)
{
    if ((place < RADIUS && speed < 0) || (place > wall - RADIUS && speed > 0)) speed = -speed;
}

// Two that have chosen each other exchange their speeds along the line between them.
__global__ void advance(const Sphere *before, const int *partner, Sphere *after)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= COUNT) return;
    Sphere s = before[i];
    int j = partner[i];
    if (j >= 0 && partner[j] == i) {
        Vec line = (before[j].place - s.place).unit();
        s.velocity = s.velocity + line * line.dot(before[j].velocity - s.velocity);
    }
    bounce(s.place.x, s.velocity.x, WIDTH);
    bounce(s.place.y, s.velocity.y, HEIGHT);
    bounce(s.place.z, s.velocity.z, DEPTH);
    s.place = s.place + s.velocity;
    after[i] = s;
}

// The faster a sphere, the redder it is.
__global__ void draw(const Sphere *all, Colour *pixels)
{
    int x = threadIdx.x, y = blockIdx.x;
    Vec colour = {255, 255, 255};
    float nearest = -1;
    for (int i = 0; i < COUNT; i++) {
        float dx = x - all[i].place.x, dy = y - all[i].place.y, inside = RADIUS * RADIUS - dx * dx - dy * dy;
        if (inside <= 0 || all[i].place.z + sqrtf(inside) < nearest) continue;
        nearest = all[i].place.z + sqrtf(inside);
        float heat = fminf(6 * sqrtf(all[i].velocity.dot(all[i].velocity)), 1);
        colour = Vec{60 + 195 * heat, 130 - 60 * heat, 255 - 215 * heat} * (0.35f + 0.65f * sqrtf(inside) / RADIUS);
    }
    pixels[y * WIDTH + x] = {(unsigned char)colour.x, (unsigned char)colour.y, (unsigned char)colour.z};
}

int main(int argc, char **argv)
{
    Sphere *now, *next;
    int *partner;
    Colour *pixels;
    cudaMallocManaged(&now, sizeof(Sphere) * COUNT);
    cudaMallocManaged(&next, sizeof(Sphere) * COUNT);
    cudaMallocManaged(&pixels, sizeof(Colour) * WIDTH * HEIGHT);
    cudaMalloc(&partner, sizeof(int) * COUNT);
    for (int i = 0; i < COUNT - 1; i++)
        now[i] = {{180.0f + 15 * (i % ROW), 55.0f + 15 * (i / ROW % ROW) + 7 * (i % 2), 16.0f + 15 * (i / ROW / ROW)}, {0, 0, 0}};
    const Vec shot = {1.5f, 0.1f, 0};
    now[COUNT - 1] = {{140, 140, 22}, shot};

    for (int i = 0; i < STEPS; i++, std::swap(now, next)) {
        choose<<<(COUNT + 63) / 64, 64>>>(now, partner);
        advance<<<(COUNT + 63) / 64, 64>>>(now, partner, next);
    }
    draw<<<HEIGHT, WIDTH>>>(now, pixels);
    cudaDeviceSynchronize();

    double energy = 0;
    int moving = 0;
    for (int i = 0; i < COUNT; i++) {
        energy += now[i].velocity.dot(now[i].velocity) / shot.dot(shot);
        moving += now[i].velocity.dot(now[i].velocity) > 0;
    }
    printf("%d spheres move, with %.5f of the first energy\n", moving, energy);
    write_picture(argv[1], pixels, WIDTH, HEIGHT);
    return !(fabs(energy - 1) < 1e-4 && moving > 1);
}

// A ray tracer: each thread follows the ray of one pixel through its reflections.
#include "picture.h"
#include "vec.h"

#ifndef WIDTH
#define WIDTH 640
#endif
enum { HEIGHT = WIDTH * 9 / 16, BALLS = 4, BOUNCES = 4 };

struct Ball {
    Vec centre;
    float radius;
    Vec colour;
    float shine;
};

__constant__ Ball scene[BALLS];

// The nearest ball that the ray meets, or -1.
ANYWHERE int hit(const Ball *balls, Vec from, Vec towards, float &distance)
{
    int nearest = -1;
    distance = 60;
    for (int i = 0; i < BALLS; i++) {
        Vec to_centre = balls[i].centre - from;
        float along = to_centre.dot(towards);
        float inside = along * along - to_centre.dot(to_centre) + balls[i].radius * balls[i].radius;
        float t = along - sqrtf(fmaxf(inside, 0));
        if (inside > 0 && t > 0 && t < distance) distance = t, nearest = i;
    }
    return nearest;
}

ANYWHERE Colour trace(const Ball *balls, int x, int y)
{
    const Vec sun = Vec{-1, 1.5f, -1}.unit(), sky = {0.65f, 0.8f, 1};
    Vec from = {0, 1.5f, -6}, seen = {0, 0, 0};
    Vec towards = Vec{x - WIDTH / 2.0f, HEIGHT * 0.4f - y, WIDTH * 0.8f}.unit();
    float share = 1, distance;
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        int i = hit(balls, from, towards, distance);
        if (i < 0) break;
        Vec place = from + towards * distance, normal = (place - balls[i].centre).unit();
        from = place + normal * 0.01f;
        float light = hit(balls, from, sun, distance) < 0 ? fmaxf(normal.dot(sun), 0) : 0;
        bool is_dark_square = i == 0 && (int)(floorf(place.x) + floorf(place.z)) & 1;
        float brightness = (0.25f + 0.75f * light) * (is_dark_square ? 0.4f : 1);
        seen = seen + balls[i].colour * (brightness * share * (1 - balls[i].shine));
        share *= balls[i].shine;
        towards = towards - normal * (2 * towards.dot(normal));
    }
    seen = (seen + sky * share) * 255;
    return {(unsigned char)seen.x, (unsigned char)seen.y, (unsigned char)seen.z};
}

__global__ void render(Colour *pixels)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < WIDTH && y < HEIGHT) pixels[y * WIDTH + x] = trace(scene, x, y);
}

int main(int argc, char **argv)
{
    const Ball balls[BALLS] = {{{0, -100, 0}, 100, {0.95f, 0.95f, 0.9f}, 0.15f}, // the ground
                               {{0, 1, 1}, 1, {0.9f, 0.9f, 0.9f}, 0.8f},
                               {{-2, 0.7f, 0}, 0.7f, {0.95f, 0.2f, 0.15f}, 0.2f},
                               {{1.7f, 0.5f, -0.7f}, 0.5f, {0.15f, 0.4f, 0.95f}, 0.3f}};
    Colour *pixels;
    cudaMallocManaged(&pixels, sizeof(Colour) * WIDTH * HEIGHT);
    cudaMemcpyToSymbol(scene, balls, sizeof balls);
    render<<<dim3((WIDTH + 15) / 16, (HEIGHT + 15) / 16), dim3(16, 16)>>>(pixels);
    cudaDeviceSynchronize();

    // Rounding decides on which side of an edge a ray falls, so a few pixels may differ.
    int different = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        different += abs(pixels[i].green - trace(balls, i % WIDTH, i / WIDTH).green) > 1;
    printf("%d of %d pixels differ from the host's\n", different, WIDTH * HEIGHT);
    write_picture(argv[1], pixels, WIDTH, HEIGHT);
    return different > WIDTH * HEIGHT / 500;
}

/* Pictures for the examples, as PNG files. Each function does nothing if `path` is NULL. */
#ifndef BASICS_PICTURE_H
#define BASICS_PICTURE_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>

typedef struct Colour {
    unsigned char red, green, blue;
} Colour;

static inline void write_picture(const char *path, const Colour *pixels, int width, int height)
{
    if (!path || stbi_write_png(path, width, height, 3, pixels, 0)) return;
    perror(path);
    exit(1);
}

/* Up to three curves of n values from -2 to 2: two in grey, and the last in red. */
static inline void plot(const char *path, int n, const float *a, const float *b, const float *last)
{
    enum { ACROSS = 512, DOWN = 160 };
    static Colour pixels[DOWN][ACROSS];
    const float *curves[] = {a, b, last};
    const Colour inks[] = {{150, 150, 150}, {150, 150, 150}, {200, 30, 30}};
    memset(pixels, 255, sizeof pixels);
    for (int k = 0; k < 3; k++) {
        for (int i = 0; curves[k] && i < n; i++) {
            int y = (int)((2 - curves[k][i]) / 4 * (DOWN - 2));
            for (int row = y; row >= 0 && row < DOWN && row < y + 2; row++)
                pixels[row][(long)i * ACROSS / n] = inks[k];
        }
    }
    write_picture(path, pixels[0], ACROSS, DOWN);
}

/* Blue for negative values and red for positive ones, which are darkest at `most`. */
static inline void shade(const char *path, const float *values, int width, int height, float most)
{
    Colour *pixels = (Colour *)malloc(sizeof(Colour) * width * height);
    for (int i = 0; i < width * height; i++) {
        float size = fminf(fabsf(values[i]) / most, 1);
        unsigned char strong = (unsigned char)(255 - 90 * size),
                      weak = (unsigned char)(255 - 235 * size);
        pixels[i].red = values[i] > 0 ? strong : weak;
        pixels[i].green = weak;
        pixels[i].blue = values[i] > 0 ? weak : strong;
    }
    write_picture(path, pixels, width, height);
    free(pixels);
}

#endif

/* A picture in memory. x runs to the right and y down; what falls outside it is not drawn. */
#ifndef OFFLINE_PLOT_CANVAS_H
#define OFFLINE_PLOT_CANVAS_H

#include <stdint.h>

#include "base/atomic_file.h"

/* A colour in sRGB. */
struct colour {
    uint8_t red;
    uint8_t green;
    uint8_t blue;
};

struct rectangle {
    int x;
    int y;
    int width;
    int height;
};

struct canvas {
    int width;
    int height;
    struct colour *pixels; /* row by row */
};

struct pen {
    int size; /* pixels for each dot of the font */
    struct colour colour;
};

/* Creates a white canvas. */
ekman_status canvas_create(struct arena *arena, int width, int height, struct canvas *canvas);

void canvas_fill(const struct canvas *canvas, struct rectangle area, struct colour colour);

int canvas_text_width(struct pen pen, const char *text);

/* Writes text from its top left corner, cut short with "..." if it is wider than `max_width`.
 * Returns the x at which more could follow. */
int canvas_write(const struct canvas *canvas, struct pen pen, int x, int y, int max_width,
                 const char *text);

/* Fails in a build that cannot save pictures. */
ekman_status canvas_check_png(struct fault *fault);

/* Writes the temporary file. */
ekman_status canvas_save_png(const struct canvas *canvas, const struct atomic_file *atomic_file);

#endif

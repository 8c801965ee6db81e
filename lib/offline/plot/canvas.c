/* Draws rectangles and text on a picture, and saves it as a PNG file. */
#include "offline/plot/canvas.h"

#include <math.h>
#include <string.h>

#ifdef EKMAN_HAVE_PNG
#include <png.h>
#endif

#include "base/numbers.h"
#include "offline/plot/font.h"

_Static_assert(sizeof(struct colour) == 3, "libpng is given the pixels as they are");

/* Half the width of a stroke, in dots. Below a half, the holes in small letters stay open. */
static const double STROKE_RADIUS = 0.42;

ekman_status canvas_create(struct arena *arena, int width, int height, struct canvas *canvas)
{
    const size_t count = (size_t)width * (size_t)height;
    *canvas = (struct canvas){.width = width, .height = height};
    TRY(ALLOCATE(arena, canvas->pixels, count));
    memset(canvas->pixels, UINT8_MAX, count * sizeof *canvas->pixels);
    return EKMAN_OK;
}

void canvas_fill(const struct canvas *canvas, struct rectangle area, struct colour colour)
{
    for (int y = MAX(area.y, 0); y < MIN(area.y + area.height, canvas->height); y++) {
        for (int x = MAX(area.x, 0); x < MIN(area.x + area.width, canvas->width); x++) {
            canvas->pixels[y * canvas->width + x] = colour;
        }
    }
}

static uint8_t mix(uint8_t under, uint8_t over, double fraction)
{
    return (uint8_t)lrint(under + fraction * (over - under));
}

static void tint(const struct canvas *canvas, int x, int y, struct colour colour, double fraction)
{
    if (x >= 0 && x < canvas->width && y >= 0 && y < canvas->height) {
        struct colour *pixel = &canvas->pixels[y * canvas->width + x];
        *pixel = (struct colour){mix(pixel->red, colour.red, fraction),
                                 mix(pixel->green, colour.green, fraction),
                                 mix(pixel->blue, colour.blue, fraction)};
    }
}

/* Neighbouring dots are joined, but not across a corner that a third dot already turns. */
static bool is_joined(struct glyph glyph, int column, int row, int right, int down)
{
    return font_has_dot(glyph, column + right, row + down) &&
           (right == 0 || down == 0 ||
            !(font_has_dot(glyph, column + right, row) || font_has_dot(glyph, column, row + down)));
}

/* The distance, in dots, from a point to the strokes that leave one dot. */
static double distance_to_strokes(struct glyph glyph, int column, int row, double x, double y)
{
    double min = HUGE_VAL;
    for (int down = -1; down <= 1; down++) {
        for (int right = -1; right <= 1; right++) {
            if (is_joined(glyph, column, row, right, down)) {
                const double along =
                    ((x - column) * right + (y - row) * down) / MAX(1, right * right + down * down);
                const double dx = x - column - CLAMP(along, 0, 1) * right;
                const double dy = y - row - CLAMP(along, 0, 1) * down;
                min = MIN(min, dx * dx + dy * dy);
            }
        }
    }
    return sqrt(min);
}

/* How much of a pixel a glyph covers. Enlarged, its dots become strokes rather than squares. */
static double glyph_coverage(struct glyph glyph, int size, int x, int y)
{
    if (size == 1) {
        return font_has_dot(glyph, x, y);
    }
    double min = HUGE_VAL;
    for (int row = y / size - 1; row <= y / size + 1; row++) {
        for (int column = x / size - 1; column <= x / size + 1; column++) {
            if (font_has_dot(glyph, column, row)) {
                min = fmin(min, distance_to_strokes(glyph, column, row, (x + 0.5) / size - 0.5,
                                                    (y + 0.5) / size - 0.5));
            }
        }
    }
    return CLAMP((STROKE_RADIUS - min) * size + 0.5, 0, 1);
}

static int advance(struct pen pen, struct glyph glyph)
{
    return (glyph.columns + 1) * pen.size;
}

int canvas_text_width(struct pen pen, const char *text)
{
    int width = 0;
    while (*text != '\0' && width < INT32_MAX / 2) {
        width += advance(pen, font_next(&text));
    }
    return MAX(0, width - pen.size);
}

static int write_until(const struct canvas *canvas, struct pen pen, int x, int y, int end,
                       const char *text)
{
    while (*text != '\0') {
        const struct glyph glyph = font_next(&text);
        if (x + glyph.columns * pen.size > end) {
            break;
        }
        for (int j = 0; j < glyph.rows * pen.size; j++) {
            for (int i = 0; i < glyph.columns * pen.size; i++) {
                tint(canvas, x + i, y + j, pen.colour, glyph_coverage(glyph, pen.size, i, j));
            }
        }
        x += advance(pen, glyph);
    }
    return x;
}

int canvas_write(const struct canvas *canvas, struct pen pen, int x, int y, int max_width,
                 const char *text)
{
    const int end = x + max_width;
    if (canvas_text_width(pen, text) <= max_width) {
        return write_until(canvas, pen, x, y, end, text);
    }
    x = write_until(canvas, pen, x, y, end - canvas_text_width(pen, "...") - pen.size, text);
    return write_until(canvas, pen, x, y, end, "...");
}

#ifdef EKMAN_HAVE_PNG

ekman_status canvas_check_png(struct fault *fault)
{
    (void)fault;
    return EKMAN_OK;
}

ekman_status canvas_save_png(const struct canvas *canvas, const struct atomic_file *atomic_file)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB};
    return png_image_write_to_file(&image, atomic_file->temporary, 0, canvas->pixels, 0, NULL)
               ? EKMAN_OK
               : FAIL(atomic_file->fault, EKMAN_ERROR_FILE, "%s: cannot write it: %s",
                      atomic_file->path, image.message);
}

#else

ekman_status canvas_check_png(struct fault *fault)
{
    return FAIL(fault, EKMAN_ERROR_LIMIT,
                "this Ekman cannot plot: install libpng and build it with -DEKMAN_WITH_PNG=ON");
}

ekman_status canvas_save_png(const struct canvas *canvas, const struct atomic_file *atomic_file)
{
    (void)canvas;
    return canvas_check_png(atomic_file->fault);
}

#endif

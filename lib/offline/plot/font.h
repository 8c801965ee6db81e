/* A small proportional bitmap font for printable ASCII. */
#ifndef OFFLINE_PLOT_FONT_H
#define OFFLINE_PLOT_FONT_H

#include <stdbool.h>

enum {
    FONT_CAPITAL_ROWS = 7,
    FONT_ROWS = 9 /* with the descenders */
};

struct glyph {
    const char *dots;
    int columns;
    int rows;
};

/* The glyph for the character at `*text`, which is not the end, and steps past it. The degree sign
 * has one too; any other UTF-8 character is one box. */
struct glyph font_next(const char **text);

/* Rows count from the top. There are no dots outside the glyph. */
bool font_has_dot(struct glyph glyph, int column, int row);

#endif

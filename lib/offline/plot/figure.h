/* A map with its title, its axes and its colour bar. */
#ifndef OFFLINE_PLOT_FIGURE_H
#define OFFLINE_PLOT_FIGURE_H

#include "offline/common/extent.h"
#include "offline/plot/palette.h"

struct figure_layout {
    struct lonlat_extent region;
    int width;
    int height;
    int dot; /* pixels for each dot of the font; all spaces are multiples of it */
    struct rectangle map;
    struct rectangle bar;
};

struct figure {
    struct figure_layout layout;
    const char *title;
    const char *units;    /* follows the title, which is cut short first */
    const char *subtitle; /* null if there is none */
    const double *values; /* of the map's pixels, by rows from the south */
    struct palette palette;
    bool has_values; /* without values, there is no colour bar */
};

/* Where everything goes in a picture of `width` pixels. */
struct figure_layout figure_lay_out(struct lonlat_extent region, int width, bool has_subtitle);

ekman_status figure_draw(const struct figure *figure, struct arena *arena, struct canvas *canvas);

#endif

/* Round values along an axis, with their labels. */
#ifndef OFFLINE_PLOT_TICKS_H
#define OFFLINE_PLOT_TICKS_H

#include "offline/plot/palette.h"

enum {
    TICKS_MAX = 12,
    TICK_LABEL_SIZE = 40
};

enum ticks_kind {
    TICKS_VALUES,
    TICKS_LONGITUDES,
    TICKS_LATITUDES
};

struct tick {
    int offset; /* in pixels from the low end */
    char label[TICK_LABEL_SIZE];
};

struct ticks {
    int count;
    int widest; /* the width of the widest label, in pixels */
    struct tick items[TICKS_MAX];
};

/* Chooses as many ticks as fit along `length` pixels. Latitude labels are stacked vertically. */
struct ticks ticks_choose(enum ticks_kind kind, struct range range, int length, struct pen pen);

#endif

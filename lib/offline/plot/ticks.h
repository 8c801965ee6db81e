/* Round values along an axis, with their labels. */
#ifndef OFFLINE_PLOT_TICKS_H
#define OFFLINE_PLOT_TICKS_H

#include "offline/plot/palette.h"

enum {
    MARKS_MOST = 12,
    MARK_LABEL_SIZE = 40
};

enum marks_kind {
    MARKS_VALUES,
    MARKS_LONGITUDES,
    MARKS_LATITUDES
};

struct mark {
    int offset; /* in pixels from the low end */
    char label[MARK_LABEL_SIZE];
};

struct marks {
    int count;
    int widest; /* label, in pixels */
    struct mark items[MARKS_MOST];
};

/* As many as have room along `length` pixels. The labels of latitudes are above one another. */
struct marks marks_choose(enum marks_kind kind, struct range range, int length, struct pen pen);

#endif

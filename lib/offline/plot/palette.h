/* Which colour a value gets. */
#ifndef OFFLINE_PLOT_PALETTE_H
#define OFFLINE_PLOT_PALETTE_H

#include "offline/plot/canvas.h"

enum {
    PALETTE_COLOURS = 255 /* odd, so that one is in the middle */
};

/* A range of finite values. `low` is above `high` if there are none. */
struct range {
    double low;
    double high;
};

struct palette {
    struct range shown;   /* by the colour bar; never empty. Values beyond it count as its ends */
    struct range spanned; /* what the colours span: wider, where that puts 0 in the middle */
    struct colour colours[PALETTE_COLOURS];
};

/* A range that `is_given` is shown as it is; that of data may be made symmetric. */
struct palette palette_create(struct range range, bool is_given);

/* Grey for NaN. */
struct colour palette_colour(const struct palette *palette, double value);

/* These two go between a value and its place in a range, from 0 to 1, without overflow. */
static inline double range_fraction(struct range range, double value)
{
    return (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2);
}

static inline double range_value(struct range range, double fraction)
{
    return (1 - fraction) * range.low + fraction * range.high;
}

#endif

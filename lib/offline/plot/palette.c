/* Two colour maps, each a path through the Oklab space along which lightness changes evenly. */
#include "offline/plot/palette.h"

#include <float.h>

#include "base/numbers.h"
#include "sphere/trig.h"

static const struct colour MISSING = {176, 176, 176};

/* A range gets the diverging map if its smaller side of 0 reaches this fraction of the larger. Sea
 * temperatures, from -2 to 30, stay well below it. */
static const double COMPARABLE = 0.2;

/* A range narrower than this fraction of its values, or than NARROWEST, is rounding noise. */
static const double NARROWEST_FRACTION = 1e-13;
static const double NARROWEST = 1e-300;

static uint8_t encode(double light)
{
    const double level = light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
    return (uint8_t)lrint(UINT8_MAX * CLAMP(level, 0, 1));
}

static double cube(double x)
{
    return x * x * x;
}

/* The coefficients are those that define Oklab. The hue is in degrees. */
static struct colour from_oklab(double lightness, double chroma, double hue)
{
    const double a = chroma * trig_sincos(hue).cos;
    const double b = chroma * trig_sincos(hue).sin;
    const double l = cube(lightness + 0.39634 * a + 0.21580 * b);
    const double m = cube(lightness - 0.10556 * a - 0.06385 * b);
    const double s = cube(lightness - 0.08948 * a - 1.29149 * b);
    return (struct colour){encode(4.07674 * l - 3.30771 * m + 0.23097 * s),
                           encode(-1.26844 * l + 2.60976 * m - 0.34132 * s),
                           encode(-0.00420 * l - 0.70342 * m + 1.70761 * s)};
}

/* From dark blue through purple and orange to light yellow. */
static struct colour sequential(double fraction)
{
    return from_oklab(0.26 + 0.69 * fraction, 0.11 + 0.2 * fraction * (1 - fraction),
                      262 + 200 * fraction);
}

/* From dark blue through near white to dark red. */
static struct colour diverging(double fraction)
{
    const double away = fabs(2 * fraction - 1);
    return from_oklab(0.975 - 0.595 * away, away * (0.38 - 0.25 * away),
                      fraction < 0.5 ? 230 + 35 * away : 60 - 40 * away);
}

static struct range widened(struct range range)
{
    if (range.low > range.high) {
        return (struct range){0, 1};
    }
    const double size = MAX(fabs(range.low), fabs(range.high));
    if (range.high - range.low > MAX(NARROWEST_FRACTION * size, NARROWEST)) {
        return range;
    }
    const double margin = size > 10 * NARROWEST ? size / 10 : 1;
    return (struct range){MAX(range.low - margin, -DBL_MAX), MIN(range.high + margin, DBL_MAX)};
}

struct palette palette_create(struct range range, bool is_given)
{
    range = widened(range);
    const double reach = MAX(-range.low, range.high);
    const bool diverges = MIN(-range.low, range.high) >= COMPARABLE * reach;

    struct palette palette = {.spanned = diverges ? (struct range){-reach, reach} : range};
    palette.shown = is_given ? range : palette.spanned;
    for (int i = 0; i < PALETTE_COLOURS; i++) {
        const double fraction = (double)i / (PALETTE_COLOURS - 1);
        palette.colours[i] = diverges ? diverging(fraction) : sequential(fraction);
    }
    return palette;
}

struct colour palette_colour(const struct palette *palette, double value)
{
    if (isnan(value)) {
        return MISSING;
    }
    const double shown = CLAMP(value, palette->shown.low, palette->shown.high);
    return palette->colours[lrint(range_fraction(palette->spanned, shown) * (PALETTE_COLOURS - 1))];
}

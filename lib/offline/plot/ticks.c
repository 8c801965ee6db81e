/* Tries round steps, from fine to coarse, until the labels keep clear of one another. */
#include "offline/plot/ticks.h"

#include <stdio.h>

#include "base/numbers.h"
#include "offline/plot/font.h"
#include "sphere/trig.h"

/* The fraction of a step by which rounding may put a tick beyond an end. */
static const double SLACK = 1e-6;

/* The least gap between labels, in dots of the font. */
static const int LABEL_GAP = 14;

/* The least round step that is `min` or more. Those of angles divide the circle. */
static double round_step(enum ticks_kind kind, double min)
{
    static const double ANGLES[] = {15, 30, 60, 90, 180};
    for (size_t i = 0; i < COUNT_OF(ANGLES) && kind != TICKS_VALUES && min > 10; i++) {
        if (ANGLES[i] >= min) {
            return ANGLES[i];
        }
    }
    const double decade = pow(10, floor(log10(min)));
    if (min <= 2 * decade) {
        return min <= decade ? decade : 2 * decade;
    }
    return min <= 5 * decade ? 5 * decade : 10 * decade;
}

static int exponent_of(double value)
{
    return (int)floor(log10(value) + SLACK);
}

static void label_value(double value, double step, struct range range, char *label)
{
    const int first = exponent_of(MAX(fabs(range.low), fabs(range.high)));
    const int last = exponent_of(step);
    if (value == 0) {
        (void)snprintf(label, TICK_LABEL_SIZE, "0");
    } else if (first >= -3 && first < 6) {
        (void)snprintf(label, TICK_LABEL_SIZE, "%.*f", CLAMP(-last, 0, 18), value);
    } else {
        (void)snprintf(label, TICK_LABEL_SIZE, "%.*e", CLAMP(first - last, 0, 16), value);
    }
}

static void label_angle(double degrees, double step, bool is_longitude, char *label)
{
    degrees = trig_unwrap(degrees, 0);
    const char *const sides[2][2] = {{"S", "N"}, {"W", "E"}};
    const bool has_side = fabs(degrees) > SLACK * step && fabs(degrees) < 180 - SLACK * step;
    const int decimals = -exponent_of(step);
    (void)snprintf(label, TICK_LABEL_SIZE, "%.*f\xc2\xb0%s", CLAMP(decimals, 0, 12), fabs(degrees),
                   has_side ? sides[is_longitude][degrees > 0] : "");
}

static struct ticks ticks_at(enum ticks_kind kind, struct range range, double step, int length,
                             struct pen pen)
{
    struct ticks ticks = {0};
    const double first = ceil(range.low / step - SLACK);
    while (ticks.count < TICKS_MAX && first + ticks.count <= range.high / step + SLACK) {
        const double value = CLAMP((first + ticks.count) * step, range.low, range.high);
        struct tick *tick = &ticks.items[ticks.count++];
        tick->offset = MIN((int)(range_fraction(range, value) * length + SLACK), length - 1);
        if (kind == TICKS_VALUES) {
            label_value(value, step, range, tick->label);
        } else {
            label_angle(value, step, kind == TICKS_LONGITUDES, tick->label);
        }
        ticks.widest = MAX(ticks.widest, canvas_text_width(pen, tick->label));
    }
    return ticks;
}

struct ticks ticks_choose(enum ticks_kind kind, struct range range, int length, struct pen pen)
{
    double step = round_step(kind, range.high / (TICKS_MAX - 2) - range.low / (TICKS_MAX - 2));
    for (;;) {
        const struct ticks ticks = ticks_at(kind, range, step, length, pen);
        const int size = kind == TICKS_LATITUDES ? FONT_CAPITAL_ROWS * pen.size : ticks.widest;
        const double next = round_step(kind, 1.1 * step);
        if (ticks.count < 2 || !isfinite(next) ||
            ticks.items[1].offset - ticks.items[0].offset >= size + LABEL_GAP * pen.size) {
            return ticks;
        }
        step = next;
    }
}

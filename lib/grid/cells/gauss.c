/* Gaussian latitudes, by Newton's method on the Legendre polynomial. */
#include "grid/cells/gauss.h"

#include "sphere/trig.h"

enum {
    NEWTON_STEPS = 4 /* the first guess has three digits, and each step doubles them */
};

/* The colatitude of node k, in degrees, to a three-hundredth of a row. */
static double first_guess(int32_t count, int32_t k)
{
    const double spacing = 180 / (count + 0.5);
    const struct sincos rough = trig_sincos((k + 0.75) * spacing);
    return (k + 0.75) * spacing +
           TRIG_DEGREES * rough.cos / (8 * (count + 0.5) * (count + 0.5) * rough.sin);
}

/* Returns the Legendre polynomial at a colatitude, and gives its slope per radian. */
static double legendre(int32_t degree, double colatitude, double *slope)
{
    const struct sincos turn = trig_sincos(colatitude);
    double lower = 1;
    double value = turn.cos;
    for (int32_t n = 2; n <= degree; n++) {
        const double higher = ((2 * n - 1) * turn.cos * value - (n - 1) * lower) * (1.0 / n);
        lower = value;
        value = higher;
    }
    *slope = degree * (turn.cos * value - lower) / turn.sin;
    return value;
}

void gauss_latitudes(int32_t count, double *latitudes, double *edges)
{
    double depth = 0; /* 1 - sin(edge), which is the sum of the weights so far */
    edges[0] = 90;
    edges[count] = -90;
    for (int32_t k = 0; k < count / 2; k++) {
        double colatitude = first_guess(count, k);
        double slope = 1;
        for (int step = 0; step < NEWTON_STEPS; step++) {
            const double value = legendre(count, colatitude, &slope);
            colatitude -= TRIG_DEGREES * value / slope;
        }
        latitudes[k] = 90 - colatitude;
        latitudes[count - 1 - k] = -latitudes[k];

        depth += 2 / (slope * slope);
        edges[k + 1] = TRIG_DEGREES * trig_atan2(1 - depth, sqrt(depth * (2 - depth)));
        edges[count - 1 - k] = -edges[k + 1];
    }
    if (count % 2 == 0) {
        edges[count / 2] = 0;
    } else {
        latitudes[count / 2] = 0;
    }
}

bool gauss_matches(int32_t count, const double *latitudes)
{
    if (count < 4 || count > GAUSS_MAX_ROWS) {
        return false;
    }
    const double sign = latitudes[0] > 0 ? 1 : -1;
    for (int32_t k = 0; k < count; k++) {
        if (!(fabs(90 - first_guess(count, k) - sign * latitudes[k]) < 0.02 * 180 / count)) {
            return false;
        }
    }
    return true;
}

/* Measures a set of points by reductions over the ranks, so no result depends on who holds them. */
#include "grid/search/network.h"

#include "comm/collective.h"

/* The cosine of the angle from the middle, 80 degrees, beyond which points have no hull. */
static const double MIN_COSINE = 0.17;

/* A gap belongs to a network if its radius is at most 5 degrees, or at most the factor times that
 * which the fraction of the cells stay within. An ocean between two networks does not. */
static const double MIN_REACH = 5 * TRIG_RADIANS;
static const double REACH_FACTOR = 3;
static const double USUAL_FRACTION = 0.9;

/* Radii are counted in bins, of which bin k goes up to 2^(-k / BINS_PER_OCTAVE). */
enum {
    BINS_PER_OCTAVE = 2,
    BINS = 16
};

/* Collective. The direction of the middle of the points' bounding box, or 0 if it has none. */
static ekman_status find_middle(ekman_runtime *runtime, const struct mesh *points, vector *middle)
{
    double extremes[] = {-1, -1, -1, -1, -1, -1};
    for (int32_t cell = 0; cell < points->count; cell++) {
        if (points->roles[cell] & MESH_SOURCE) {
            const vector point = mesh_centre(points, cell);
            const double own[] = {point.x, point.y, point.z, -point.x, -point.y, -point.z};
            for (size_t k = 0; k < COUNT_OF(own); k++) {
                extremes[k] = MAX(extremes[k], own[k]);
            }
        }
    }
    TRY(collective_max_real(runtime, extremes, COUNT_OF(extremes)));
    const vector sum = {extremes[0] - extremes[3], extremes[1] - extremes[4],
                        extremes[2] - extremes[5]};
    *middle = vector_length(sum) > MIN_COSINE ? vector_unit(sum) : (vector){0};
    return EKMAN_OK;
}

/* In the gnomonic projection about the middle, great circles are straight lines. */
ekman_status network_find_hull(ekman_runtime *runtime, const struct mesh *points,
                               struct network_hull *hull)
{
    vector middle;
    hull->count = 0;
    TRY(find_middle(runtime, points, &middle));
    if (vector_length(middle) == 0) {
        return EKMAN_OK;
    }

    const struct frame frame = vector_frame(middle);
    vector outward[NETWORK_SIDES];
    double farthest[NETWORK_SIDES];
    for (int k = 0; k < NETWORK_SIDES; k++) {
        const struct sincos turn = trig_sincos(360.0 * k / NETWORK_SIDES);
        outward[k] =
            vector_add(vector_scale(turn.cos, frame.east), vector_scale(turn.sin, frame.north));
        farthest[k] = -HUGE_VAL;
    }
    for (int32_t cell = 0; cell < points->count; cell++) {
        if (points->roles[cell] & MESH_SOURCE) {
            const vector point = mesh_centre(points, cell);
            const double cosine = vector_dot(point, middle);
            for (int k = 0; k < NETWORK_SIDES; k++) {
                const double own =
                    cosine > MIN_COSINE ? vector_dot(point, outward[k]) / cosine : HUGE_VAL;
                farthest[k] = MAX(farthest[k], own);
            }
        }
    }
    TRY(collective_max_real(runtime, farthest, NETWORK_SIDES));

    hull->count = isinf(farthest[0]) ? 0 : NETWORK_SIDES;
    for (int k = 0; k < hull->count; k++) {
        hull->inward[k] =
            vector_unit(vector_subtract(vector_scale(farthest[k], middle), outward[k]));
    }
    return EKMAN_OK;
}

static double top_of_bin(int bin)
{
    return ldexp(bin % BINS_PER_OCTAVE == 0 ? 1 : sqrt(0.5), -bin / BINS_PER_OCTAVE);
}

ekman_status network_find_reach(ekman_runtime *runtime, const struct mesh *points,
                                const double *radii, double *reach)
{
    int64_t within[BINS + 1] = {0}; /* and after those, the total */
    for (int32_t cell = 0; cell < points->count; cell++) {
        if (points->roles[cell] & MESH_SOURCE) {
            for (int bin = 0; bin < BINS; bin++) {
                within[bin] += radii[cell] <= top_of_bin(bin);
            }
            within[BINS]++;
        }
    }
    TRY(collective_add(runtime, within, BINS + 1));

    int bin = 0;
    while (bin + 1 < BINS && (double)within[bin + 1] >= USUAL_FRACTION * (double)within[BINS]) {
        bin++;
    }
    *reach = MAX(MIN_REACH, REACH_FACTOR * top_of_bin(bin));
    return EKMAN_OK;
}

ekman_status network_is_one_line(ekman_runtime *runtime, const struct mesh *points, bool *is_line)
{
    double extremes[] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (int32_t cell = 0; cell < points->count; cell++) {
        const double own[] = {points->lon[cell], -points->lon[cell], points->lat[cell],
                              -points->lat[cell]};
        for (size_t k = 0; k < COUNT_OF(own) && (points->roles[cell] & MESH_SOURCE); k++) {
            extremes[k] = MAX(extremes[k], own[k]);
        }
    }
    TRY(collective_max_real(runtime, extremes, COUNT_OF(extremes)));
    *is_line = extremes[0] == -extremes[1] || extremes[2] == -extremes[3];
    return EKMAN_OK;
}

/* Computes interpolation weights in the tangent plane at the point, which is the origin there. */
#include "sphere/barycentric.h"

struct flat {
    double x;
    double y;
};

/* The sine of an angle, or a weight, counts as zero below this. Positions are accurate to 1e-16
 * radians, which is this fraction of a cell of 6 m. */
static const double NEGLIGIBLE = 1e-10;

static double flat_cross(struct flat a, struct flat b)
{
    return a.x * b.y - a.y * b.x;
}

static struct flat flat_subtract(struct flat a, struct flat b)
{
    return (struct flat){a.x - b.x, a.y - b.y};
}

/* Returns the s at which the line from a + s (b - a) to d + s (c - d) meets the origin. */
static double bilinear_fraction(struct flat a, struct flat b, struct flat c, struct flat d)
{
    /* (1 - s)^2 start + 2 s (1 - s) middle + s^2 end = 0, where start <= 0 <= end. */
    const double start = flat_cross(a, d);
    const double middle = (flat_cross(a, c) + flat_cross(b, d)) / 2;
    const double end = flat_cross(b, c);
    const double root = sqrt(MAX(middle * middle - start * end, 0));
    const double fraction =
        middle >= 0 ? -start / (middle + root - start) : (root - middle) / (root - middle + end);
    return CLAMP(fraction, 0, 1);
}

static bool is_convex_quadrilateral(const struct flat *corners, int count)
{
    for (int k = 0; k < count; k++) {
        const struct flat before = flat_subtract(corners[k], corners[(k + 3) % count]);
        const struct flat after = flat_subtract(corners[(k + 1) % count], corners[k]);
        if (count != 4 || flat_cross(before, after) <= 0) {
            return false;
        }
    }
    return true;
}

static void bilinear_weights(const struct flat *c, double *weights)
{
    const double s = bilinear_fraction(c[0], c[1], c[2], c[3]);
    const double t = bilinear_fraction(c[1], c[2], c[3], c[0]);
    weights[0] = (1 - s) * (1 - t);
    weights[1] = s * (1 - t);
    weights[2] = s * t;
    weights[3] = (1 - s) * t;
}

/* Floater's weight is the sum of the tangents of the half angles at a corner over its distance. */
static void mean_value_weights(const struct flat *corners, const double *distances, int count,
                               double *weights)
{
    for (int from = count - 1, to = 0; to < count; from = to++) {
        const double cross = flat_cross(corners[from], corners[to]);
        const double dot = corners[from].x * corners[to].x + corners[from].y * corners[to].y;
        const double product = distances[from] * distances[to];
        const double half_tangent = dot > 0 ? cross / (product + dot) : (product - dot) / cross;
        weights[from] += half_tangent / distances[from];
        weights[to] += half_tangent / distances[to];
    }

    double total = 0;
    for (int k = 0; k < count; k++) {
        total += weights[k];
    }
    for (int k = 0; k < count; k++) {
        weights[k] /= total;
    }
}

/* Handles a point on an edge or a corner, where the formulas for the inside divide by zero. */
static bool edge_weights(const struct flat *corners, const double *distances, int count,
                         double *weights)
{
    for (int from = count - 1, to = 0; to < count; from = to++) {
        const double length = distances[from] + distances[to];
        const double dot = corners[from].x * corners[to].x + corners[from].y * corners[to].y;
        const bool at_corner = MIN(distances[from], distances[to]) <= NEGLIGIBLE * length;
        const bool on_edge =
            dot < 0 && fabs(flat_cross(corners[from], corners[to])) <= NEGLIGIBLE * length * length;
        if (length > 0 && (at_corner || on_edge)) {
            const double fraction = distances[from] / length;
            weights[to] = at_corner ? rint(fraction) : fraction;
            weights[from] = 1 - weights[to];
            return true;
        }
    }
    return false;
}

bool barycentric_polygon(struct polygon polygon, vector point, double *weights)
{
    const struct frame frame = vector_frame(point);
    struct flat corners[POLYGON_MAX_CORNERS];
    double distances[POLYGON_MAX_CORNERS];
    for (int k = 0; k < polygon.count; k++) {
        const vector offset = vector_subtract(polygon.corners[k], point);
        corners[k] = (struct flat){vector_dot(offset, frame.east), vector_dot(offset, frame.north)};
        distances[k] = sqrt(corners[k].x * corners[k].x + corners[k].y * corners[k].y);
        weights[k] = 0;
    }

    if (edge_weights(corners, distances, polygon.count, weights)) {
        return true;
    }
    if (polygon.count < 3 || !polygon_contains(polygon, point)) {
        return false;
    }
    if (is_convex_quadrilateral(corners, polygon.count)) {
        bilinear_weights(corners, weights);
    } else {
        mean_value_weights(corners, distances, polygon.count, weights);
    }
    return true;
}

double barycentric_segment(vector a, vector b, vector point)
{
    const vector along = vector_subtract(b, a);
    const double squared_length = vector_dot(along, along);
    const double fraction =
        squared_length > 0 ? vector_dot(vector_subtract(point, a), along) / squared_length : 0;
    return fraction < NEGLIGIBLE ? 0 : MIN(fraction, 1);
}

void barycentric_cubic(const double nodes[4], double at, double weights[4])
{
    const double before = nodes[1] - nodes[0];
    const double width = nodes[2] - nodes[1];
    const double after = nodes[3] - nodes[2];
    const double t = (at - nodes[1]) / width;

    /* Hermite's cubic is the straight line, bent by how much each end's slope differs from it. */
    const double bend_left = width * t * (1 - t) * (1 - t) * width / (before + width);
    const double bend_right = -width * t * t * (1 - t) * width / (width + after);
    weights[0] = -bend_left / before;
    weights[1] = 1 - t + bend_left / before + (bend_left + bend_right) / width;
    weights[2] = t - bend_right / after - (bend_left + bend_right) / width;
    weights[3] = bend_right / after;
}

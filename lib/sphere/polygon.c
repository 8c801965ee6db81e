/* Areas, moments and bounding boxes of polygons, and tests of points against them. */
#include "sphere/polygon.h"

#include "sphere/trig.h"

double polygon_area(struct polygon polygon)
{
    double half_area = 0;
    for (int k = 2; k < polygon.count; k++) {
        const struct tangent half =
            polygon_half_triangle(polygon.corners[0], polygon.corners[k - 1], polygon.corners[k]);
        half_area += trig_atan2(half.rise, half.run);
    }
    return 2 * half_area;
}

vector polygon_edge_moment(vector a, vector b)
{
    const vector normal = vector_edge_normal(a, b);
    const double length = vector_length(normal);
    const double angle = trig_atan2(length / 2, vector_dot(a, b));
    return vector_scale(length > 0 ? angle / (2 * length) : 0, normal);
}

vector polygon_moment(struct polygon polygon)
{
    vector moment = {0};
    for (int from = polygon.count - 1, to = 0; to < polygon.count; from = to++) {
        moment =
            vector_add(moment, polygon_edge_moment(polygon.corners[from], polygon.corners[to]));
    }
    return moment;
}

vector polygon_middle(struct polygon polygon)
{
    vector sum = {0};
    for (int k = 0; k < polygon.count; k++) {
        sum = vector_add(sum, polygon.corners[k]);
    }
    return vector_unit(sum);
}

struct bbox polygon_box(struct polygon polygon)
{
    vector low = polygon.corners[0];
    vector high = low;
    for (int k = 1; k < polygon.count; k++) {
        const vector p = polygon.corners[k];
        low = (vector){MIN(low.x, p.x), MIN(low.y, p.y), MIN(low.z, p.z)};
        high = (vector){MAX(high.x, p.x), MAX(high.y, p.y), MAX(high.z, p.z)};
    }
    return polygon_box_over(low, high);
}

bool polygon_is_convex(struct polygon polygon)
{
    for (int from = polygon.count - 1, to = 0; to < polygon.count; from = to++) {
        const vector normal = vector_edge_normal(polygon.corners[from], polygon.corners[to]);
        for (int k = 0; k < polygon.count; k++) {
            const vector offset = vector_subtract(polygon.corners[k], polygon.corners[to]);
            if (k != from && k != to && vector_dot(normal, offset) < 0) {
                return false;
            }
        }
    }
    return true;
}

static bool is_left_of_all_edges(struct polygon polygon, vector point)
{
    bool left = true;
    for (int from = polygon.count - 1, to = 0; to < polygon.count; from = to++) {
        left &= polygon_turn(polygon.corners[to], point, polygon.corners[from]) > 0;
    }
    return left;
}

bool polygon_contains(struct polygon polygon, vector point)
{
    /* The usual case, which has no branch to mispredict. */
    if (is_left_of_all_edges(polygon, point)) {
        return true;
    }

    /* Counts the edges that cross half a great circle from the point to its antipode. */
    const vector across =
        fabs(point.z) < 0.5 ? (vector){-point.y, point.x, 0} : (vector){0, -point.z, point.y};
    int winding = 0;
    vector from = vector_subtract(polygon.corners[polygon.count - 1], point);
    for (int k = 0; k < polygon.count; k++) {
        const vector to = vector_subtract(polygon.corners[k], point);
        const bool rises = vector_dot(to, across) > 0;
        if (rises != (vector_dot(from, across) > 0)) {
            const bool point_is_left = vector_dot(point, vector_cross(from, to)) > 0;
            winding += rises == point_is_left ? (rises ? 1 : -1) : 0;
        }
        from = to;
    }
    return winding > 0; /* around the antipode, it is negative */
}

double polygon_edge_distance(struct polygon polygon, vector point)
{
    double min = INFINITY;
    for (int from = polygon.count - 1, to = 0; to < polygon.count; from = to++) {
        const vector a = polygon.corners[from];
        const vector b = polygon.corners[to];
        const vector normal = vector_edge_normal(a, b);
        const bool beside = vector_dot(vector_cross(normal, a), vector_subtract(point, a)) > 0 &&
                            vector_dot(vector_cross(b, normal), vector_subtract(point, b)) > 0;
        const double height = vector_dot(normal, point);
        const double squared = beside ? height * height / vector_dot(normal, normal)
                                      : vector_squared_distance(point, b);
        min = MIN(min, squared);
    }
    return sqrt(min);
}

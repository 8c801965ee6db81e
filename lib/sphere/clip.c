/* Clipping by one great circle after another (Sutherland and Hodgman). A concave subject may come
 * out as pieces joined by edges that run there and back, which add nothing to the area. */
#include "sphere/clip.h"

enum {
    MAX_POINTS = 4 * POLYGON_MAX_CORNERS
};

static void edge_normals(struct polygon polygon, vector *normals)
{
    for (int from = polygon.count - 1, to = 0; to < polygon.count; from = to++) {
        normals[to] = vector_edge_normal(polygon.corners[from], polygon.corners[to]);
    }
}

bool clip_prepare(struct polygon polygon, vector *normals)
{
    edge_normals(polygon, normals);
    return polygon_is_convex(polygon);
}

int clip_cut(struct polygon polygon, vector normal, vector *kept)
{
    int count = 0;
    vector from = polygon.corners[polygon.count - 1];
    double from_height = vector_dot(normal, from);
    for (int k = 0; k < polygon.count; k++) {
        const vector to = polygon.corners[k];
        const double to_height = vector_dot(normal, to);
        if ((from_height >= 0) != (to_height >= 0)) {
            const double fraction = from_height / (from_height - to_height);
            kept[count++] = vector_unit(vector_between(from, to, fraction));
        }
        if (to_height >= 0) {
            kept[count++] = to;
        }
        from = to;
        from_height = to_height;
    }
    return count;
}

static struct extent clip_convex(struct polygon subject, const vector *normals, int edge_count,
                                 bool with_moment)
{
    /* Most pairs are disjoint, and most edges of the others cut nothing, so test that first. */
    vector cutting[POLYGON_MAX_CORNERS];
    int cutting_count = 0;
    for (int edge = 0; edge < edge_count; edge++) {
        int inside = 0;
        for (int k = 0; k < subject.count; k++) {
            inside += vector_dot(normals[edge], subject.corners[k]) >= 0;
        }
        if (inside == 0) {
            return (struct extent){0};
        }
        if (inside < subject.count) {
            cutting[cutting_count++] = normals[edge];
        }
    }

    vector buffers[2][2 * MAX_POINTS];
    for (int edge = 0; edge < cutting_count; edge++) {
        if (subject.count > MAX_POINTS) {
            return (struct extent){.area = (double)NAN};
        }
        vector *kept = buffers[edge % 2];
        subject = (struct polygon){kept, clip_cut(subject, cutting[edge], kept)};
        if (subject.count < 3) {
            return (struct extent){0};
        }
    }
    return (struct extent){polygon_area(subject),
                           with_moment ? polygon_moment(subject) : (vector){0}};
}

/* A concave window is a fan of triangles, in which the clockwise ones count negatively. */
static struct extent clip_concave(struct polygon subject, struct polygon window, bool with_moment)
{
    struct extent total = {0};
    const vector a = window.corners[0];
    for (int k = 2; k < window.count; k++) {
        const vector b = window.corners[k - 1];
        const vector c = window.corners[k];
        const double orientation = polygon_half_triangle(a, b, c).rise;
        if (fabs(orientation) <= POLYGON_NOISE * vector_distance(a, b)) {
            continue;
        }
        const vector triangle[] = {a, orientation > 0 ? b : c, orientation > 0 ? c : b};
        vector normals[3];
        edge_normals((struct polygon){triangle, 3}, normals);

        const struct extent part = clip_convex(subject, normals, 3, with_moment);
        const double sign = orientation > 0 ? 1 : -1;
        total.area += sign * part.area;
        total.moment = vector_add(total.moment, vector_scale(sign, part.moment));
    }
    return total;
}

struct extent clip_overlap(struct polygon subject, struct window window, bool with_moment)
{
    return window.normals != NULL
               ? clip_convex(subject, window.normals, window.polygon.count, with_moment)
               : clip_concave(subject, window.polygon, with_moment);
}

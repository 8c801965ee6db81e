/* Making polygons. */
#include "support/shapes.h"

#include "sphere/trig.h"

enum {
    MAX_CORNERS = 12
};

vector shape_point_near(vector centre, double distance, double angle)
{
    const struct frame frame = vector_frame(centre);
    const vector offset = vector_add(vector_scale(distance * cos(angle), frame.east),
                                     vector_scale(distance * sin(angle), frame.north));
    return vector_unit(vector_add(centre, offset));
}

vector shape_rotate(vector point, double tilt, double spin)
{
    const struct sincos t = trig_sincos(tilt);
    const struct sincos s = trig_sincos(spin);
    const double x = t.cos * point.x + t.sin * point.z;
    const double z = t.cos * point.z - t.sin * point.x;
    return (vector){s.cos * x - s.sin * point.y, s.sin * x + s.cos * point.y, z};
}

/* Every second corner lies at `dent` times the radius. */
static int make_star(vector centre, double radius, double dent, vector *corners)
{
    const int count = dent < 1 ? 6 + 2 * random_below(4) : 3 + random_below(6);
    const double start = random_between(0, 2 * M_PI);
    for (int k = 0; k < count; k++) {
        const double angle = start + 2 * M_PI * (k + random_between(0, 0.4)) / count;
        corners[k] = shape_point_near(centre, k % 2 == 1 ? dent * radius : radius, angle);
    }
    return count;
}

static int make_sliver(vector *corners)
{
    const vector centre = random_point();
    const double angle = random_between(0, 2 * M_PI);
    const double width = pow(10, random_between(-10, -4));
    for (int k = 0; k < 4; k++) {
        corners[k] = shape_point_near(centre, k % 2 == 0 ? 0.3 : width, angle + k * M_PI / 2);
    }
    return 4;
}

static int make_on_grid_lines(vector *corners)
{
    const double west = 15 * random_below(24);
    const double east = west + 15 * (1 + random_below(3));
    const double south = 15 * (random_below(10) - 5);
    corners[0] = trig_point(west, south);
    corners[1] = trig_point(east, south);
    corners[2] = trig_point(east, south + 15);
    corners[3] = trig_point(west, south + 15);
    return 4;
}

/* Corners that sweep `degrees` of longitude about the north pole. */
static int make_fan(double degrees, vector *corners)
{
    const int count = 4;
    const double start = random_chance(0.5) ? 15 * random_below(24) : random_between(0, 360);
    for (int k = 0; k < count; k++) {
        corners[k] = trig_point(start + degrees * k / (count - 1), random_between(65, 88));
    }
    return count;
}

static int make_polar(enum shape_kind kind, vector *corners)
{
    const vector pole = {0, 0, 1};
    if (kind == SHAPE_EDGE_THROUGH_POLE) {
        return make_fan(180, corners);
    }
    if (kind == SHAPE_EDGE_BESIDE_POLE) {
        const double miss = pow(10, random_between(-13, -1));
        return make_fan(random_chance(0.5) ? 180 + miss : 180 - miss, corners);
    }
    if (kind == SHAPE_AROUND_POLE) {
        const vector centre = shape_point_near(pole, 0.02, random_between(0, 2 * M_PI));
        return make_star(centre, 0.4, random_chance(0.5) ? 1 : 0.4, corners);
    }
    const double degrees =
        kind == SHAPE_CORNER_ON_POLE ? 15 * (1 + random_below(12)) : random_between(181, 340);
    const int count = make_fan(degrees, corners);
    corners[count] = pole;
    return count + 1;
}

static int make_corners(enum shape_kind kind, vector *corners)
{
    const vector centre = random_point();
    switch (kind) {
    case SHAPE_CONVEX:
        return make_star(centre, random_between(0.01, 0.6), 1, corners);
    case SHAPE_CONCAVE:
        return make_star(centre, random_between(0.01, 0.6), 0.3, corners);
    case SHAPE_TINY:
        return make_star(centre, 1e-5, 1, corners);
    case SHAPE_SLIVER:
        return make_sliver(corners);
    case SHAPE_ON_GRID_LINES:
        return make_on_grid_lines(corners);
    default:
        return make_polar(kind, corners);
    }
}

struct polygon shape_at_random(enum shape_kind kind)
{
    vector made[MAX_CORNERS];
    const int count = make_corners(kind, made);
    const int start = random_below(count);
    const double tilt = random_chance(0.5) ? 180 : 0;
    vector *corners = NEW(vector, count);
    for (int k = 0; k < count; k++) {
        corners[k] = shape_rotate(made[(start + k) % count], tilt, 0);
    }
    return (struct polygon){corners, count};
}

struct polygon shape_cube_cell(int side, int cell, double tilt, double spin)
{
    const int face = cell / (side * side);
    const int row = cell / side % side;
    const int sign = face < 3 ? 1 : -1;
    vector *corners = NEW(vector, 4);
    for (int k = 0; k < 4; k++) {
        double place[3];
        place[face % 3] = sign * side;
        place[(face + 1) % 3] = sign * (2 * (cell % side + (k == 1 || k == 2)) - side);
        place[(face + 2) % 3] = 2 * (row + (k >= 2)) - side;
        corners[k] = shape_rotate(vector_unit((vector){place[0], place[1], place[2]}), tilt, spin);
    }
    return (struct polygon){corners, 4};
}

void shape_assert_extent(struct extent actual, struct extent expected, double tolerance)
{
    ASSERT_NEAR(actual.area, expected.area, tolerance);
    ASSERT_NEAR(vector_distance(actual.moment, expected.moment), 0, tolerance);
}

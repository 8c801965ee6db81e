/* Each cell follows from its index alone, so a rank makes only its own. */
#include "cube.h"

#include <math.h>

struct vector {
    double x, y, z;
};

/* Each face's middle, and the directions in which its columns and its rows count up. */
static const struct {
    struct vector middle, across, up;
} FACES[6] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},   {{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}},
              {{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}, {{0, -1, 0}, {1, 0, 0}, {0, 0, 1}},
              {{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}},  {{0, 0, -1}, {0, 1, 0}, {1, 0, 0}}};

static double dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static struct vector add(struct vector a, double factor, struct vector b)
{
    return (struct vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static double distance(struct vector a, struct vector b)
{
    return sqrt(dot(add(a, -1, b), add(a, -1, b)));
}

/* The unit vector that lies `across` and `up` cell widths from a cell's first corner. */
static struct vector point(int64_t side, int64_t index, double across, double up)
{
    const int64_t face = index / (side * side);
    const int64_t row = index / side % side;
    const int64_t column = index % side;
    const double x = tan(M_PI_2 * ((double)column + across) / (double)side - M_PI_4);
    const double y = tan(M_PI_2 * ((double)row + up) / (double)side - M_PI_4);
    const struct vector on_cube =
        add(add(FACES[face].middle, x, FACES[face].across), y, FACES[face].up);
    return add((struct vector){0, 0, 0}, 1 / sqrt(dot(on_cube, on_cube)), on_cube);
}

/* The index of the cell that holds a point. */
static int64_t locate(int64_t side, struct vector place)
{
    int face = 0;
    for (int other = 1; other < 6; other++) {
        if (dot(place, FACES[other].middle) > dot(place, FACES[face].middle)) {
            face = other;
        }
    }
    const double height = dot(place, FACES[face].middle);
    const double across = atan2(dot(place, FACES[face].across), height) / M_PI_2 + 0.5;
    const double up = atan2(dot(place, FACES[face].up), height) / M_PI_2 + 0.5;
    return (face * side + (int64_t)(up * (double)side)) * side + (int64_t)(across * (double)side);
}

struct cube_cell cube_cell(int64_t side, int64_t index)
{
    static const double CORNERS[CUBE_SIDES + 1][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}};
    static const double JUST_BEYOND[CUBE_SIDES][2] = {
        {0.5, -0.1}, {1.1, 0.5}, {0.5, 1.1}, {-0.1, 0.5}};

    const struct vector centre = point(side, index, 0.5, 0.5);
    struct cube_cell cell = {.sine_of_lat = centre.z};
    for (int k = 0; k < CUBE_SIDES; k++) {
        const struct vector corner = point(side, index, CORNERS[k][0], CORNERS[k][1]);
        const struct vector next = point(side, index, CORNERS[k + 1][0], CORNERS[k + 1][1]);
        cell.corner_lon[k] = atan2(corner.y, corner.x) * 180 / M_PI;
        cell.corner_lat[k] = atan2(corner.z, hypot(corner.x, corner.y)) * 180 / M_PI;

        cell.neighbours[k] = locate(side, point(side, index, JUST_BEYOND[k][0], JUST_BEYOND[k][1]));
        cell.gates[k] =
            distance(corner, next) / distance(centre, point(side, cell.neighbours[k], 0.5, 0.5));
    }
    return cell;
}

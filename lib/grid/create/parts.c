/* Joins the parts of a cell by edges that run from the last corner of the first part to each other
 * part and back. Such edges enclose nothing, so they change no area and no overlap. */
#include "grid/create/parts.h"

#include "comm/collective.h"

/* Radians within which two corners are the same node: 6 mm. */
static const double SAME_NODE = 1e-9;

/* A range of a cell's corners. */
struct part {
    int first;
    int count;
    double area; /* negative if the corners run clockwise */
};

struct cell_parts {
    const double *lon;
    const double *lat;
    vector corners[POLYGON_MAX_CORNERS];
    struct part items[POLYGON_MAX_CORNERS / 3];
    int count;
};

static bool are_same(const struct cell_parts *parts, int a, int b)
{
    return vector_distance(parts->corners[a], parts->corners[b]) < SAME_NODE;
}

/* Padding, and a last corner that repeats the first, are not a part's own. */
static void add_part(struct cell_parts *parts, int first, int end)
{
    while (end > first + 1 &&
           (!mesh_is_position(parts->lon[end - 1], parts->lat[end - 1]) ||
            are_same(parts, end - 1, first) || are_same(parts, end - 1, end - 2))) {
        end--;
    }
    if (end - first >= 3) {
        const double area = polygon_area((struct polygon){parts->corners + first, end - first});
        parts->items[parts->count++] = (struct part){first, end - first, area};
    }
}

static void split(const struct mesh *mesh, int32_t cell, const bool *is_break,
                  struct cell_parts *parts)
{
    const int64_t start = mesh_start(mesh, cell);
    parts->lon = mesh->corner_lon + start;
    parts->lat = mesh->corner_lat + start;
    parts->count = 0;
    for (int k = 0, first = 0; k <= mesh->width; k++) {
        if (k == mesh->width || is_break[start + k]) {
            add_part(parts, first, k);
            first = k + 1;
        } else {
            parts->corners[k] = mesh_is_position(parts->lon[k], parts->lat[k])
                                    ? trig_point(parts->lon[k], parts->lat[k])
                                    : (vector){0};
        }
    }
}

/* A list of corners ends where its first one comes again, so that must be in no other part. */
static int find_unshared_corner(const struct cell_parts *parts)
{
    for (int step = 0; step < parts->items[0].count; step++) {
        bool is_shared = false;
        for (int p = 1; p < parts->count; p++) {
            for (int k = 0; k < parts->items[p].count; k++) {
                is_shared |=
                    are_same(parts, parts->items[0].first + step, parts->items[p].first + k);
            }
        }
        if (!is_shared) {
            return step;
        }
    }
    return 0;
}

/* Lists the corners of the joined polygon, with each part anticlockwise, and returns their number.
 */
static int list_path(const struct cell_parts *parts, int *path)
{
    int length = 0;
    for (int p = 0; p < parts->count; p++) {
        const struct part part = parts->items[p];
        const int start = p == 0 ? find_unshared_corner(parts) : 0;
        for (int step = 0; step < part.count + (p > 0); step++) {
            path[length++] =
                part.first + (int)numbers_wrap(start + (part.area < 0 ? -step : step), part.count);
        }
        if (p > 0) {
            path[length++] = path[parts->items[0].count - 1];
        }
    }
    return length;
}

static void set_centre(const struct mesh *mesh, int32_t cell, const struct cell_parts *parts)
{
    struct part largest = parts->items[0];
    for (int p = 1; p < parts->count; p++) {
        largest = fabs(parts->items[p].area) > fabs(largest.area) ? parts->items[p] : largest;
    }
    mesh_set_centre(
        mesh, cell,
        polygon_middle((struct polygon){parts->corners + largest.first, largest.count}));
    mesh->lon[cell] = trig_unwrap(mesh->lon[cell], parts->lon[largest.first]);
}

ekman_status parts_join(ekman_grid *grid, const bool *is_break)
{
    struct mesh given = grid->mesh;
    struct cell_parts parts;
    int path[2 * POLYGON_MAX_CORNERS];
    int64_t width = 3;
    for (int32_t cell = 0; cell < given.count; cell++) {
        split(&given, cell, is_break, &parts);
        const int length = list_path(&parts, path);
        width = MAX(width, length);
    }
    TRY(collective_max(grid->runtime, &width, 1));

    struct mesh *mesh = &grid->mesh;
    TRY(mesh_allocate(grid->memory, given.count, (int)width, mesh));
    for (int32_t cell = 0; cell < given.count; cell++) {
        split(&given, cell, is_break, &parts);
        const int length = list_path(&parts, path);
        for (int k = 0; k < width; k++) {
            mesh->corner_lon[mesh_start(mesh, cell) + k] =
                k < length ? parts.lon[path[k]] : (double)NAN;
            mesh->corner_lat[mesh_start(mesh, cell) + k] =
                k < length ? parts.lat[path[k]] : (double)NAN;
        }
        mesh->lon[cell] = given.lon[cell];
        mesh->lat[cell] = given.lat[cell];
        if (parts.count > 0 && !mesh_is_position(given.lon[cell], given.lat[cell])) {
            set_centre(mesh, cell, &parts);
        }
    }
    mesh_free(&given);
    return EKMAN_OK;
}

/* The tests of repair.c, without branches. A cell that fails one is left to that file. */
#include "grid/repair/repair_simd.h"

#include <string.h>

struct checks {
    struct polygon_batch batch;
    struct batch_points centres;
    int64_t valid[BATCH_SIZE]; /* as wide as a double, to share its lanes */
    double areas[BATCH_SIZE];
    double widths[BATCH_SIZE];
};

/* Marks coordinates that are out of range, and replaces them by 0 so that arithmetic is safe. */
ALWAYS_INLINE void check_range(struct batch_points *restrict points, double max_lat,
                               int64_t *restrict valid)
{
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const bool in_range =
            (fabs(points->lon[lane]) <= MESH_MAX_LON) & (fabs(points->lat[lane]) <= max_lat);
        points->lon[lane] = in_range ? points->lon[lane] : 0;
        points->lat[lane] = in_range ? points->lat[lane] : 0;
        valid[lane] &= in_range;
    }
}

ALWAYS_INLINE void check_corners(const struct polygon_batch *restrict batch,
                                 int64_t *restrict valid)
{
    const struct batch_points *corners = batch->corners;
    const double same = REPAIR_SIMD_SAME_CORNER * REPAIR_SIMD_SAME_CORNER;
    for (int k = 1; k < batch->width; k++) {
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            const vector corner = batch_point(&corners[k], lane);
            const double to_last =
                vector_squared_distance(corner, batch_point(&corners[k - 1], lane));
            const double to_first = vector_squared_distance(corner, batch_point(&corners[0], lane));
            valid[lane] &= (to_last >= same) & (to_first >= same);
        }
    }

    /* Four corners are not listed crosswise if two opposite ones turn left. */
    for (int k = 0; k < 4 && batch->width == 4; k += 2) {
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            valid[lane] &= polygon_turn(batch_point(&corners[(k + 3) % 4], lane),
                                        batch_point(&corners[k], lane),
                                        batch_point(&corners[k + 1], lane)) > 0;
        }
    }
}

ALWAYS_INLINE void check_shapes(struct checks *checks, double stretch)
{
    const struct polygon_batch *batch = &checks->batch;
    struct batch_points middles = batch->corners[0];
    for (int k = 1; k < batch->width; k++) {
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            middles.x[lane] += batch->corners[k].x[lane];
            middles.y[lane] += batch->corners[k].y[lane];
            middles.z[lane] += batch->corners[k].z[lane];
        }
    }

    /* Squared distances: of the corners from the middle, and from the centre. */
    double radii[BATCH_SIZE];
    double nearest[BATCH_SIZE];
    double farthest[BATCH_SIZE];
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const double length = vector_length(batch_point(&middles, lane));
        const double scale = 1 / batch_choose(length > 0.5, length, 1);
        checks->valid[lane] &= length > 0.5;
        middles.x[lane] *= scale;
        middles.y[lane] *= scale;
        middles.z[lane] *= scale;
        radii[lane] = POLYGON_NOISE * POLYGON_NOISE;
        nearest[lane] = 4;
        farthest[lane] = 0;
    }
    for (int k = 0; k < batch->width; k++) {
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            const vector corner = batch_point(&batch->corners[k], lane);
            const double radius = vector_squared_distance(corner, batch_point(&middles, lane));
            const double own = vector_squared_distance(corner, batch_point(&checks->centres, lane));
            radii[lane] = MAX(radii[lane], radius);
            nearest[lane] = MIN(nearest[lane], own);
            farthest[lane] = MAX(farthest[lane], own);
        }
    }

    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const double radius = sqrt(radii[lane]);
        const double area = isnan(checks->areas[lane]) ? 0 : checks->areas[lane];
        const double offset = vector_squared_distance(batch_point(&checks->centres, lane),
                                                      batch_point(&middles, lane));
        checks->valid[lane] &= (radius < 1) & (area > 4 * POLYGON_NOISE * radius) &
                               (offset < radii[lane]) &
                               (stretch * stretch * nearest[lane] >= farthest[lane]);
        checks->widths[lane] = area / (2 * radius);
    }
}

ALSO_FOR_AVX512 static void check_all(struct checks *checks, double stretch)
{
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        checks->valid[lane] = 1;
    }
    check_range(&checks->centres, REPAIR_SIMD_POLAR, checks->valid);
    for (int k = 0; k < checks->batch.width; k++) {
        check_range(&checks->batch.corners[k], 90, checks->valid);
    }
    batch_convert(&checks->centres);
    batch_convert_corners(&checks->batch);
    check_corners(&checks->batch, checks->valid);
    batch_areas(&checks->batch, checks->areas);
    check_shapes(checks, stretch);
}

void repair_simd_check(const struct mesh *mesh, int32_t first, double stretch,
                       bool valid[BATCH_SIZE], struct cell_position places[BATCH_SIZE])
{
    if (mesh->starts != NULL || mesh->width < 3 || mesh->width > BATCH_MAX_CORNERS ||
        mesh->count - first < BATCH_SIZE) {
        memset(valid, 0, BATCH_SIZE * sizeof *valid);
        return;
    }

    struct checks checks;
    mesh_load_unrepaired(mesh, first, mesh->width, &checks.batch);
    memcpy(checks.centres.lon, mesh->lon + first, sizeof checks.centres.lon);
    memcpy(checks.centres.lat, mesh->lat + first, sizeof checks.centres.lat);
    check_all(&checks, stretch);
    memcpy(mesh->areas + first, checks.areas, sizeof checks.areas);
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        valid[lane] = checks.valid[lane] != 0;
        places[lane] = duplicates_position(batch_point(&checks.centres, lane), checks.widths[lane]);
    }
}

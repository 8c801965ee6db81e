/* The tests of repair.c, without branches. A cell that fails one is left to that file. */
#include "grid/repair/repair_simd.h"

#include <string.h>

struct screening {
    struct polygon_batch batch;
    struct batch_points centres;
    int64_t sound[BATCH_SIZE]; /* as wide as a double, to share its lanes */
    double areas[BATCH_SIZE];
    double widths[BATCH_SIZE];
};

/* Junk becomes a harmless place. */
ALWAYS_INLINE void check_places(struct batch_points *restrict places, double highest,
                                int64_t *restrict sound)
{
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const bool is_place =
            (fabs(places->lon[lane]) <= MESH_FURTHEST_LON) & (fabs(places->lat[lane]) <= highest);
        places->lon[lane] = is_place ? places->lon[lane] : 0;
        places->lat[lane] = is_place ? places->lat[lane] : 0;
        sound[lane] &= is_place;
    }
}

ALWAYS_INLINE void check_corners(const struct polygon_batch *restrict batch,
                                 int64_t *restrict sound)
{
    const struct batch_points *corners = batch->corners;
    const double same = REPAIR_SIMD_SAME_CORNER * REPAIR_SIMD_SAME_CORNER;
    for (int k = 1; k < batch->width; k++) {
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            const vector corner = batch_point(&corners[k], lane);
            const double to_last =
                vector_squared_distance(corner, batch_point(&corners[k - 1], lane));
            const double to_first = vector_squared_distance(corner, batch_point(&corners[0], lane));
            sound[lane] &= (to_last >= same) & (to_first >= same);
        }
    }

    /* Four corners are not listed crosswise if two opposite ones turn left. */
    for (int k = 0; k < 4 && batch->width == 4; k += 2) {
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            sound[lane] &= polygon_turn(batch_point(&corners[(k + 3) % 4], lane),
                                        batch_point(&corners[k], lane),
                                        batch_point(&corners[k + 1], lane)) > 0;
        }
    }
}

ALWAYS_INLINE void check_shapes(struct screening *screening, double stretch)
{
    const struct polygon_batch *batch = &screening->batch;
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
        screening->sound[lane] &= length > 0.5;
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
            const double own =
                vector_squared_distance(corner, batch_point(&screening->centres, lane));
            radii[lane] = MAX(radii[lane], radius);
            nearest[lane] = MIN(nearest[lane], own);
            farthest[lane] = MAX(farthest[lane], own);
        }
    }

    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const double radius = sqrt(radii[lane]);
        const double area = isnan(screening->areas[lane]) ? 0 : screening->areas[lane];
        const double offset = vector_squared_distance(batch_point(&screening->centres, lane),
                                                      batch_point(&middles, lane));
        screening->sound[lane] &= (radius < 1) & (area > 4 * POLYGON_NOISE * radius) &
                                  (offset < radii[lane]) &
                                  (stretch * stretch * nearest[lane] >= farthest[lane]);
        screening->widths[lane] = area / (2 * radius);
    }
}

ALSO_FOR_AVX512 static void check_all(struct screening *screening, double stretch)
{
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        screening->sound[lane] = 1;
    }
    check_places(&screening->centres, REPAIR_SIMD_POLAR, screening->sound);
    for (int k = 0; k < screening->batch.width; k++) {
        check_places(&screening->batch.corners[k], 90, screening->sound);
    }
    batch_convert(&screening->centres);
    batch_convert_corners(&screening->batch);
    check_corners(&screening->batch, screening->sound);
    batch_areas(&screening->batch, screening->areas);
    check_shapes(screening, stretch);
}

void repair_simd_check(const struct mesh *mesh, int32_t first, double stretch,
                       bool sound[BATCH_SIZE], struct cell_position cell_positions[BATCH_SIZE])
{
    if (mesh->starts != NULL || mesh->width < 3 || mesh->width > BATCH_MAX_CORNERS ||
        mesh->count - first < BATCH_SIZE) {
        memset(sound, 0, BATCH_SIZE * sizeof *sound);
        return;
    }

    struct screening screening;
    mesh_load_unrepaired(mesh, first, mesh->width, &screening.batch);
    memcpy(screening.centres.lon, mesh->lon + first, sizeof screening.centres.lon);
    memcpy(screening.centres.lat, mesh->lat + first, sizeof screening.centres.lat);
    check_all(&screening, stretch);
    memcpy(mesh->areas + first, screening.areas, sizeof screening.areas);
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        sound[lane] = screening.sound[lane] != 0;
        cell_positions[lane] =
            duplicates_position(batch_point(&screening.centres, lane), screening.widths[lane]);
    }
}

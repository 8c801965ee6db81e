/* Locates points in cells. Every centre near the points is compared with every point. That is more
 * arithmetic than a search for each, and several times quicker, because it has no branch. */
#include "grid/search/point_locate.h"

enum {
    MAX_CANDIDATES = 512, /* a power of two */
    NO_CANDIDATE = MAX_CANDIDATES - 1,
};

/* The nearest centre is expected within this fraction of the search's margin from its point. */
static const double REACH = 0.9;

/* The cells whose centres lie near the points. Offsets from a nearby origin are good enough as
 * floats, which fill twice as many lanes. */
struct candidates {
    vector origin;
    float extent; /* an upper bound on the offsets */
    int count;
    int32_t cells[MAX_CANDIDATES];
    float offsets[MAX_CANDIDATES][3];
};

/* Takes the centres within `half` of the origin along each axis; none if they are too many. */
static void choose_candidates(const struct search_mesh *searched, const id_list *found, vector half,
                              struct candidates *candidates)
{
    const struct mesh *mesh = &searched->mesh;
    int count = 0;
    for (size_t i = 0; i < found->count && count < NO_CANDIDATE; i++) {
        const int32_t cell = found->items[i];
        const vector offset = vector_subtract(searched->centres[cell], candidates->origin);
        candidates->cells[count] = cell;
        candidates->offsets[count][0] = (float)offset.x;
        candidates->offsets[count][1] = (float)offset.y;
        candidates->offsets[count][2] = (float)offset.z;
        count +=
            (fabs(offset.x) <= half.x) & (fabs(offset.y) <= half.y) & (fabs(offset.z) <= half.z);
    }
    candidates->count = count < NO_CANDIDATE ? count : 0;
    candidates->cells[NO_CANDIDATE] = -1;

    /* Their corners and indices arrive from memory while the centres are compared. */
    for (int i = 0; i < candidates->count; i++) {
        __builtin_prefetch(mesh->indices + candidates->cells[i]);
        __builtin_prefetch(mesh->corner_lon + mesh_start(mesh, candidates->cells[i]));
        __builtin_prefetch(mesh->corner_lat + mesh_start(mesh, candidates->cells[i]));
    }
}

/* A squared distance with a candidate's number in its low bits. Such keys are in the order of the
 * distances, to 6e-5 of those. */
ALWAYS_INLINE int32_t key_of(float squared, int32_t number)
{
    int32_t bits;
    memcpy(&bits, &squared, sizeof bits);
    return (bits & -MAX_CANDIDATES) | number;
}

ALWAYS_INLINE float distance_of(int32_t key)
{
    float squared;
    memcpy(&squared, &key, sizeof squared);
    return sqrtf(squared);
}

/* Finds each point's nearest centre, or -1 unless one is clearly nearer than the rest and
 * `reach`. */
ALSO_FOR_AVX512 static void find_nearest(const struct candidates *restrict candidates,
                                         const struct batch_points *restrict points, float reach,
                                         int32_t *restrict cells)
{
    float x[BATCH_SIZE];
    float y[BATCH_SIZE];
    float z[BATCH_SIZE];
    int32_t first[BATCH_SIZE];
    int32_t second[BATCH_SIZE];
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        x[lane] = (float)(points->x[lane] - candidates->origin.x);
        y[lane] = (float)(points->y[lane] - candidates->origin.y);
        z[lane] = (float)(points->z[lane] - candidates->origin.z);
        first[lane] = second[lane] = key_of(reach * reach, NO_CANDIDATE);
    }
    for (int i = 0; i < candidates->count; i++) {
        const float *centre = candidates->offsets[i];
#pragma omp simd
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            const float dx = x[lane] - centre[0];
            const float dy = y[lane] - centre[1];
            const float dz = z[lane] - centre[2];
            const int32_t key = key_of(dx * dx + dy * dy + dz * dz, i);
            const int32_t larger = MAX(key, first[lane]);
            second[lane] = MIN(second[lane], larger);
            first[lane] = MIN(first[lane], key);
        }
    }
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        /* The error is twice the rounding of the keys and of the offsets. */
        const float error = 2e-4F * distance_of(second[lane]) + 1e-6F * candidates->extent;
        const bool is_clear = distance_of(first[lane]) + error < distance_of(second[lane]);
        cells[lane] = candidates->cells[first[lane] & NO_CANDIDATE] | -(int32_t)!is_clear;
    }
}

/* Keeps the cells that have their point to the left of all edges, as polygon_contains does. */
ALSO_FOR_AVX512 static void check_inside(const struct batch_points *restrict points,
                                         const int64_t *restrict counts,
                                         struct located_batch *restrict located)
{
    const struct polygon_batch *batch = &located->polygons;
    int64_t left_of[BATCH_SIZE] = {0};
    for (int from = batch->width - 1, to = 0; to < batch->width; from = to++) {
        for (int lane = 0; lane < BATCH_SIZE; lane++) {
            left_of[lane] +=
                polygon_turn(batch_point(&batch->corners[to], lane), batch_point(points, lane),
                             batch_point(&batch->corners[from], lane)) > 0;
        }
    }
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const bool inside = (left_of[lane] == counts[lane]) & (counts[lane] > 0);
        located->cells[lane] |= -(int32_t)!inside;
    }
}

ekman_status point_locate_batch(const struct search_mesh *searched, struct bvh_search *search,
                                const struct batch_points *points, int count,
                                struct located_batch *located)
{
    vector low = batch_point(points, 0);
    vector high = low;
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const vector point = batch_point(points, MIN(lane, MAX(count, 1) - 1));
        low = (vector){MIN(low.x, point.x), MIN(low.y, point.y), MIN(low.z, point.z)};
        high = (vector){MAX(high.x, point.x), MAX(high.y, point.y), MAX(high.z, point.z)};
        located->cells[lane] = -1;
        located->areas[lane] = (double)NAN;
    }
    located->polygons.width = 0;
    if (!bvh_focus(search, bbox_between(low, high, 0))) {
        return EKMAN_OK;
    }

    const double reach = REACH * search->margin;
    const struct bbox box = bbox_between(low, high, reach);
    const vector half =
        vector_add(vector_scale(0.5, vector_subtract(high, low)), (vector){reach, reach, reach});
    struct candidates candidates;
    candidates.origin = vector_between(low, high, 0.5);
    candidates.extent = (float)vector_length(half);
    TRY(bvh_find(search, &box));
    choose_candidates(searched, &search->found, half, &candidates);
    find_nearest(&candidates, points, (float)reach, located->cells);

    int64_t counts[BATCH_SIZE];
    mesh_gather_batch(&searched->mesh, located->cells, &located->polygons);
    for (int lane = 0; lane < BATCH_SIZE; lane++) {
        const int32_t cell = located->cells[lane];
        counts[lane] = cell >= 0 ? searched->mesh.corner_counts[cell] : 0;
    }
    check_inside(points, counts, located);
    return EKMAN_OK;
}

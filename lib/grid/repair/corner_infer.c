/* Infers corners. A corner is the mean of the four centres around it. Where one of those is absent,
 * it is extrapolated from the cells on the other side. All four cells work from the same centres,
 * so they agree on the corner and the grid has no gaps. */
#include "grid/repair/corner_infer.h"

#include <stdlib.h>

#include "grid/connect/stencil.h"

enum {
    MIDDLE = STENCIL_REACH
};

/* A given corner is corrupt beyond this many times the distance of the farthest inferred one. */
static const double CORRUPT_DISTANCE = 3;

/* A given corner is kept within this fraction of the shorter edge from an inferred one. */
static const double KEEP_DISTANCE = 0.5;

static const int STEPS[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};

static bool has(const struct surroundings *around, int i, int j)
{
    return around->indices[j][i] >= 0;
}

static double distance(const struct surroundings *around, int i, int j, int di, int dj)
{
    return vector_distance(around->centres[j][i], around->centres[j + dj][i + di]);
}

/* Models write one constant for the centres of cells that they did not compute. Only on a pole do
 * neighbours really coincide. */
static bool repeats_neighbour(const struct surroundings *around, int i, int j)
{
    const vector centre = around->centres[j][i];
    for (int s = 0; s < 4 && fabs(centre.z) < 1; s++) {
        const int other_i = i + STEPS[s][0];
        const int other_j = j + STEPS[s][1];
        const vector *other = &around->centres[other_j][other_i];
        if (has(around, other_i, other_j) &&
            around->indices[other_j][other_i] != around->indices[j][i] && other->x == centre.x &&
            other->y == centre.y && other->z == centre.z) {
            return true;
        }
    }
    return false;
}

static void drop_constant_centres(struct surroundings *around)
{
    bool constant[STENCIL_SIDE][STENCIL_SIDE] = {{false}};
    for (int j = 1; j < STENCIL_SIDE - 1; j++) {
        for (int i = 1; i < STENCIL_SIDE - 1; i++) {
            constant[j][i] = has(around, i, j) && repeats_neighbour(around, i, j);
        }
    }
    for (int j = 1; j < STENCIL_SIDE - 1; j++) {
        for (int i = 1; i < STENCIL_SIDE - 1; i++) {
            around->indices[j][i] = constant[j][i] ? -1 : around->indices[j][i];
        }
    }
}

/* Whether the middle cell lies a jump away from every neighbour that has a next cell beyond it. */
static bool is_outlier(const struct surroundings *around)
{
    bool any = false;
    for (int s = 0; s < 4; s++) {
        const int di = STEPS[s][0];
        const int dj = STEPS[s][1];
        if (has(around, MIDDLE + di, MIDDLE + dj) &&
            has(around, MIDDLE + 2 * di, MIDDLE + 2 * dj)) {
            if (distance(around, MIDDLE, MIDDLE, di, dj) <=
                STENCIL_JUMP * distance(around, MIDDLE + di, MIDDLE + dj, di, dj)) {
                return false;
            }
            any = true;
        }
    }
    return any;
}

/* Puts the middle cell half way between opposite neighbours, if it has both pairs. */
static bool place_between_neighbours(struct surroundings *around, int64_t index)
{
    vector sum = {0};
    for (int s = 0; s < 4; s++) {
        if (!has(around, MIDDLE + STEPS[s][0], MIDDLE + STEPS[s][1])) {
            return false;
        }
        sum = vector_add(sum, around->centres[MIDDLE + STEPS[s][1]][MIDDLE + STEPS[s][0]]);
    }
    around->centres[MIDDLE][MIDDLE] = vector_unit(sum);
    around->indices[MIDDLE][MIDDLE] = index;
    return true;
}

/* Drops the neighbours that lie beyond a jump from the middle cell. */
static void drop_beyond_jumps(struct surroundings *around)
{
    double lengths[4];
    for (int s = 0; s < 4; s++) {
        const bool exists = has(around, MIDDLE + STEPS[s][0], MIDDLE + STEPS[s][1]);
        lengths[s] =
            exists ? distance(around, MIDDLE, MIDDLE, STEPS[s][0], STEPS[s][1]) : (double)INFINITY;
    }
    const double step_i = MIN(lengths[0], lengths[1]);
    const double step_j = MIN(lengths[2], lengths[3]);

    for (int dj = -2; dj <= 2; dj++) {
        for (int di = -2; di <= 2; di++) {
            const double expected =
                (di != 0 ? abs(di) * step_i : 0) + (dj != 0 ? abs(dj) * step_j : 0);
            if (has(around, MIDDLE + di, MIDDLE + dj) &&
                distance(around, MIDDLE, MIDDLE, di, dj) >
                    STENCIL_JUMP * MAX(expected, MAX(step_i, step_j) / 2)) {
                around->indices[MIDDLE + dj][MIDDLE + di] = -1;
            }
        }
    }
}

/* Continues the grid lines that run into an absent cell from the others around the corner. */
static bool extrapolate(const struct surroundings *around, int i, int j, int toward_i, int toward_j,
                        vector *centre)
{
    const int steps[2][2] = {{toward_i, 0}, {0, toward_j}};
    vector sum = {0};
    int count = 0;
    for (int s = 0; s < 2; s++) {
        const int di = steps[s][0];
        const int dj = steps[s][1];
        if (has(around, i + di, j + dj) && has(around, i + 2 * di, j + 2 * dj)) {
            const vector near = around->centres[j + dj][i + di];
            const vector far = around->centres[j + 2 * dj][i + 2 * di];
            sum = vector_add(sum,
                             vector_subtract(vector_scale(2 * vector_dot(near, far), near), far));
            count++;
        }
    }
    *centre = count > 0 ? vector_scale(1.0 / count, sum) : sum;
    return count > 0;
}

/* Where three faces of a cube meet, or at a fold's pivot, one cell appears twice. */
static bool appears_earlier(const struct surroundings *around, int first_i, int first_j, int k)
{
    const int64_t index = around->indices[first_j + k / 2][first_i + k % 2];
    for (int earlier = 0; earlier < k && index >= 0; earlier++) {
        if (around->indices[first_j + earlier / 2][first_i + earlier % 2] == index) {
            return true;
        }
    }
    return false;
}

/* The corner between the cells (first_i, first_j) and (first_i + 1, first_j + 1). */
static bool infer_corner(const struct surroundings *around, int first_i, int first_j,
                         vector *corner)
{
    vector centres[4];
    int absent = -1;
    for (int k = 0; k < 4; k++) {
        const int i = first_i + k % 2;
        const int j = first_j + k / 2;
        centres[k] = around->centres[j][i];
        if (!has(around, i, j) &&
            !extrapolate(around, i, j, k % 2 ? -1 : 1, k / 2 ? -1 : 1, &centres[k])) {
            if (absent >= 0) {
                return false;
            }
            absent = k;
        }
    }

    /* If one is still absent, the corner is half way between the two beside it. */
    vector sum = {0};
    for (int k = 0; k < 4; k++) {
        const bool counts = absent >= 0 ? k != absent && k != 3 - absent
                                        : !appears_earlier(around, first_i, first_j, k);
        sum = counts ? vector_add(sum, centres[k]) : sum;
    }
    *corner = vector_unit(sum);
    return true;
}

/* Stores the inferred corners, or in place of each a given one close to it, which the neighbours
 * will have too. Does nothing, and returns false, if all the given ones are plausible. */
static bool replace_corners(const struct mesh *mesh, int32_t position, vector centre,
                            const vector inferred[4])
{
    double *lon = mesh->corner_lon + mesh_start(mesh, position);
    double *lat = mesh->corner_lat + mesh_start(mesh, position);
    const double given_lon[] = {lon[0], lon[1], lon[2], lon[3]};
    const double given_lat[] = {lat[0], lat[1], lat[2], lat[3]};
    double radius = 0;
    for (int k = 0; k < 4; k++) {
        radius = MAX(radius, vector_distance(inferred[k], centre));
    }

    vector given[4];
    bool plausible = true;
    for (int k = 0; k < 4; k++) {
        given[k] =
            mesh_is_position(lon[k], lat[k]) ? trig_point(lon[k], lat[k]) : (vector){9, 9, 9};
        plausible &= vector_distance(given[k], centre) <= CORRUPT_DISTANCE * radius;
    }

    for (int k = 0; k < 4 && !plausible; k++) {
        mesh_set_corner(mesh, position, k, inferred[k]);
        double nearest = KEEP_DISTANCE * MIN(vector_distance(inferred[k], inferred[(k + 1) % 4]),
                                             vector_distance(inferred[k], inferred[(k + 3) % 4]));
        for (int g = 0; g < 4; g++) {
            if (vector_distance(given[g], inferred[k]) < nearest) {
                nearest = vector_distance(given[g], inferred[k]);
                lon[k] = given_lon[g];
                lat[k] = given_lat[g];
            }
        }
    }
    return !plausible;
}

/* Corners that lie around an invalid centre were made from it, and are erased with it. */
static void erase_centre(const struct mesh *mesh, int32_t position)
{
    double *lon = mesh->corner_lon + mesh_start(mesh, position);
    vector corners[4];
    trig_points(lon, mesh->corner_lat + mesh_start(mesh, position), 4, corners);
    const struct bbox around = polygon_box((struct polygon){corners, 4});
    const struct bbox centre = bbox_around(mesh_centre(mesh, position), 0);
    if (mesh_is_position(mesh->lon[position], mesh->lat[position]) &&
        bbox_intersects(&around, &centre)) {
        lon[0] = (double)NAN;
    }
    mesh->lon[position] = mesh->lat[position] = (double)NAN;
}

static unsigned rebuild_cell(const struct mesh *mesh, const struct stencil *stencil,
                             int32_t position)
{
    struct surroundings around = {0};
    stencil_surroundings(stencil, mesh->indices[position], &around);
    drop_constant_centres(&around);

    unsigned outcome = 0;
    if (!has(&around, MIDDLE, MIDDLE) || is_outlier(&around)) {
        if (!place_between_neighbours(&around, mesh->indices[position])) {
            erase_centre(mesh, position);
            return 0;
        }
        mesh_set_centre(mesh, position, around.centres[MIDDLE][MIDDLE]);
        outcome |= 1 << REPAIR_CENTRES;
    }
    drop_beyond_jumps(&around);

    static const int FIRSTS[4][2] = {{-1, -1}, {0, -1}, {0, 0}, {-1, 0}};
    vector corners[4];
    for (int k = 0; k < 4; k++) {
        if (!infer_corner(&around, MIDDLE + FIRSTS[k][0], MIDDLE + FIRSTS[k][1], &corners[k])) {
            return outcome;
        }
    }
    const bool replaced = replace_corners(mesh, position, around.centres[MIDDLE][MIDDLE], corners);
    return outcome | (unsigned)replaced << REPAIR_CORNERS;
}

ekman_status corner_infer(const ekman_grid *grid, const int32_t *positions, size_t count,
                          uint8_t *outcomes)
{
    struct arena *scratch;
    int64_t *indices;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, indices, count));
    for (size_t k = 0; k < count; k++) {
        indices[k] = grid->mesh.indices[positions[k]];
    }
    struct stencil stencil;
    TRY(stencil_fetch(grid, scratch, indices, count, &stencil));

#pragma omp parallel for num_threads(runtime_threads_for(grid->runtime, 200 * (int64_t)count))
    for (size_t k = 0; k < count; k++) {
        outcomes[positions[k]] = (uint8_t)rebuild_cell(&grid->mesh, &stencil, positions[k]);
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

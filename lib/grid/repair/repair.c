/* Each cell is judged by its own coordinates. On a structured grid, the doubtful ones then get a
 * second opinion from the centres around them. */
#include "grid/repair/repair.h"

#include <string.h>

#include "comm/collective.h"
#include "grid/repair/corner_infer.h"
#include "grid/repair/false_corners.h"
#include "grid/repair/repair_simd.h"

/* How much further from the centre the farthest corner may be: than any other, before the
 * neighbours are asked, and than half of the corners, before the cell cannot be right. */
static const double DOUBTFUL_STRETCH = 3;
static const double IMPOSSIBLE_STRETCH = 20;

/* What became of a cell: a bit for each kind of repair, and this one. */
enum {
    DOUBTFUL = 1 << REPAIR_KINDS
};

/* A cell while it is judged: its distinct corners, and where each is in the mesh. */
struct cell {
    vector corners[POLYGON_MAX_CORNERS];
    int slots[POLYGON_MAX_CORNERS];
    int count;
    bool has_junk; /* a corner is not a place */
    bool junk_is_padding;
    vector middle;
    double radius;
    double area;
};

static bool is_same_corner(vector a, vector b)
{
    return vector_squared_distance(a, b) < REPAIR_SIMD_SAME_CORNER * REPAIR_SIMD_SAME_CORNER;
}

/* Lists are padded with fill values, by repeating a corner, or by going round again. */
static void read_corners(const struct mesh *mesh, int32_t position, struct cell *cell)
{
    const double *lon = mesh->corner_lon + mesh_start(mesh, position);
    double *lat = mesh->corner_lat + mesh_start(mesh, position);
    const int room = mesh_corner_capacity(mesh, position);

    int places = 0;
    for (; places < room && mesh_is_position(lon[places], lat[places]); places++) {
        if (fabs(lat[places]) > 90) {
            lat[places] = copysign(90, lat[places]);
        }
    }
    cell->has_junk = places < room;
    cell->junk_is_padding = true;
    for (int k = places; k < room; k++) {
        cell->junk_is_padding &= !mesh_is_position(lon[k], lat[k]);
    }

    trig_points(lon, lat, places, cell->corners);
    cell->count = MIN(places, 1);
    cell->slots[0] = 0;
    for (int k = 1; k < places; k++) {
        if (is_same_corner(cell->corners[k], cell->corners[cell->count - 1])) {
            continue;
        }
        if (is_same_corner(cell->corners[k], cell->corners[0])) {
            break;
        }
        cell->slots[cell->count] = k;
        cell->corners[cell->count++] = cell->corners[k];
    }
}

static void swap_corners(struct cell *cell, int a, int b)
{
    const vector corner = cell->corners[a];
    const int slot = cell->slots[a];
    cell->corners[a] = cell->corners[b];
    cell->slots[a] = cell->slots[b];
    cell->corners[b] = corner;
    cell->slots[b] = slot;
}

static bool turns_left(const struct cell *cell, int k)
{
    return polygon_turn(cell->corners[(k + 3) % 4], cell->corners[k], cell->corners[(k + 1) % 4]) >
           0;
}

/* Four corners that turn left twice and right twice are listed crosswise. */
static bool untangle(struct cell *cell)
{
    const bool left[] = {turns_left(cell, 0), turns_left(cell, 1), turns_left(cell, 2),
                         turns_left(cell, 3)};
    if (left[0] == left[2] || left[1] == left[3]) {
        return false;
    }
    swap_corners(cell, 2, left[0] == left[1] ? 3 : 1);
    return true;
}

/* Puts the corners in anticlockwise order, and tells whether they were not. */
static bool turn_anticlockwise(struct cell *cell)
{
    const bool crossed = cell->count == 4 && untangle(cell);
    const double area = polygon_area((struct polygon){cell->corners, cell->count});
    for (int k = 1; area < 0 && k < cell->count - k; k++) {
        swap_corners(cell, k, cell->count - k);
    }
    cell->area = fabs(area);
    return crossed || area < 0;
}

/* Whether the corners enclose an area, within a hemisphere. */
static bool measure(struct cell *cell)
{
    cell->middle = polygon_middle((struct polygon){cell->corners, cell->count});
    double squared_radius = 0;
    for (int k = 0; k < cell->count; k++) {
        const double squared = vector_squared_distance(cell->corners[k], cell->middle);
        squared_radius = squared <= squared_radius ? squared_radius : squared;
    }
    cell->radius = sqrt(squared_radius);
    return squared_radius < 1.99 && cell->area > 4 * POLYGON_NOISE * cell->radius;
}

/* The corners that are more than `stretch` times nearer to the centre than the farthest is. */
static int count_near(const struct cell *cell, vector centre, double stretch)
{
    double farthest = 0;
    for (int k = 0; k < cell->count; k++) {
        farthest = MAX(farthest, vector_squared_distance(cell->corners[k], centre));
    }
    int near = 0;
    for (int k = 0; k < cell->count; k++) {
        near += stretch * stretch * vector_squared_distance(cell->corners[k], centre) < farthest;
    }
    return near;
}

static void write_corners(const struct mesh *mesh, int32_t position, const struct cell *cell)
{
    double *const arrays[] = {mesh->corner_lon, mesh->corner_lat};
    for (size_t a = 0; a < COUNT_OF(arrays); a++) {
        double *degrees = arrays[a] + mesh_start(mesh, position);
        const int room = mesh_corner_capacity(mesh, position);
        double given[POLYGON_MAX_CORNERS];
        memcpy(given, degrees, (size_t)room * sizeof *given);
        for (int k = 0, corner = 0; k < room; k++) {
            degrees[k] = given[cell->slots[corner]];
            corner += corner + 1 < cell->count;
        }
    }
}

static unsigned judge_point(const struct mesh *mesh, int32_t position,
                            struct cell_position *cell_position)
{
    const bool usable = mesh_is_position(mesh->lon[position], mesh->lat[position]);
    mesh->corner_counts[position] = 0;
    mesh->areas[position] = 0;
    mesh->roles[position] = usable ? MESH_SOURCE | MESH_HAS_CENTRE : 0;
    *cell_position =
        usable ? duplicates_position(mesh_centre(mesh, position), 1) : (struct cell_position){0};
    return usable ? 0 : 1 << REPAIR_DROPPED;
}

/* Cleans and labels a cell. With `may_doubt`, one that is not plainly sound is left as it is. */
static unsigned judge(const struct mesh *mesh, int32_t position, bool may_doubt,
                      struct cell_position *cell_position)
{
    struct cell cell;
    read_corners(mesh, position, &cell);
    bool turned = false;
    bool sound = false;
    if (cell.count >= 3) {
        turned = turn_anticlockwise(&cell);
        sound = cell.junk_is_padding && measure(&cell);
    }

    const bool has_centre = mesh_is_position(mesh->lon[position], mesh->lat[position]);
    vector centre = has_centre ? mesh_centre(mesh, position) : (vector){0};
    const bool strays =
        sound && (!has_centre || vector_distance(centre, cell.middle) > 2 * cell.radius);
    if (sound && !strays) {
        sound = may_doubt ? count_near(&cell, centre, DOUBTFUL_STRETCH) == 0
                          : 2 * count_near(&cell, centre, IMPOSSIBLE_STRETCH) < cell.count;
    }
    if (may_doubt && (!sound || (strays && has_centre) || cell.has_junk)) {
        return DOUBTFUL;
    }

    if (!sound) {
        mesh->corner_counts[position] = 0;
        mesh->areas[position] = 0;
        mesh->roles[position] = has_centre ? MESH_HAS_CENTRE : 0;
        *cell_position = (struct cell_position){0};
        return 1 << REPAIR_DROPPED;
    }
    if (turned || cell.count < mesh_corner_capacity(mesh, position)) {
        write_corners(mesh, position, &cell);
    }
    if (strays) {
        centre = cell.middle;
        mesh_set_centre(mesh, position, centre);
        mesh->lon[position] =
            trig_unwrap(mesh->lon[position], mesh->corner_lon[mesh_start(mesh, position)]);
    }
    mesh->corner_counts[position] = (uint16_t)cell.count;
    mesh->areas[position] =
        turned ? polygon_area((struct polygon){cell.corners, cell.count}) : cell.area;
    mesh->roles[position] = MESH_SOURCE | MESH_TARGET | MESH_HAS_CENTRE;

    /* The wedges around a pole may all have their centres on it, and are not duplicates. */
    *cell_position =
        duplicates_position(fabs(mesh->lat[position]) > REPAIR_SIMD_POLAR ? cell.middle : centre,
                            cell.area / (2 * cell.radius));
    return (turned ? 1U << REPAIR_TURNED : 0) | (strays ? 1U << REPAIR_CENTRES : 0);
}

static void judge_batch(const struct mesh *mesh, int32_t first, bool may_doubt,
                        struct cell_position *cell_positions, uint8_t *outcomes)
{
    bool sound[BATCH_SIZE];
    repair_simd_check(mesh, first, may_doubt ? DOUBTFUL_STRETCH : IMPOSSIBLE_STRETCH, sound,
                      cell_positions + first);
    for (int lane = 0; lane < MIN(BATCH_SIZE, mesh->count - first); lane++) {
        const int32_t position = first + lane;
        if (sound[lane]) {
            mesh->corner_counts[position] = (uint16_t)mesh->width;
            mesh->roles[position] = MESH_SOURCE | MESH_TARGET | MESH_HAS_CENTRE;
            outcomes[position] = 0;
        } else {
            outcomes[position] =
                (uint8_t)(mesh->width == 0
                              ? judge_point(mesh, position, &cell_positions[position])
                              : judge(mesh, position, may_doubt, &cell_positions[position]));
        }
    }
}

static void judge_all(const ekman_grid *grid, bool may_doubt, struct cell_position *cell_positions,
                      uint8_t *outcomes)
{
    const struct mesh *mesh = &grid->mesh;
#pragma omp parallel for schedule(dynamic, 256)                                                    \
    num_threads(runtime_threads_for(grid->runtime, 20 * (int64_t)mesh->count))
    for (int32_t batch = 0; batch < mesh_batch_count(mesh); batch++) {
        judge_batch(mesh, batch * BATCH_SIZE, may_doubt, cell_positions, outcomes);
    }
}

/* Has the neighbours rebuild what they can of the doubtful cells, and judges those again. Counts,
 * over all ranks, the cells that got new corners. */
static ekman_status settle_doubts(const ekman_grid *grid, struct arena *scratch,
                                  struct cell_position *cell_positions, uint8_t *outcomes,
                                  int64_t *renewed)
{
    const struct mesh *mesh = &grid->mesh;
    LIST(int32_t) doubtful = {0};
    for (int32_t position = 0; position < mesh->count; position++) {
        if (outcomes[position] == DOUBTFUL) {
            TRY(LIST_ADD(scratch, doubtful, position));
        }
    }
    *renewed = 0;
    int64_t total = (int64_t)doubtful.count;
    TRY(collective_add(grid->runtime, &total, 1));
    if (total == 0) {
        return EKMAN_OK;
    }

    TRY(corner_infer(grid, doubtful.items, doubtful.count, outcomes));
    for (size_t i = 0; i < doubtful.count; i++) {
        const bool is_copy =
            distribution_flags(grid->distribution, doubtful.items[i]) & EKMAN_CELL_COPY;
        *renewed += !is_copy && (outcomes[doubtful.items[i]] & 1 << REPAIR_CORNERS);
    }
    TRY(collective_add(grid->runtime, renewed, 1));

#pragma omp parallel for num_threads(                                                              \
    runtime_threads_for(grid->runtime, 20 * (int64_t)doubtful.count))
    for (size_t i = 0; i < doubtful.count; i++) {
        const int32_t position = doubtful.items[i];
        const unsigned rebuilt = outcomes[position];
        const unsigned judged = judge(mesh, position, false, &cell_positions[position]);
        const bool dropped = judged & 1 << REPAIR_DROPPED;
        const bool new_corners = rebuilt & 1 << REPAIR_CORNERS;
        outcomes[position] = (uint8_t)(dropped ? judged : new_corners ? rebuilt : rebuilt | judged);
    }
    return EKMAN_OK;
}

/* Gives a structured grid room for corners, all of them unknown. */
static ekman_status add_unknown_corners(ekman_grid *grid)
{
    struct mesh *mesh = &grid->mesh;
    arena_free(mesh->corner_lon);
    arena_free(mesh->corner_lat);
    mesh->width = 4;
    const int64_t count = mesh_start(mesh, mesh->count);
    TRY(ALLOCATE(grid->memory, mesh->corner_lon, count));
    TRY(ALLOCATE(grid->memory, mesh->corner_lat, count));
    for (int64_t i = 0; i < count; i++) {
        mesh->corner_lon[i] = mesh->corner_lat[i] = (double)NAN;
    }
    return EKMAN_OK;
}

static ekman_status count_repairs(ekman_grid *grid, const uint8_t *outcomes, bool inferred)
{
    const struct mesh *mesh = &grid->mesh;
    int64_t counts[REPAIR_KINDS + 1] = {0};
    for (int32_t position = 0; position < mesh->count; position++) {
        if (distribution_flags(grid->distribution, position) & EKMAN_CELL_COPY) {
            mesh->roles[position] = 0;
            continue;
        }
        for (int repair = 0; outcomes[position] >> repair != 0; repair++) {
            counts[repair] += outcomes[position] >> repair & 1;
        }
        counts[REPAIR_KINDS] += mesh->roles[position] & MESH_SOURCE;
    }
    TRY(collective_add(grid->runtime, counts, REPAIR_KINDS + 1));

    const int64_t usable = counts[REPAIR_KINDS];
    if (usable == 0) {
        return FAIL(&grid->runtime->fault, EKMAN_ERROR_INPUT,
                    "no cell of the grid has usable coordinates");
    }
    for (int repair = 0; repair < REPAIR_KINDS; repair++) {
        grid->repairs[repair] = counts[repair];
    }
    grid->repairs[REPAIR_INFERRED] = inferred ? counts[REPAIR_CORNERS] : 0;
    grid->repairs[REPAIR_CORNERS] = inferred ? 0 : counts[REPAIR_CORNERS];
    grid->repairs[REPAIR_CENTRES] = counts[REPAIR_CENTRES] == usable ? 0 : counts[REPAIR_CENTRES];
    return EKMAN_OK;
}

ekman_status repair_mesh(ekman_grid *grid)
{
    struct mesh *mesh = &grid->mesh;
    const bool structured = grid_shape_is_structured(grid->shape);
    const bool inferred = structured && mesh->width == 0;
    bool has_false_corners = false;
    if (structured && mesh->width == 4) {
        TRY(false_corners_detect(grid, &has_false_corners));
    }
    if (inferred || has_false_corners) {
        TRY(add_unknown_corners(grid));
    }
    TRY(mesh_allocate_labels(grid->memory, mesh));
    TRY(ALLOCATE(grid->memory, mesh->areas, mesh->count));
    TRY(ekman_distribution_indices(grid->distribution, mesh->indices));

    struct arena *scratch;
    struct cell_position *cell_positions;
    uint8_t *outcomes;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, cell_positions, mesh->count));
    TRY(ALLOCATE(scratch, outcomes, mesh->count));

    const bool has_neighbours = structured && mesh->width == 4;
    int64_t renewed = 0;
    judge_all(grid, has_neighbours, cell_positions, outcomes);
    if (has_neighbours) {
        TRY(settle_doubts(grid, scratch, cell_positions, outcomes, &renewed));
    }

    /* If most of the corners belong elsewhere, as after a flip of the centres alone, so do the
     * rest. */
    if (!inferred && !has_false_corners && 2 * renewed > grid->distribution->global_size) {
        TRY(add_unknown_corners(grid));
        judge_all(grid, true, cell_positions, outcomes);
        TRY(settle_doubts(grid, scratch, cell_positions, outcomes, &renewed));
    }
    TRY(count_repairs(grid, outcomes, inferred));
    TRY(duplicates_find(grid, cell_positions));
    arena_destroy(scratch);
    return EKMAN_OK;
}

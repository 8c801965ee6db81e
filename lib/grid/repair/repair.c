/* Checks and repairs a mesh. Each cell is first checked by its own coordinates. On a structured
 * grid, suspect cells are then compared with the centres around them. */
#include "grid/repair/repair.h"

#include <string.h>

#include "comm/collective.h"
#include "grid/repair/corner_infer.h"
#include "grid/repair/false_corners.h"
#include "grid/repair/repair_simd.h"
#include "grid/repair/tiling.h"

/* A cell is suspect if its farthest corner is the first factor further from the centre than another
 * corner. It is invalid if that corner is the second factor further than half of the corners. */
static const double SUSPECT_STRETCH = 3;
static const double IMPOSSIBLE_STRETCH = 20;

enum {
    MAX_AT_ZERO = 4 /* cells with a true centre at longitude and latitude 0: one, and its halos */
};

/* A cell's outcome has a bit for each kind of repair, and this one. */
enum {
    SUSPECT = 1 << REPAIR_KINDS
};

/* A cell while it is checked: its distinct corners, and where each is in the mesh. */
struct cell {
    vector corners[POLYGON_MAX_CORNERS];
    int slots[POLYGON_MAX_CORNERS];
    int count;
    bool has_invalid; /* a corner is out of range */
    bool is_padded;
    vector middle;
    double radius;
    double area;
};

static bool is_same_corner(vector a, vector b)
{
    return vector_squared_distance(a, b) < REPAIR_SIMD_SAME_CORNER * REPAIR_SIMD_SAME_CORNER;
}

/* Lists of corners are padded with fill values, by repeating a corner, or by going round again. */
static void read_corners(const struct mesh *mesh, int32_t position, struct cell *cell)
{
    const double *lon = mesh->corner_lon + mesh_start(mesh, position);
    double *lat = mesh->corner_lat + mesh_start(mesh, position);
    const int capacity = mesh_corner_capacity(mesh, position);

    int given_count = 0;
    for (; given_count < capacity && mesh_is_position(lon[given_count], lat[given_count]);
         given_count++) {
        if (fabs(lat[given_count]) > 90) {
            lat[given_count] = copysign(90, lat[given_count]);
        }
    }
    cell->has_invalid = given_count < capacity;
    cell->is_padded = true;
    for (int k = given_count; k < capacity; k++) {
        cell->is_padded &= !mesh_is_position(lon[k], lat[k]);
    }

    trig_points(lon, lat, given_count, cell->corners);
    cell->count = MIN(given_count, 1);
    cell->slots[0] = 0;
    for (int k = 1; k < given_count; k++) {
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

/* Puts the corners in anticlockwise order, and returns whether they were not. */
static bool order_anticlockwise(struct cell *cell)
{
    const bool crossed = cell->count == 4 && untangle(cell);
    const double area = polygon_area((struct polygon){cell->corners, cell->count});
    for (int k = 1; area < 0 && k < cell->count - k; k++) {
        swap_corners(cell, k, cell->count - k);
    }
    cell->area = fabs(area);
    return crossed || area < 0;
}

/* Whether the cell is in parts, which are joined by an edge that it runs along in both directions.
 */
static bool has_parts(const struct cell *cell)
{
    for (int k = 0; k + 4 < cell->count; k++) {
        if (is_same_corner(cell->corners[k], cell->corners[cell->count - 1])) {
            return true;
        }
    }
    return false;
}

static vector farthest_corner(const struct cell *cell, vector from)
{
    vector farthest = cell->corners[0];
    for (int k = 1; k < cell->count; k++) {
        if (vector_dot(cell->corners[k], from) < vector_dot(farthest, from)) {
            farthest = cell->corners[k];
        }
    }
    return farthest;
}

/* The mean of the corners lies near the part that has most of them. Ever smaller steps toward the
 * farthest corner lead to the centre of the smallest circle around all (Badoiu and Clarkson). */
static vector middle_of_parts(const struct cell *cell)
{
    enum {
        STEPS = 64
    };
    vector sum = cell->corners[0];
    for (int step = 1; step < STEPS; step++) {
        sum = vector_add(sum, farthest_corner(cell, sum));
    }
    return vector_unit(sum);
}

/* Whether the corners enclose an area, within a hemisphere. */
static bool measure(struct cell *cell)
{
    cell->middle = polygon_middle((struct polygon){cell->corners, cell->count});
    if (has_parts(cell) && vector_dot(farthest_corner(cell, cell->middle), cell->middle) < 0.5) {
        cell->middle = middle_of_parts(cell);
    }
    double squared_radius = 0;
    for (int k = 0; k < cell->count; k++) {
        const double squared = vector_squared_distance(cell->corners[k], cell->middle);
        squared_radius = squared <= squared_radius ? squared_radius : squared;
    }
    cell->radius = sqrt(squared_radius);
    return squared_radius < 1.99 && cell->area > 4 * POLYGON_NOISE * cell->radius;
}

/* Counts the corners that are over `stretch` times nearer to the centre than the farthest is. */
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
        const int capacity = mesh_corner_capacity(mesh, position);
        double given[POLYGON_MAX_CORNERS];
        memcpy(given, degrees, (size_t)capacity * sizeof *given);
        for (int k = 0, corner = 0; k < capacity; k++) {
            degrees[k] = given[cell->slots[corner]];
            corner += corner + 1 < cell->count;
        }
    }
}

static unsigned check_point(const struct mesh *mesh, int32_t position, struct cell_position *where)
{
    const bool usable = mesh_is_position(mesh->lon[position], mesh->lat[position]);
    mesh->corner_counts[position] = 0;
    mesh->areas[position] = 0;
    mesh->roles[position] = usable ? MESH_SOURCE | MESH_HAS_CENTRE : 0;
    *where =
        usable ? duplicates_position(mesh_centre(mesh, position), 1) : (struct cell_position){0};
    return usable ? 0 : 1 << REPAIR_DROPPED;
}

/* Repairs and labels a cell. With `may_defer`, one that is not clearly valid is left as SUSPECT. */
static unsigned check_cell(const struct mesh *mesh, int32_t position, bool may_defer,
                           struct cell_position *where)
{
    struct cell cell;
    read_corners(mesh, position, &cell);
    bool reordered = false;
    bool valid = false;
    if (cell.count >= 3) {
        reordered = order_anticlockwise(&cell);
        valid = cell.is_padded && measure(&cell);
    }

    const bool has_centre = mesh_is_position(mesh->lon[position], mesh->lat[position]);
    vector centre = has_centre ? mesh_centre(mesh, position) : (vector){0};
    const bool bad_centre =
        valid && (!has_centre || vector_distance(centre, cell.middle) > 2 * cell.radius);
    if (valid && !bad_centre && !has_parts(&cell)) {
        valid = may_defer ? count_near(&cell, centre, SUSPECT_STRETCH) == 0
                          : 2 * count_near(&cell, centre, IMPOSSIBLE_STRETCH) < cell.count;
    }
    if (may_defer && (!valid || (bad_centre && has_centre) || cell.has_invalid)) {
        return SUSPECT;
    }

    if (!valid) {
        mesh->corner_counts[position] = 0;
        mesh->areas[position] = 0;
        mesh->roles[position] = has_centre ? MESH_HAS_CENTRE : 0;
        *where = (struct cell_position){0};
        return 1 << REPAIR_DROPPED;
    }
    if (reordered || cell.count < mesh_corner_capacity(mesh, position)) {
        write_corners(mesh, position, &cell);
    }
    if (bad_centre) {
        centre = cell.middle;
        mesh_set_centre(mesh, position, centre);
        mesh->lon[position] =
            trig_unwrap(mesh->lon[position], mesh->corner_lon[mesh_start(mesh, position)]);
    }
    mesh->corner_counts[position] = (uint16_t)cell.count;
    mesh->areas[position] =
        reordered ? polygon_area((struct polygon){cell.corners, cell.count}) : cell.area;
    mesh->roles[position] = MESH_SOURCE | MESH_TARGET | MESH_HAS_CENTRE;

    /* The wedges around a pole may all have their centres on it, and are not duplicates. */
    *where =
        duplicates_position(fabs(mesh->lat[position]) > REPAIR_SIMD_POLAR ? cell.middle : centre,
                            cell.area / (2 * cell.radius));
    return (reordered ? 1U << REPAIR_REORDERED : 0) | (bad_centre ? 1U << REPAIR_CENTRES : 0);
}

static void check_batch(const struct mesh *mesh, int32_t first, bool may_defer,
                        struct cell_position *places, uint8_t *outcomes)
{
    bool valid[BATCH_SIZE];
    repair_simd_check(mesh, first, may_defer ? SUSPECT_STRETCH : IMPOSSIBLE_STRETCH, valid,
                      places + first);
    for (int lane = 0; lane < MIN(BATCH_SIZE, mesh->count - first); lane++) {
        const int32_t position = first + lane;
        if (valid[lane]) {
            mesh->corner_counts[position] = (uint16_t)mesh->width;
            mesh->roles[position] = MESH_SOURCE | MESH_TARGET | MESH_HAS_CENTRE;
            outcomes[position] = 0;
        } else if (mesh->width == 0) {
            outcomes[position] = (uint8_t)check_point(mesh, position, &places[position]);
        } else {
            outcomes[position] = (uint8_t)check_cell(mesh, position, may_defer, &places[position]);
        }
    }
}

static void check_all(const ekman_grid *grid, bool may_defer, struct cell_position *places,
                      uint8_t *outcomes)
{
    const struct mesh *mesh = &grid->mesh;
#pragma omp parallel for schedule(dynamic, 256)                                                    \
    num_threads(runtime_threads_for(grid->runtime, 20 * (int64_t)mesh->count))
    for (int32_t batch = 0; batch < mesh_batch_count(mesh); batch++) {
        check_batch(mesh, batch * BATCH_SIZE, may_defer, places, outcomes);
    }
}

/* Rebuilds suspect cells from their neighbours where possible, and checks them again. Counts, over
 * all ranks, the cells that got new corners. */
static ekman_status rebuild_suspects(const ekman_grid *grid, struct arena *scratch,
                                     struct cell_position *places, uint8_t *outcomes,
                                     int64_t *replaced)
{
    const struct mesh *mesh = &grid->mesh;
    LIST(int32_t) suspects = {0};
    for (int32_t position = 0; position < mesh->count; position++) {
        if (outcomes[position] == SUSPECT) {
            TRY(LIST_ADD(scratch, suspects, position));
        }
    }
    *replaced = 0;
    int64_t total = (int64_t)suspects.count;
    TRY(collective_add(grid->runtime, &total, 1));
    if (total == 0) {
        return EKMAN_OK;
    }

    TRY(corner_infer(grid, suspects.items, suspects.count, outcomes));
    for (size_t i = 0; i < suspects.count; i++) {
        const int32_t position = suspects.items[i];
        *replaced += !grid_is_copy(grid, position) && (outcomes[position] & 1 << REPAIR_CORNERS);
    }
    TRY(collective_add(grid->runtime, replaced, 1));

#pragma omp parallel for num_threads(                                                              \
    runtime_threads_for(grid->runtime, 20 * (int64_t)suspects.count))
    for (size_t i = 0; i < suspects.count; i++) {
        const int32_t position = suspects.items[i];
        const unsigned rebuilt = outcomes[position];
        const unsigned checked = check_cell(mesh, position, false, &places[position]);
        const bool dropped = checked & 1 << REPAIR_DROPPED;
        const bool new_corners = rebuilt & 1 << REPAIR_CORNERS;
        outcomes[position] = (uint8_t)(dropped       ? checked
                                       : new_corners ? rebuilt
                                                     : rebuilt | checked);
    }
    return EKMAN_OK;
}

/* Allocates a structured grid's corners, all of them unknown. */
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
        if (grid_is_copy(grid, position)) {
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
    const int64_t erased = grid->repairs[REPAIR_CENTRES];
    memcpy(grid->repairs, counts, sizeof grid->repairs);
    grid->repairs[REPAIR_INFERRED] = inferred ? counts[REPAIR_CORNERS] : 0;
    grid->repairs[REPAIR_CORNERS] = inferred ? 0 : counts[REPAIR_CORNERS];
    grid->repairs[REPAIR_CENTRES] = counts[REPAIR_CENTRES] == usable ? 0 : counts[REPAIR_CENTRES];
    grid->repairs[REPAIR_CENTRES] = MAX(grid->repairs[REPAIR_CENTRES], erased);
    return EKMAN_OK;
}

static bool has_zero_centre(const ekman_grid *grid, int32_t position)
{
    return grid->mesh.lon[position] == 0 && grid->mesh.lat[position] == 0;
}

/* The cells near that place cannot show by themselves that such a centre is false. On a structured
 * grid their neighbours can, unless most of those have it too. */
ekman_status repair_erase_zero_centres(ekman_grid *grid)
{
    const struct mesh *mesh = &grid->mesh;
    if (mesh->width < 3) {
        return EKMAN_OK;
    }
    int64_t count = 0;
    for (int32_t position = 0; position < mesh->count; position++) {
        count += has_zero_centre(grid, position) && !grid_is_copy(grid, position);
    }
    TRY(collective_add(grid->runtime, &count, 1));
    const bool are_most = count > 1 && 2 * count > grid->distribution->global_size;
    if (!are_most && (count <= MAX_AT_ZERO || grid_shape_is_structured(grid->shape))) {
        return EKMAN_OK;
    }

    for (int32_t position = 0; position < mesh->count; position++) {
        if (has_zero_centre(grid, position)) {
            mesh->lon[position] = mesh->lat[position] = (double)NAN;
        }
    }
    grid->repairs[REPAIR_CENTRES] = count;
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
    struct cell_position *places;
    uint8_t *outcomes;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(ALLOCATE(scratch, places, mesh->count));
    TRY(ALLOCATE(scratch, outcomes, mesh->count));

    const bool has_neighbours = structured && mesh->width == 4;
    int64_t replaced = 0;
    check_all(grid, has_neighbours, places, outcomes);
    if (has_neighbours) {
        TRY(rebuild_suspects(grid, scratch, places, outcomes, &replaced));
    }

    /* If most cells had the wrong corners, as after a flip of the centres alone, then all have. */
    if (!inferred && !has_false_corners && 2 * replaced > grid->distribution->global_size) {
        TRY(add_unknown_corners(grid));
        check_all(grid, true, places, outcomes);
        TRY(rebuild_suspects(grid, scratch, places, outcomes, &replaced));
    }
    TRY(count_repairs(grid, outcomes, inferred));
    TRY(duplicates_find(grid, places));
    arena_destroy(scratch);
    return tiling_check(grid);
}

/* Generates global meshes. A cell follows from its index, so every rank makes only its own. */
#include "grid/create/analytic.h"

#include "grid/create/finish.h"

typedef void corner_function(const int64_t *sizes, int64_t index, vector *corners);

static ekman_status generate(ekman_grid *grid, const char *kind, int width,
                             corner_function *corners_of, const int64_t *sizes)
{
    const struct run block = grid_block(grid);
    const struct mesh *mesh = &grid->mesh;
    TRY(mesh_allocate(grid->memory, block.count, width, &grid->mesh));

#pragma omp parallel for num_threads(runtime_threads_for(grid->runtime, 100 * (int64_t)block.count))
    for (int32_t cell = 0; cell < block.count; cell++) {
        vector corners[4];
        corners_of(sizes, block.first + cell, corners);
        mesh_set_centre(mesh, cell, polygon_middle((struct polygon){corners, width}));
        for (int k = 0; k < width; k++) {
            mesh_set_corner(mesh, cell, k, corners[k]);
        }
    }
    grid->kind = kind;
    return grid_finish_mesh(grid);
}

static const int CORNER_STEPS[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};

static void cube_corners(const int64_t *sizes, int64_t index, vector *corners)
{
    /* Each face's middle, and the directions of its columns and rows. */
    static const vector FACES[6][3] = {
        {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},   {{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}},
        {{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}, {{0, -1, 0}, {1, 0, 0}, {0, 0, 1}},
        {{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}},  {{0, 0, -1}, {0, 1, 0}, {1, 0, 0}}};
    const int64_t side = sizes[0];
    const int64_t cell[] = {index % side, index / side % side};
    const vector *face = FACES[index / (side * side)];

    for (int k = 0; k < 4; k++) {
        vector point = face[0];
        for (int axis = 0; axis < 2; axis++) {
            const int64_t steps = 2 * (cell[axis] + CORNER_STEPS[k][axis]) - side;
            const struct sincos turn = trig_sincos(45 * (double)steps / (double)side);
            point = vector_add(point, vector_scale(turn.sin / turn.cos, face[1 + axis]));
        }
        corners[k] = vector_unit(point);
    }
}

ekman_status analytic_cubed_sphere(ekman_runtime *runtime, struct arena *owner, int64_t side,
                                   ekman_grid **grid)
{
    const int64_t countable = MIN(side, (int64_t)1 << 28);
    TRY(grid_begin(runtime, owner, (struct grid_shape){1, {6 * countable * countable}}, NULL,
                   grid));
    return generate(*grid, "cubed sphere", 4, cube_corners, &side);
}

/* Vertex k of the two rings of five, which alternate between north and south. */
static vector ring_vertex(int64_t k)
{
    const struct sincos turn = trig_sincos(36 * (double)k);
    return vector_unit((vector){2 * turn.cos, 2 * turn.sin, k % 2 == 0 ? 1 : -1});
}

static void triangle_corners(const int64_t *sizes, int64_t index, vector *corners)
{
    /* Each of ten steps along the rings makes a triangle of the belt and one of a cap. */
    const int64_t face = index >> 2 * sizes[0];
    const int64_t k = face / 2;
    const bool north = k % 2 == 0;
    const bool of_cap = face % 2 == 0;
    corners[0] = of_cap ? (vector){0, 0, north ? 1 : -1} : ring_vertex(k + 1);
    corners[1] = ring_vertex(north == of_cap ? k : k + 2);
    corners[2] = ring_vertex(north == of_cap ? k + 2 : k);

    /* Two bits at a time choose the quarter at a corner, or the middle one. */
    for (int64_t level = sizes[0] - 1; level >= 0; level--) {
        const int quarter = (int)(index >> 2 * level & 3);
        vector halved[3];
        for (int c = 0; c < 3; c++) {
            const vector toward = corners[quarter < 3 ? quarter : (c + 1) % 3];
            halved[c] = c == quarter ? corners[c] : vector_unit(vector_add(corners[c], toward));
        }
        for (int c = 0; c < 3; c++) {
            corners[c] = halved[c];
        }
    }
}

ekman_status analytic_icosahedral(ekman_runtime *runtime, struct arena *owner, int64_t bisections,
                                  ekman_grid **grid)
{
    const int64_t size = (int64_t)20 << 2 * MIN(bisections, 28);
    TRY(grid_begin(runtime, owner, (struct grid_shape){1, {size}}, NULL, grid));
    return generate(*grid, "icosahedral", 3, triangle_corners, &bisections);
}

static const double JOIN_LAT = 65;
static const double FIRST_POLE_LON = 80;

static vector tripolar_node(int64_t columns, int64_t rows, int64_t i, int64_t j)
{
    const int64_t cap_rows = MAX(1, llrint((double)rows * (90 - JOIN_LAT) / 180));
    const double lon = 360 * (double)i / (double)columns;
    if (j <= rows - cap_rows) {
        return trig_point(FIRST_POLE_LON + lon,
                          -90 + (90 + JOIN_LAT) * (double)j / (double)(rows - cap_rows));
    }

    /* In the stereographic plane the cap is a disc, and its rows are circular arcs from one pole to
     * the other, which flatten from the rim to the fold between them. */
    const struct sincos along = trig_sincos(lon);
    const struct sincos arch = trig_sincos(90 * (double)(rows - j) / (double)cap_rows);
    const struct sincos half_cap = trig_sincos((90 - JOIN_LAT) / 2);
    const double scale = half_cap.sin / half_cap.cos / (1 + fabs(along.sin) * arch.cos);
    const double x = scale * along.cos;
    const double y = scale * along.sin * arch.sin;

    const struct sincos pole = trig_sincos(FIRST_POLE_LON);
    return vector_unit((vector){2 * (x * pole.cos - y * pole.sin),
                                2 * (x * pole.sin + y * pole.cos), 1 - x * x - y * y});
}

static void tripolar_corners(const int64_t *sizes, int64_t index, vector *corners)
{
    for (int k = 0; k < 4; k++) {
        corners[k] = tripolar_node(sizes[0], sizes[1], index % sizes[0] + CORNER_STEPS[k][0],
                                   index / sizes[0] + CORNER_STEPS[k][1]);
    }
}

ekman_status analytic_tripolar(ekman_runtime *runtime, struct arena *owner, int64_t columns,
                               int64_t rows, ekman_grid **grid)
{
    if (columns < 4 || columns % 2 != 0 || rows < 4) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT,
                    "a tripolar grid needs an even number of columns, and at least 4x4 cells");
    }
    TRY(grid_begin(runtime, owner, (struct grid_shape){2, {rows, columns}}, NULL, grid));
    return generate(*grid, "tripolar", 4, tripolar_corners, (const int64_t[]){columns, rows});
}

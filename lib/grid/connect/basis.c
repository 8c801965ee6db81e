/* Bases, and converting vectors. */
#include "grid/connect/basis.h"

#include "comm/collective.h"
#include "grid/connect/stencil.h"
#include "plan/kernel.h"

enum {
    MIDDLE = STENCIL_REACH
};

/* A step this many times as long as the opposite one leads off the grid line. */
static const double JUMP = 5;

/* From the longitude itself, which on a pole is all that tells the directions apart. */
static struct frame east_and_north(double lon, double lat)
{
    const struct turn turn = trig_turn(lon);
    const vector east = {-turn.sin, turn.cos, 0};
    return (struct frame){east, vector_cross(trig_point(lon, lat), east)};
}

/* A step along the row through the middle cell: across it if it can, else from or to it. */
static vector row_direction(const struct surroundings *around)
{
    vector steps[2];
    double lengths[2];
    for (int side = 0; side < 2; side++) {
        const int first = MIDDLE - 1 + side;
        const bool exists =
            around->indices[MIDDLE][first] >= 0 && around->indices[MIDDLE][first + 1] >= 0;
        steps[side] =
            vector_subtract(around->centres[MIDDLE][first + 1], around->centres[MIDDLE][first]);
        lengths[side] = exists && vector_length(steps[side]) > 0 ? vector_length(steps[side])
                                                                 : (double)INFINITY;
    }
    const double longest = JUMP * MIN(lengths[0], lengths[1]);
    vector direction = {0};
    for (int side = 0; side < 2; side++) {
        if (isfinite(lengths[side]) && lengths[side] <= longest) {
            direction = vector_add(direction, vector_scale(1 / lengths[side], steps[side]));
        }
    }
    return direction;
}

static ekman_status follow_rows(const ekman_grid *grid, struct frame *frames)
{
    const struct mesh *mesh = &grid->mesh;
    if (!grid_shape_is_structured(grid->shape)) {
        return FAIL(&grid->runtime->fault, EKMAN_ERROR_INPUT,
                    "vectors cannot lie along the lines of a grid that has none (it is %s)",
                    grid->kind);
    }
    struct arena *scratch;
    struct stencil stencil;
    TRY(arena_create(grid->runtime->scratch, &scratch));
    TRY(stencil_fetch(grid, scratch, mesh->indices, (size_t)mesh->count, &stencil));

    /* On a map, x grows along the axis, whichever way that is stored. */
    const double sign = grid->mapping.x != NULL && grid->mapping.x[1] < grid->mapping.x[0] ? -1 : 1;
#pragma omp parallel for num_threads(runtime_threads_for(grid->runtime, 100 * (int64_t)mesh->count))
    for (int32_t cell = 0; cell < mesh->count; cell++) {
        struct surroundings around = {0};
        stencil_surroundings(&stencil, mesh->indices[cell], &around);
        const vector centre = around.centres[MIDDLE][MIDDLE];
        const vector left = vector_cross(centre, vector_scale(sign, row_direction(&around)));
        frames[cell].north =
            vector_scale(vector_length(left) > 0 ? 1 / vector_length(left) : (double)NAN, left);
        frames[cell].east = vector_cross(frames[cell].north, centre);
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status basis_create(const ekman_grid *grid, ekman_directions directions, struct arena *owner,
                          ekman_basis **basis)
{
    if ((unsigned)directions > EKMAN_ALONG_GRID) {
        return FAIL(&grid->runtime->fault, EKMAN_ERROR_ARGUMENT, "%d is not a pair of directions",
                    (int)directions);
    }
    TRY(collective_check_same(grid->runtime, directions, "the directions of a basis"));
    struct arena *memory;
    ekman_basis *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (ekman_basis){memory, grid->runtime, grid->distribution->count, NULL};
    TRY(ALLOCATE(memory, made->frames, made->count));
    *basis = made;

    if (directions == EKMAN_ALONG_GRID && grid->zonal == NULL) {
        return follow_rows(grid, made->frames);
    }
    for (int32_t position = 0; position < made->count; position++) {
        double lon;
        double lat;
        grid_centre(grid, position, &lon, &lat);
        made->frames[position] =
            east_and_north(mesh_is_position(lon, lat) ? lon : (double)NAN, lat);
    }
    return EKMAN_OK;
}

ekman_status ekman_basis_create(const ekman_grid *grid, ekman_directions directions,
                                ekman_basis **basis)
{
    RETURN_NEW_HANDLE(RUNTIME_OF(grid), basis,
                      basis_create(grid, directions, grid->runtime->scratch, basis));
}

void ekman_basis_destroy(ekman_basis **basis)
{
    DESTROY_HANDLE(basis);
}

struct conversion {
    struct strided_array components[2];
    struct strided_array xyz;
    double missing;
};

static ekman_status prepare(const ekman_basis *basis, ekman_type type, int levels,
                            ekman_layout layout, const void *const arrays[3],
                            struct conversion *conversion)
{
    if (basis == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    if ((unsigned)type > EKMAN_DOUBLE || (unsigned)layout > EKMAN_LEVELS_FASTEST || levels < 1 ||
        levels > INT32_MAX / 3 ||
        (basis->count > 0 && (arrays[2] == NULL || (arrays[0] == NULL && arrays[1] == NULL)))) {
        return FAIL(runtime_local_fault(basis->runtime), EKMAN_ERROR_ARGUMENT,
                    "converting vectors needs a type, a layout, levels, and arrays on both sides");
    }
    conversion->components[0] = strided_array_of(arrays[0], type, levels, layout, basis->count);
    conversion->components[1] = strided_array_of(arrays[1], type, levels, layout, basis->count);
    conversion->xyz = strided_array_of(arrays[2], type, 3 * levels, layout, basis->count);
    conversion->missing =
        type == EKMAN_FLOAT ? (double)(float)conversion->missing : conversion->missing;
    return EKMAN_OK;
}

/* A missing value is read as NaN, which then spreads to all that is made from it. */
static double get(const struct conversion *conversion, const struct strided_array *field,
                  int32_t cell, int level)
{
    const double value = field->values != NULL ? strided_get(field, cell, level) : 0;
    return kernel_is_valid(value, conversion->missing) ? value : (double)NAN;
}

static void set(const struct conversion *conversion, const struct strided_array *field,
                int32_t cell, int level, double value)
{
    if (field->values != NULL) {
        strided_set(field, cell, level, isnan(value) ? conversion->missing : value);
    }
}

ekman_status ekman_basis_to_cartesian(const ekman_basis *basis, ekman_type type, int levels,
                                      ekman_layout layout, double missing, const void *u,
                                      const void *v, void *xyz)
{
    struct conversion with = {.missing = missing};
    TRY(prepare(basis, type, levels, layout, (const void *const[]){u, v, xyz}, &with));
#pragma omp parallel for collapse(2)                                                               \
    num_threads(runtime_threads_for(basis->runtime, 4 * (int64_t)basis->count * levels))
    for (int level = 0; level < levels; level++) {
        for (int32_t cell = 0; cell < basis->count; cell++) {
            const vector sum = vector_add(vector_scale(get(&with, &with.components[0], cell, level),
                                                       basis->frames[cell].east),
                                          vector_scale(get(&with, &with.components[1], cell, level),
                                                       basis->frames[cell].north));
            set(&with, &with.xyz, cell, 3 * level, sum.x);
            set(&with, &with.xyz, cell, 3 * level + 1, sum.y);
            set(&with, &with.xyz, cell, 3 * level + 2, sum.z);
        }
    }
    return EKMAN_OK;
}

ekman_status ekman_basis_from_cartesian(const ekman_basis *basis, ekman_type type, int levels,
                                        ekman_layout layout, double missing, const void *xyz,
                                        void *u, void *v)
{
    struct conversion with = {.missing = missing};
    TRY(prepare(basis, type, levels, layout, (const void *const[]){u, v, xyz}, &with));
#pragma omp parallel for collapse(2)                                                               \
    num_threads(runtime_threads_for(basis->runtime, 4 * (int64_t)basis->count * levels))
    for (int level = 0; level < levels; level++) {
        for (int32_t cell = 0; cell < basis->count; cell++) {
            const vector sum = {get(&with, &with.xyz, cell, 3 * level),
                                get(&with, &with.xyz, cell, 3 * level + 1),
                                get(&with, &with.xyz, cell, 3 * level + 2)};
            set(&with, &with.components[0], cell, level, vector_dot(sum, basis->frames[cell].east));
            set(&with, &with.components[1], cell, level,
                vector_dot(sum, basis->frames[cell].north));
        }
    }
    return EKMAN_OK;
}

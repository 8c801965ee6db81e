/* Finding the directions of a grid, and converting vectors to and from Cartesian components. */
#include "grid/connect/basis.h"

#include "comm/collective.h"
#include "grid/connect/stencil.h"
#include "plan/kernel.h"

enum {
    MIDDLE = STENCIL_REACH
};

/* East comes from the longitude itself, since on a pole nothing else tells the directions apart. */
static struct frame east_and_north(double lon, double lat)
{
    const struct sincos turn = trig_sincos(lon);
    const vector east = {-turn.sin, turn.cos, 0};
    return (struct frame){east, vector_cross(trig_point(lon, lat), east)};
}

/* The direction of the row through the middle cell, by a centred or a one-sided difference. */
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
    const double longest = STENCIL_JUMP * MIN(lengths[0], lengths[1]);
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

/* A missing value is read as NaN, which then spreads to all that is made from it. */
static double get(const struct strided_array *field, double missing, int32_t cell, int level)
{
    const double value = field->values != NULL ? strided_get(field, cell, level) : 0;
    const double marker = field->type == EKMAN_FLOAT ? (double)(float)missing : missing;
    return kernel_is_valid(value, marker) ? value : (double)NAN;
}

static void set(const struct strided_array *field, double missing, int32_t cell, int level,
                double value)
{
    if (field->values != NULL) {
        strided_set(field, cell, level, isnan(value) ? missing : value);
    }
}

void basis_to_cartesian(const ekman_basis *basis, struct basis_arrays arrays)
{
    const int levels = arrays.components[0].levels;
#pragma omp parallel for collapse(2)                                                               \
    num_threads(runtime_threads_for(basis->runtime, 4 * (int64_t)basis->count * levels))
    for (int level = 0; level < levels; level++) {
        for (int32_t cell = 0; cell < basis->count; cell++) {
            const double u = get(&arrays.components[0], arrays.missing, cell, level);
            const double v = get(&arrays.components[1], arrays.missing, cell, level);
            const vector sum = vector_add(vector_scale(u, basis->frames[cell].east),
                                          vector_scale(v, basis->frames[cell].north));
            set(&arrays.xyz, arrays.xyz_missing, cell, 3 * level, sum.x);
            set(&arrays.xyz, arrays.xyz_missing, cell, 3 * level + 1, sum.y);
            set(&arrays.xyz, arrays.xyz_missing, cell, 3 * level + 2, sum.z);
        }
    }
}

void basis_from_cartesian(const ekman_basis *basis, struct basis_arrays arrays)
{
    const int levels = arrays.components[0].levels;
#pragma omp parallel for collapse(2)                                                               \
    num_threads(runtime_threads_for(basis->runtime, 4 * (int64_t)basis->count * levels))
    for (int level = 0; level < levels; level++) {
        for (int32_t cell = 0; cell < basis->count; cell++) {
            const struct frame *frame = &basis->frames[cell];
            const vector sum = {get(&arrays.xyz, arrays.xyz_missing, cell, 3 * level),
                                get(&arrays.xyz, arrays.xyz_missing, cell, 3 * level + 1),
                                get(&arrays.xyz, arrays.xyz_missing, cell, 3 * level + 2)};
            set(&arrays.components[0], arrays.missing, cell, level, vector_dot(sum, frame->east));
            set(&arrays.components[1], arrays.missing, cell, level, vector_dot(sum, frame->north));
        }
    }
}

static ekman_status convert_for_caller(void (*convert)(const ekman_basis *, struct basis_arrays),
                                       const ekman_basis *basis, ekman_type type, int levels,
                                       ekman_layout layout, double missing, const void *u,
                                       const void *v, const void *xyz)
{
    if (basis == NULL) {
        return EKMAN_ERROR_ARGUMENT;
    }
    if ((unsigned)type > EKMAN_DOUBLE || (unsigned)layout > EKMAN_LEVELS_FASTEST || levels < 1 ||
        levels > INT32_MAX / 3 || (basis->count > 0 && (xyz == NULL || (u == NULL && v == NULL)))) {
        return FAIL(runtime_local_fault(basis->runtime), EKMAN_ERROR_ARGUMENT,
                    "converting vectors needs a type, a layout, levels, and arrays on both sides");
    }
    convert(basis,
            (struct basis_arrays){{strided_array_of(u, type, levels, layout, basis->count),
                                   strided_array_of(v, type, levels, layout, basis->count)},
                                  missing,
                                  strided_array_of(xyz, type, 3 * levels, layout, basis->count),
                                  missing});
    return EKMAN_OK;
}

ekman_status ekman_basis_to_cartesian(const ekman_basis *basis, ekman_type type, int levels,
                                      ekman_layout layout, double missing, const void *u,
                                      const void *v, void *xyz)
{
    return convert_for_caller(basis_to_cartesian, basis, type, levels, layout, missing, u, v, xyz);
}

ekman_status ekman_basis_from_cartesian(const ekman_basis *basis, ekman_type type, int levels,
                                        ekman_layout layout, double missing, const void *xyz,
                                        void *u, void *v)
{
    return convert_for_caller(basis_from_cartesian, basis, type, levels, layout, missing, u, v,
                              xyz);
}

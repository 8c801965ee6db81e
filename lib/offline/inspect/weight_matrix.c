/* Reading a weight file without the grids that it was made for. */
#include "offline/inspect/weight_matrix.h"

#include "comm/collective.h"
#include "grid/create/crs.h"

enum {
    VALUES_AT_ONCE = 1 << 17
};

/* What a check keeps for a cell: its description, its sums and the analytic fields. */
static const double BYTES_PER_CELL = 128;

static ekman_status infer_size(struct weight_matrix *map, int side)
{
    ekman_runtime *runtime = map->runtime;
    const struct variable *variable =
        dataset_variable(map->file.dataset, NULL, map->file.layout->links.indices[side]);
    if (variable == NULL || variable->rank != 1) {
        return FAIL(&runtime->fault, EKMAN_ERROR_INPUT, "%s is absent, or has the wrong shape",
                    map->file.layout->links.indices[side]);
    }
    const int64_t total = variable->dimensions[0]->length;
    const int64_t end = numbers_part_start(total, runtime->rank + 1, runtime->size);

    double largest = 1;
    double *indices;
    TRY(ALLOCATE(runtime->scratch, indices, VALUES_AT_ONCE));
    for (int64_t first = numbers_part_start(total, runtime->rank, runtime->size); first < end;
         first += VALUES_AT_ONCE) {
        const struct run part = {first, (int32_t)MIN(end - first, VALUES_AT_ONCE), 0};
        TRY(reader_read_range(variable, part, indices));
        for (int32_t i = 0; i < part.count; i++) {
            largest = fmax(largest, indices[i]);
        }
    }
    arena_free(indices);
    TRY(collective_max_real(runtime, &largest, 1));
    map->file.sizes[side] = (int64_t)fmin(largest, (double)DISTRIBUTION_MAX_CELLS);
    map->sizes_inferred = true;
    return EKMAN_OK;
}

ekman_status weight_matrix_open(ekman_runtime *runtime, const char *path, struct weight_matrix *map)
{
    *map = (struct weight_matrix){.runtime = runtime};
    TRY(weight_file_open(runtime, runtime->scratch, path, &map->file));
    for (int side = 0; side < 2; side++) {
        if (map->file.sizes[side] < 0) {
            TRY(infer_size(map, side));
        }
    }
    return EKMAN_OK;
}

static double degrees_per_unit(const struct variable *variable)
{
    return crs_is_radians(variable_text(variable, "units")) ? TRIG_DEGREES : 1;
}

static bool holds_corners(const struct variable *variable, int64_t size)
{
    return variable != NULL && variable->rank == 2 && variable->dimensions[0]->length == size &&
           variable->dimensions[1]->length > 0 && variable->dimensions[1]->length <= VALUES_AT_ONCE;
}

static ekman_status read_radii(const struct weight_matrix *map, const struct flat_names *names,
                               struct arena *scratch, const struct matrix_side *side)
{
    const struct variable *lon = dataset_variable(map->file.dataset, NULL, names->corner_lon);
    const struct variable *lat = dataset_variable(map->file.dataset, NULL, names->corner_lat);
    const int64_t size = side->cells->global_size;
    if (!holds_corners(lon, size) || !holds_corners(lat, size) ||
        lon->dimensions[1]->length != lat->dimensions[1]->length) {
        return EKMAN_OK;
    }

    const int32_t width = (int32_t)lon->dimensions[1]->length;
    const struct run block = distribution_block(side->cells);
    const double scales[] = {degrees_per_unit(lon), degrees_per_unit(lat)};
    double *lons;
    double *lats;
    TRY(ALLOCATE(scratch, lons, VALUES_AT_ONCE));
    TRY(ALLOCATE(scratch, lats, VALUES_AT_ONCE));
    for (int32_t done = 0; done < block.count;) {
        const struct run part = {block.first + done,
                                 MIN(block.count - done, VALUES_AT_ONCE / width), 0};
        TRY(reader_read_range(lon, part, lons));
        TRY(reader_read_range(lat, part, lats));
        for (int32_t i = 0; i < part.count * width; i++) {
            struct disc *disc = &side->discs[done + i / width];
            if (mesh_is_position(scales[0] * lons[i], scales[1] * lats[i])) {
                const vector corner = trig_point(scales[0] * lons[i], scales[1] * lats[i]);
                disc->radius = fmax(disc->radius, vector_distance(corner, disc->centre));
            }
        }
        done += part.count;
    }
    return EKMAN_OK;
}

/* The spacing is the diagonal of the centres' bounding box over the cells of the shorter side. */
static ekman_status estimate_spacing(const struct weight_matrix *map,
                                     const struct flat_names *names, struct arena *scratch,
                                     struct matrix_side *side)
{
    double box[] = {-1, -1, -1, -1, -1, -1};
    for (int32_t cell = 0; cell < side->cells->count; cell++) {
        const vector centre = side->discs[cell].centre;
        const double reach[] = {centre.x, centre.y, centre.z, -centre.x, -centre.y, -centre.z};
        for (size_t k = 0; k < COUNT_OF(box); k++) {
            box[k] = fmax(box[k], reach[k]);
        }
    }
    TRY(collective_max_real(map->runtime, box, COUNT_OF(box)));

    double across = sqrt((double)side->cells->global_size);
    const struct variable *dims = dataset_variable(map->file.dataset, NULL, names->dims);
    if (dims != NULL && dims->rank == 1 && dims->dimensions[0]->length == 2) {
        const double *lengths;
        TRY(reader_read_all(dims, scratch, &lengths));
        const double shorter = fmin(lengths[0], lengths[1]);
        across = shorter > 1 ? shorter : across;
    }
    const vector diagonal = {box[0] + box[3], box[1] + box[4], box[2] + box[5]};
    side->extent = vector_length(diagonal);
    side->spacing = side->extent / across;
    return EKMAN_OK;
}

static ekman_status read_discs(const struct weight_matrix *map, const struct flat_names *names,
                               struct matrix_side *side)
{
    struct arena *scratch;
    double *lon;
    double *lat;
    TRY(arena_create(map->runtime->scratch, &scratch));
    TRY(weight_file_cells(&map->file, names->centre_lon, side->cells, scratch, &lon));
    TRY(weight_file_cells(&map->file, names->centre_lat, side->cells, scratch, &lat));
    if (lon != NULL && lat != NULL) {
        TRY(ALLOCATE_ZEROED(map->runtime->scratch, side->discs, side->cells->count));
        for (int32_t cell = 0; cell < side->cells->count; cell++) {
            side->discs[cell].centre = mesh_is_position(lon[cell], lat[cell])
                                           ? trig_point(lon[cell], lat[cell])
                                           : (vector){(double)NAN, (double)NAN, (double)NAN};
        }
        TRY(read_radii(map, names, scratch, side));
        TRY(estimate_spacing(map, names, scratch, side));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

static ekman_status read_side(struct weight_matrix *map, int which)
{
    ekman_runtime *runtime = map->runtime;
    const struct flat_names *names = &map->file.layout->sides[which];
    const int64_t size = map->file.sizes[which];
    struct matrix_side *side = &map->sides[which];
    TRY(arena_check_size(&runtime->fault, BYTES_PER_CELL * (double)size / runtime->size,
                         "a grid so large"));
    TRY(distribution_create_even(runtime, runtime->scratch, size, &side->cells));
    TRY(weight_file_cells(&map->file, names->mask, side->cells, runtime->scratch, &side->mask));
    TRY(weight_file_nonzero_cells(&map->file, names->area, side->cells, runtime->scratch,
                                  &side->areas));
    TRY(weight_file_nonzero_cells(&map->file, names->fraction, side->cells, runtime->scratch,
                                  &side->fractions));
    TRY(weight_file_cells(&map->file, which == WEIGHT_TARGET ? WEIGHT_OWN_DUPLICATES : NULL,
                          side->cells, runtime->scratch, &side->duplicates));
    return read_discs(map, names, side);
}

ekman_status weight_matrix_read(struct weight_matrix *map)
{
    struct arena *scratch = map->runtime->scratch;
    struct weight_grid grids[2];
    for (int side = 0; side < 2; side++) {
        TRY(read_side(map, side));
        grids[side] = (struct weight_grid){.discs = map->sides[side].discs,
                                           .spacing = map->sides[side].spacing};
    }
    TRY(weight_file_links(&map->file, grids, true, scratch, &map->weights, &map->kind));
    return rows_collect(map->weights, map->sides[WEIGHT_TARGET].cells, scratch, &map->rows);
}

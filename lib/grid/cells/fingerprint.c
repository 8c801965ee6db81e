/* Computes the fingerprints that fingerprint.h defines. */
#include "grid/cells/fingerprint.h"

#include "comm/collective.h"

static uint64_t mark_of(int64_t index)
{
    return hash_integer(0, (uint64_t)index);
}

/* The halves are summed separately, because a signed sum must not wrap. */
static ekman_status add_sum_over_ranks(ekman_runtime *runtime, uint64_t mine, uint64_t *fingerprint)
{
    int64_t halves[] = {(int64_t)(mine >> 32), (int64_t)(mine & UINT32_MAX)};
    TRY(collective_add(runtime, halves, 2));
    *fingerprint = hash_integer(*fingerprint, ((uint64_t)halves[0] << 32) + (uint64_t)halves[1]);
    return EKMAN_OK;
}

ekman_status fingerprint_distribution(const ekman_distribution *distribution, uint64_t *fingerprint)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < distribution->readable.count; i++) {
        const struct run run = distribution->readable.items[i];
        sum += mark_of(run_end(run)) - mark_of(run.first);
    }
    *fingerprint = hash_integer(*fingerprint, (uint64_t)distribution->global_size);
    return add_sum_over_ranks(distribution->runtime, sum, fingerprint);
}

uint64_t fingerprint_mask(uint64_t fingerprint, const uint8_t *mask, int64_t size)
{
    uint64_t sum = mark_of(size) - mark_of(0);
    for (int64_t index = 0; index < size && mask != NULL; index++) {
        sum -= mask[index] ? 0 : mark_of(index + 1) - mark_of(index);
    }
    return hash_integer(hash_integer(fingerprint, (uint64_t)size), sum);
}

ekman_status fingerprint_cells(const ekman_distribution *distribution,
                               fingerprint_describer *describe, const void *subject,
                               uint64_t *fingerprint)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < distribution->readable.count; i++) {
        const struct run run = distribution->readable.items[i];
        for (int32_t k = 0; k < run.count; k++) {
            sum += describe(subject, run.value + k, mark_of(run.first + k));
        }
    }
    return add_sum_over_ranks(distribution->runtime, sum, fingerprint);
}

static uint64_t describe_polygon(const void *subject, int32_t position, uint64_t mark)
{
    const ekman_grid *grid = subject;
    double centre[2];
    grid_centre(grid, position, &centre[0], &centre[1]);
    mark = hash_numbers(mark, centre, 2);

    double lon[POLYGON_MAX_CORNERS];
    double lat[POLYGON_MAX_CORNERS];
    grid_corners(grid, position, lon, lat);
    mark = hash_numbers(mark, lon, grid_corner_count(grid));
    return hash_numbers(mark, lat, grid_corner_count(grid));
}

static uint64_t add_axis(uint64_t fingerprint, const struct lonlat_axis *axis)
{
    fingerprint = hash_numbers(fingerprint, axis->centres, axis->count);
    return hash_numbers(fingerprint, axis->bounds, 2 * (int64_t)axis->count);
}

static uint64_t add_zonal(uint64_t fingerprint, const struct zonal *zonal)
{
    fingerprint = add_axis(fingerprint, &zonal->lat);
    if (!zonal_is_reduced(zonal)) {
        return add_axis(fingerprint, &zonal->lon);
    }
    for (int32_t row = 0; row < zonal->lat.count; row++) {
        const double first = zonal_centre_lon(zonal, (struct zonal_cell){row, 0});
        fingerprint = hash_integer(fingerprint, (uint64_t)zonal->row_starts[row]);
        fingerprint = hash_numbers(fingerprint, &first, 1);
    }
    return fingerprint;
}

ekman_status fingerprint_grid(const ekman_grid *grid, uint64_t *fingerprint)
{
    *fingerprint = 0;
    for (int k = 0; k < grid->shape.rank; k++) {
        *fingerprint = hash_integer(*fingerprint, (uint64_t)grid->shape.lengths[k]);
    }
    TRY(fingerprint_distribution(grid->distribution, fingerprint));
    if (grid->zonal == NULL) {
        return fingerprint_cells(grid->distribution, describe_polygon, grid, fingerprint);
    }
    *fingerprint = add_zonal(*fingerprint, grid->zonal);
    return EKMAN_OK;
}

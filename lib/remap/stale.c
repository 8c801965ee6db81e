/* Nothing is stale at a level where all duplicates agree, which one reduction shows. Otherwise the
 * model's own columns are those that leave one constant in all the others. Duplicates that then
 * still differ from their sources, as along a fold, are stale if they hold one constant too. */
#include "remap/stale.h"

#include "comm/collective.h"

enum {
    MAX_HALO_WIDTH = 16,
    FOLD_ROWS = 3, /* at either end of the array, which may fold onto themselves */
    UNKNOWN = -1,
};

/* Duplicates agree within this fraction, as a model may compute each for itself in floats. */
static const double ROUNDING = 1e-4;

/* The extremes of some numbers. The minimum is negated, so one reduction finds both. */
struct range {
    double max;
    double negated_min;
};

static const struct range NO_RANGE = {-HUGE_VAL, -HUGE_VAL};

/* Of the duplicates that differ from their sources. */
struct differences {
    struct range values;
    struct range sources; /* their global indices */
    double has_zero;
    double largest; /* of the differences */
    double scale;   /* the largest magnitude that any source and its duplicate both have */
};

/* The values of the repeated columns: those at the start of a row, and then those at its end. */
struct column_ranges {
    struct range sides[2][MAX_HALO_WIDTH];
};

struct stale_level {
    int first_own;   /* the model's first column, or UNKNOWN */
    double constant; /* that the columns outside the model's hold */
};

/* The arrays of one search. */
struct slices {
    const struct stale_search *search;
    const struct strided_array *values;
    const struct strided_array *fetched;
    double missing;
};

static void include(struct range *range, struct range more)
{
    *range = (struct range){MAX(range->max, more.max), MAX(range->negated_min, more.negated_min)};
}

static struct range range_of(double value)
{
    return (struct range){value, -value};
}

static bool is_constant(struct range range)
{
    return range.max == -range.negated_min;
}

static int64_t row_length(const ekman_grid *grid)
{
    return grid->shape.lengths[grid->shape.rank - 1];
}

static int64_t taker_index(const ekman_grid *grid, size_t i)
{
    return distribution_index(grid->distribution, (int32_t)grid->duplicates.items[i].position);
}

static ekman_status find_halo_width(const ekman_grid *grid, int64_t *width)
{
    *width = grid->zonal != NULL ? grid->zonal->lon.duplicate_count : 0;
    if (grid->zonal != NULL || grid->shape.rank != 2) {
        return EKMAN_OK;
    }
    const int64_t columns = row_length(grid);
    for (size_t i = 0; i < grid->duplicates.count; i++) {
        const int64_t taker = taker_index(grid, i);
        const int64_t giver = grid->duplicates.items[i].index;
        const int64_t row = taker / columns;
        const int64_t repeated = columns - MAX(taker - giver, giver - taker);
        if (giver / columns == row && MIN(row, grid->shape.lengths[0] - 1 - row) >= FOLD_ROWS &&
            repeated <= MAX_HALO_WIDTH) {
            *width = MAX(*width, repeated);
        }
    }
    return collective_max(grid->runtime, width, 1);
}

ekman_status stale_prepare(const ekman_grid *grid, int levels, struct arena *owner,
                           struct stale_search *search)
{
    int64_t width;
    TRY(find_halo_width(grid, &width));
    const bool is_halo = width <= MAX_HALO_WIDTH && 2 * width <= row_length(grid);
    *search = (struct stale_search){grid, is_halo ? (int)width : 0, .doubtful = UNKNOWN};
    TRY(ALLOCATE(owner, search->levels, levels));
    TRY(ALLOCATE(owner, search->differences, levels));
    TRY(ALLOCATE(owner, search->columns, levels));
    return runtime_agree(grid->runtime);
}

static bool is_in_halo(const struct stale_search *search, int level, int64_t index)
{
    const int first = search->levels[level].first_own;
    const int64_t columns = row_length(search->grid);
    return first != UNKNOWN &&
           (index % columns < first || index % columns >= first + columns - search->halo_width);
}

/* A value near 0 may be the small difference of large ones, and then has their rounding. */
static bool are_real(struct differences found)
{
    return found.largest > ROUNDING * found.scale;
}

/* Collective. Leaves out the sources that are known to lie in the halo. */
static ekman_status find_differences(const struct slices *slices, bool *has_any)
{
    const struct stale_search *search = slices->search;
    const ekman_grid *grid = search->grid;
    const int levels = slices->values->levels;
    for (int level = 0; level < levels; level++) {
        struct differences found = {NO_RANGE, NO_RANGE, false, 0, 0};
        for (size_t i = 0; i < grid->duplicates.count; i++) {
            const int32_t position = (int32_t)grid->duplicates.items[i].position;
            const double own = strided_get(slices->values, position, level);
            const double other = strided_get(slices->fetched, (int64_t)i, level);
            if (!kernel_is_valid(own, slices->missing) ||
                !kernel_is_valid(other, slices->missing)) {
                continue;
            }
            found.scale = MAX(found.scale, MIN(fabs(own), fabs(other)));

            /* Signs are not compared, because a fold reverses the components along the grid. */
            const double difference = fabs(fabs(own) - fabs(other));
            if (difference > ROUNDING * fabs(own) && grid_is_source(grid, position) &&
                !is_in_halo(search, level, taker_index(grid, i))) {
                include(&found.values, range_of(other));
                include(&found.sources, range_of((double)taker_index(grid, i)));
                found.has_zero = MAX(found.has_zero, other == 0);
                found.largest = MAX(found.largest, difference);
            }
        }
        search->differences[level] = found;
    }
    TRY(collective_max_real(grid->runtime, (double *)search->differences,
                            levels * (int)(sizeof *search->differences / sizeof(double))));

    *has_any = false;
    for (int level = 0; level < levels; level++) {
        *has_any |= are_real(search->differences[level]);
    }
    return EKMAN_OK;
}

static void include_in_column(const struct slices *slices, int level, int64_t index, double value)
{
    const struct stale_search *search = slices->search;
    const int64_t period = row_length(search->grid) - search->halo_width;
    const int64_t column = index % row_length(search->grid);
    if (column % period < search->halo_width && kernel_is_valid(value, slices->missing)) {
        include(&search->columns[level].sides[column / period][column % period], range_of(value));
    }
}

static ekman_status measure_columns(const struct slices *slices)
{
    const struct stale_search *search = slices->search;
    const ekman_grid *grid = search->grid;
    const int levels = slices->values->levels;
    for (int level = 0; level < levels; level++) {
        for (int k = 0; k < MAX_HALO_WIDTH; k++) {
            search->columns[level].sides[0][k] = search->columns[level].sides[1][k] = NO_RANGE;
        }
        for (size_t i = 0; i < grid->duplicates.count; i++) {
            const struct duplicate duplicate = grid->duplicates.items[i];
            if (grid_is_source(grid, (int32_t)duplicate.position)) {
                include_in_column(slices, level, taker_index(grid, i),
                                  strided_get(slices->values, duplicate.position, level));
                include_in_column(slices, level, duplicate.index,
                                  strided_get(slices->fetched, (int64_t)i, level));
            }
        }
    }
    return collective_max_real(grid->runtime, (double *)search->columns,
                               levels * (int)(sizeof *search->columns / sizeof(double)));
}

/* Collective. If both copies are constants, the halo's is the one that the model has nowhere. */
static ekman_status choose_own_columns(const struct slices *slices, int level)
{
    const struct stale_search *search = slices->search;
    struct stale_level choices[2];
    int count = 0;
    for (int first = 0; first <= search->halo_width && count < 2; first++) {
        struct range halo = NO_RANGE;
        for (int k = 0; k < search->halo_width; k++) {
            include(&halo, search->columns[level].sides[k >= first][k]);
        }
        if (is_constant(halo) && (count == 0 || halo.max != choices[0].constant)) {
            choices[count++] = (struct stale_level){first, halo.max};
        }
    }

    bool occurs[2] = {count < 1, count < 2};
    for (int k = 0; k < 2 && count == 2; k++) {
        TRY(stale_occurs_elsewhere(search->grid, slices->values, level, choices[k].constant,
                                   &occurs[k]));
    }
    if (occurs[0] != occurs[1]) {
        search->levels[level] = choices[occurs[0]];
    }
    return EKMAN_OK;
}

/* A fold's row may hold the halo's constant too, while the model's own cell in the row is real. */
static void drop_halo(struct stale_search *search, int level, const struct strided_array *fetched)
{
    const ekman_grid *grid = search->grid;
    for (size_t i = 0; i < grid->duplicates.count; i++) {
        const int64_t taker = taker_index(grid, i);
        const int64_t giver = grid->duplicates.items[i].index;
        const bool is_stale_taker = is_in_halo(search, level, taker);
        const bool is_stale_fold =
            is_stale_taker && giver / row_length(grid) != taker / row_length(grid) &&
            strided_get(fetched, (int64_t)i, level) == search->levels[level].constant;
        if (is_in_halo(search, level, giver) || is_stale_fold) {
            strided_set(fetched, (int64_t)i, level, (double)NAN);
        }
        search->has_stale_sources |= is_stale_taker;
    }
}

static ekman_status drop_halos(struct stale_search *search, const struct slices *slices)
{
    TRY(measure_columns(slices));
    for (int level = 0; level < slices->values->levels; level++) {
        if (are_real(search->differences[level])) {
            TRY(choose_own_columns(slices, level));
        }
        if (search->levels[level].first_own != UNKNOWN) {
            drop_halo(search, level, slices->fetched);
        }
    }
    return EKMAN_OK;
}

/* A stale constant also lies where the sources are missing, as on land, and must not fill them. One
 * value alone is no constant, unless it is 0. Only rows and columns have halos that go stale. */
static void drop_constant(struct stale_search *search, int level,
                          const struct strided_array *fetched)
{
    const struct differences found = search->differences[level];
    const bool is_settled = grid_shape_is_structured(search->grid->shape) &&
                            is_constant(found.values) &&
                            (found.has_zero != 0 || !is_constant(found.sources));
    if (!is_settled && search->doubtful == UNKNOWN) {
        search->doubtful = (int64_t)-found.sources.negated_min;
    }

    const double constant = found.has_zero != 0 ? 0 : is_settled ? found.values.max : (double)NAN;
    for (size_t i = 0; i < search->grid->duplicates.count && !isnan(constant); i++) {
        const bool is_own_value =
            is_in_halo(search, level, taker_index(search->grid, i)); /* drop_halo has kept it */
        if (strided_get(fetched, (int64_t)i, level) == constant && !is_own_value) {
            strided_set(fetched, (int64_t)i, level, (double)NAN);
        }
    }
}

ekman_status stale_drop_duplicates(struct stale_search *search, const struct strided_array *values,
                                   double missing, const struct strided_array *fetched)
{
    const struct slices slices = {search, values, fetched, missing};
    search->has_stale_sources = false;
    search->doubtful = UNKNOWN;
    for (int level = 0; level < values->levels; level++) {
        search->levels[level].first_own = UNKNOWN;
    }

    bool has_differences;
    TRY(find_differences(&slices, &has_differences));
    if (has_differences && search->halo_width > 0) {
        TRY(drop_halos(search, &slices));
        TRY(find_differences(&slices, &has_differences));
    }
    for (int level = 0; level < values->levels; level++) {
        if (are_real(search->differences[level])) {
            drop_constant(search, level, fetched);
        }
    }
    return EKMAN_OK;
}

void stale_drop_sources(const struct stale_search *search, const struct strided_array *values,
                        double missing)
{
    const ekman_grid *grid = search->grid;
    for (int level = 0; level < values->levels && search->has_stale_sources; level++) {
        for (size_t i = 0; i < grid->duplicates.count; i++) {
            if (is_in_halo(search, level, taker_index(grid, i))) {
                strided_set(values, grid->duplicates.items[i].position, level, missing);
            }
        }
    }
}

ekman_status stale_occurs_elsewhere(const ekman_grid *grid, const struct strided_array *values,
                                    int level, double value, bool *occurs)
{
    bool *has_duplicate;
    TRY(ALLOCATE_ZEROED(grid->runtime->scratch, has_duplicate, grid->distribution->count));
    for (size_t i = 0; i < grid->duplicates.count; i++) {
        has_duplicate[grid->duplicates.items[i].position] = true;
    }
    int64_t found = false;
    for (int32_t cell = 0; cell < grid->distribution->count && !found; cell++) {
        found = strided_get(values, cell, level) == value && !has_duplicate[cell] &&
                grid_is_source(grid, cell);
    }
    arena_free(has_duplicate);
    TRY(collective_max(grid->runtime, &found, 1));
    *occurs = found;
    return EKMAN_OK;
}

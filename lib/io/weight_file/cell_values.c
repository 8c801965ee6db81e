/* Reading the variables of a weight file that have one value for each cell. */
#include "comm/collective.h"
#include "grid/create/crs.h"
#include "io/weight_file/weight_file.h"
#include "plan/exchange.h"

static ekman_status read_block(const struct variable *variable, const ekman_distribution *block,
                               double *values)
{
    const struct run cells = distribution_block(block);
    TRY(reader_read_range(variable, cells, values));
    const bool in_radians = crs_is_radians(variable_text(variable, "units"));
    for (int32_t i = 0; i < cells.count && in_radians; i++) {
        values[i] *= TRIG_DEGREES;
    }
    return EKMAN_OK;
}

ekman_status weight_file_cells(const struct weight_file *file, const char *name,
                               const ekman_distribution *distribution, struct arena *arena,
                               double **values)
{
    ekman_runtime *runtime = distribution->runtime;
    const struct variable *variable = dataset_variable(file->dataset, NULL, name);
    *values = NULL;
    if (variable == NULL || variable->rank != 1 ||
        variable->dimensions[0]->length != distribution->global_size) {
        return EKMAN_OK;
    }
    TRY(ALLOCATE(arena, *values, distribution->count));
    int64_t max_runs = (int64_t)distribution->order.count;
    TRY(collective_max(runtime, &max_runs, 1));
    if (max_runs <= 1) {
        return read_block(variable, distribution, *values);
    }

    struct arena *scratch;
    ekman_distribution *block;
    ekman_plan *plan;
    double *read;
    TRY(arena_create(runtime->scratch, &scratch));
    TRY(distribution_create_even(runtime, scratch, distribution->global_size, &block));
    TRY(ALLOCATE(scratch, read, block->count));
    TRY(read_block(variable, block, read));
    TRY(plan_create_copy(block, &distribution->order, distribution->count, scratch, &plan));
    TRY(exchange_once(plan, EKMAN_DOUBLE, 1, EKMAN_LEVELS_SLOWEST, read, *values));
    arena_destroy(scratch);
    return EKMAN_OK;
}

ekman_status weight_file_nonzero_cells(const struct weight_file *file, const char *name,
                                       const ekman_distribution *distribution, struct arena *arena,
                                       double **values)
{
    int64_t is_given = 0;
    TRY(weight_file_cells(file, name, distribution, arena, values));
    for (int32_t cell = 0; cell < distribution->count && *values != NULL; cell++) {
        is_given |= (*values)[cell] > 0;
    }
    TRY(collective_max(distribution->runtime, &is_given, 1));
    *values = is_given ? *values : NULL;
    return EKMAN_OK;
}

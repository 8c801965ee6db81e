/* Reads the grids that an input's variables lie on, and checks them against its own coordinates. */
#include "comm/collective.h"
#include "offline/common/inventory.h"

ekman_status inventory_compare_with_own(const ekman_job *job, const struct inventory *inventory,
                                        const struct input_variable *item)
{
    bool ambiguous = false;
    const struct file_grid *own = file_grids_of(&inventory->grids, item->variable, &ambiguous);
    const ekman_grid *grid = item->source->grid;
    const struct file_grid *given = item->source->described;
    if (own == NULL || own->is_nominal ||
        (given != NULL && given->dataset == own->dataset &&
         (given == own || given->only_by_name))) {
        return EKMAN_OK;
    }

    /* The two ends and a cell between them show a flip, a shift or a swap. */
    const int64_t last = grid->distribution->global_size - 1;
    int64_t samples[] = {0, last / 3, last};
    if (grid->part_size > 0 && grid->distribution->count > 0) {
        samples[0] = distribution_index(grid->distribution, 0);
        samples[2] = distribution_index(grid->distribution, grid->distribution->count - 1);
    }
    int64_t elsewhere = 0;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        const int32_t position =
            runs_position(&grid->distribution->by_index.owners, samples[i], &(size_t){0});
        if (position < 0) {
            continue;
        }
        double lon[2];
        double lat[2];
        grid_centre(grid, position, &lon[0], &lat[0]);
        TRY(file_grid_centre(own, samples[i], &lon[1], &lat[1]));
        elsewhere += mesh_is_position(lon[0], lat[0]) && mesh_is_position(lon[1], lat[1]) &&
                     vector_distance(trig_point(lon[0], lat[0]), trig_point(lon[1], lat[1])) >
                         MAX(sqrt(grid_area(grid, position)) / 4, 1e-5);
    }
    TRY(collective_add(job->runtime, &elsewhere, 1));
    if (elsewhere > 0) {
        job_log(job, EKMAN_EVENT_WARNING,
                "%s puts the cells of %s elsewhere than its own coordinates do; is it flipped or "
                "shifted?",
                job->options[OPTION_FROM], item->variable->path);
    }
    return EKMAN_OK;
}

ekman_status inventory_read_grid(const ekman_job *job, struct source_grid *source)
{
    if (source->grid != NULL) {
        return EKMAN_OK;
    }
    struct file_grid described = *source->described;
    described.record = source->record;
    described.region = source->region;
    TRY(file_grid_find_movement(&described, &source->time));
    TRY(file_grid_read(&described, job->options[OPTION_CRS], job->runtime->scratch, &source->grid));
    if (source->record == 0) {
        job_log_caveat(job, &described);
    }
    if (source->record == 0 && source->grid->flaw != NULL) {
        job_log(job, EKMAN_EVENT_WARNING, "the source's cells have %s", source->grid->flaw);
    }
    return EKMAN_OK;
}

/* A grid can be done without if the user named none of its fields, and others remain. */
static bool is_dispensable(const struct inventory *inventory, const struct source_grid *source)
{
    bool is_named = false;
    bool others_remain = false;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        is_named |= item->action == ACTION_REGRID && item->source == source && item->named;
        others_remain |= item->action == ACTION_REGRID && item->source != source;
    }
    return others_remain && !is_named;
}

static ekman_status read_or_skip(const ekman_job *job, const struct inventory *inventory,
                                 struct source_grid *source)
{
    struct fault failure;
    TRY(file_grid_set_aside(job->runtime, inventory_read_grid(job, source), &failure));
    if (failure.status == EKMAN_OK) {
        return EKMAN_OK;
    }
    char *reason = NULL;
    TRY(text_append(inventory->dataset->memory, &reason, "its grid %s is unusable: %s",
                    source->described->name, failure.message));
    source->grid = NULL;
    source->time = NULL;
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->items[i].action == ACTION_REGRID && inventory->items[i].source == source) {
            inventory->items[i].action = ACTION_SKIP;
            inventory->items[i].reason = reason;
        }
    }
    return EKMAN_OK;
}

ekman_status inventory_read_grids(const ekman_job *job, const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++) {
        struct source_grid *source = inventory->items[i].source;
        if (inventory->items[i].action != ACTION_REGRID || source->grid != NULL) {
            continue;
        }
        if (is_dispensable(inventory, source)) {
            TRY(read_or_skip(job, inventory, source));
        } else {
            TRY(inventory_read_grid(job, source));
        }
    }
    return EKMAN_OK;
}

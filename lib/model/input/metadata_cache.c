/* Opening input files, and reading each of their grids once. */
#include "model/input/metadata_cache.h"

#include <string.h>

#include "model/files/paths.h"

static ekman_status list_grids(struct input_survey *survey, const struct dataset *dataset,
                               file_grid_list *grids)
{
    for (size_t i = 0; i < survey->files.count; i++) {
        if (survey->files.items[i].dataset == dataset) {
            *grids = survey->files.items[i].grids;
            return EKMAN_OK;
        }
    }
    TRY(file_grids_find(dataset, grids));
    return LIST_ADD(survey->memory, survey->files, (struct surveyed_file){dataset, *grids});
}

ekman_status survey_variable(struct input_survey *survey, const struct input *input, int64_t split,
                             struct fitting *fitting)
{
    char *path;
    file_grid_list grids;
    bool ambiguous;
    *fitting = (struct fitting){0};
    TRY(paths_make(survey->memory, &input->series, split, &path));
    TRY(shelf_take_variable(survey->shelf, path, input->name, survey->memory, &fitting->variable));
    TRY(list_grids(survey, fitting->variable->dataset, &grids));
    fitting->grid = input->copies ? NULL : file_grids_of(&grids, fitting->variable, &ambiguous);
    if (fitting->grid != NULL && fitting->grid->on_map) {
        fitting->crs = config_text(input->series.file, "crs");
    }
    return runtime_agree(survey->graph->runtime);
}

static void let_go(void *arena)
{
    arena_destroy(arena);
}

static ekman_status read_grid(struct input_survey *survey, struct surveyed_grid *found)
{
    const struct file_grid *described = found->described;
    TRY(file_grid_find_movement(described, &found->time));

    /* It goes with the survey, unless something keeps it. */
    TRY(file_grid_read(described, found->crs, survey->memory, &found->grid));
    arena_adopt(survey->graph->memory, found->grid->memory);
    return arena_defer(survey->memory, let_go, found->grid->memory);
}

static bool is_surveyed_for(const struct surveyed_grid *grid, const struct fitting *fitting)
{
    return grid->described == fitting->grid &&
           strcmp(grid->crs != NULL ? grid->crs : "", fitting->crs != NULL ? fitting->crs : "") ==
               0;
}

ekman_status survey_grid(struct input_survey *survey, const struct fitting *fitting,
                         const struct surveyed_grid **grid)
{
    for (size_t i = 0; i < survey->grids.count; i++) {
        *grid = survey->grids.items[i];
        if (is_surveyed_for(*grid, fitting)) {
            return EKMAN_OK;
        }
    }
    ekman_runtime *runtime = survey->graph->runtime;
    struct surveyed_grid *found;
    TRY(ALLOCATE(survey->memory, found, 1));
    *found = (struct surveyed_grid){.described = fitting->grid, .crs = fitting->crs};
    *grid = found;
    TRY(LIST_ADD(survey->memory, survey->grids, found));
    TRY(runtime_agree(runtime));

    (void)read_grid(survey, found);
    if (runtime_agree(runtime) == EKMAN_ERROR_INPUT && fitting->crs == NULL) {
        *found = (struct surveyed_grid){.described = fitting->grid, .fault = runtime->fault};
        runtime_enter(runtime);
    }
    return runtime->fault.status;
}

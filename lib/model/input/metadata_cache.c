/* Opens input files, and reads each of their grids once. */
#include "model/input/metadata_cache.h"

#include <string.h>

#include "model/files/paths.h"

static ekman_status list_grids(struct metadata_cache *metadata, const struct dataset *dataset,
                               file_grid_list *grids)
{
    for (size_t i = 0; i < metadata->files.count; i++) {
        if (metadata->files.items[i].dataset == dataset) {
            *grids = metadata->files.items[i].grids;
            return EKMAN_OK;
        }
    }
    TRY(file_grids_find(dataset, grids));
    return LIST_ADD(metadata->memory, metadata->files, (struct cached_file){dataset, *grids});
}

ekman_status metadata_cache_variable(struct metadata_cache *metadata, const struct input *input,
                                     int64_t split, struct dimension_match *match)
{
    char *path;
    file_grid_list grids;
    bool ambiguous;
    *match = (struct dimension_match){0};
    TRY(paths_make(metadata->memory, &input->series, split, &path));
    TRY(dataset_cache_open_variable(metadata->datasets, path, input->name, metadata->memory,
                                    &match->variable));
    TRY(list_grids(metadata, match->variable->dataset, &grids));
    match->grid = input->copies ? NULL : file_grids_of(&grids, match->variable, &ambiguous);
    if (match->grid != NULL && match->grid->on_map) {
        match->crs = config_text(input->series.file, "crs");
    }
    return runtime_agree(metadata->graph->runtime);
}

static void destroy_arena(void *arena)
{
    arena_destroy(arena);
}

static ekman_status read_grid(struct metadata_cache *metadata, struct cached_grid *found)
{
    struct file_grid described = *found->described;
    described.region = found->region;
    TRY(file_grid_find_movement(&described, &found->time));

    /* The grid is destroyed with the cache, unless another arena keeps it. */
    TRY(file_grid_read(&described, found->crs, metadata->memory, &found->grid));
    if (found->grid->flaw != NULL) {
        TRY(text_add_line(metadata->memory, &metadata->warnings, "the cells of %s have %s",
                          described.dataset->path, found->grid->flaw));
    }
    arena_adopt(metadata->graph->memory, found->grid->memory);
    return arena_defer(metadata->memory, destroy_arena, found->grid->memory);
}

static bool is_grid_of(const struct cached_grid *grid, const struct dimension_match *match,
                       struct region_request region)
{
    return grid->described == match->grid && grid->region.target == region.target &&
           grid->region.by_centres == region.by_centres &&
           strcmp(grid->crs != NULL ? grid->crs : "", match->crs != NULL ? match->crs : "") == 0;
}

ekman_status metadata_cache_region(struct metadata_cache *metadata,
                                   const struct dimension_match *match,
                                   struct region_request region, const struct cached_grid **grid)
{
    for (size_t i = 0; i < metadata->grids.count; i++) {
        *grid = metadata->grids.items[i];
        if (is_grid_of(*grid, match, region)) {
            return EKMAN_OK;
        }
    }
    ekman_runtime *runtime = metadata->graph->runtime;
    struct cached_grid *found;
    TRY(ALLOCATE(metadata->memory, found, 1));
    *found = (struct cached_grid){.described = match->grid, .crs = match->crs, .region = region};
    *grid = found;
    TRY(LIST_ADD(metadata->memory, metadata->grids, found));
    TRY(runtime_agree(runtime));

    struct fault failure = {0};
    if (match->crs != NULL) {
        TRY(read_grid(metadata, found));
    } else {
        TRY(file_grid_set_aside(runtime, read_grid(metadata, found), &failure));
    }
    if (failure.status != EKMAN_OK) {
        *found = (struct cached_grid){.described = match->grid, .region = region, .fault = failure};
    } else if (match->grid->caveat != NULL) {
        TRY(text_add_line(metadata->memory, &metadata->warnings, "%s: %s",
                          match->grid->dataset->path, match->grid->caveat));
    }
    return EKMAN_OK;
}

ekman_status metadata_cache_grid(struct metadata_cache *metadata,
                                 const struct dimension_match *match,
                                 const struct cached_grid **grid)
{
    return metadata_cache_region(metadata, match, (struct region_request){0}, grid);
}

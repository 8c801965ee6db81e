/* Finds the variables that name a target's points, and copies them. */
#include "offline/regrid/stations.h"

#include <fnmatch.h>
#include <string.h>

#include "io/cf/open_grid.h"
#include "io/write/copy_through.h"

static bool identifies_points(const struct variable *variable, const struct dimension *points)
{
    static const char *const IDS[] = {"id",      "ids",      "*_id",      "*_ids", "*_number",
                                      "station", "stations", "stationid", "stnid", "wmo*"};
    const int rank = variable->type == NC_FILE_CHAR && variable->rank == 2 ? 2 : 1;
    if (variable->rank != rank || variable->dimensions[0] != points ||
        variable->dimensions[rank - 1]->length == 0 || !copy_through_supports(variable->type)) {
        return false;
    }
    return !variable_is_numeric(variable) ||
           text_is_one_of(variable_text(variable, "cf_role"),
                          "timeseries_id profile_id trajectory_id") ||
           text_is_one_of(variable_text(variable, "standard_name"), "platform_id station_wmo_id") ||
           (variable_is_integer(variable) &&
            (variable == points->coordinate ||
             text_matches_any(variable->name, IDS, COUNT_OF(IDS), FNM_CASEFOLD)));
}

static bool names_other_variables(const void *context, const char *name)
{
    (void)context;
    return text_is_one_of(name,
                          "coordinates grid_mapping bounds ancillary_variables mesh location");
}

/* The new variable's names are added to `taken`. */
static ekman_status copy_names(const struct variable *variable, const struct nc_file *output,
                               word_list *taken, struct coordinates *coordinates)
{
    const char *name = grid_write_unused_name(output, taken, variable->name, "");
    int dimensions[] = {coordinates->dimensions[0], -1};
    TRY(LIST_ADD(output->memory, *taken, name));
    if (variable->rank == 2) {
        const char *length = grid_write_unused_name(output, taken, name, "_strlen");
        TRY(LIST_ADD(output->memory, *taken, length));
        dimensions[1] =
            nc_file_dimension(output, coordinates->group, length, variable->dimensions[1]->length);
    }

    const struct copy_through copy = {.from = variable->dataset, .to = output};
    const struct nc_file_item item = nc_file_variable(output, coordinates->group, name,
                                                      variable->type, variable->rank, dimensions);
    copy_through_attributes(&copy, variable->group, variable, item, names_other_variables, NULL);
    TRY(copy_through_values(&copy, variable, item));

    char *auxiliary = NULL;
    TRY(text_append(output->memory, &auxiliary, "%s %s", coordinates->auxiliary, name));
    coordinates->auxiliary = auxiliary;
    return EKMAN_OK;
}

static ekman_status copy_all_names(const struct grid_origin *origin, const struct nc_file *output,
                                   const word_list *taken, struct coordinates *coordinates)
{
    const struct dataset *dataset = origin->dataset;
    const struct file_grid *described;
    TRY(file_grids_choose(dataset, &origin->grids, origin->choice, &described));
    if (described->horizontal.rank != 1 ||
        described->horizontal.dimensions[0]->length != grid_shape_size(described->shape)) {
        return EKMAN_OK;
    }

    word_list in_use = {0};
    TRY(text_split(output->memory, coordinates->auxiliary, " ", &in_use));
    for (size_t i = 0; i < taken->count; i++) {
        TRY(LIST_ADD(output->memory, in_use, taken->items[i]));
    }
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        if (identifies_points(variable, described->horizontal.dimensions[0]) &&
            variable != described->variables[ROLE_LON] &&
            variable != described->variables[ROLE_LAT]) {
            TRY(copy_names(variable, output, &in_use, coordinates));
        }
    }
    return EKMAN_OK;
}

ekman_status stations_write_names(const ekman_job *job, const ekman_grid *target,
                                  const struct nc_file *output, const word_list *taken,
                                  struct coordinates *coordinates)
{
    if (target->shape.rank != 1 || grid_corner_count(target) > 0) {
        return EKMAN_OK;
    }
    struct arena *scratch;
    struct grid_origin origin;
    TRY(arena_create(job->runtime->scratch, &scratch));
    TRY(open_grid(job->runtime, scratch, job->options[OPTION_TO], &origin));
    if (origin.dataset != NULL) {
        TRY(copy_all_names(&origin, output, taken, coordinates));
    }
    arena_destroy(scratch);
    return EKMAN_OK;
}

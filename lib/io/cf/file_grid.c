/* Choosing among the grids of a file, and reading one. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "io/cf/file_grid_readers.h"

/* Scores how well a grid suits a variable. The score is 0 if the variable does not lie on it. */
static int suitability(const struct file_grid *grid, const struct variable *variable)
{
    if (grid->only_by_name ||
        horizontal_count_in(&grid->horizontal, variable) != grid->horizontal.rank) {
        return 0;
    }
    const struct variable *lon = grid->variables[ROLE_LON];
    const bool is_named = variable_lists(variable, "coordinates", lon) ||
                          variable_lists(variable, "associate", lon) || variable == lon ||
                          variable == grid->variables[ROLE_LAT];
    return (is_named ? 100 : 0) + 2 * grid->horizontal.rank + !grid->secondary;
}

const struct file_grid *file_grids_of(const file_grid_list *grids, const struct variable *variable,
                                      bool *ambiguous)
{
    const struct file_grid *best = NULL;
    int highest = 0;
    *ambiguous = false;
    for (size_t i = 0; i < grids->count; i++) {
        const int score = suitability(&grids->items[i], variable);
        if (score > 0 && score >= highest) {
            *ambiguous = score == highest;
            best = &grids->items[i];
            highest = score;
        }
    }
    return *ambiguous ? NULL : best;
}

ekman_status file_grids_report_none(const struct dataset *dataset, const char *remedy)
{
    const char *uuid = attributes_text(dataset_attributes(dataset), "uuidOfHGrid");
    const char *kind = NULL;
    const char *absent = NULL;
    for (size_t i = 0; i < dataset->variables.count && absent == NULL; i++) {
        static const char *const REFERENCES[] = {"mesh", "grid_mapping"};
        for (size_t k = 0; k < COUNT_OF(REFERENCES) && absent == NULL; k++) {
            const struct variable *variable = &dataset->variables.items[i];
            kind = REFERENCES[k];
            absent =
                variable_named_in(variable, kind) == NULL ? variable_text(variable, kind) : NULL;
        }
    }

    char clue[256] = "";
    if (uuid != NULL) {
        (void)snprintf(clue, sizeof clue, " (it belongs to the ICON grid with the uuid %.60s)",
                       uuid);
    } else if (absent != NULL) {
        (void)snprintf(clue, sizeof clue, " (it names the %s '%.60s', which is not in it)", kind,
                       absent);
    }
    return FAIL(&dataset->runtime->fault, EKMAN_ERROR_INPUT,
                "%s: no longitudes and latitudes describe a grid in this file%s%s", dataset->path,
                clue, remedy);
}

ekman_status file_grids_choose(const struct dataset *dataset, const file_grid_list *grids,
                               const char *name, const struct file_grid **chosen)
{
    if (grids->count == 0) {
        return file_grids_report_none(dataset, "");
    }
    int count = 0;
    char *names = NULL;
    for (size_t i = 0; i < grids->count; i++) {
        const struct file_grid *grid = &grids->items[i];
        TRY(text_append(dataset->memory, &names, "%s%s", i > 0 ? ", " : "", grid->name));
        if (name != NULL ? strcmp(name, grid->name) == 0 : !grid->secondary || grids->count == 1) {
            count++;
            *chosen = grid;
        }
    }
    const struct variable *variable = dataset_variable(dataset, NULL, name);
    if (count == 0 && variable != NULL) {
        bool ambiguous = false;
        *chosen = file_grids_of(grids, variable, &ambiguous);
        count = *chosen != NULL;
    }
    if (count != 1) {
        return FAIL(&dataset->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: choose one of its grids by writing, for example, %s:%s; it has %.400s",
                    dataset->path, dataset->path, grids->items[0].name, names);
    }
    return EKMAN_OK;
}

static bool is_connectivity(const struct file_grid *described, const struct variable *variable)
{
    static const char *const MPAS_AND_ICON[] = {
        "*OnCell",       "*OnEdge",     "*OnVertex",     "indexTo*ID",  "*_of_cell",
        "*_of_edge",     "*_of_vertex", "edge_vertices", "*cell_index", "*edge_index",
        "*vertex_index", "*cell_idx",   "*edge_idx",     "*vert*_idx"};
    static const char *const FESOM[] = {"nod_in_elem2D*",  "nod_part",    "elem_part",
                                        "node_node_links", "triag_nodes", "elem_neighbors"};
    static const char *const EXODUS[] = {"connect*",    "global_id*", "edge_type*",
                                         "el_parent_*", "ebepecnt*",  "elem_*map"};
    const char *name = variable->name;
    return variable_is_integer(variable) &&
           (text_matches_any(name, FESOM, COUNT_OF(FESOM), FNM_CASEFOLD) ||
            (text_is_one_of(described->convention, "MPAS ICON") &&
             text_matches_any(name, MPAS_AND_ICON, COUNT_OF(MPAS_AND_ICON), 0)) ||
            (text_is_one_of(described->convention, "Exodus") &&
             text_matches_any(name, EXODUS, COUNT_OF(EXODUS), 0)));
}

/* A UGRID mesh names its coordinates and its connectivity in attributes. */
static bool is_named_by_mesh(const struct variable *mesh, const struct variable *other)
{
    static const char *const NAMING[] = {"*_connectivity", "*_coordinates"};
    for (size_t i = 0; mesh != NULL && i < mesh->attributes.count; i++) {
        const char *name = mesh->attributes.items[i].name;
        if (text_matches_any(name, NAMING, COUNT_OF(NAMING), 0) &&
            variable_lists(mesh, name, other)) {
            return true;
        }
    }
    return false;
}

static bool has_role(const struct file_grid *described, const struct variable *variable)
{
    for (int role = 0; role < ROLE_KINDS; role++) {
        if (described->variables[role] == variable) {
            return true;
        }
    }
    for (int k = 0; k < described->horizontal.rank; k++) {
        const struct variable *coordinate = described->horizontal.dimensions[k]->coordinate;
        if (variable == coordinate || variable == finder_bounds(coordinate)) {
            return true;
        }
    }
    return variable == finder_bounds(described->variables[ROLE_LON]) ||
           variable == finder_bounds(described->variables[ROLE_LAT]);
}

bool file_grid_is_described_by(const struct file_grid *described, const struct variable *variable)
{
    if (described->only_by_name) {
        return false;
    }
    const char *role = variable_text(variable, "cf_role");
    if (has_role(described, variable) ||
        (role != NULL && (strstr(role, "connectivity") != NULL || strstr(role, "mesh") != NULL))) {
        return true;
    }

    /* Some files repeat the attributes of the grid mapping on each field. */
    const struct hyperslab whole = hyperslab_whole(variable);
    if (variable_text(variable, "grid_mapping_name") != NULL &&
        (!variable_is_numeric(variable) || (variable->rank < 2 && hyperslab_size(&whole) <= 1))) {
        return true;
    }
    return horizontal_count_in(&described->horizontal, variable) > 0 &&
           ((finder_coordinate(variable) != COORDINATE_NONE && finder_is_declared(variable)) ||
            is_connectivity(described, variable) ||
            is_named_by_mesh(described->variables[ROLE_OTHER], variable));
}

bool file_grid_may_have_cells(const struct file_grid *described)
{
    return described->read != file_grid_read_cells ||
           described->variables[ROLE_CORNER_LON] != NULL || described->shape.rank > 1 ||
           !described->secondary;
}

bool file_grid_has_regions(const struct file_grid *described)
{
    return (described->read == file_grid_read_axes ||
            described->read == file_grid_read_projected) &&
           region_suits(described->shape);
}

/* Projected coordinates without units are in metres, but units that are not text are an error. */
static ekman_status check_units(const struct file_grid *described)
{
    static const enum coordinate_role X_ROLES[] = {ROLE_LON, ROLE_NODE_LON};
    for (size_t i = 0; i < COUNT_OF(X_ROLES) && described->on_map; i++) {
        const struct variable *variable = described->variables[X_ROLES[i]];
        const struct attribute *units =
            variable != NULL ? attributes_find(&variable->attributes, "units") : NULL;
        if (units != NULL && units->text == NULL) {
            return FAIL(&described->dataset->runtime->fault, EKMAN_ERROR_INPUT,
                        "%s: the units of %s are not a text", described->dataset->path,
                        variable->path);
        }
    }
    return EKMAN_OK;
}

ekman_status file_grid_set_aside(ekman_runtime *runtime, ekman_status status, struct fault *reason)
{
    *reason = (struct fault){0};
    if (runtime_agree(runtime) == EKMAN_ERROR_INPUT) {
        *reason = runtime->fault;
        runtime_enter(runtime);
        return EKMAN_OK;
    }
    return runtime->fault.status != EKMAN_OK ? runtime->fault.status : status;
}

ekman_status file_grid_read(const struct file_grid *described, const char *crs, struct arena *owner,
                            ekman_grid **grid)
{
    struct file_grid with_crs = *described;
    with_crs.crs = crs;
    if (described->is_unusable) {
        return FAIL(&described->dataset->runtime->fault, EKMAN_ERROR_INPUT, "%s: %s",
                    described->dataset->path, described->caveat);
    }
    TRY(check_units(described));
    return fault_add_context(&described->dataset->runtime->fault,
                             described->read(&with_crs, owner, grid), described->dataset->path);
}

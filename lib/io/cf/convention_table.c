/* Finds the grids of a file by trying each convention. */
#include "io/cf/conventions.h"
#include "io/cf/rivals.h"

/* The more specific conventions come first. */
static const struct {
    const char *name;
    finder_function *find;
} CONVENTIONS[] = {
    {"UGRID", ugrid_find},     {"SCRIP", scrip_find},
    {"ESMF mesh", esmf_find},  {"Exodus", exodus_find},
    {"OASIS", oasis_find},     {"MPAS", mpas_find},
    {"ICON", icon_find},       {"WRF", wrf_find},
    {"ROMS", roms_find},       {"FMS supergrid", supergrid_find},
    {"CF", cf_find_healpix},   {"CF", cf_find_cells},
    {"CF", cf_find_projected}, {"CF", cf_find_reduced},
    {"CF", cf_find_axes},      {"CF", cf_find_zonal_means},
    {"CF", cf_find_gathered},
};

ekman_status file_grids_find(const struct dataset *dataset, file_grid_list *grids)
{
    *grids = (file_grid_list){0};
    struct finder finder = {.dataset = dataset, .grids = grids};
    TRY(finder_list_coordinates(&finder));
    for (size_t i = 0; i < COUNT_OF(CONVENTIONS); i++) {
        finder.convention = CONVENTIONS[i].name;
        finder.earlier = grids->count;
        TRY(fault_add_context(&dataset->runtime->fault, CONVENTIONS[i].find(&finder),
                              dataset->path));
    }
    TRY(masks_find(&finder));
    return fault_add_context(&dataset->runtime->fault, rivals_compare(&finder), dataset->path);
}

/* Finds the masks that a convention names, whatever the coordinates of their grids are called. */
#include <string.h>

#include "base/text.h"
#include "io/cf/conventions.h"

static const char *const STAGGERED[] = {"*_u", "*_v", "*_psi"};

static bool lies_on(const struct variable *mask, const struct file_grid *grid)
{
    return variable_is_numeric(mask) && finder_dimensions(mask).rank == grid->horizontal.rank &&
           horizontal_count_in(&grid->horizontal, mask) == grid->horizontal.rank;
}

/* `ekman grid -o` writes this description. */
static bool is_written_mask(const struct variable *variable)
{
    static const char *const DESCRIPTION[] = {"1 where the cell takes part"};
    return variable_is_integer(variable) &&
           text_matches_any(variable_text(variable, "long_name"), DESCRIPTION, 1, 0);
}

/* Other files use names such as mask_u too, for example for where a wind is significant. The mask
 * of a staggered grid has mask_rho beside it, or the suffix of its grid or of a dimension. */
static bool is_roms_mask(const struct variable *mask, const struct file_grid *grid)
{
    if (!text_is_one_of(mask->name, "mask_rho mask_u mask_v mask_psi")) {
        return false;
    }
    const char *suffix = strrchr(mask->name, '_');
    bool is_roms = dataset_variable(mask->dataset, mask->group, "mask_rho") != NULL ||
                   text_is_one_of(mask->name, "mask_rho") ||
                   text_is_one_of(strrchr(grid->name, '_'), suffix);
    for (int k = 0; k < mask->rank; k++) {
        is_roms |= text_is_one_of(strrchr(mask->dimensions[k]->name, '_'), suffix);
    }
    return is_roms;
}

/* Scores a variable as the mask of a grid. The score is 0 if it is none. Staggered grids may share
 * their dimensions, and the mask that names the grid or has its suffix then wins. */
static int suitability(const struct variable *mask, const struct file_grid *grid)
{
    const bool is_roms = is_roms_mask(mask, grid);
    if (!(is_roms || is_written_mask(mask)) || !lies_on(mask, grid)) {
        return 0;
    }
    const struct variable *lon = grid->variables[ROLE_LON];
    const char *suffix = strrchr(grid->name, '_');
    const bool has_suffix = is_roms && text_is_one_of(suffix, strrchr(mask->name, '_'));
    if (is_roms && !has_suffix && text_is_one_of(suffix, "_rho _u _v _psi")) {
        return 0;
    }
    return 1 + text_is_one_of(mask->name, "mask_rho") + 2 * has_suffix +
           4 * variable_lists(mask, "coordinates", lon);
}

/* Whether the points of a grid lie between those of ROMS's mask_rho. */
static bool lies_between(const struct file_grid *grid, const struct variable *mask_rho)
{
    const struct horizontal rho = finder_dimensions(mask_rho);
    bool fits = rho.rank == 2 && grid->horizontal.rank == 2 && variable_is_numeric(mask_rho);
    bool is_shorter = false;
    for (int k = 0; k < 2 && fits; k++) {
        const struct dimension *own = grid->horizontal.dimensions[k];
        const int64_t fewer = rho.dimensions[k]->length - own->length;
        fits = fewer == 0 ||
               (fewer == 1 && (text_matches_any(own->name, STAGGERED, COUNT_OF(STAGGERED), 0) ||
                               text_matches_any(grid->name, STAGGERED, COUNT_OF(STAGGERED), 0)));
        is_shorter |= fewer == 1;
    }
    return fits && is_shorter;
}

/* In ROMS and CROCO, land holds zeros, so only the mask distinguishes it from sea. */
ekman_status masks_find(struct finder *finder)
{
    const struct dataset *dataset = finder->dataset;
    const struct variable *mask_rho = finder_variable(finder, "mask_rho", "");
    for (size_t g = 0; g < finder->grids->count; g++) {
        struct file_grid *grid = &finder->grids->items[g];
        if (grid->variables[ROLE_MASK] != NULL) {
            continue;
        }
        int highest = 0;
        for (size_t i = 0; i < dataset->variables.count; i++) {
            const int score = suitability(&dataset->variables.items[i], grid);
            if (score > highest) {
                grid->variables[ROLE_MASK] = &dataset->variables.items[i];
                highest = score;
            }
        }
        if (highest == 0 && mask_rho != NULL && lies_between(grid, mask_rho)) {
            grid->variables[ROLE_MASK] = mask_rho;
            grid->mask_is_staggered = true;
        }
    }
    return EKMAN_OK;
}

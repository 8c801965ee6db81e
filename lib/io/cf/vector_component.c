/* Finds the direction of a vector component in its standard name. */
#include "io/cf/vector_component.h"

#include <string.h>

#include "base/text.h"

/* CF's words for the two directions along a grid, and what they become. */
static const char *const ALONG_GRID[][2] = {{"grid_eastward_", "grid_northward_"}, {"x_", "y_"}};
static const char *const GEOGRAPHIC[] = {"eastward_", "northward_"};

/* The components that NEMO, its sea ice, POP, CICE, MOM and CMIP write along the grid's lines. */
static const char MODELS_COMPONENTS[] =
    "vozocrtx vomecrty sozocrtx somecrty sozotaux sometauy vozoeivu vomeeivv iicevelu iicevelv "
    "uoce voce utau vtau uvel vvel ssu ssv uo vo uos vos umo vmo tauuo tauvo siu siv";

/* The components in the files of WRF, metgrid and ROMS, whose grids say that they follow them. */
static const char REGIONAL_COMPONENTS[] = "u v uu vv u10 v10 ubar vbar sustr svstr";

/* Where a word begins in a standard name, or null. */
static const char *find_word(const char *name, const char *word)
{
    for (const char *at = name; at != NULL && (at = strstr(at, word)) != NULL; at++) {
        if (at == name || at[-1] == '_') {
            return at;
        }
    }
    return NULL;
}

static const char *grid_word_in(const struct variable *variable, int component)
{
    for (size_t i = 0; i < COUNT_OF(ALONG_GRID); i++) {
        if (find_word(variable_text(variable, "standard_name"), ALONG_GRID[i][component]) != NULL) {
            return ALONG_GRID[i][component];
        }
    }
    return NULL;
}

static bool says_geographic(const struct variable *variable, int component)
{
    return grid_word_in(variable, component) == NULL &&
           (find_word(variable_text(variable, "standard_name"), GEOGRAPHIC[component]) != NULL ||
            strstr(variable->name, component == 0 ? "eastward" : "northward") != NULL);
}

bool vector_component_is_named(const struct variable *variable, int component)
{
    return grid_word_in(variable, component) != NULL || says_geographic(variable, component);
}

bool vector_component_may_be_rotated(const ekman_grid *grid)
{
    return grid->zonal == NULL && grid_shape_is_structured(grid->shape);
}

bool vector_component_follows_grid(const struct variable *variable,
                                   const struct file_grid *described, const ekman_grid *grid)
{
    const char *standard_name = variable_text(variable, "standard_name");
    if (!vector_component_may_be_rotated(grid) || says_geographic(variable, 0) ||
        says_geographic(variable, 1) || find_word(standard_name, "coordinate") != NULL ||
        find_word(standard_name, "index") != NULL) {
        return false;
    }
    return grid_word_in(variable, 0) != NULL || grid_word_in(variable, 1) != NULL ||
           text_is_one_of(variable->name, MODELS_COMPONENTS) ||
           (described != NULL && described->along_grid &&
            text_is_one_of(variable->name, REGIONAL_COMPONENTS));
}

bool vector_component_directions(const struct variable *first, const struct file_grid *described,
                                 const ekman_grid *grid, ekman_directions *directions)
{
    *directions = EKMAN_EAST_NORTH;
    if (!vector_component_may_be_rotated(grid) || says_geographic(first, 0)) {
        return true;
    }
    if (grid_word_in(first, 0) != NULL || (described != NULL && described->along_grid)) {
        *directions = EKMAN_ALONG_GRID;
    }
    return *directions == EKMAN_ALONG_GRID;
}

ekman_status vector_component_rotated_name(struct arena *arena, const struct variable *variable,
                                           int component, const char **name)
{
    *name = variable_text(variable, "standard_name");
    const char *word = grid_word_in(variable, component);
    if (*name == NULL || word == NULL) {
        return EKMAN_OK;
    }

    /* CF has sea_water_x_velocity, but eastward_sea_water_velocity. */
    const char *at = find_word(*name, word);
    const char *medium = strstr(*name, "sea_");
    const char *front =
        medium != NULL && medium < at && strcmp(at + strlen(word), "velocity") == 0 ? medium : at;
    char *rotated = NULL;
    TRY(text_append(arena, &rotated, "%.*s%s%.*s%s", (int)(front - *name), *name,
                    GEOGRAPHIC[component], (int)(at - front), front, at + strlen(word)));
    *name = rotated;
    return EKMAN_OK;
}

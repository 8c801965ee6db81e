/* Finds the gathered variables of a dataset, and gives them their full dimensions. */
#include "io/read/gathering.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

typedef LIST(const struct dimension *) dimension_list;

/* Looks in the group of the list, and then in the groups around it. */
static const struct dimension *find_dimension(const struct variable *list, const char *name)
{
    const struct dataset *dataset = list->dataset;
    for (const struct group *group = list->group; group != NULL; group = group->parent) {
        for (size_t i = 0; i < dataset->dimensions.count; i++) {
            const struct dimension *dimension = dataset->dimensions.items[i];
            if (dimension->group == group && strcmp(dimension->name, name) == 0) {
                return dimension;
            }
        }
    }
    return NULL;
}

/* Leaves `full` empty unless the file has every dimension that the list names. */
static ekman_status list_dimensions(const struct variable *list, dimension_list *full)
{
    struct arena *memory = list->dataset->memory;
    word_list names = {0};
    TRY(text_split(memory, variable_text(list, "compress"), " ,", &names));
    for (size_t i = 0; i < names.count; i++) {
        const struct dimension *dimension = find_dimension(list, names.items[i]);
        if (dimension == NULL || dimension == list->dimensions[0]) {
            full->count = 0;
            return EKMAN_OK;
        }
        TRY(LIST_ADD(memory, *full, dimension));
    }
    return EKMAN_OK;
}

static bool has_any(const struct variable *variable, const dimension_list *dimensions)
{
    bool has = false;
    for (size_t k = 0; k < dimensions->count; k++) {
        has |= variable_position(variable, dimensions->items[k]) >= 0;
    }
    return has;
}

/* If only the entries of the list have latitudes, they are a list of points in their own right. */
static bool stands_alone(const struct variable *list, const dimension_list *full)
{
    const struct dataset *dataset = list->dataset;
    bool found[2] = {false, false};
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        const char *units = variable_text(variable, "units");
        if (fnmatch("lat*", variable->name, FNM_CASEFOLD) == 0 ||
            (units != NULL && fnmatch("deg*north", units, FNM_CASEFOLD) == 0)) {
            found[0] |= variable_position(variable, list->dimensions[0]) >= 0;
            found[1] |= has_any(variable, full);
        }
    }
    return found[0] && !found[1];
}

static ekman_status expand(struct variable *variable, const struct variable *list,
                           const dimension_list *full)
{
    const int first = variable_position(variable, list->dimensions[0]);
    if (first < 0 || variable == list || variable->gathering != NULL || has_any(variable, full) ||
        !variable_is_numeric(variable) ||
        (size_t)variable->rank - 1 + full->count > DATASET_MAX_DIMENSIONS) {
        return EKMAN_OK;
    }
    struct gathering *gathering;
    TRY(ALLOCATE(variable->dataset->memory, gathering, 1));
    *gathering = (struct gathering){*variable, list, first, (int)full->count};

    variable->gathering = gathering;
    variable->rank += gathering->rank - 1;
    for (int k = first; k < variable->rank; k++) {
        variable->dimensions[k] = k - first < gathering->rank
                                      ? full->items[k - first]
                                      : gathering->stored.dimensions[k - gathering->rank + 1];
    }
    return EKMAN_OK;
}

ekman_status gathering_expand(struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *list = &dataset->variables.items[i];
        dimension_list full = {0};
        if (list->rank == 1 && list->gathering == NULL && variable_is_numeric(list)) {
            TRY(list_dimensions(list, &full));
        }
        if (full.count == 0 || stands_alone(list, &full)) {
            continue;
        }
        for (size_t k = 0; k < dataset->variables.count; k++) {
            TRY(expand(&dataset->variables.items[k], list, &full));
        }
    }
    return EKMAN_OK;
}

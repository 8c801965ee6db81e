/* Finding variables, and simple questions about them. */
#include <netcdf.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "io/read/dataset.h"

static const struct variable *find(const struct dataset *dataset, const struct group *group,
                                   const char *name, size_t length)
{
    group = group != NULL && name[0] != '/' ? group : dataset->groups.items[0];
    for (; name[0] == '/' && length > 0; length--) {
        name++;
    }
    for (; length > 3 && strncmp(name, "../", 3) == 0 && group->parent != NULL; length -= 3) {
        name += 3;
        group = group->parent;
    }

    for (; group != NULL; group = group->parent) {
        const size_t skipped = strlen(group->prefix);
        for (size_t i = 0; i < dataset->variables.count; i++) {
            const char *path = dataset->variables.items[i].path;
            if (strncmp(path, group->prefix, skipped) == 0 &&
                strncmp(path + skipped, name, length) == 0 && path[skipped + length] == '\0') {
                return &dataset->variables.items[i];
            }
        }
    }
    return NULL;
}

const struct variable *dataset_variable(const struct dataset *dataset, const struct group *group,
                                        const char *name)
{
    return name != NULL ? find(dataset, group, name, strlen(name)) : NULL;
}

const struct dimension *dataset_dimension(const struct dataset *dataset, const char *name)
{
    for (size_t i = 0; name != NULL && i < dataset->dimensions.count; i++) {
        if (strcmp(dataset->dimensions.items[i]->name, name) == 0) {
            return dataset->dimensions.items[i];
        }
    }
    return NULL;
}

const struct variable *variable_named_in(const struct variable *variable, const char *attribute)
{
    return variable_listed(variable, attribute, 0);
}

const struct variable *variable_listed(const struct variable *variable, const char *attribute,
                                       int n)
{
    static const char SEPARATORS[] = " \t\n,";
    const char *words = variable_text(variable, attribute);
    while (words != NULL && *words != '\0') {
        /* A word with a colon is a role, as in "area: cell_area", or the name of a grid mapping. */
        const size_t length = strcspn(words, SEPARATORS);
        const bool has_colon = length > 0 && words[length - 1] == ':';
        const struct variable *found =
            has_colon && strcmp(attribute, "grid_mapping") != 0
                ? NULL
                : find(variable->dataset, variable->group, words, length - has_colon);
        if (found != NULL && n-- == 0) {
            return found;
        }
        words += length + strspn(words + length, SEPARATORS);
    }
    return NULL;
}

bool variable_lists(const struct variable *variable, const char *attribute,
                    const struct variable *other)
{
    /* Searches for the name first, because looking up a list's words is slow in a large file. */
    const char *words = variable_text(variable, attribute);
    if (words == NULL || other == NULL || strstr(words, other->name) == NULL) {
        return false;
    }
    const struct variable *listed = variable_listed(variable, attribute, 0);
    for (int n = 1; listed != NULL && listed != other; n++) {
        listed = variable_listed(variable, attribute, n);
    }
    return listed != NULL;
}

int variable_position(const struct variable *variable, const struct dimension *dimension)
{
    for (int k = 0; k < variable->rank; k++) {
        if (variable->dimensions[k] == dimension) {
            return k;
        }
    }
    return -1;
}

bool variable_is_numeric(const struct variable *variable)
{
    return variable->type != NC_CHAR && variable->type < NC_STRING;
}

bool variable_is_integer(const struct variable *variable)
{
    return variable_is_numeric(variable) && variable->type != NC_FLOAT &&
           variable->type != NC_DOUBLE;
}

bool variable_is_renamed(const struct variable *variable)
{
    return dataset_dimension(variable->dataset, variable->name) != NULL;
}

int variable_deflate_level(const struct variable *variable)
{
    int deflated = 0;
    int level = 0;
    const bool known =
        variable->dataset->is_hdf5 &&
        nc_inq_var_deflate(variable->group->id, variable->id, NULL, &deflated, &level) == NC_NOERR;
    return known && deflated ? level : 0;
}

bool dimension_is_time(const struct dimension *dimension)
{
    const char *units = variable_text(dimension->coordinate, "units");
    return strncasecmp(dimension->name, "time", 4) == 0 ||
           text_is_one_of(variable_text(dimension->coordinate, "axis"), "T") ||
           (units != NULL && strstr(units, " since ") != NULL);
}

bool dimension_is_vertical(const struct dimension *dimension)
{
    return variable_text(dimension->coordinate, "positive") != NULL ||
           text_is_one_of(variable_text(dimension->coordinate, "axis"), "Z");
}

/* Goes by the list's attribute, then by the points' own coordinates, and then by the convention. */
#include "io/read/gathering_start.h"

#include <fnmatch.h>
#include <math.h>
#include <netcdf.h>

#include "base/text.h"

/* Degrees within which two values are the same coordinate, although one may be a float. */
static const double SAME_COORDINATE = 1e-4;

/* Files in the ALMA convention of land models count from 1. They name ALMA or GDT as their
 * convention or, if they name none, call their time dimension tstep. */
static bool follows_alma(const struct dataset *dataset)
{
    static const char *const ALMA[] = {"*ALMA*", "GDT*"};
    const attribute_list *globals = dataset_attributes(dataset);
    const char *conventions = attributes_text(globals, "Conventions");
    conventions = conventions != NULL ? conventions : attributes_text(globals, "conventions");
    return conventions != NULL ? text_matches_any(conventions, ALMA, COUNT_OF(ALMA), 0)
                               : dataset_dimension(dataset, "tstep") != NULL;
}

/* Reads a variable that has only dimensions that were gathered, at a point that counts from 0. */
static ekman_status read_at_point(const struct variable *gathered, const struct variable *full,
                                  int64_t point, double *value)
{
    const struct gathering *gathering = gathered->gathering;
    size_t start[DATASET_MAX_DIMENSIONS] = {0};
    for (int k = gathering->first + gathering->rank - 1; k >= gathering->first; k--) {
        const struct dimension *dimension = gathered->dimensions[k];
        const int position = variable_position(full, dimension);
        if (position >= 0) {
            start[position] = (size_t)(point % dimension->length);
        }
        point /= dimension->length;
    }
    return dataset_check(full->dataset, nc_get_var1_double(full->group->id, full->id, start, value),
                         full->path);
}

static bool has_only_dimensions_of(const struct variable *variable, const struct variable *other)
{
    bool has = variable->rank > 0;
    for (int k = 0; k < variable->rank; k++) {
        has &= variable_position(other, variable->dimensions[k]) >= 0;
    }
    return has;
}

/* Finds the first variable in those units that is stored along the `list` alone or, given `own`,
 * along dimensions that the list stands for. */
static const struct variable *find_coordinate(const struct variable *list, const char *units,
                                              const struct variable *own)
{
    const struct dataset *dataset = list->dataset;
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *variable = &dataset->variables.items[i];
        const struct gathering *gathering = variable->gathering;
        if (variable_is_numeric(variable) &&
            text_matches_any(variable_text(variable, "units"), &units, 1, FNM_CASEFOLD) &&
            (own != NULL
                 ? gathering == NULL && has_only_dimensions_of(variable, own)
                 : gathering != NULL && gathering->list == list && gathering->stored.rank == 1)) {
            return variable;
        }
    }
    return NULL;
}

/* Sets `*start` if a coordinate of the lowest point agrees with the grid's for just one start. */
static ekman_status compare_coordinate(const struct variable *list, const char *units,
                                       struct run lowest, int *start)
{
    const struct variable *own = find_coordinate(list, units, NULL);
    const struct variable *full = own != NULL ? find_coordinate(list, units, own) : NULL;
    if (full == NULL) {
        return EKMAN_OK;
    }
    double listed;
    bool agrees[2];
    const size_t position = (size_t)lowest.value;
    TRY(dataset_check(list->dataset,
                      nc_get_var1_double(own->group->id, own->id, &position, &listed), own->path));
    for (int first = 0; first < 2; first++) {
        double value;
        TRY(read_at_point(own, full, lowest.first - first, &value));
        agrees[first] = fabs(remainder(value - listed, 360)) < SAME_COORDINATE;
    }
    *start = agrees[0] != agrees[1] ? agrees[1] : *start;
    return EKMAN_OK;
}

ekman_status gathering_find_start(const struct variable *list, struct run lowest, int *start)
{
    *start = 0;
    if (lowest.first > 0) {
        *start = follows_alma(list->dataset);
        TRY(compare_coordinate(list, "deg*north", lowest, start));
        TRY(compare_coordinate(list, "deg*east", lowest, start));
    }
    *start = attributes_number(&list->attributes, "start_index", *start) == 1;
    return EKMAN_OK;
}

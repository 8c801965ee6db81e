/* What the values of one slice show, where a variable's metadata are not enough. */
#ifndef IO_CF_SLICE_SURVEY_H
#define IO_CF_SLICE_SURVEY_H

#include "io/cf/file_grid.h"

/* A variable on a grid that has been read. */
struct located_field {
    const struct variable *variable;
    const struct horizontal *horizontal;
    const ekman_grid *grid;
    const struct file_grid *described; /* null if the grid has a name or a description instead */
};

struct slice_survey {
    bool is_whole; /* every valid value is a whole number */
    double min;    /* above `max` if there is no valid value */
    double max;
};

/* Local. Makes the values missing that are among the flag_values of the reader's variable. */
void slice_drop_flags(const struct reader *reader, const struct strided_array *values,
                      int32_t cells);

/* Local. Reads this rank's cells of the first slice. They are NaN if the variable is empty. */
ekman_status slice_read_first(const struct located_field *field, bool drops_flags,
                              struct arena *arena, double **values);

/* Collective. */
ekman_status slice_survey_first(const struct located_field *field, bool drops_flags,
                                struct slice_survey *survey);

/* Collective. Finds a value that is likely to be an undeclared fill value, or gives NaN. The cells
 * of a level are adjacent in `values`. */
ekman_status slice_find_fill(ekman_runtime *runtime, const struct strided_array *values, int level,
                             int32_t cells, double *fill);

/* The warning of such a value, which takes the variable's name and the value. */
#define SLICE_FILL_WARNING                                                                         \
    "%s has the value %g, which looks like a fill value but is not declared, so it is mixed with " \
    "the data; if it is one, give the variable a missing_value attribute"

#endif

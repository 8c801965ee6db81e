/* Axes that claim to be longitudes and latitudes, but do not say where the cells are. */
#ifndef IO_CF_NOMINAL_AXES_H
#define IO_CF_NOMINAL_AXES_H

#include "io/read/reader.h"

/* What two axes hold, from the most to the least trustworthy. */
enum axes_content {
    AXES_POSITIONS,
    AXES_WHOLE_DEGREES,  /* from 0 or 1, and labelled as those of a small region would be */
    AXES_LIKELY_INDICES, /* from 0 or 1, without such labels */
    AXES_NOMINAL,        /* by their own description */
    AXES_INDICES,        /* consecutive numbers, where the file also says that they are no places */
    AXES_INVALID,        /* fill values, or one value throughout */
};

/* Local. Reads a few values of two one-dimensional variables. */
ekman_status nominal_axes_classify(const struct variable *lon, const struct variable *lat,
                                   enum axes_content *content);

#endif

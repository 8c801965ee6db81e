/* The one slice of a variable that --at chooses. */
#ifndef OFFLINE_PLOT_SLICE_H
#define OFFLINE_PLOT_SLICE_H

#include "io/read/reader.h"

struct slice {
    struct hyperslab levels; /* for reader_read */
    char *description;       /* as "depth[2] = 25 m"; null if there is no other slice */
};

/* Local. `choices` has a DIM=INDEX on each line, or is null. Other dimensions are at index 0. */
ekman_status slice_choose(const struct reader *reader, const char *choices, struct slice *slice);

/* The slice's index along a dimension that is not the grid's; 0 if the variable lacks it. */
int64_t slice_index(const struct slice *slice, const struct reader *reader,
                    const struct dimension *dimension);

#endif

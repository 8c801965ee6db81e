/* Reading a field's companions beside its slices, and applying them. All calls are local. */
#ifndef IO_CF_COMPANION_READER_H
#define IO_CF_COMPANION_READER_H

#include "io/cf/companion.h"

struct companion_reader;

/* `field` is the reader of the field itself, in whose arena this one lives. */
ekman_status companion_reader_open(const struct companions *companions, const struct reader *field,
                                   struct companion_reader **reader);

/* Takes the `values` that were read at `levels`, and makes those missing that are flags, are
 * masked, or have no part of their cell. If the field has a part, `parts` gets it as a number from
 * 0 to 1, for each of the values. */
ekman_status companion_reader_apply(struct companion_reader *reader, const struct hyperslab *levels,
                                    const ekman_grid *grid, const struct strided_array *values,
                                    double *parts);

#endif

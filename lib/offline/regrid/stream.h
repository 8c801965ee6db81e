/* Regridding the fields, a few slices at a time. */
#ifndef OFFLINE_REGRID_STREAM_H
#define OFFLINE_REGRID_STREAM_H

#include "offline/regrid/metadata.h"

/* Collective. Regrids the `record` that each moving grid is at and, with record 0, all of every
 * other field. With `measures`, the summary reports on the first slice, and each field's first
 * and last slices are searched for an undeclared fill value. */
ekman_status stream_fields(const struct regrid_output *result, int64_t record, bool measures);

#endif

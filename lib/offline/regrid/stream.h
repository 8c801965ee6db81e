/* Regridding the fields, a few slices at a time. */
#ifndef OFFLINE_REGRID_STREAM_H
#define OFFLINE_REGRID_STREAM_H

#include "offline/regrid/metadata.h"

/* Collective. Of a field on a moving grid it takes just the `record` that the grid is at; all else
 * it takes whole, with record 0. With `measures`, the summary tells of the first slice. */
ekman_status stream_fields(const struct regrid_output *result, int64_t record, bool measures);

#endif

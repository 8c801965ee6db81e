/* Regridding the fields, a few slices at a time. */
#ifndef OFFLINE_STREAM_H
#define OFFLINE_STREAM_H

#include "offline/metadata.h"

/* Collective. With `measures`, the summary tells of the first slice. */
ekman_status stream_fields(const struct product *product, bool measures);

#endif

/* NetCDF reads a truncated file of its classic formats without complaint, as zeros and stale
 * values. Only the header knows how long the file should be, and the library does not tell. */
#ifndef IO_READ_CLASSIC_SIZE_H
#define IO_READ_CLASSIC_SIZE_H

#include <stdint.h>

#include "base/arena.h"

/* Fails if a classic, 64-bit-offset or CDF-5 file is shorter than its header implies. Other files
 * pass. */
ekman_status classic_check_size(struct arena *scratch, const char *path, int64_t size);

#endif

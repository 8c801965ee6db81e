/* Detects truncated files in the classic formats. NetCDF reads them without an error, as zeros and
 * stale values, and has no call for the size that the header implies. */
#ifndef IO_READ_CLASSIC_SIZE_H
#define IO_READ_CLASSIC_SIZE_H

#include <stdint.h>

#include "base/arena.h"

/* Fails only for a classic, 64-bit-offset or CDF-5 file that is shorter than its header says. */
ekman_status classic_check_size(struct arena *scratch, const char *path, int64_t size);

#endif

/* Disk space for a file that grows. */
#ifndef IO_WRITE_DISK_SPACE_H
#define IO_WRITE_DISK_SPACE_H

#include <stdbool.h>
#include <stdint.h>

/* Makes sure, as far as the file system can, that writing between two offsets will not fail for
 * lack of space. The file is then at least `end` long. Sets errno if it cannot. */
bool disk_space_reserve(int descriptor, int64_t first, int64_t end);

/* Makes all later writes through the descriptor go to memory, and leave the file as it is. */
void disk_space_divert(int descriptor);

#endif

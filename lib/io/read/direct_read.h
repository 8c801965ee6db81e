/* Variables that HDF5 stores without a filter are read straight from the file, by all threads at
 * once. Through HDF5 they would have to take turns. */
#ifndef IO_READ_DIRECT_READ_H
#define IO_READ_DIRECT_READ_H

#include "io/read/hyperslab.h"

struct direct_read;

/* `*storage` is null for a variable that is small, or stored in any other way. */
ekman_status direct_read_open(const struct variable *variable, struct arena *arena,
                              struct direct_read **storage);

/* On any thread. Returns false, for NetCDF to take over, unless the piece is one stretch of the
 * file and could be read. */
bool direct_read_piece(const struct direct_read *storage, const struct hyperslab *piece,
                       void *values);

#endif

/* Variables that HDF5 stores without a filter are read straight from the file, by all threads at
 * once. HDF5 admits only one thread at a time. */
#ifndef IO_READ_DIRECT_READ_H
#define IO_READ_DIRECT_READ_H

#include "io/read/hyperslab.h"

struct direct_read;

/* `*direct` is null for a variable that is small, or stored in any other way. */
ekman_status direct_read_open(const struct variable *variable, struct arena *arena,
                              struct direct_read **direct);

/* On any thread. Returns false unless the piece is contiguous in the file and could be read. The
 * caller then reads it through NetCDF. */
bool direct_read_piece(const struct direct_read *direct, const struct hyperslab *piece,
                       void *values);

#endif

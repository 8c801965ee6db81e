/* Variables that HDF5 stores without a filter are read straight from the file, by all threads at
 * once. Through HDF5 they would have to take turns. */
#ifndef IO_READ_DIRECT_READ_H
#define IO_READ_DIRECT_READ_H

#include "io/read/hyperslab.h"

struct plain_storage;

/* `*storage` is null for a variable that is small, or stored in any other way. */
ekman_status plain_storage_open(const struct variable *variable, struct arena *arena,
                                struct plain_storage **storage);

/* On any thread. Returns false, for NetCDF to take over, unless the piece is one stretch of the
 * file and could be read. */
bool plain_storage_read(const struct plain_storage *storage, const struct hyperslab *piece,
                        void *values);

#endif

/* A NetCDF-4 file that the first rank writes.
 *
 * Every rank makes the same calls, which do nothing on the others. The calls that define things
 * return no status: the runtime records the first failure, and later calls then do nothing. */
#ifndef IO_WRITE_NC_FILE_H
#define IO_WRITE_NC_FILE_H

#include "base/atomic_file.h"
#include "io/read/hyperslab.h"

struct nc_file {
    ekman_runtime *runtime;
    struct arena *memory;
    const struct atomic_file *atomic_file; /* null on the other ranks */
    int root;                              /* the file, which is also its outermost group */
    bool open;
};

/* A variable or, with the id NC_FILE_GROUP, a group. */
struct nc_file_item {
    int group;
    int id;
};

enum {
    NC_FILE_GROUP = -1
};

/* NetCDF's numbers for the types that the layers above name. */
enum nc_file_type {
    NC_FILE_BYTE = 1,
    NC_FILE_CHAR = 2,
    NC_FILE_SHORT = 3,
    NC_FILE_INT = 4,
    NC_FILE_FLOAT = 5,
    NC_FILE_DOUBLE = 6,
    NC_FILE_INT64 = 10,
};

/* Whether NetCDF allows it as the name of a variable, a dimension or an attribute. */
bool nc_file_is_name(const char *name);

/* Creates the file under its temporary name. `atomic_file` is needed on the first rank only. */
ekman_status nc_file_create(ekman_runtime *runtime, struct arena *arena,
                            const struct atomic_file *atomic_file, struct nc_file **output);

/* Begins an atomic file for `path`, and creates the NetCDF file in it. */
ekman_status nc_file_create_at(ekman_runtime *runtime, struct arena *arena, const char *path,
                               struct nc_file **output);

/* Starts HDF5 without its exit handler. A caller whose MPI_Finalize callback must run before HDF5
 * closes its files calls this before it registers the callback. */
void nc_file_start_library(void);

/* Whether this program's NetCDF can make files for several ranks to write together. */
bool nc_file_can_be_shared(void);

/* Like nc_file_create. With `shared`, several ranks can later write the file together. */
ekman_status nc_file_create_as(ekman_runtime *runtime, struct arena *arena,
                               const struct atomic_file *atomic_file, bool shared,
                               struct nc_file **output);

/* Closes the file under its temporary name. */
ekman_status nc_file_close(struct nc_file *output);

/* Collective. Closes the file and gives it its name. */
ekman_status nc_file_commit(struct nc_file *output);

/* Whether this rank writes, and nothing has failed. It also clears errno for nc_file_check. */
bool nc_file_is_live(const struct nc_file *output);

/* Records the result of a NetCDF call if it is a failure. Returns the runtime's status. */
ekman_status nc_file_check(const struct nc_file *output, int result, const char *subject);

int nc_file_group(const struct nc_file *output, int parent, const char *name);

/* A length of 0 is unlimited. */
int nc_file_dimension(const struct nc_file *output, int group, const char *name, int64_t length);

struct nc_file_item nc_file_variable(const struct nc_file *output, int group, const char *name,
                                     int type, int rank, const int *dimensions);

/* Stores a variable in chunks, which are shuffled and deflated if `deflate` is positive. */
void nc_file_chunking(const struct nc_file *output, struct nc_file_item item, const char *name,
                      const size_t *extents, int deflate);

/* A null text writes nothing. */
void nc_file_text(const struct nc_file *output, struct nc_file_item item, const char *name,
                  const char *text);
void nc_file_numbers(const struct nc_file *output, struct nc_file_item item, const char *name,
                     int type, size_t count, const double *numbers);

/* Writes the whole of a variable that every rank holds. */
void nc_file_values(const struct nc_file *output, struct nc_file_item item, const double *values);

/* Writes the history attribute: the time and `command`, and then any `earlier` lines. */
void nc_file_history(const struct nc_file *output, const char *command, const char *earlier);

#endif

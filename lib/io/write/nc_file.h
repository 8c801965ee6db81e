/* A NetCDF-4 file that is being written, by the first rank.
 *
 * Every rank makes the same calls, and on the others they do nothing. The calls that define things
 * return no status: the runtime records the first failure, and after that they do nothing either.
 */
#ifndef IO_WRITE_NC_FILE_H
#define IO_WRITE_NC_FILE_H

#include "base/atomic_file.h"
#include "io/read/hyperslab.h"

struct output {
    ekman_runtime *runtime;
    struct arena *memory;
    const struct staging *staging; /* null on the other ranks */
    int root;                      /* the file, which is also its outermost group */
    bool open;
};

/* A variable or, with the id OUTPUT_GROUP, a group. */
struct output_item {
    int group;
    int id;
};

enum {
    OUTPUT_GROUP = -1
};

/* NetCDF's numbers for the types that the layers above name. */
enum output_type {
    OUTPUT_BYTE = 1,
    OUTPUT_CHAR = 2,
    OUTPUT_SHORT = 3,
    OUTPUT_INT = 4,
    OUTPUT_FLOAT = 5,
    OUTPUT_DOUBLE = 6,
    OUTPUT_INT64 = 10,
};

/* Whether NetCDF allows it as the name of a variable, a dimension or an attribute. */
bool output_is_name(const char *name);

/* `staging` is needed on the first rank only. */
ekman_status output_create(ekman_runtime *runtime, struct arena *arena,
                           const struct staging *staging, struct output **output);

/* Makes HDF5 safe to use. A caller that needs MPI_Finalize to call it before HDF5 closes all files
 * there calls this before it registers. */
void output_start_library(void);

/* Whether this program's NetCDF can make files for several ranks to write together. */
bool output_can_be_shared(void);

/* Like output_create, for such a file. */
ekman_status output_create_shared(ekman_runtime *runtime, struct arena *arena,
                                  const struct staging *staging, struct output **output);

/* Closes the file under its temporary name. */
ekman_status output_close(struct output *output);

/* Collective. Closes the file and gives it its name. */
ekman_status output_commit(struct output *output);

/* Whether this rank writes, and nothing has failed. It also clears errno for output_check. */
bool output_is_live(const struct output *output);

/* Records the result of a NetCDF call if it is a failure. Returns the runtime's status. */
ekman_status output_check(const struct output *output, int result, const char *subject);

int output_group(const struct output *output, int parent, const char *name);

/* A length of 0 is unlimited. */
int output_dimension(const struct output *output, int group, const char *name, int64_t length);

struct output_item output_variable(const struct output *output, int group, const char *name,
                                   int type, int rank, const int *dimensions);

/* A null text writes nothing. */
void output_text(const struct output *output, struct output_item item, const char *name,
                 const char *text);
void output_numbers(const struct output *output, struct output_item item, const char *name,
                    int type, size_t count, const double *numbers);

/* Writes the whole of a variable that every rank holds. */
void output_values(const struct output *output, struct output_item item, const double *values);

/* Puts the time and `command` before the earlier lines, if there are any. */
void output_history(const struct output *output, const char *command, const char *earlier);

#endif

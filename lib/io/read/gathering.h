/* CF's compression by gathering: a variable is stored along a list, such as the land points, that
 * stands for several dimensions. A dataset shows such a variable with those dimensions, and a
 * reader gives missing values where the list has no entry. */
#ifndef IO_READ_GATHERING_H
#define IO_READ_GATHERING_H

#include "io/read/decode.h"
#include "io/read/hyperslab.h"

struct gathering {
    struct variable stored;      /* the variable as the file has it */
    const struct variable *list; /* the indices, with the last dimension the fastest */
    int first;                   /* the position of the first dimension that the list stands for */
    int rank;                    /* the number of those dimensions */
};

/* Gives each gathered variable of a dataset its `gathering` and its full dimensions. */
ekman_status gathering_expand(struct dataset *dataset);

/* A gathered variable that is open for reading. */
struct gathering_reader;

/* Reads the list, and rejects indices that are out of range or repeated. */
ekman_status gathering_open(const struct variable *variable, struct arena *arena,
                            struct gathering_reader **reader);

/* Reads a hyperslab of the full dimensions. `strides` are the steps in `values` along each. */
ekman_status gathering_read(const struct gathering_reader *reader, const struct decoding *decoding,
                            const struct hyperslab *slab, const size_t *strides, void *values,
                            ekman_type type);

#endif

/* The distributed directory: which ranks hold each global index. Each rank keeps the entries of
 * one block of the index space, so none holds anything of global size. */
#ifndef COMM_DIRECTORY_H
#define COMM_DIRECTORY_H

#include "base/runs.h"
#include "comm/runtime.h"

/* The holders of some indices. A run's value is a rank or, within one rank, a position. */
struct index_owners {
    run_list owners; /* sorted runs that do not overlap */
    run_list copies; /* sorted runs of one index each, which may repeat */
};

struct directory {
    ekman_runtime *runtime;
    int64_t block; /* indices per rank */
    struct index_owners entries;
};

/* Collective. Enters this rank's indices. An index with two owners is an error. */
ekman_status directory_create(ekman_runtime *runtime, struct arena *arena, int64_t global_size,
                              const struct index_owners *mine, struct directory *directory);

/* Collective. Finds the ranks that hold the indices in the table `wanted`. No rank is named twice
 * for one index. */
ekman_status directory_find(const struct directory *directory, struct arena *arena,
                            const run_list *wanted, struct index_owners *ranks);

#endif

/* Files that several fields read from, each opened once. All calls are local. */
#ifndef IO_READ_DATASET_CACHE_H
#define IO_READ_DATASET_CACHE_H

#include "io/read/dataset.h"

struct cached_dataset {
    struct dataset *dataset;
    int users;
};

struct dataset_cache {
    ekman_runtime *runtime;
    struct arena *memory;
    LIST(struct cached_dataset) files;
};

/* The file stays open at least as long as `user`, an arena that the shelf's own outlasts. */
ekman_status dataset_cache_take(struct dataset_cache *datasets, const char *path,
                                struct arena *user, const struct dataset **dataset);

/* The same for a numeric variable in it. Fails with the nearest name. */
ekman_status dataset_cache_take_variable(struct dataset_cache *datasets, const char *path,
                                         const char *name, struct arena *user,
                                         const struct variable **variable);

/* Closes the files that nobody uses. */
void dataset_cache_close_unused(struct dataset_cache *datasets);

#endif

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
    LIST(struct cached_dataset *) files;
};

/* Gives the open file, which stays open as long as `user`. The cache's arena must outlast that. */
ekman_status dataset_cache_open(struct dataset_cache *cache, const char *path, struct arena *user,
                                const struct dataset **dataset);

/* Takes a file and finds a numeric variable in it. A failure suggests the nearest name. */
ekman_status dataset_cache_open_variable(struct dataset_cache *cache, const char *path,
                                         const char *name, struct arena *user,
                                         const struct variable **variable);

/* Closes the files that nobody uses. */
void dataset_cache_close_unused(struct dataset_cache *cache);

#endif

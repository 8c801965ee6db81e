/* Files that several fields read from, each opened once. All calls are local. */
#ifndef IO_READ_DATASET_CACHE_H
#define IO_READ_DATASET_CACHE_H

#include "io/read/dataset.h"

struct shelved {
    struct dataset *dataset;
    int users;
};

struct shelf {
    ekman_runtime *runtime;
    struct arena *memory;
    LIST(struct shelved) files;
};

/* The file stays open at least as long as `user`, an arena that the shelf's own outlasts. */
ekman_status shelf_take(struct shelf *shelf, const char *path, struct arena *user,
                        const struct dataset **dataset);

/* The same for a numeric variable in it. Fails with the nearest name. */
ekman_status shelf_take_variable(struct shelf *shelf, const char *path, const char *name,
                                 struct arena *user, const struct variable **variable);

/* Closes the files that nobody uses. */
void shelf_tidy(struct shelf *shelf);

#endif

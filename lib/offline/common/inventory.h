/* The grid that each variable of an input file lies on, and what is done with the variable. */
#ifndef OFFLINE_COMMON_INVENTORY_H
#define OFFLINE_COMMON_INVENTORY_H

#include "ekman/basis.h"
#include "offline/common/job.h"

/* A grid that variables lie on. */
struct source_grid {
    const struct file_grid *described; /* null if it has a name or a description instead */
    ekman_grid *grid;                  /* null until it is read */
    const struct dimension *time;      /* along which it moves; null if it stays */
    int64_t record;                    /* at which it is read */
    struct region_request region;      /* what it is read for */
};

enum action {
    ACTION_COPY,
    ACTION_REGRID,
    ACTION_REPLACE, /* it describes the old grid */
    ACTION_SKIP,    /* for the `reason` */
    ACTION_UNWANTED,
};

struct input_variable {
    const struct variable *variable;
    enum action action;
    const char *reason;
    bool named; /* by the user */

    /* These are set if it lies on a grid. */
    struct source_grid *source;
    struct horizontal horizontal;

    /* These are set if it is a component of a vector. */
    struct input_variable *partner;
    bool is_second;
    ekman_directions directions;
};

struct inventory {
    const struct dataset *dataset;
    file_grid_list grids;         /* the input's own */
    struct input_variable *items; /* one for each variable, in order */
    size_t count;
    LIST(struct source_grid *) sources;
};

/* Collective. Opens the input and --from, and decides each variable's action. Only the variables in
 * `names` are wanted, or all if it is empty. `needs_cells` skips those on points without bounds. */
ekman_status inventory_create(const ekman_job *job, const word_list *names, bool needs_cells,
                              struct inventory *inventory);

/* Fails, with the closest name, unless there is a variable of that name or path. */
ekman_status inventory_find(const struct inventory *inventory, const char *name,
                            struct input_variable **item);

struct input_variable *inventory_variable(const struct inventory *inventory,
                                          const struct variable *variable);

/* Collective. Warns if the grid in --from, once read, contradicts a variable's coordinates. */
ekman_status inventory_compare_with_own(const ekman_job *job, const struct inventory *inventory,
                                        const struct input_variable *item);

/* Collective. Makes sure that a source's grid has been read. */
ekman_status inventory_read_grid(const ekman_job *job, struct source_grid *source);

/* Collective. Reads the grid of each variable that is to be regridded. The variables on an unusable
 * grid are skipped instead, unless the user named one of them or there are no others. */
ekman_status inventory_read_grids(const ekman_job *job, const struct inventory *inventory);

#endif

/* The grids that a file describes. Finding them looks at names, attributes and a few values;
 * reading one is a separate, collective step. */
#ifndef IO_CF_FILE_GRID_H
#define IO_CF_FILE_GRID_H

#include "grid/create/region.h"
#include "io/read/reader.h"

/* The role that a variable has in the description of a grid. */
enum coordinate_role {
    ROLE_LON, /* the centres, or the x and y axes; one variable for both holds pairs */
    ROLE_LAT,
    ROLE_CORNER_LON, /* each cell's own corners, or an axis's bounds */
    ROLE_CORNER_LAT,
    ROLE_NODE_LON, /* corners that cells share: in rows and columns, or by connectivity */
    ROLE_NODE_LAT,
    ROLE_FACES,  /* the connectivity */
    ROLE_COUNTS, /* of each face's nodes, or of each row's cells */
    ROLE_MASK,
    ROLE_MAPPING,
    ROLE_OTHER, /* describes the grid, and is not read */
    ROLE_KINDS,
};

struct file_grid;

/* Collective. Reads the cells of a grid that has been found. */
typedef ekman_status file_grid_reader(const struct file_grid *described, struct arena *owner,
                                      ekman_grid **grid);

struct file_grid {
    const struct dataset *dataset;
    const char *convention;
    const char *name; /* by which a user chooses it */
    file_grid_reader *read;
    struct horizontal horizontal;
    struct grid_shape shape; /* of rank 0 if it is that of the dimensions */
    const struct variable *variables[ROLE_KINDS];

    bool secondary;    /* staggered, or on nodes or edges: not what "the grid" of a file means */
    bool only_by_name; /* its coordinates are fields, unless the user chooses it by its name */
    bool is_nominal;   /* its axes may not say where the cells are */
    bool is_unusable;  /* for the reason in `caveat` */
    char *caveat;      /* a warning for whoever uses the grid, or null */
    bool mask_is_staggered;  /* a cell takes part if the two or four of the mask around it do */
    bool radians;            /* coordinates without units are in radians */
    bool on_map;             /* the coordinates are projected */
    bool mask_is_inverted;   /* the mask is 0 where cells take part */
    bool along_grid;         /* the model's vectors point along its grid lines */
    bool marks_absent_nodes; /* the number after that of the last node means "no node" */
    int64_t first_node;      /* the number that the connectivity gives the first node */
    const struct dimension *face_dimension;
    int64_t record;               /* the time at which to read coordinates that have one */
    const char *crs;              /* the user's projection while the grid is read, or null */
    struct region_request region; /* a grid on axes may then hold only the cells that it needs */
};

typedef LIST(struct file_grid) file_grid_list;

/* Lists the grids of every convention, in the dataset's arena. */
ekman_status file_grids_find(const struct dataset *dataset, file_grid_list *grids);

/* Returns the grid that a variable of the same file lies on, or null. `*ambiguous` is set if
 * several fit equally well. */
const struct file_grid *file_grids_of(const file_grid_list *grids, const struct variable *variable,
                                      bool *ambiguous);

/* The file's one main grid or, given a `name`, the grid of that name or of that variable. */
ekman_status file_grids_choose(const struct dataset *dataset, const file_grid_list *grids,
                               const char *name, const struct file_grid **chosen);

/* Fails with the message that the file describes no grid, followed by `remedy`. */
ekman_status file_grids_report_none(const struct dataset *dataset, const char *remedy);

/* Whether a variable describes cells, and would be wrong on any other grid. */
bool file_grid_is_described_by(const struct file_grid *described, const struct variable *variable);

/* Returns false if the metadata alone show that the grid has points without cell bounds. */
bool file_grid_may_have_cells(const struct file_grid *described);

/* Whether the grid is of a kind and a size that heed its `region` when it is read. */
bool file_grid_has_regions(const struct file_grid *described);

/* The centre that the file stores for one cell; NaN if it stores none in degrees or radians. */
ekman_status file_grid_centre(const struct file_grid *described, int64_t index, double *lon,
                              double *lat);

/* Finds the time dimension along which the grid moves, as a storm-following nest does, or null. */
ekman_status file_grid_find_movement(const struct file_grid *described,
                                     const struct dimension **time);

/* Collective. If a failure lies in what the file holds, this moves it to `reason` on all ranks and
 * succeeds, so that the caller can go on with other grids. It passes on any other `status`. */
ekman_status file_grid_set_aside(ekman_runtime *runtime, ekman_status status, struct fault *reason);

/* Collective. Reads the grid. `crs` is the user's projection for coordinates on a map, or null. */
ekman_status file_grid_read(const struct file_grid *described, const char *crs, struct arena *owner,
                            ekman_grid **grid);

#endif

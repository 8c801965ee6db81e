/* All the elements, field grids and transforms of one context, each made once and shared. */
#ifndef FLOW_ELEMENT_REGISTRY_H
#define FLOW_ELEMENT_REGISTRY_H

#include "flow/element/element.h"
#include "remap/remapper.h"

/* What a model has set on a domain by calls rather than by attributes. */
struct domain_overrides {
    const struct config_node *domain;
    const ekman_grid *grid;
    const ekman_grid *coordinate_grid; /* gives the coordinates, but not the decomposition */
    bool has_halo;
    int halo[4];
    const int64_t *points; /* null unless it gave a list, which may be empty */
    int64_t point_count;
};

/* How alike two elements must be. Each level includes those before it. */
enum equivalence_level {
    SAME_SIZE,          /* an expression's result on one is used on the other */
    SAME_COORDINATES,   /* a field on one is used on the other */
    SAME_DECOMPOSITION, /* fields on the two are combined by arithmetic */
};

/* Two elements that were taken as equal when they were resolved, which set-up checks. */
struct equivalence {
    const struct element *elements[2];
    enum equivalence_level level;
};

typedef LIST(struct transform *) transform_list;

struct grid_registry {
    ekman_runtime *runtime;
    struct arena *memory;
    struct config_node *context;
    bool lenient;                            /* see registry_set_lenient */
    LIST(struct config_place) left_to_files; /* elements that an input file may complete */
    word_list needs;
    word_list need_texts; /* the same without their files and lines */

    LIST(struct domain_overrides) overrides;
    LIST(struct element *) elements; /* each after its source */
    LIST(struct equivalence) equivalences;
    LIST(struct field_grid *) field_grids;
    transform_list transforms;
    struct remap_cache remappers; /* of the transforms, and of the files that are read */
    const struct config_node *lone_local_reduction; /* one with no reduction over ranks after it */

    /* The number of items in each list that have been set up. */
    size_t ready_elements;
    size_t ready_field_grids;
    size_t ready_transforms;
    const ekman_distribution *single_cell; /* of field grids without a distributed element */
};

/* All the functions in this file are local. */
ekman_status registry_create(ekman_runtime *runtime, struct arena *owner,
                             struct config_node *context, struct grid_registry **registry);

/* After this call, what only a model can supply is listed as a need and is not an error. Such a
 * registry is never set up. */
void registry_set_lenient(struct grid_registry *registry);

/* These record a model's calls on a domain, which ekman/context.h explains. */
ekman_status registry_set_grid(struct grid_registry *registry, struct config_node *domain,
                               const ekman_grid *grid);
ekman_status registry_set_halo(struct grid_registry *registry, struct config_node *domain,
                               const int widths[4]);
ekman_status registry_set_points(struct grid_registry *registry, struct config_node *domain,
                                 int64_t count, const int64_t *positions);

/* Gives a domain that has its own decomposition the coordinates of a grid of the same shape. */
ekman_status registry_set_coordinates(struct grid_registry *registry, struct config_node *domain,
                                      const ekman_grid *grid);

/* Keeps an element's needs off the list, because an input file may supply what is absent. */
ekman_status registry_leave_to_file(struct grid_registry *registry,
                                    const struct config_node *element);

/* Appends a line for each thing that has been resolved and that only a model can complete. */
ekman_status registry_list_needs(const struct grid_registry *registry, struct arena *arena,
                                 word_list *needs);

/* Lists something that a model must supply or, if the registry is not lenient, fails with it. */
ekman_status registry_need(struct grid_registry *registry, struct config_place place,
                           const char *format, ...) __attribute__((format(printf, 3, 4)));

/* What the model has set on this node itself, not on those it refers to; null if nothing. */
const struct domain_overrides *registry_overrides(const struct grid_registry *registry,
                                                  const struct config_node *domain);

/* Puts a node's file, line and name before a message that has none. Returns `status`. */
ekman_status registry_add_context(const struct grid_registry *registry,
                                  const struct config_node *node, ekman_status status);

#endif

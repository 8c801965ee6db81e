/* All the elements, spaces and transforms of one context, each made once and shared. */
#ifndef FLOW_ELEMENT_REGISTRY_H
#define FLOW_ELEMENT_REGISTRY_H

#include "flow/element/element.h"
#include "remap/remapper.h"

/* What a model has said of a domain by calls of its own. */
struct domain_overrides {
    const struct config_node *domain;
    const ekman_grid *grid;
    const ekman_grid *lender; /* of coordinates alone */
    bool has_halo;
    int halo[4];
    const int64_t *points; /* null unless it gave some, or a list of none */
    int64_t point_count;
};

/* How alike two elements must be. Each demands what those before it do. */
enum equivalence_level {
    SAME_SIZE,          /* an expression's result is put from one on the other */
    SAME_COORDINATES,   /* a field is */
    SAME_DECOMPOSITION, /* they are combined by arithmetic, so each rank holds the same part of both
                         */
};

/* Two elements that have been taken for the same, which binding checks. */
struct equivalence {
    const struct element *elements[2];
    enum equivalence_level level;
};

typedef LIST(struct transform *) transform_list;

struct grid_registry {
    ekman_runtime *runtime;
    struct arena *memory;
    struct config_node *context;
    bool lenient;
    LIST(struct config_place) promised; /* elements whose needs an input file may meet */
    word_list needs;
    word_list bare_needs; /* the same without their places */

    LIST(struct domain_overrides) overrides;
    LIST(struct element *) elements; /* each after its source */
    LIST(struct equivalence) equivalences;
    LIST(struct field_grid *) field_grids;
    transform_list transforms;
    struct remap_cache remappers; /* of the transforms, and of the files that are read */
    const struct config_node *lone_local_reduction; /* one that nothing on its element completes */

    /* How much of the lists above has been bound. */
    size_t ready_elements;
    size_t ready_field_grids;
    size_t ready_transforms;
    const ekman_distribution *single_cell; /* of the spaces without a spread element */
};

/* Local, as is all but binding. */
ekman_status registry_create(ekman_runtime *runtime, struct arena *owner,
                             struct config_node *context, struct grid_registry **registry);

/* From now on, what only a model can supply is listed as a need, not refused. Such an atlas is
 * never bound. */
void registry_expect_model(struct grid_registry *registry);

/* What a model says of a domain besides its attributes; ekman/context.h explains them. */
ekman_status registry_set_grid(struct grid_registry *registry, struct config_node *domain,
                               const ekman_grid *grid);
ekman_status registry_set_halo(struct grid_registry *registry, struct config_node *domain,
                               const int widths[4]);
ekman_status registry_set_points(struct grid_registry *registry, struct config_node *domain,
                                 int64_t count, const int64_t *positions);

/* Gives a domain that says which cells each rank holds the coordinates of a grid of its shape. */
ekman_status registry_lend_coordinates(struct grid_registry *registry, struct config_node *domain,
                                       const ekman_grid *grid);

/* Without a model: what an element lacks is no need, because an input file may give it. */
ekman_status registry_promise(struct grid_registry *registry, const struct config_node *element);

/* Appends a line for each thing that has been outlined and that only a model can complete. */
ekman_status registry_list_needs(const struct grid_registry *registry, struct arena *arena,
                                 word_list *needs);

/* Lists something that a model must supply or, if none is expected, fails with the same words. */
ekman_status registry_need(struct grid_registry *registry, struct config_place place,
                           const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Null if the model has said nothing of this very node. */
const struct domain_overrides *registry_overrides(const struct grid_registry *registry,
                                                  const struct config_node *domain);

/* Puts the place and the name of a node before a message that lacks them. Returns `status`. */
ekman_status registry_add_context(const struct grid_registry *registry,
                                  const struct config_node *node, ekman_status status);

#endif

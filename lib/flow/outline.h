/* The inside of the atlas, and how it finds the elements and spaces that the configuration means.
 */
#ifndef FLOW_OUTLINE_H
#define FLOW_OUTLINE_H

#include "flow/atlas.h"

/* What a model has said of a domain by calls of its own. */
struct supplement {
    const struct config_node *domain;
    const ekman_grid *grid;
    const ekman_grid *lender; /* of coordinates alone */
    bool has_halo;
    int halo[4];
    const int64_t *points; /* null unless it gave some, or a list of none */
    int64_t point_count;
};

/* How alike two elements must be. Each demands what those before it do. */
enum demand {
    SAME_SIZE,   /* an expression's result is put from one on the other */
    SAME_PLACES, /* a field is */
    SAME_SHARES, /* they are combined by arithmetic, so each rank holds the same part of both */
};

/* Two elements that have been taken for the same, which binding checks. */
struct likeness {
    const struct element *elements[2];
    enum demand demand;
};

struct atlas {
    ekman_runtime *runtime;
    struct arena *memory;
    struct config_node *context;
    bool lenient;
    LIST(struct config_place) promised; /* elements whose needs an input file may meet */
    word_list needs;
    word_list bare_needs; /* the same without their places */

    LIST(struct supplement) supplements;
    LIST(struct element *) elements; /* each after its source */
    LIST(struct likeness) likenesses;
    LIST(struct space *) spaces;
    transform_list transforms;
    LIST(struct remapping *) remappings;
    const struct config_node *lone_local_reduction; /* one that nothing on its element completes */

    /* How much of the lists above has been bound. */
    size_t bound_elements;
    size_t bound_spaces;
    size_t bound_transforms;
    const ekman_distribution *single_cell; /* of the spaces without a spread element */
};

/* Lists something that a model must supply or, if none is expected, fails with the same words. */
ekman_status atlas_need(struct atlas *atlas, struct config_place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Null if the model has said nothing of this very node. */
const struct supplement *atlas_supplement(const struct atlas *atlas,
                                          const struct config_node *domain);

/* Puts the place and the name of a node before a message that lacks them. Returns `status`. */
ekman_status atlas_blame(const struct atlas *atlas, const struct config_node *node,
                         ekman_status status);

/* Nodes. */

const char *outline_kind_name(enum element_kind kind);
enum element_kind outline_kind_of(const struct config_node *node);

/* Checks a domain, axis or scalar, those that it refers to, and their transformations. */
ekman_status outline_use(struct atlas *atlas, const struct config_node *node);

/* Whether its references end at an id that does not exist. */
bool outline_is_unknown(const struct config_node *node);

/* A node without an id or anything of its own stands for what it refers to. */
const struct config_node *outline_canonical(const struct config_node *node);

/* The node whose transformations it has: itself, the nearest that it refers to, or else the last.
 */
const struct config_node *outline_root(const struct config_node *node);

/* The nearest of those that says what its cells or values are, or else the last. */
const struct config_node *outline_describer(const struct atlas *atlas,
                                            const struct config_node *node);

/* A node's own <generate_rectilinear_domain>, or null. */
const struct config_node *outline_generator(const struct config_node *node);

/* The transformation after `*next` among a node's children, or null. It starts at 0. */
const struct config_node *outline_next_step(const struct config_node *node, size_t *next);

/* Elements. Each is made when it is first asked for. */

ekman_status outline_described(struct atlas *atlas, const struct config_node *node,
                               const struct element **element);
ekman_status outline_cut(struct atlas *atlas, const struct config_node *node,
                         const struct element *source, const struct config_node *cut,
                         const struct element **element);
ekman_status outline_unknown(struct atlas *atlas, enum element_kind kind, const char *id,
                             const struct element **element);

/* What a node means for values that arise on it. */
ekman_status outline_element(struct atlas *atlas, const struct config_node *node,
                             const struct element **element);

/* For messages: "domain 'ocean'". */
struct config_label outline_label(const struct element *element);

/* Likeness (flow/likeness.c). */

/* Whether two elements have the same cells or values, as far as outlines can tell. */
bool likeness_is_plausible(const struct atlas *atlas, const struct element *a,
                           const struct element *b);

/* Has binding check that. A failure to remember it is left in the runtime's fault. */
void likeness_note(struct atlas *atlas, const struct element *a, const struct element *b,
                   enum demand demand);

/* Collective. Whether every rank holds the same cells of both, in the same order and roles. */
ekman_status likeness_of_shares(const ekman_distribution *a, const ekman_distribution *b,
                                bool *same);

/* Collective. */
ekman_status likeness_check(const struct atlas *atlas, const struct likeness *likeness);

/* Spaces (flow/space.c and flow/arrangement.c). */

/* The space of some elements, null ones aside. `grid` names it, or is null. */
ekman_status space_outline(struct atlas *atlas, const struct element *const *elements, int count,
                           const struct config_node *grid, const struct space **space);
ekman_status space_outline_unknown(struct atlas *atlas, const char *id, const struct space **space);

/* Null if it has none. */
const struct element *space_domain(const struct space *space);

/* A grid's mask_3d or its like, or null. */
const struct config_value *space_mask_of(const struct config_node *grid);

/* Collective. */
ekman_status space_bind(struct atlas *atlas, struct space *space);

/* Local. Gives a space its arrangement. */
ekman_status space_arrange(struct atlas *atlas, struct space *space);

#endif

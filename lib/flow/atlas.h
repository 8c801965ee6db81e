/* All the elements, spaces and transforms of one context, each made once and shared. */
#ifndef FLOW_ATLAS_H
#define FLOW_ATLAS_H

#include "flow/transform.h"

struct atlas;

/* Local, as is all but binding. */
ekman_status atlas_create(ekman_runtime *runtime, struct arena *owner, struct config_node *context,
                          struct atlas **atlas);

/* From now on, what only a model can supply is listed as a need, not refused. Such an atlas is
 * never bound. */
void atlas_expect_model(struct atlas *atlas);

/* What a model says of a domain besides its attributes; ekman/context.h explains them. */
ekman_status atlas_set_grid(struct atlas *atlas, struct config_node *domain,
                            const ekman_grid *grid);
ekman_status atlas_set_halo(struct atlas *atlas, struct config_node *domain, const int widths[4]);
ekman_status atlas_set_points(struct atlas *atlas, struct config_node *domain, int64_t count,
                              const int64_t *positions);

/* Gives a domain that says which cells each rank holds the coordinates of a grid of its shape. */
ekman_status atlas_lend_coordinates(struct atlas *atlas, struct config_node *domain,
                                    const ekman_grid *grid);

/* Without a model: what an element lacks is no need, because an input file may give it. */
ekman_status atlas_promise(struct atlas *atlas, const struct config_node *element);

/* Outlines the space that a field names, itself or by inheritance, for values that arise there:
 * sent by the model or read. `*space` is null if it names none. */
ekman_status atlas_space(struct atlas *atlas, const struct config_node *field,
                         const struct space **space);

/* The same, but null too if the space has transformations, which lead there from another. */
ekman_status atlas_plain_space(struct atlas *atlas, const struct config_node *field,
                               const struct space **space);

/* Outlines the steps that lead from a space to the one that a field names; none if that is where
 * `from` already is, or if it names none. Fails if nothing leads there. The list grows in the
 * atlas's arena. */
ekman_status atlas_route(struct atlas *atlas, const struct space *from,
                         const struct config_node *field, transform_list *steps);

/* Appends a line for each thing that has been outlined and that only a model can complete. */
ekman_status atlas_list_needs(const struct atlas *atlas, struct arena *arena, word_list *needs);

/* Collective. Binds all that has been outlined. */
ekman_status atlas_bind(struct atlas *atlas);

/* Collective. The grid of a bound domain, which is made when it is first needed. */
ekman_status atlas_grid(struct atlas *atlas, const struct element *domain, const ekman_grid **grid);

#endif

/* The attributes of <interpolate_domain>, <field> and <coupling> that say how to remap. */
#ifndef CONFIG_REMAP_ATTRIBUTES_H
#define CONFIG_REMAP_ATTRIBUTES_H

#include "config/tree.h"
#include "ekman/basis.h"
#include "remap/options.h"

/* Reads the attributes that the node's kind has, and rejects those that contradict each other. The
 * method is null for method="copy". */
ekman_status config_remap_options(const struct config_node *node, struct remap_options *options);

/* Converts a value of from_directions or to_directions. A null value means east and north. */
ekman_directions config_directions(const struct config_value *value);

/* Whether two fields have the same vector, from_directions and to_directions. */
bool config_same_vector(const struct config_node *field, const struct config_node *other);

#endif

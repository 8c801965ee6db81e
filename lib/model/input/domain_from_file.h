/* Domains and axes that the configuration leaves to an input file. */
#ifndef MODEL_INPUT_DOMAIN_FROM_FILE_H
#define MODEL_INPUT_DOMAIN_FROM_FILE_H

#include "model/input/metadata_cache.h"

/* Collective, before the graph is made. Gives the field's domain and axes the sizes and coordinates
 * that they lack. `*domain` is the one that took any, or null. */
ekman_status domain_from_file_take(struct metadata_cache *metadata, const struct input *input,
                                   struct dimension_match *match, struct config_node **domain);

/* Local, once it is bound. Lets the model see such a domain, and this rank's part of it, in its
 * attributes. */
ekman_status domain_from_file_publish(struct config_node *node, const struct element *domain,
                                      struct arena *scratch);

/* Local, in place of all that if there is no model: the file may yet give what they lack. */
ekman_status domain_from_file_promise(struct graph *graph, const struct input *input);

#endif

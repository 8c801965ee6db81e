/* Domains and axes that the configuration leaves to an input file. */
#ifndef MODEL_INPUT_DOMAIN_FROM_FILE_H
#define MODEL_INPUT_DOMAIN_FROM_FILE_H

#include "model/input/metadata_cache.h"

/* Collective, before the graph is made. Gives the field's domain and axes the sizes and coordinates
 * that the XML omits. If the domain took any, `*domain` is set to its node. */
ekman_status domain_from_file_complete(struct metadata_cache *metadata, const struct input *input,
                                       struct dimension_match *match, struct config_node **domain);

/* Local, after set-up. Stores such a domain's sizes, coordinates and decomposition in its
 * attributes, where the model can read them. */
ekman_status domain_from_file_publish(struct config_node *node, const struct element *domain,
                                      struct arena *scratch);

/* Local, for checks without a model. Notes that the file may complete the field's elements. */
ekman_status domain_from_file_expect(struct graph *graph, const struct input *input);

#endif

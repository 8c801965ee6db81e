/* Reads and changes a context's configuration through handles of its elements. A handle also
 * reaches an element that has no id.
 *
 * All calls are local, and fail as public calls do: the context has the message, and its next
 * collective call fails too. Changes are rejected once the context has started. */
#ifndef MODEL_CONTEXT_NODE_H
#define MODEL_CONTEXT_NODE_H

#include "model/context.h"

/* A handle is valid as long as its context. Every call rejects one that is zeroed. */
struct context_node {
    const ekman_context *context;
    struct config_node *config;
};

/* Finds an element as config_find does. `*node` is zeroed after a failure. */
ekman_status context_node_find(const ekman_context *context, const char *element, const char *id,
                               struct context_node *node);

/* Adds an element or a group. With a null or empty id it is always a new one, and with an id that
 * exists it is that one. `*child` is zeroed after a failure. */
ekman_status context_node_add(struct context_node parent, const char *element, const char *id,
                              struct context_node *child);

/* These take the arguments of ekman_context_set_attribute and ekman_context_set_numbers. */
ekman_status context_node_set_text(struct context_node node, const char *name, const char *text);
ekman_status context_node_set_numbers(struct context_node node, const char *name, int rank,
                                      const int64_t *shape, const double *numbers);

/* Gives an attribute, which may be inherited, with its shape or the parts of its duration. The
 * value is null if the attribute is not defined, and lasts until the next change. */
ekman_status context_node_get(struct context_node node, const char *name,
                              const struct config_value **value);
ekman_status context_node_is_defined(struct context_node node, const char *name, bool *is_defined);

/* These give what ekman_context_get_attribute and ekman_context_get_numbers give. */
ekman_status context_node_get_text(struct context_node node, const char *name, const char **text);
ekman_status context_node_get_numbers(struct context_node node, const char *name, int64_t *count,
                                      const double **numbers);

#endif

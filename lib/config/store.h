/* Stores the nodes of a configuration and finds them by id. Only lib/config includes this. */
#ifndef CONFIG_STORE_H
#define CONFIG_STORE_H

#include "config/tree.h"

struct config {
    struct arena *arena;
    struct config_node *simulation;
    config_nodes nodes; /* all, in the order in which they were made */
    config_nodes contexts;
    config_nodes couplings;
    word_list warnings;

    /* The nodes that have an id, by open addressing. At most half of the slots are taken. */
    struct config_node **slots;
    size_t slot_count; /* a power of two */
};

/* Creates a node without a parent. Its id is copied, and is unique within `scope`, which is its
 * context or the simulation. */
ekman_status config_create_node(struct config_node *scope, struct config_element element,
                                const char *id, struct config_place place,
                                struct config_node **node);

/* Finds a node, or returns null. The groups and the definition of a kind share one set of ids. */
struct config_node *config_look_up(const struct config_node *scope, struct config_element element,
                                   const char *id);

/* Adds "file:line: text" to the warnings. */
ekman_status config_warn(struct config *config, struct config_place place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif

/* What holds the nodes of a configuration, and finds them by id. For this folder only. */
#ifndef CONFIG_STORE_H
#define CONFIG_STORE_H

#include "config/tree.h"

struct config {
    struct arena *arena;
    struct config_node *simulation;
    config_nodes nodes; /* all, in the order in which they were made */
    config_nodes contexts;
    config_nodes couplings;
    word_list remarks;

    /* The nodes that have an id, by open addressing. At most half of the slots are taken. */
    struct config_node **slots;
    size_t slot_count; /* a power of two */
};

/* A configuration with an empty <simulation>. */
ekman_status config_create(struct arena *arena, struct config **config);

/* A node without a parent. Its id is copied, and is looked up within `scope`, its context or the
 * simulation. */
ekman_status config_create_node(struct config_node *scope, struct config_element element,
                                const char *id, struct config_place place,
                                struct config_node **node);

/* Groups and definitions share their ids; other elements have their own. */
struct config_node *config_look_up(const struct config_node *scope, struct config_element element,
                                   const char *id);

/* Adds "file:line: text" to the remarks. */
ekman_status config_remark(struct config *config, struct config_place place, const char *format,
                           ...) __attribute__((format(printf, 3, 4)));

/* Null if the node itself does not set it. May be a reset. */
struct config_value *config_own_value(const struct config_node *node, const char *name);

#endif

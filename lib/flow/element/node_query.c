/* Follows the references between the XML nodes of domains, axes and scalars. */
#include "flow/element/node_query.h"

#include <stdio.h>
#include <string.h>

static const char *const KIND_NAMES[] = {"domain", "axis", "scalar"};
static const char *const REFERENCE_NAMES[] = {"domain_ref", "axis_ref", "scalar_ref"};

const char *node_query_kind_name(enum element_kind kind)
{
    return KIND_NAMES[kind];
}

enum element_kind node_query_kind_of(const struct config_node *node)
{
    return strcmp(node->kind, "domain") == 0 ? ELEMENT_DOMAIN
           : strcmp(node->kind, "axis") == 0 ? ELEMENT_AXIS
                                             : ELEMENT_SCALAR;
}

const struct config_value *node_query_reference(const struct config_node *node)
{
    return config_get_near(node, REFERENCE_NAMES[node_query_kind_of(node)]);
}

bool node_query_is_generator(const struct config_node *node)
{
    return strcmp(node->kind, "generate_rectilinear_domain") == 0;
}

const struct config_node *node_query_generator(const struct config_node *node)
{
    for (size_t i = 0; i < node->children.count; i++) {
        if (node_query_is_generator(node->children.items[i])) {
            return node->children.items[i];
        }
    }
    return NULL;
}

const struct config_node *node_query_next_step(const struct config_node *node, size_t *next)
{
    while (*next < node->children.count) {
        const struct config_node *child = node->children.items[(*next)++];
        if (!node_query_is_generator(child)) {
            return child;
        }
    }
    return NULL;
}

const struct config_value *node_query_find_dangling(const struct config_node *node)
{
    while (config_referent(node) != NULL) {
        node = config_referent(node);
    }
    return node_query_reference(node);
}

bool node_query_is_unknown(const struct config_node *node)
{
    return node_query_find_dangling(node) != NULL;
}

const struct config_node *node_query_canonical(const struct config_node *node)
{
    const bool is_reference = node->id == NULL && node->children.count == 0 &&
                              node->values.count == 1 && config_referent(node) != NULL;
    return is_reference ? config_referent(node) : node;
}

const struct config_node *node_query_root(const struct config_node *node)
{
    while (node->children.count == 0 && config_referent(node) != NULL) {
        node = config_referent(node);
    }
    return node;
}

static bool describes(const struct grid_registry *registry, const struct config_node *node)
{
    if (node_query_kind_of(node) == ELEMENT_DOMAIN) {
        const struct domain_overrides *overrides = registry_overrides(registry, node);
        return (overrides != NULL && overrides->grid != NULL) ||
               node_query_generator(node) != NULL || config_get_near(node, "grid") != NULL ||
               config_get_near(node, "ni_glo") != NULL || config_get_near(node, "nj_glo") != NULL;
    }
    return config_get_near(node, "value") != NULL ||
           (node_query_kind_of(node) == ELEMENT_AXIS && config_get_near(node, "n_glo") != NULL);
}

const struct config_node *node_query_defining_node(const struct grid_registry *registry,
                                                   const struct config_node *node)
{
    while (!describes(registry, node) && config_referent(node) != NULL) {
        node = config_referent(node);
    }
    return node;
}

struct config_label node_query_label(const struct element *element)
{
    struct config_label label;
    const char *kind = node_query_kind_name(element->kind);
    if (element->id != NULL) {
        (void)snprintf(label.text, sizeof label.text, "%s '%s'", kind, element->id);
    } else {
        (void)snprintf(label.text, sizeof label.text, "an unnamed %s", kind);
    }
    return label;
}

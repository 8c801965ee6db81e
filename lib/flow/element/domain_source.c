/* Follows a domain's references to the node that gives it its cells. */
#include "flow/element/domain_source.h"

#include "flow/element/node_query.h"

struct domain_source domain_source_of(const struct grid_registry *registry,
                                      const struct config_node *node)
{
    struct domain_source source = {.node = node};
    const bool may_generate =
        config_get(node, "type") == NULL || config_is(node, "type", "rectilinear");
    for (; node != NULL && source.cells_node == NULL; node = config_referent(node)) {
        const struct domain_overrides *overrides = registry_overrides(registry, node);
        if (overrides != NULL && overrides->grid != NULL) {
            source.grid = overrides->grid;
        } else if (config_get_near(node, "grid") != NULL) {
            source.grid_name = config_get_near(node, "grid");
        } else if (node_query_generator(node) != NULL) {
            source.generator = may_generate ? node_query_generator(node) : NULL;
        } else {
            continue;
        }
        source.cells_node = node;
    }

    /* As in XIOS, a generator without attributes applies only if the model gives no coordinates. */
    if (source.generator != NULL && source.generator->values.count == 0 &&
        domain_source_find(&source, DOMAIN_COORDINATES) != NULL) {
        source.generator = NULL;
    }
    return source;
}

const struct config_value *domain_source_get(const struct domain_source *source, const char *name)
{
    const struct config_value *value = config_get(source->node, name);
    const struct config_node *beyond =
        source->cells_node != NULL ? config_referent(source->cells_node) : NULL;
    return beyond != NULL && value == config_get(beyond, name) ? NULL : value;
}

int64_t domain_source_integer(const struct domain_source *source, const char *name,
                              int64_t otherwise)
{
    return domain_source_get(source, name) != NULL ? config_integer(source->node, name, 0)
                                                   : otherwise;
}

const struct config_value *domain_source_find(const struct domain_source *source,
                                              enum domain_attributes group)
{
    static const char *const NAMES[][9] = {
        [DOMAIN_DECOMPOSITION] = {"ni", "ibegin", "i_index", "nj", "jbegin", "j_index"},
        [DOMAIN_LAYOUT] = {"data_ni", "data_ibegin", "data_nj", "data_jbegin", "data_i_index",
                           "data_j_index"},
        [DOMAIN_COORDINATES] = {"lonvalue_1d", "lonvalue_2d", "latvalue_1d", "latvalue_2d",
                                "bounds_lon_1d", "bounds_lon_2d", "bounds_lat_1d",
                                "bounds_lat_2d"}};
    const struct config_value *value = NULL;
    for (const char *const *name = NAMES[group]; *name != NULL && value == NULL; name++) {
        value = domain_source_get(source, *name);
    }
    return value;
}

/* Following a domain's references to what gives it its cells. */
#include "flow/element/domain_source.h"

#include "flow/element/node_query.h"

struct domain_source domain_source_of(const struct grid_registry *registry,
                                      const struct config_node *node)
{
    struct domain_source domain_source = {.node = node};
    const bool may_generate =
        config_get(node, "type") == NULL || config_is(node, "type", "rectilinear");
    for (; node != NULL && domain_source.giver == NULL; node = config_referent(node)) {
        const struct domain_overrides *overrides = registry_overrides(registry, node);
        if (overrides != NULL && overrides->grid != NULL) {
            domain_source.grid = overrides->grid;
        } else if (config_get_near(node, "grid") != NULL) {
            domain_source.grid_name = config_get_near(node, "grid");
        } else if (node_query_generator(node) != NULL) {
            domain_source.generator = may_generate ? node_query_generator(node) : NULL;
        } else {
            continue;
        }
        domain_source.giver = node;
    }

    /* As in XIOS, a generator that says nothing only fills in what the model leaves open. */
    if (domain_source.generator != NULL && domain_source.generator->values.count == 0 &&
        domain_source_find_coordinates(&domain_source) != NULL) {
        domain_source.generator = NULL;
    }
    return domain_source;
}

const struct config_value *domain_source_get(const struct domain_source *domain_source,
                                             const char *name)
{
    const struct config_value *value = config_get(domain_source->node, name);
    const struct config_node *beyond =
        domain_source->giver != NULL ? config_referent(domain_source->giver) : NULL;
    return beyond != NULL && value == config_get(beyond, name) ? NULL : value;
}

int64_t domain_source_integer(const struct domain_source *domain_source, const char *name,
                              int64_t otherwise)
{
    return domain_source_get(domain_source, name) != NULL
               ? config_integer(domain_source->node, name, 0)
               : otherwise;
}

static const struct config_value *get_any(const struct domain_source *domain_source,
                                          const char *const *names)
{
    const struct config_value *value = NULL;
    for (; *names != NULL && value == NULL; names++) {
        value = domain_source_get(domain_source, *names);
    }
    return value;
}

const struct config_value *
domain_source_find_decomposition(const struct domain_source *domain_source)
{
    static const char *const NAMES[] = {"ni", "ibegin", "i_index", "nj", "jbegin", "j_index", NULL};
    return get_any(domain_source, NAMES);
}

const struct config_value *domain_source_find_window(const struct domain_source *domain_source)
{
    static const char *const NAMES[] = {"data_ni",      "data_ibegin",  "data_nj", "data_jbegin",
                                        "data_i_index", "data_j_index", NULL};
    return get_any(domain_source, NAMES);
}

const struct config_value *domain_source_find_coordinates(const struct domain_source *domain_source)
{
    static const char *const NAMES[] = {"lonvalue_1d",   "lonvalue_2d",   "latvalue_1d",
                                        "latvalue_2d",   "bounds_lon_1d", "bounds_lon_2d",
                                        "bounds_lat_1d", "bounds_lat_2d", NULL};
    return get_any(domain_source, NAMES);
}

/* Following a domain's references to what gives it its cells. */
#include "flow/element/domain_source.h"

#include "flow/element/node_query.h"

struct origin origin_of(const struct atlas *atlas, const struct config_node *node)
{
    struct origin origin = {.node = node};
    const bool may_generate =
        config_get(node, "type") == NULL || config_is(node, "type", "rectilinear");
    for (; node != NULL && origin.giver == NULL; node = config_referent(node)) {
        const struct supplement *supplement = atlas_supplement(atlas, node);
        if (supplement != NULL && supplement->grid != NULL) {
            origin.grid = supplement->grid;
        } else if (config_get_near(node, "grid") != NULL) {
            origin.grid_name = config_get_near(node, "grid");
        } else if (outline_generator(node) != NULL) {
            origin.generator = may_generate ? outline_generator(node) : NULL;
        } else {
            continue;
        }
        origin.giver = node;
    }

    /* As in XIOS, a generator that says nothing only fills in what the model leaves open. */
    if (origin.generator != NULL && origin.generator->values.count == 0 &&
        origin_find_coordinates(&origin) != NULL) {
        origin.generator = NULL;
    }
    return origin;
}

const struct config_value *origin_get(const struct origin *origin, const char *name)
{
    const struct config_value *value = config_get(origin->node, name);
    const struct config_node *beyond =
        origin->giver != NULL ? config_referent(origin->giver) : NULL;
    return beyond != NULL && value == config_get(beyond, name) ? NULL : value;
}

int64_t origin_integer(const struct origin *origin, const char *name, int64_t otherwise)
{
    return origin_get(origin, name) != NULL ? config_integer(origin->node, name, 0) : otherwise;
}

static const struct config_value *get_any(const struct origin *origin, const char *const *names)
{
    const struct config_value *value = NULL;
    for (; *names != NULL && value == NULL; names++) {
        value = origin_get(origin, *names);
    }
    return value;
}

const struct config_value *origin_find_share(const struct origin *origin)
{
    static const char *const NAMES[] = {"ni", "ibegin", "i_index", "nj", "jbegin", "j_index", NULL};
    return get_any(origin, NAMES);
}

const struct config_value *origin_find_window(const struct origin *origin)
{
    static const char *const NAMES[] = {"data_ni",      "data_ibegin",  "data_nj", "data_jbegin",
                                        "data_i_index", "data_j_index", NULL};
    return get_any(origin, NAMES);
}

const struct config_value *origin_find_coordinates(const struct origin *origin)
{
    static const char *const NAMES[] = {"lonvalue_1d",   "lonvalue_2d",   "latvalue_1d",
                                        "latvalue_2d",   "bounds_lon_1d", "bounds_lon_2d",
                                        "bounds_lat_1d", "bounds_lat_2d", NULL};
    return get_any(origin, NAMES);
}

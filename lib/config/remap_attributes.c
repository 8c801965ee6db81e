/* Converts XML attributes to the options of a remapper. */
#include "config/remap_attributes.h"

#include <string.h>

static bool kind_has(const struct config_node *node, const char *name)
{
    return config_attribute_named(node->element.kind, name) != NULL;
}

static ekman_status read_method(const struct config_node *node, struct weight_options *weights)
{
    const char *name = config_text(node, "method");
    const bool is_xios = kind_has(node, "order");
    const bool has_order = is_xios && config_get(node, "order") != NULL;
    const int order = is_xios ? (int)config_integer(node, "order", 2) : 1;
    const struct method *by_order = method_named(order == 1 ? "conservative" : "conservative2");
    weights->takes_any_method = weights->mode == WEIGHTS_READ && name == NULL && !has_order;
    if (!is_xios && text_is_one_of(name, "copy")) {
        return EKMAN_OK;
    }

    struct fault unknown = {0};
    if (method_find(&unknown, name != NULL ? name : by_order->name, &weights->method) != EKMAN_OK) {
        return CONFIG_FAIL(node, config_place_of(node, "method"), "%s", unknown.message);
    }
    if (has_order && weights->method != by_order) {
        return CONFIG_FAIL(node, node->place,
                           "order=\"%d\" means the method %s, not %s; give only one", order,
                           by_order->name, weights->method->name);
    }
    return EKMAN_OK;
}

/* The default of dividing by the coverage does not hold for a map of sums, which only a file has.
 */
static enum remap_normalization by_coverage(const struct config_node *node, const char *attribute,
                                            const struct weight_options *weights)
{
    return config_get(node, attribute) == NULL && weights->mode != WEIGHTS_COMPUTE
               ? NORMALIZE_AS_WEIGHTS
               : NORMALIZE_COVERED;
}

/* Without `method`, <interpolate_domain> does as XIOS does: it divides by nothing and skips no
 * missing value, unless it says so. */
static ekman_status read_xios_attributes(const struct config_node *node,
                                         struct remap_options *options)
{
    const struct method *method = options->weights.method;
    const bool names_method = config_get(node, "method") != NULL;
    const bool is_quantity = config_flag(node, "quantity", false);
    options->weights.is_quantity = is_quantity;
    options->needs_all_sources = !config_flag(node, "detect_missing_value", names_method);
    options->normalization = config_flag(node, "renormalize", names_method && !is_quantity)
                                 ? by_coverage(node, "renormalize", &options->weights)
                                 : NORMALIZE_SUM;

    if (is_quantity && (!method->by_area || method->keeps_values)) {
        return CONFIG_FAIL(node, config_place_of(node, "quantity"),
                           "a quantity needs a conservative method, not %s", method->name);
    }
    if (is_quantity && options->fills) {
        return CONFIG_FAIL(node, config_place_of(node, "fill"),
                           "a quantity cannot have a fill, which would add to its sum");
    }
    if (method->rule == EKMAN_RULE_VOTE && config_get(node, "renormalize") != NULL) {
        return CONFIG_FAIL(node, config_place_of(node, "renormalize"),
                           "renormalize does not apply to the method %s", method->name);
    }
    return EKMAN_OK;
}

ekman_status config_remap_options(const struct config_node *node, struct remap_options *options)
{
    const enum weight_mode mode = config_is(node, "mode", "read") ? WEIGHTS_READ
                                  : config_is(node, "mode", "read_or_compute")
                                      ? WEIGHTS_READ_OR_COMPUTE
                                      : WEIGHTS_COMPUTE;
    *options =
        (struct remap_options){.weights = {.mode = mode,
                                           .writes = config_flag(node, "write_weight", false),
                                           .path = config_text(node, "weight_filename")},
                               .fills = config_is(node, "fill", "nearest"),
                               .no_limit = !config_flag(node, "limit", true)};
    TRY(read_method(node, &options->weights));
    if (kind_has(node, "renormalize")) {
        return read_xios_attributes(node, options);
    }
    if (kind_has(node, "normalize")) {
        options->normalization = config_is(node, "normalize", "cell")
                                     ? NORMALIZE_SUM
                                     : by_coverage(node, "normalize", &options->weights);
    }
    const char *conflict = remap_options_conflict(options);
    return conflict != NULL
               ? CONFIG_FAIL(node, node->place, "%s: %s", config_label(node).text, conflict)
               : EKMAN_OK;
}

ekman_directions config_directions(const struct config_value *value)
{
    return value != NULL && strcmp(value->text, "along_grid") == 0 ? EKMAN_ALONG_GRID
                                                                   : EKMAN_EAST_NORTH;
}

bool config_same_vector(const struct config_node *field, const struct config_node *other)
{
    static const char *const NAMES[] = {"vector", "from_directions", "to_directions"};
    bool same = true;
    for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
        const char *first = config_text(field, NAMES[k]);
        const char *second = config_text(other, NAMES[k]);
        same &= strcmp(first != NULL ? first : "", second != NULL ? second : "") == 0;
    }
    return same;
}

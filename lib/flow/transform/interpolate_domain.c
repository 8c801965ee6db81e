/* <interpolate_domain> is a remapper between two domains of a context. */
#include "config/remap_attributes.h"
#include "flow/element/domain.h"
#include "flow/element/node_query.h"
#include "flow/transform/kind.h"

ekman_status transform_remap_side(struct grid_registry *registry, const struct element *domain,
                                  struct remap_side *side)
{
    const ekman_grid *grid;
    char *label = NULL;
    TRY(domain_grid(registry, domain, &grid));
    TRY(text_append(registry->runtime->scratch, &label, "%s", node_query_label(domain).text));
    *side = (struct remap_side){domain->distribution, grid, domain->grid_fingerprint, label};
    return EKMAN_OK;
}

ekman_status interpolate_domain_check(struct grid_registry *registry, struct transform *transform)
{
    (void)registry;
    return config_remap_options(transform->node, &(struct remap_options){0});
}

ekman_status interpolate_domain_setup(struct grid_registry *registry, struct transform *transform)
{
    struct remap_options options;
    struct remap_side sides[2];
    TRY(config_remap_options(transform->node, &options));
    TRY(transform_remap_side(registry, transform->source, &sides[REMAP_SOURCE]));
    TRY(transform_remap_side(registry, transform_target(transform), &sides[REMAP_TARGET]));
    TRY(remapper_create(&registry->remappers, sides, &options, &transform->remapper));
    transform->communicates = true;
    return remapper_prepare(transform->remapper,
                            remap_format_of(EKMAN_DOUBLE, transform->to->levels));
}

ekman_status interpolate_domain_run(struct transform *transform, const double *source,
                                    const double *coordinate, double *target)
{
    (void)coordinate;
    return remapper_run(transform->remapper, remap_format_of(EKMAN_DOUBLE, transform->to->levels),
                        source, target, NULL);
}

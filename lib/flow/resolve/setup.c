/* The collective set-up of all the elements, grids and transforms of a context. */
#include "flow/resolve/setup.h"

#include "comm/collective.h"
#include "flow/element/axis.h"
#include "flow/element/domain.h"
#include "flow/element/equivalence.h"
#include "flow/element/node_query.h"
#include "flow/transform/kind.h"
#include "grid/cells/fingerprint.h"

static ekman_status set_up_element(struct grid_registry *registry, struct element *element)
{
    if (element->source != NULL) {
        const struct transform_kind *kind = transform_kind_of(element->subset);
        TRY(kind->measure(element));
        TRY(kind->subset(registry, element));
    } else {
        TRY(element->kind == ELEMENT_DOMAIN ? domain_setup(registry, element)
                                            : axis_setup(registry, element));
    }
    TRY(element->kind == ELEMENT_DOMAIN ? domain_set_fingerprint(element)
                                        : axis_set_fingerprint(element));
    return collective_check_same(registry->runtime, (int64_t)(element->fingerprint >> 1),
                                 "its size, its coordinates or its mask");
}

/* Ranks that resolved different grids would meet in different collective calls. */
static ekman_status check_same_elements(const struct grid_registry *registry)
{
    uint64_t digest = hash_integer(0, registry->equivalences.count);
    digest = hash_integer(digest, registry->field_grids.count);
    for (size_t i = 0; i < registry->elements.count; i++) {
        digest = hash_text(digest, node_query_label(registry->elements.items[i]).text);
    }
    for (size_t i = 0; i < registry->transforms.count; i++) {
        digest = hash_text(digest, registry->transforms.items[i]->kind->name);
    }
    return collective_check_same(
        registry->runtime, (int64_t)(digest >> 1),
        "the grids that are used, their transformations, or which of them have masks");
}

ekman_status setup_registry(struct grid_registry *registry)
{
    if (registry->lenient) {
        return FAIL(&registry->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "grids that only a model can complete cannot be set up");
    }
    TRY(check_same_elements(registry));
    for (; registry->ready_elements < registry->elements.count; registry->ready_elements++) {
        struct element *element = registry->elements.items[registry->ready_elements];
        TRY(registry_add_context(registry, element->definition, set_up_element(registry, element)));
    }
    for (size_t i = 0; i < registry->equivalences.count; i++) {
        TRY(equivalence_check(registry, &registry->equivalences.items[i]));
    }
    registry->equivalences.count = 0;
    for (; registry->ready_field_grids < registry->field_grids.count;
         registry->ready_field_grids++) {
        TRY(field_grid_setup(registry, registry->field_grids.items[registry->ready_field_grids]));
    }
    for (; registry->ready_transforms < registry->transforms.count; registry->ready_transforms++) {
        struct transform *transform = registry->transforms.items[registry->ready_transforms];
        TRY(transform_setup(registry, transform));
    }
    return runtime_agree(registry->runtime);
}

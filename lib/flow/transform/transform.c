/* The table of transformations, and what is done alike for all of them. */
#include <ctype.h>
#include <string.h>

#include "comm/collective.h"
#include "flow/element/axis.h"
#include "flow/element/node_query.h"
#include "flow/transform/kind.h"
#include "grid/cells/fingerprint.h"

#define SUBSET(family)                                                                             \
    .keeps_items = true, .measure = family##_measure, .subset = family##_subset,                   \
    .set_up = subset_values_setup, .run = subset_values_run

static const struct transform_kind TRANSFORMATIONS[] = {
    {"interpolate_domain", ELEMENT_DOMAIN, ELEMENT_DOMAIN,
     "order method renormalize detect_missing_value quantity fill limit",
     .check = interpolate_domain_check, .set_up = interpolate_domain_setup,
     .run = interpolate_domain_run},
    {"zoom_domain", ELEMENT_DOMAIN, ELEMENT_DOMAIN, "ibegin ni jbegin nj", .needs_options = true,
     SUBSET(window)},
    {"extract_domain", ELEMENT_DOMAIN, ELEMENT_DOMAIN, "ibegin ni jbegin nj", .needs_options = true,
     SUBSET(window)},
    {"reorder_domain", ELEMENT_DOMAIN, ELEMENT_DOMAIN, "invert_lat shift_lon_fraction",
     SUBSET(reorder)},
    {"extract_domain", ELEMENT_DOMAIN, ELEMENT_AXIS, "direction position",
     .measure = profile_measure, .subset = profile_subset, .check = row_check, .set_up = row_setup,
     .run = row_run},
    {"reduce_domain", ELEMENT_DOMAIN, ELEMENT_AXIS, "operation direction",
     .measure = profile_measure, .subset = profile_subset, .check = reduce_domain_check,
     .set_up = reduce_domain_setup, .run = reduce_cells_run},
    {"reduce_domain", ELEMENT_DOMAIN, ELEMENT_SCALAR, "operation", .check = reduce_domain_check,
     .set_up = reduce_domain_setup, .run = reduce_cells_run},
    {"interpolate_axis", ELEMENT_AXIS, ELEMENT_AXIS, "order coordinate coordinate_src extrapolate",
     .check = interpolate_axis_check, .set_up = interpolate_axis_setup,
     .run = interpolate_axis_run},
    {"zoom_axis", ELEMENT_AXIS, ELEMENT_AXIS, "begin n index", .needs_options = true,
     SUBSET(levels)},
    {"extract_axis", ELEMENT_AXIS, ELEMENT_AXIS, "begin n index", .needs_options = true,
     SUBSET(levels)},
    {"inverse_axis", ELEMENT_AXIS, ELEMENT_AXIS, "", SUBSET(inverse)},
    {"reduce_axis", ELEMENT_AXIS, ELEMENT_AXIS, "operation", .is_over_ranks = true,
     .check = reduce_ranks_check, .set_up = reduce_ranks_setup, .run = reduce_cells_run},
    {"extract_axis", ELEMENT_AXIS, ELEMENT_SCALAR, "position", .check = position_check,
     .set_up = position_setup, .run = subset_values_run},
    {"reduce_axis", ELEMENT_AXIS, ELEMENT_SCALAR, "operation", .check = reduce_check,
     .set_up = reduce_axis_setup, .run = reduce_axis_run},
    {"duplicate_scalar", ELEMENT_SCALAR, ELEMENT_AXIS, "", .set_up = duplicate_setup,
     .run = subset_values_run},
    {"reduce_scalar", ELEMENT_SCALAR, ELEMENT_SCALAR, "operation", .is_over_ranks = true,
     .check = reduce_ranks_check, .set_up = reduce_ranks_setup, .run = reduce_cells_run},
};

const struct transform_kind TRANSFORM_KIND_RENAMING = {
    .name = "renaming", .options = "", .set_up = renaming_setup, .run = renaming_run};

const struct transform_kind *transform_kind_of(const struct config_node *node)
{
    for (size_t i = 0; i < COUNT_OF(TRANSFORMATIONS); i++) {
        if (strcmp(TRANSFORMATIONS[i].name, node->kind) == 0 &&
            TRANSFORMATIONS[i].to == node_query_kind_of(node->parent)) {
            return &TRANSFORMATIONS[i];
        }
    }
    return NULL;
}

bool transform_kind_is_subset(const struct transform_kind *kind, const struct config_node *node)
{
    return kind->keeps_items || (kind->subset != NULL && !axis_has_length(node));
}

bool transform_remaps(const struct transform *transform)
{
    return transform->kind->run == interpolate_domain_run;
}

const char *transform_kind_coordinate(const struct config_node *node)
{
    if (transform_kind_of(node)->run != interpolate_axis_run) {
        return NULL;
    }
    const char *id = config_text(node, "coordinate");
    return id != NULL ? id : config_text(node, "coordinate_src");
}

/* Some transformations share an XML name, and each can use only some of its attributes. */
static ekman_status reject_foreign_attributes(const struct transform *transform)
{
    static const char AMBIGUOUS[] = "ibegin ni jbegin nj begin n index direction position";
    const struct config_node *node = transform->node;
    for (size_t i = 0; i < node->values.count; i++) {
        const struct config_value *value = &node->values.items[i];
        if (!value->is_reset && text_is_one_of(value->name, AMBIGUOUS) &&
            !text_is_one_of(value->name, transform->kind->options)) {
            return CONFIG_FAIL(node, value->place, "'%s' does not apply to <%s> in <%s>",
                               value->name, node->kind, node->parent->kind);
        }
    }
    return EKMAN_OK;
}

ekman_status transform_resolve(struct grid_registry *registry, const struct transform *prototype,
                               transform_list *steps)
{
    const bool renames = prototype->kind == &TRANSFORM_KIND_RENAMING;
    for (size_t i = 0; i < registry->transforms.count; i++) {
        struct transform *known = registry->transforms.items[i];
        if (known->from == prototype->from && known->to == prototype->to &&
            known->kind == prototype->kind && known->slot == prototype->slot &&
            (renames || known->node == prototype->node)) {
            return LIST_ADD(registry->memory, *steps, known);
        }
    }

    struct transform *made;
    TRY(DUPLICATE(registry->memory, made, prototype, 1));
    if (!renames) {
        TRY(reject_foreign_attributes(made));
    }
    if (made->kind->check != NULL) {
        TRY(made->kind->check(registry, made));
    }
    TRY(LIST_ADD(registry->memory, registry->transforms, made));
    return LIST_ADD(registry->memory, *steps, made);
}

/* The fingerprint hashes those of the two grids, the kind's name, and each option's name with its
 * numbers or else its text in lower case. It goes into the keys of restarts. */
static ekman_status take_fingerprint(struct arena *scratch, struct transform *transform)
{
    uint64_t fingerprint = hash_integer(transform->from->fingerprint, transform->to->fingerprint);
    fingerprint = hash_text(fingerprint, transform->kind->name);
    word_list names = {0};
    TRY(text_split(scratch, transform->kind->options, " ", &names));
    for (size_t i = 0; i < names.count; i++) {
        const struct config_value *value = config_get(transform->node, names.items[i]);
        if (value == NULL) {
            continue;
        }
        fingerprint = hash_text(fingerprint, value->name);
        fingerprint = hash_numbers(fingerprint, value->numbers, value->count);
        for (const char *c = value->text; value->numbers == NULL && c != NULL && *c != '\0'; c++) {
            fingerprint = hash_integer(fingerprint, (uint64_t)tolower((unsigned char)*c));
        }
    }
    transform->fingerprint = fingerprint;
    return EKMAN_OK;
}

static ekman_status set_up(struct grid_registry *registry, struct transform *transform)
{
    TRY(take_fingerprint(registry->runtime->scratch, transform));
    TRY(collective_check_same(registry->runtime, (int64_t)(transform->fingerprint >> 1),
                              "its transformation"));
    if (transform->kind->check != NULL) {
        TRY(transform->kind->check(registry, transform));
    }
    TRY(axis_gather_setup(registry->memory, transform));
    TRY(transform->kind->set_up(registry, transform));
    transform->communicates &= registry->runtime->size > 1;
    return EKMAN_OK;
}

ekman_status transform_setup(struct grid_registry *registry, struct transform *transform)
{
    const bool renames = transform->kind == &TRANSFORM_KIND_RENAMING;
    return registry_add_context(registry, renames ? transform->node : transform->node->parent,
                                set_up(registry, transform));
}

ekman_status transform_run(struct transform *transform, const double *source,
                           const double *coordinate, double *target)
{
    TRY(transform->axis_gather != NULL
            ? axis_gather_run(transform, source, coordinate, target)
            : transform->kind->run(transform, source, coordinate, target));

    field_grid_apply_mask(transform->to, target);
    return EKMAN_OK;
}

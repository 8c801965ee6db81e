/* The table of transformations, and what is done alike for all of them. */
#include <ctype.h>
#include <string.h>

#include "comm/collective.h"
#include "flow/element/axis.h"
#include "flow/element/node_query.h"
#include "flow/transform/kind.h"
#include "grid/cells/fingerprint.h"

#define CUTS(family)                                                                               \
    .keeps_items = true, .measure = family##_measure, .cut = family##_cut, .bind = pick_bind,      \
    .run = pick_run

static const struct transformation TRANSFORMATIONS[] = {
    {"interpolate_domain", ELEMENT_DOMAIN, ELEMENT_DOMAIN,
     "order method renormalize detect_missing_value quantity", .check = horizontal_check,
     .bind = horizontal_bind, .run = horizontal_run},
    {"zoom_domain", ELEMENT_DOMAIN, ELEMENT_DOMAIN, "ibegin ni jbegin nj", .needs_options = true,
     CUTS(window)},
    {"extract_domain", ELEMENT_DOMAIN, ELEMENT_DOMAIN, "ibegin ni jbegin nj", .needs_options = true,
     CUTS(window)},
    {"reorder_domain", ELEMENT_DOMAIN, ELEMENT_DOMAIN, "invert_lat shift_lon_fraction",
     CUTS(reorder)},
    {"extract_domain", ELEMENT_DOMAIN, ELEMENT_AXIS, "direction position",
     .measure = profile_measure, .cut = profile_cut, .check = row_check, .bind = row_bind,
     .run = row_run},
    {"reduce_domain", ELEMENT_DOMAIN, ELEMENT_AXIS, "operation direction",
     .measure = profile_measure, .cut = profile_cut, .check = reduce_domain_check,
     .bind = reduce_domain_bind, .run = reduce_cells_run},
    {"reduce_domain", ELEMENT_DOMAIN, ELEMENT_SCALAR, "operation", .check = reduce_domain_check,
     .bind = reduce_domain_bind, .run = reduce_cells_run},
    {"interpolate_axis", ELEMENT_AXIS, ELEMENT_AXIS, "order coordinate coordinate_src extrapolate",
     .check = vertical_check, .bind = vertical_bind, .run = vertical_run},
    {"zoom_axis", ELEMENT_AXIS, ELEMENT_AXIS, "begin n index", .needs_options = true, CUTS(levels)},
    {"extract_axis", ELEMENT_AXIS, ELEMENT_AXIS, "begin n index", .needs_options = true,
     CUTS(levels)},
    {"inverse_axis", ELEMENT_AXIS, ELEMENT_AXIS, "", CUTS(inverse)},
    {"reduce_axis", ELEMENT_AXIS, ELEMENT_AXIS, "operation", .is_over_ranks = true,
     .check = reduce_ranks_check, .bind = reduce_ranks_bind, .run = reduce_cells_run},
    {"extract_axis", ELEMENT_AXIS, ELEMENT_SCALAR, "position", .check = position_check,
     .bind = position_bind, .run = pick_run},
    {"reduce_axis", ELEMENT_AXIS, ELEMENT_SCALAR, "operation", .check = reduce_check,
     .bind = reduce_axis_bind, .run = reduce_axis_run},
    {"duplicate_scalar", ELEMENT_SCALAR, ELEMENT_AXIS, "", .bind = duplicate_bind, .run = pick_run},
    {"reduce_scalar", ELEMENT_SCALAR, ELEMENT_SCALAR, "operation", .is_over_ranks = true,
     .check = reduce_ranks_check, .bind = reduce_ranks_bind, .run = reduce_cells_run},
};

const struct transformation TRANSFORMATION_RENAMING = {
    .name = "renaming", .options = "", .bind = renaming_bind, .run = renaming_run};

const struct transformation *transformation_of(const struct config_node *node)
{
    for (size_t i = 0; i < COUNT_OF(TRANSFORMATIONS); i++) {
        if (strcmp(TRANSFORMATIONS[i].name, node->kind) == 0 &&
            TRANSFORMATIONS[i].to == outline_kind_of(node->parent)) {
            return &TRANSFORMATIONS[i];
        }
    }
    return NULL;
}

bool transformation_cuts(const struct transformation *kind, const struct config_node *node)
{
    return kind->keeps_items || (kind->cut != NULL && !axis_has_length(node));
}

const char *transformation_coordinate(const struct config_node *node)
{
    if (transformation_of(node)->run != vertical_run) {
        return NULL;
    }
    const char *id = config_text(node, "coordinate");
    return id != NULL ? id : config_text(node, "coordinate_src");
}

/* Some transformations share a name, and with it attributes of which each can use only some. */
static ekman_status refuse_strays(const struct transform *transform)
{
    static const char AMBIGUOUS[] = "ibegin ni jbegin nj begin n index direction position";
    const struct config_node *node = transform->node;
    for (size_t i = 0; i < node->values.count; i++) {
        const struct config_value *value = &node->values.items[i];
        if (!value->is_reset && text_is_one_of(value->name, AMBIGUOUS) &&
            !text_is_one_of(value->name, transform->kind->options)) {
            return CONFIG_FAIL(node, value->place, "'%s' means nothing to <%s> in <%s>",
                               value->name, node->kind, node->parent->kind);
        }
    }
    return EKMAN_OK;
}

ekman_status transform_outline(struct atlas *atlas, const struct transform *draft,
                               transform_list *steps)
{
    const bool renames = draft->kind == &TRANSFORMATION_RENAMING;
    for (size_t i = 0; i < atlas->transforms.count; i++) {
        struct transform *known = atlas->transforms.items[i];
        if (known->from == draft->from && known->to == draft->to && known->kind == draft->kind &&
            known->slot == draft->slot && (renames || known->node == draft->node)) {
            return LIST_ADD(atlas->memory, *steps, known);
        }
    }

    struct transform *made;
    TRY(DUPLICATE(atlas->memory, made, draft, 1));
    TRY(renames ? EKMAN_OK : refuse_strays(made));
    TRY(made->kind->check != NULL ? made->kind->check(atlas, made) : EKMAN_OK);
    TRY(LIST_ADD(atlas->memory, atlas->transforms, made));
    return LIST_ADD(atlas->memory, *steps, made);
}

/* To its spaces' fingerprints are added its name, and each option's name and numbers or else its
 * text in lower case. */
static ekman_status take_fingerprint(struct arena *scratch, struct transform *transform)
{
    uint64_t fingerprint =
        fingerprint_integer(transform->from->fingerprint, transform->to->fingerprint);
    fingerprint = fingerprint_text(fingerprint, transform->kind->name);
    word_list names = {0};
    TRY(text_split(scratch, transform->kind->options, " ", &names));
    for (size_t i = 0; i < names.count; i++) {
        const struct config_value *value = config_get(transform->node, names.items[i]);
        if (value == NULL) {
            continue;
        }
        fingerprint = fingerprint_text(fingerprint, value->name);
        fingerprint = fingerprint_numbers(fingerprint, value->numbers, value->count);
        for (const char *c = value->text; value->numbers == NULL && c != NULL && *c != '\0'; c++) {
            fingerprint = fingerprint_integer(fingerprint, (uint64_t)tolower((unsigned char)*c));
        }
    }
    transform->fingerprint = fingerprint;
    return EKMAN_OK;
}

static ekman_status bind(struct atlas *atlas, struct transform *transform)
{
    TRY(take_fingerprint(atlas->runtime->scratch, transform));
    TRY(collective_check_same(atlas->runtime, (int64_t)(transform->fingerprint >> 1),
                              "its transformation"));
    TRY(transform->kind->check != NULL ? transform->kind->check(atlas, transform) : EKMAN_OK);
    TRY(detour_bind(atlas->memory, transform));
    TRY(transform->kind->bind(atlas, transform));
    transform->communicates &= atlas->runtime->size > 1;
    return EKMAN_OK;
}

ekman_status transform_bind(struct atlas *atlas, struct transform *transform)
{
    const bool renames = transform->kind == &TRANSFORMATION_RENAMING;
    return atlas_blame(atlas, renames ? transform->node : transform->node->parent,
                       bind(atlas, transform));
}

ekman_status transform_run(struct transform *transform, const double *source,
                           const double *coordinate, double *target)
{
    TRY(transform->detour != NULL ? detour_run(transform, source, coordinate, target)
                                  : transform->kind->run(transform, source, coordinate, target));

    space_apply_mask(transform->to, target);
    return EKMAN_OK;
}

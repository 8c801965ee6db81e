/* The collective set-up of all the elements, grids and transforms of a context. */
#include "flow/resolve/setup.h"

#include "comm/collective.h"
#include "flow/element/axis.h"
#include "flow/element/domain.h"
#include "flow/element/equivalence.h"
#include "flow/element/node_query.h"
#include "flow/transform/kind.h"
#include "grid/cells/fingerprint.h"

static ekman_status bind_element(struct atlas *atlas, struct element *element)
{
    if (element->source != NULL) {
        const struct transformation *kind = transformation_of(element->cut);
        TRY(kind->measure(element));
        TRY(kind->cut(atlas, element));
    } else {
        TRY(element->kind == ELEMENT_DOMAIN ? domain_bind(atlas, element)
                                            : axis_bind(atlas, element));
    }
    TRY(element->kind == ELEMENT_DOMAIN ? domain_take_fingerprint(element)
                                        : axis_take_fingerprint(element));
    return collective_check_same(atlas->runtime, (int64_t)(element->fingerprint >> 1),
                                 "its size, its coordinates or its mask");
}

/* Ranks whose outlines differ would meet in different collective calls. */
static ekman_status check_same_outlines(const struct atlas *atlas)
{
    uint64_t digest = fingerprint_integer(0, atlas->likenesses.count);
    digest = fingerprint_integer(digest, atlas->spaces.count);
    for (size_t i = 0; i < atlas->elements.count; i++) {
        digest = fingerprint_text(digest, outline_label(atlas->elements.items[i]).text);
    }
    for (size_t i = 0; i < atlas->transforms.count; i++) {
        digest = fingerprint_text(digest, atlas->transforms.items[i]->kind->name);
    }
    return collective_check_same(
        atlas->runtime, (int64_t)(digest >> 1),
        "the grids that are used, their transformations, or which of them have masks");
}

ekman_status atlas_bind(struct atlas *atlas)
{
    if (atlas->lenient) {
        return FAIL(&atlas->runtime->fault, EKMAN_ERROR_ARGUMENT,
                    "grids that wait for a model cannot be bound");
    }
    TRY(check_same_outlines(atlas));
    for (; atlas->bound_elements < atlas->elements.count; atlas->bound_elements++) {
        struct element *element = atlas->elements.items[atlas->bound_elements];
        TRY(atlas_blame(atlas, element->definition, bind_element(atlas, element)));
    }
    for (size_t i = 0; i < atlas->likenesses.count; i++) {
        TRY(likeness_check(atlas, &atlas->likenesses.items[i]));
    }
    atlas->likenesses.count = 0;
    for (; atlas->bound_spaces < atlas->spaces.count; atlas->bound_spaces++) {
        TRY(space_bind(atlas, atlas->spaces.items[atlas->bound_spaces]));
    }
    for (; atlas->bound_transforms < atlas->transforms.count; atlas->bound_transforms++) {
        struct transform *transform = atlas->transforms.items[atlas->bound_transforms];
        TRY(transform_bind(atlas, transform));
    }
    return runtime_agree(atlas->runtime);
}

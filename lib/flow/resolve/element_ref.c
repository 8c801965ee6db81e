/* From the nodes of the configuration to elements. */
#include "flow/resolve/element_ref.h"

#include <stdio.h>
#include <string.h>

#include "flow/element/axis.h"
#include "flow/element/domain.h"
#include "flow/transform/kind.h"

enum {
    MOST_REFERENCES = 256 /* from one element to the next; following them recurses */
};

static ekman_status use_children(const struct config_node *node)
{
    for (size_t i = 0; i < node->children.count; i++) {
        const struct config_node *child = node->children.items[i];
        TRY(config_use(child));
        if (!outline_is_generator(child) && transformation_of(child) == NULL) {
            return CONFIG_FAIL(child, child->place, "Ekman cannot apply <%s> to %s", child->kind,
                               config_label(node).text);
        }
    }
    return EKMAN_OK;
}

ekman_status outline_use(struct atlas *atlas, const struct config_node *node)
{
    int depth = 0;
    TRY(use_children(node));
    for (const struct config_node *link = node; (link = config_referent(link)) != NULL;) {
        if (++depth > MOST_REFERENCES) {
            TRY(config_use(node));
            return CONFIG_FAIL(node, node->place, "%s refers through more than %d others",
                               config_label(node).text, MOST_REFERENCES);
        }
        TRY(use_children(link));
    }
    const struct config_value *dangling = atlas->lenient ? outline_find_dangling(node) : NULL;
    return dangling != NULL
               ? atlas_need(atlas, dangling->place, "define %s '%s'", node->kind, dangling->text)
               : config_use(node);
}

static struct element draft_of(const struct config_node *node)
{
    const enum element_kind kind = outline_kind_of(node);
    const bool is_bare = kind == ELEMENT_SCALAR && node->id == NULL && node->values.count == 0;
    const struct config_value *reference = outline_reference(node);
    return (struct element){.kind = kind,
                            .node = is_bare ? NULL : node,
                            .id = node->id != NULL    ? node->id
                                  : reference != NULL ? reference->text
                                                      : NULL,
                            .definition = node};
}

/* `*added` is null if the element was there already. */
static ekman_status find_or_add(struct atlas *atlas, struct element draft,
                                const struct element **element, struct element **added)
{
    *added = NULL;
    for (size_t i = 0; i < atlas->elements.count; i++) {
        *element = atlas->elements.items[i];
        if ((*element)->definition == draft.definition && (*element)->kind == draft.kind &&
            (*element)->source == draft.source && (*element)->cut == draft.cut &&
            (draft.definition != NULL || strcmp((*element)->id, draft.id) == 0)) {
            return EKMAN_OK;
        }
    }
    draft.number = atlas->elements.count;
    TRY(DUPLICATE(atlas->memory, *added, &draft, 1));
    *element = *added;
    return LIST_ADD(atlas->memory, atlas->elements, *added);
}

ekman_status outline_described(struct atlas *atlas, const struct config_node *node,
                               const struct element **element)
{
    struct element draft = draft_of(node);
    struct element *added;
    draft.is_unknown = outline_is_unknown(node);
    TRY(find_or_add(atlas, draft, element, &added));
    if (added == NULL || added->is_unknown) {
        return EKMAN_OK;
    }
    return added->kind == ELEMENT_DOMAIN ? domain_outline(atlas, added)
                                         : axis_outline(atlas, added);
}

/* A subset has its source's mask. Its node's own can only be that of an earlier step. */
static ekman_status refuse_own_mask(const struct element *element)
{
    const struct config_node *node = element->definition;
    const struct element *first = element;
    while (first->source != NULL) {
        first = first->source;
    }
    for (size_t i = 0; i < node->values.count && first->definition != node; i++) {
        const struct config_value *value = &node->values.items[i];
        if (!value->is_reset && text_is_one_of(value->name, "mask mask_1d mask_2d")) {
            return CONFIG_FAIL(node, value->place,
                               "%s takes its mask from <%s>, so it cannot also have %s",
                               config_label(node).text, element->cut->kind, value->name);
        }
    }
    return EKMAN_OK;
}

ekman_status outline_cut(struct atlas *atlas, const struct config_node *node,
                         const struct element *source, const struct config_node *cut,
                         const struct element **element)
{
    struct element draft = draft_of(node);
    struct element *added;
    draft.source = source;
    draft.cut = cut;
    draft.id = draft.id == NULL && source->kind == draft.kind ? source->id : draft.id;
    TRY(find_or_add(atlas, draft, element, &added));
    if (added == NULL) {
        return EKMAN_OK;
    }
    const struct transformation *kind = transformation_of(cut);
    TRY(refuse_own_mask(added));
    if (kind->needs_options && cut->values.count == 0) {
        return atlas_need(atlas, cut->place, "say what the <%s> of %s keeps", cut->kind,
                          config_label(node).text);
    }
    return kind->measure(added);
}

ekman_status outline_unknown(struct atlas *atlas, enum element_kind kind, const char *id,
                             const struct element **element)
{
    struct element *added;
    return find_or_add(atlas, (struct element){.kind = kind, .id = id, .is_unknown = true}, element,
                       &added);
}

ekman_status outline_element(struct atlas *atlas, const struct config_node *node,
                             const struct element **element)
{
    /* What comes before the last transformation that does not cut leaves no trace on it. */
    const struct config_node *root = outline_root(node);
    size_t first_cut = 0;
    size_t next = 0;
    for (const struct config_node *step; (step = outline_next_step(root, &next)) != NULL;) {
        first_cut = transformation_of(step)->keeps_items ? first_cut : next;
    }

    const struct config_node *referent = config_referent(root);
    const bool is_described = first_cut > 0 || referent == NULL || outline_generator(root) != NULL;
    TRY(is_described ? outline_described(atlas, node, element)
                     : outline_element(atlas, referent, element));
    for (const struct config_node *step; (step = outline_next_step(root, &first_cut)) != NULL;) {
        TRY(outline_cut(atlas, node, *element, step, element));
    }
    return EKMAN_OK;
}

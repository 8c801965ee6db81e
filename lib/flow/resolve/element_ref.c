/* Finding or adding the element that a <domain>, an <axis> or a <scalar> stands for. */
#include "flow/resolve/element_ref.h"

#include <string.h>

#include "flow/element/axis.h"
#include "flow/element/domain.h"
#include "flow/transform/kind.h"

enum {
    MAX_REFERENCES = 256 /* from one element to the next; following them recurses */
};

static ekman_status validate_children(const struct config_node *node)
{
    for (size_t i = 0; i < node->children.count; i++) {
        const struct config_node *child = node->children.items[i];
        TRY(config_validate(child));
        if (!node_query_is_generator(child) && transform_kind_of(child) == NULL) {
            return CONFIG_FAIL(child, child->place, "Ekman cannot apply <%s> to %s", child->kind,
                               config_label(node).text);
        }
    }
    return EKMAN_OK;
}

ekman_status element_ref_validate(struct grid_registry *registry, const struct config_node *node)
{
    int depth = 0;
    TRY(validate_children(node));
    for (const struct config_node *link = node; (link = config_referent(link)) != NULL;) {
        if (++depth > MAX_REFERENCES) {
            TRY(config_validate(node));
            return CONFIG_FAIL(node, node->place, "%s refers through more than %d others",
                               config_label(node).text, MAX_REFERENCES);
        }
        TRY(validate_children(link));
    }
    const struct config_value *dangling = registry->lenient ? node_query_find_dangling(node) : NULL;
    return dangling != NULL ? registry_need(registry, dangling->place, "define %s '%s'", node->kind,
                                            dangling->text)
                            : config_validate(node);
}

static struct element prototype_of(const struct config_node *node)
{
    const enum element_kind kind = node_query_kind_of(node);
    const bool is_bare = kind == ELEMENT_SCALAR && node->id == NULL && node->values.count == 0;
    const struct config_value *reference = node_query_reference(node);
    return (struct element){.kind = kind,
                            .node = is_bare ? NULL : node,
                            .id = node->id != NULL    ? node->id
                                  : reference != NULL ? reference->text
                                                      : NULL,
                            .definition = node};
}

/* `*added` is null if the element was there already. */
static ekman_status find_or_add(struct grid_registry *registry, struct element prototype,
                                const struct element **element, struct element **added)
{
    *added = NULL;
    for (size_t i = 0; i < registry->elements.count; i++) {
        *element = registry->elements.items[i];
        if ((*element)->definition == prototype.definition && (*element)->kind == prototype.kind &&
            (*element)->source == prototype.source && (*element)->subset == prototype.subset &&
            (prototype.definition != NULL || strcmp((*element)->id, prototype.id) == 0)) {
            return EKMAN_OK;
        }
    }
    prototype.number = registry->elements.count;
    TRY(DUPLICATE(registry->memory, *added, &prototype, 1));
    *element = *added;
    return LIST_ADD(registry->memory, registry->elements, *added);
}

ekman_status element_ref_described(struct grid_registry *registry, const struct config_node *node,
                                   const struct element **element)
{
    struct element prototype = prototype_of(node);
    struct element *added;
    prototype.is_unknown = node_query_is_unknown(node);
    TRY(find_or_add(registry, prototype, element, &added));
    if (added == NULL || added->is_unknown) {
        return EKMAN_OK;
    }
    return added->kind == ELEMENT_DOMAIN ? domain_resolve(registry, added)
                                         : axis_resolve(registry, added);
}

/* A subset has the mask of its source. A mask on its own node is valid only if an earlier step of
 * that node uses it. */
static ekman_status reject_own_mask(const struct element *element)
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
                               config_label(node).text, element->subset->kind, value->name);
        }
    }
    return EKMAN_OK;
}

ekman_status element_ref_subset(struct grid_registry *registry, const struct config_node *node,
                                const struct element *source, const struct config_node *subset,
                                const struct element **element)
{
    struct element prototype = prototype_of(node);
    struct element *added;
    prototype.source = source;
    prototype.subset = subset;
    prototype.id =
        prototype.id == NULL && source->kind == prototype.kind ? source->id : prototype.id;
    TRY(find_or_add(registry, prototype, element, &added));
    if (added == NULL) {
        return EKMAN_OK;
    }
    const struct transform_kind *kind = transform_kind_of(subset);
    TRY(reject_own_mask(added));
    if (kind->needs_options && subset->values.count == 0) {
        return registry_need(registry, subset->place, "say what the <%s> of %s keeps", subset->kind,
                             config_label(node).text);
    }
    return kind->measure(added);
}

ekman_status element_ref_unknown(struct grid_registry *registry, enum element_kind kind,
                                 const char *id, const struct element **element)
{
    struct element *added;
    return find_or_add(registry, (struct element){.kind = kind, .id = id, .is_unknown = true},
                       element, &added);
}

ekman_status element_ref_resolve(struct grid_registry *registry, const struct config_node *node,
                                 const struct element **element)
{
    /* Only the subsets after the last other transformation affect what the element is. */
    const struct config_node *root = node_query_root(node);
    size_t first_subset = 0;
    size_t next = 0;
    for (const struct config_node *step; (step = node_query_next_step(root, &next)) != NULL;) {
        first_subset = transform_kind_of(step)->keeps_items ? first_subset : next;
    }

    const struct config_node *referent = config_referent(root);
    const bool is_described =
        first_subset > 0 || referent == NULL || node_query_generator(root) != NULL;
    TRY(is_described ? element_ref_described(registry, node, element)
                     : element_ref_resolve(registry, referent, element));
    for (const struct config_node *step;
         (step = node_query_next_step(root, &first_subset)) != NULL;) {
        TRY(element_ref_subset(registry, node, *element, step, element));
    }
    return EKMAN_OK;
}

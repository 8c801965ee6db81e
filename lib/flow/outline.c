/* From the nodes of the configuration to elements. */
#include "flow/outline.h"

#include <stdio.h>
#include <string.h>

#include "flow/axis.h"
#include "flow/domain.h"
#include "flow/transformation.h"

enum {
    MOST_REFERENCES = 256 /* from one element to the next; following them recurses */
};

static const char *const KIND_NAMES[] = {"domain", "axis", "scalar"};
static const char *const REFERENCE_NAMES[] = {"domain_ref", "axis_ref", "scalar_ref"};

const char *outline_kind_name(enum element_kind kind)
{
    return KIND_NAMES[kind];
}

enum element_kind outline_kind_of(const struct config_node *node)
{
    return strcmp(node->kind, "domain") == 0 ? ELEMENT_DOMAIN
           : strcmp(node->kind, "axis") == 0 ? ELEMENT_AXIS
                                             : ELEMENT_SCALAR;
}

static bool is_generator(const struct config_node *node)
{
    return strcmp(node->kind, "generate_rectilinear_domain") == 0;
}

const struct config_node *outline_generator(const struct config_node *node)
{
    for (size_t i = 0; i < node->children.count; i++) {
        if (is_generator(node->children.items[i])) {
            return node->children.items[i];
        }
    }
    return NULL;
}

const struct config_node *outline_next_step(const struct config_node *node, size_t *next)
{
    while (*next < node->children.count) {
        const struct config_node *child = node->children.items[(*next)++];
        if (!is_generator(child)) {
            return child;
        }
    }
    return NULL;
}

/* The last reference of a node's chain, if that leads nowhere. The chain has no cycle. */
static const struct config_value *find_dangling(const struct config_node *node)
{
    while (config_referent(node) != NULL) {
        node = config_referent(node);
    }
    return config_get_near(node, REFERENCE_NAMES[outline_kind_of(node)]);
}

bool outline_is_unknown(const struct config_node *node)
{
    return find_dangling(node) != NULL;
}

static ekman_status use_children(const struct config_node *node)
{
    for (size_t i = 0; i < node->children.count; i++) {
        const struct config_node *child = node->children.items[i];
        TRY(config_use(child));
        if (!is_generator(child) && transformation_of(child) == NULL) {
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
    const struct config_value *dangling = atlas->lenient ? find_dangling(node) : NULL;
    return dangling != NULL
               ? atlas_need(atlas, dangling->place, "define %s '%s'", node->kind, dangling->text)
               : config_use(node);
}

const struct config_node *outline_canonical(const struct config_node *node)
{
    const bool is_reference = node->id == NULL && node->children.count == 0 &&
                              node->values.count == 1 && config_referent(node) != NULL;
    return is_reference ? config_referent(node) : node;
}

const struct config_node *outline_root(const struct config_node *node)
{
    while (node->children.count == 0 && config_referent(node) != NULL) {
        node = config_referent(node);
    }
    return node;
}

static bool describes(const struct atlas *atlas, const struct config_node *node)
{
    if (outline_kind_of(node) == ELEMENT_DOMAIN) {
        const struct supplement *supplement = atlas_supplement(atlas, node);
        return (supplement != NULL && supplement->grid != NULL) ||
               outline_generator(node) != NULL || config_get_near(node, "grid") != NULL ||
               config_get_near(node, "ni_glo") != NULL || config_get_near(node, "nj_glo") != NULL;
    }
    return config_get_near(node, "value") != NULL ||
           (outline_kind_of(node) == ELEMENT_AXIS && config_get_near(node, "n_glo") != NULL);
}

const struct config_node *outline_describer(const struct atlas *atlas,
                                            const struct config_node *node)
{
    while (!describes(atlas, node) && config_referent(node) != NULL) {
        node = config_referent(node);
    }
    return node;
}

static struct element draft_of(const struct config_node *node)
{
    const enum element_kind kind = outline_kind_of(node);
    const bool is_bare = kind == ELEMENT_SCALAR && node->id == NULL && node->values.count == 0;
    const struct config_value *reference = config_get_near(node, REFERENCE_NAMES[kind]);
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

struct config_label outline_label(const struct element *element)
{
    struct config_label label;
    const char *kind = outline_kind_name(element->kind);
    if (element->id != NULL) {
        (void)snprintf(label.text, sizeof label.text, "%s '%s'", kind, element->id);
    } else {
        (void)snprintf(label.text, sizeof label.text, "an unnamed %s", kind);
    }
    return label;
}

/* Reading which vector a field is a component of, and which way that points. */
#include "flow/resolve/vector_ref.h"

#include "config/remap_attributes.h"

ekman_status vector_ref_reject(const struct config_node *field, const struct vector_ref *ref,
                               const char *reason)
{
    return CONFIG_FAIL(field, ref->is_inherited ? field->place : ref->value->place,
                       "%s %s vector=\"%s\", but %s", config_label(field).text,
                       ref->is_inherited ? "inherits" : "has", ref->value->text, reason);
}

static ekman_status find_components(struct grid_registry *registry, const struct config_node *field,
                                    struct vector_ref *ref)
{
    const struct config_place place = ref->value->place;
    word_list ids = {0};
    TRY(text_split(registry->runtime->scratch, ref->value->text, ", ", &ids));
    if (ids.count != 2) {
        return vector_ref_reject(field, ref, "it must name two fields, as in \"u,v\"");
    }
    for (int k = 0; k < 2; k++) {
        if (registry->lenient && config_find(registry->context, "field", ids.items[k]) == NULL) {
            ref->value = NULL;
            return registry_need(registry, place, "define field '%s'", ids.items[k]);
        }
        TRY(config_require(registry->context, "field", ids.items[k], place, &ref->components[k]));
        if (ref->components[k] == field) {
            return vector_ref_reject(field, ref, "it must name the fields before their remapping");
        }
    }
    return EKMAN_OK;
}

static bool is_along_grid(const struct config_value *from, const struct config_value *to)
{
    return config_directions(from) == EKMAN_ALONG_GRID || config_directions(to) == EKMAN_ALONG_GRID;
}

/* Such a field is a scalar, whatever directions its group gives. */
static bool resets_vector(const struct config_node *field)
{
    const struct config_value *own = config_own_value(field, "vector");
    return own != NULL && own->is_reset;
}

ekman_status vector_ref_read(struct grid_registry *registry, const struct config_node *field,
                             struct vector_ref *ref)
{
    const struct config_value *near_from = config_get_near(field, "from_directions");
    const struct config_value *near_to = config_get_near(field, "to_directions");
    const struct config_value *from = config_get(field, "from_directions");
    const struct config_value *to = config_get(field, "to_directions");
    *ref = (struct vector_ref){.value = config_get(field, "vector"),
                               .is_inherited = config_get_near(field, "vector") == NULL};
    if (ref->value == NULL) {
        return is_along_grid(near_from, near_to) && !resets_vector(field)
                   ? CONFIG_FAIL(field, field->place,
                                 "%s has directions along the grid, but no vector=\"u,v\" to say "
                                 "what it is a component of",
                                 config_label(field).text)
                   : EKMAN_OK;
    }

    /* Directions that belong to an earlier remapping must not pass for those of this one. */
    if (!ref->is_inherited && near_from == NULL &&
        is_along_grid(from, near_to != NULL ? NULL : to)) {
        return vector_ref_reject(field, ref,
                                 "it needs its own from_directions too, since the field that it "
                                 "refers to has directions along the grid");
    }
    ref->from = config_directions(ref->is_inherited ? from : near_from);
    ref->to = config_directions(ref->is_inherited ? to : near_to);
    return find_components(registry, field, ref);
}

/* Matches a companion to its field, and finds the fraction of each cell that a field is a mean
 * over. */
#include "io/cf/companion.h"

#include <stdio.h>
#include <string.h>

#include "io/cf/cell_methods.h"

/* CMIP's names for the fractions of CF's area types. */
static const char *const CMIP_FRACTIONS[][2] = {
    {"land", "sftlf"}, {"sea", "sftof"}, {"sea_ice", "siconc"}, {"land_ice", "sftgif"}};

bool companion_is_models_mask(const struct variable *variable)
{
    return text_is_one_of(variable->name, "tmask umask vmask maskC maskW maskS wet wet_u wet_v");
}

const struct dimension *companion_match(const struct variable *companion,
                                        const struct dimension *dimension,
                                        const struct variable *field)
{
    if (variable_position(field, dimension) >= 0) {
        return dimension;
    }
    for (int k = 0; k < field->rank && companion_is_models_mask(companion); k++) {
        const struct dimension *other = field->dimensions[k];
        if (other->length == dimension->length && variable_position(companion, other) < 0 &&
            !other->unlimited && !dimension_is_time(other)) {
            return other;
        }
    }
    return NULL;
}

bool companion_fits(const struct variable *companion, const struct variable *field,
                    const struct horizontal *horizontal)
{
    bool fits = companion != NULL && companion != field && variable_is_numeric(companion) &&
                horizontal_count_in(horizontal, companion) == horizontal->rank;
    for (int k = 0; fits && k < companion->rank && !companion_is_models_mask(companion); k++) {
        const struct dimension *dimension = companion->dimensions[k];
        fits = dimension->length == 1 || variable_position(field, dimension) >= 0;
    }
    return fits;
}

static bool is_fraction_of(const struct variable *variable, const char *area_type)
{
    char names[3 * CELL_METHODS_WORD_SIZE];
    (void)snprintf(names, sizeof names, "%s_area_fraction surface_%s_area_fraction", area_type,
                   area_type);
    bool is = text_is_one_of(variable_text(variable, "standard_name"), names);
    for (size_t i = 0; i < COUNT_OF(CMIP_FRACTIONS); i++) {
        is |= text_is_one_of(area_type, CMIP_FRACTIONS[i][0]) &&
              text_is_one_of(variable->name, CMIP_FRACTIONS[i][1]);
    }
    return is;
}

enum part_evidence {
    PART_NONE,
    PART_OF_OTHER_NAME, /* a listed fraction whose standard name is not made of the area type */
    PART_REST,          /* the land's fraction for a mean over the sea, or the reverse */
    PART_IN_FILE,
    PART_LISTED,
    PART_NAMED,
};

static enum part_evidence evidence_for(const struct variable *variable,
                                       const struct area_method *area, const struct variable *part)
{
    const bool is_of_type = is_fraction_of(part, area->area_type);
    if (strcmp(part->name, area->part) == 0) {
        return PART_NAMED;
    }
    const char *standard_name = variable_text(part, "standard_name");
    const bool is_listed = variable_lists(variable, "ancillary_variables", part);
    if (is_listed && (is_of_type || text_is_one_of(standard_name, "area_fraction"))) {
        return PART_LISTED;
    }
    if (part->group != variable->group && part->group->parent != NULL) {
        return PART_NONE;
    }
    const bool is_rest = (text_is_one_of(area->area_type, "sea") && is_fraction_of(part, "land")) ||
                         (text_is_one_of(area->area_type, "land") && is_fraction_of(part, "sea"));
    if (is_of_type || is_rest) {
        return is_of_type ? PART_IN_FILE : PART_REST;
    }
    return is_listed && text_matches(standard_name, "*_area_fraction") ? PART_OF_OTHER_NAME
                                                                       : PART_NONE;
}

ekman_status companions_find_part(const struct located_field *field, struct arena *arena,
                                  struct companions *companions)
{
    const struct variable *variable = field->variable;
    const struct area_method area = cell_methods_read(variable, field->horizontal);
    if (area.area_type[0] == '\0' || is_fraction_of(variable, area.area_type)) {
        return EKMAN_OK;
    }
    const struct variable *best = NULL;
    enum part_evidence best_evidence = PART_NONE;
    for (size_t i = 0; i < variable->dataset->variables.count; i++) {
        const struct variable *part = &variable->dataset->variables.items[i];
        const enum part_evidence evidence = evidence_for(variable, &area, part);
        if (evidence > best_evidence && companion_fits(part, variable, field->horizontal)) {
            best = part;
            best_evidence = evidence;
        }
    }

    char *path = NULL;
    if (best != NULL) {
        TRY(text_append(arena, &path, "%s", best->path));
    }
    companions->part = path;
    companions->part_is_rest = best_evidence == PART_REST;
    return EKMAN_OK;
}

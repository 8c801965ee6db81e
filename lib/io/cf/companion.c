/* Finds a field's mask, and the fraction of each cell that it is a mean over. */
#include "io/cf/companion.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "comm/collective.h"
#include "io/cf/cell_methods.h"

/* The masks of NEMO and CICE, MITgcm and MOM. They are not meant for every field of a file. */
static const char MODELS_MASKS[] = "tmask umask vmask maskC maskW maskS wet wet_u wet_v";

/* A field fills one side of a mask if more than this fraction of its values there are not 0. */
static const double FILLED = 0.9;

/* CMIP's names for the fractions of CF's area types. */
static const char *const CMIP_FRACTIONS[][2] = {
    {"land", "sftlf"}, {"sea", "sftof"}, {"sea_ice", "siconc"}, {"land_ice", "sftgif"}};

bool companion_fits(const struct variable *companion, const struct variable *field,
                    const struct horizontal *horizontal)
{
    bool fits = companion != NULL && companion != field && variable_is_numeric(companion) &&
                horizontal_count_in(horizontal, companion) == horizontal->rank;
    for (int k = 0; fits && k < companion->rank; k++) {
        const struct dimension *dimension = companion->dimensions[k];
        fits = dimension->length == 1 || variable_position(field, dimension) >= 0;
    }
    return fits;
}

static bool matches(const char *text, const char *pattern)
{
    return text != NULL && fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

static bool is_binary_mask(const struct variable *variable)
{
    return matches(variable_text(variable, "standard_name"), "*_binary_mask");
}

static bool is_mask(const struct variable *variable)
{
    return is_binary_mask(variable) || matches(variable->name, "*mask") ||
           matches(variable->name, "mask_*") || text_is_one_of(variable->name, MODELS_MASKS);
}

/* Whether a mask says that it is 0 on the sea. */
static bool marks_land(const struct variable *mask)
{
    const char *standard_name = variable_text(mask, "standard_name");
    const char *meanings = variable_text(mask, "flag_meanings");
    if (standard_name != NULL) {
        return matches(standard_name, "land_*");
    }
    return meanings != NULL
               ? matches(meanings, "* land*") && !matches(meanings, "land*")
               : matches(mask->name, "land*") || matches(variable_text(mask, "long_name"), "land*");
}

/* By whether the mask is nonzero: the first slice's valid values there, and those that are not 0.
 */
struct mask_sides {
    int64_t values[2];
    int64_t data[2];
};

static bool is_filled(const struct mask_sides *sides, int side)
{
    return (double)sides->data[side] > FILLED * (double)sides->values[side];
}

static ekman_status compare_with_mask(const struct located_field *field,
                                      const struct variable *mask, struct mask_sides *sides)
{
    ekman_runtime *runtime = field->grid->runtime;
    struct located_field located = *field;
    located.variable = mask;
    double *values;
    double *marks;
    TRY(slice_read_first(field, true, runtime->scratch, &values));
    TRY(slice_read_first(&located, false, runtime->scratch, &marks));
    *sides = (struct mask_sides){0};
    for (int32_t cell = 0; cell < field->grid->distribution->count; cell++) {
        const int side = fabs(marks[cell]) > 0;
        sides->values[side] += !isnan(values[cell]);
        sides->data[side] += fabs(values[cell]) > 0;
    }
    arena_free(values);
    arena_free(marks);
    TRY(collective_add(runtime, sides->values, 2));
    return collective_add(runtime, sides->data, 2);
}

enum mask_use {
    MASK_UNUSED,
    MASK_DIRECT,
    MASK_INVERTED,
    MASK_DOUBTFUL
};

/* Files differ in which side of a mask takes part, so a side without data is the one left out. */
static enum mask_use use_of_declared(const struct located_field *field, const struct variable *mask,
                                     const struct mask_sides *sides)
{
    if (sides->data[0] == 0 && sides->data[1] > 0) {
        return MASK_DIRECT;
    }
    if (sides->values[1] == 0 ? sides->values[0] > 0 : sides->data[1] == 0 && is_filled(sides, 0)) {
        return MASK_INVERTED;
    }
    const struct area_method area = cell_methods_read(field->variable, field->horizontal);
    const bool is_of_land = matches(area.area_type, "land*");
    if (is_of_land || matches(area.area_type, "sea*")) {
        return marks_land(mask) == is_of_land || (is_of_land && !is_binary_mask(mask))
                   ? MASK_DIRECT
                   : MASK_INVERTED;
    }
    return !marks_land(mask) ? MASK_DIRECT : sides->data[0] > 0 ? MASK_DOUBTFUL : MASK_UNUSED;
}

/* A mask that merely lies in the file is for the fields that are 0 on all land, and only there. */
static enum mask_use use_of_undeclared(const struct variable *mask, const struct mask_sides *sides)
{
    const int land = marks_land(mask);
    if (sides->values[land] == 0 || sides->data[land] > 0 || !is_filled(sides, !land)) {
        return MASK_UNUSED;
    }
    return land ? MASK_INVERTED : MASK_DIRECT;
}

static bool is_undeclared(const struct variable *mask)
{
    return text_is_one_of(mask->name, MODELS_MASKS) ||
           text_is_one_of(variable_text(mask, "standard_name"), "sea_binary_mask land_binary_mask");
}

/* A grid's own mask is applied with the grid, and a mask of bits is no plain yes or no. */
static bool may_mask(const struct located_field *field, const struct variable *mask)
{
    return mask != NULL && (mask->group == field->variable->group || mask->group->parent == NULL) &&
           companion_fits(mask, field->variable, field->horizontal) &&
           (field->described == NULL || field->described->variables[ROLE_MASK] != mask) &&
           attributes_find(&mask->attributes, "flag_masks") == NULL;
}

struct mask_search {
    const struct located_field *field;
    struct arena *arena;
    struct companions *companions;
    const char **doubt;
};

/* The first mask that applies is the field's. `mask` may be null. */
static ekman_status try_mask(const struct mask_search *search, const struct variable *mask,
                             bool is_declared)
{
    const struct located_field *field = search->field;
    struct companions *companions = search->companions;
    struct arena *arena = search->arena;
    if (companions->mask != NULL || !may_mask(field, mask)) {
        return EKMAN_OK;
    }
    struct mask_sides sides;
    TRY(compare_with_mask(field, mask, &sides));
    const enum mask_use use =
        is_declared ? use_of_declared(field, mask, &sides) : use_of_undeclared(mask, &sides);
    char *text = NULL;
    if (use == MASK_DOUBTFUL) {
        TRY(text_append(arena, &text,
                        "has data on both sides of the land mask %s, which is therefore not "
                        "applied; cell_methods of \"area: mean where land\" or \"where sea\" "
                        "would settle it",
                        mask->path));
        *search->doubt = text;
    } else if (use != MASK_UNUSED) {
        TRY(text_append(arena, &text, "%s", mask->path));
        companions->mask = text;
        companions->mask_is_inverted = use == MASK_INVERTED;
    }
    return EKMAN_OK;
}

ekman_status companions_find_mask(const struct located_field *field, struct arena *arena,
                                  struct companions *companions, const char **doubt)
{
    static const char *const LISTS[] = {"ancillary_variables", "coordinates"};
    const struct variable *variable = field->variable;
    const struct dataset *dataset = variable->dataset;
    const struct mask_search search = {field, arena, companions, doubt};
    if (is_mask(variable)) {
        return EKMAN_OK;
    }
    for (size_t k = 0; k < COUNT_OF(LISTS); k++) {
        for (int n = 0; variable_listed(variable, LISTS[k], n) != NULL; n++) {
            const struct variable *listed = variable_listed(variable, LISTS[k], n);
            TRY(try_mask(&search, is_mask(listed) ? listed : NULL, true));
        }
    }
    TRY(try_mask(&search, variable_named_in(variable, "mask"), true));

    /* xESMF takes a variable of this name to be the mask of every field. */
    TRY(try_mask(&search, dataset_variable(dataset, variable->group, "mask"), true));
    for (size_t i = 0; i < dataset->variables.count; i++) {
        if (is_undeclared(&dataset->variables.items[i])) {
            TRY(try_mask(&search, &dataset->variables.items[i], false));
        }
    }
    return EKMAN_OK;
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
    return is_listed && matches(standard_name, "*_area_fraction") ? PART_OF_OTHER_NAME : PART_NONE;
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

/* Finds a field's mask, and the side of it on which the field has values. */
#include "io/cf/companion.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "comm/collective.h"
#include "io/cf/cell_methods.h"

/* A field fills one side of a mask if more than this fraction of its values there are not 0. */
static const double FILLED = 0.9;

/* The flag_meanings of cells that take no part. */
static const char LEFT_OUT[] = "invalid*|not_valid|masked*|missing*|no_data|nodata|bad*|inactive*|"
                               "outside*|excluded*|dry*";

/* The names of masks that say where a field is defined, and of those that show the weather. */
static const char DOMAINS[] = "mask|mask_*|*sea*|*ocean*|*water*|wet*|valid*|data*|domain*|grid*";
static const char WEATHER[] = "*cloud*|rain*|*precip*|*snow*|fire*|*sea?ice*";

enum {
    MEANING_SIZE = 64
};

static bool is_binary_mask(const struct variable *variable)
{
    return text_matches(variable_text(variable, "standard_name"), "*_binary_mask");
}

static bool is_mask(const struct variable *variable)
{
    return is_binary_mask(variable) || text_matches(variable->name, "*mask|mask_*") ||
           companion_is_models_mask(variable);
}

static bool is_called(const struct variable *mask, const char *patterns)
{
    return text_matches(mask->name, patterns) ||
           text_matches(variable_text(mask, "standard_name"), patterns) ||
           text_matches(variable_text(mask, "long_name"), patterns);
}

/* Whether the flag_meanings give a value a meaning that matches one of the patterns. */
static bool means(const struct variable *mask, double value, const char *patterns)
{
    const struct attribute *flags = attributes_find(&mask->attributes, "flag_values");
    const char *text = variable_text(mask, "flag_meanings");
    for (size_t i = 0; text != NULL && *text != '\0'; i++) {
        const size_t length = strcspn(text, " ");
        if ((flags != NULL && i < flags->count ? flags->numbers[i] : (double)i) == value) {
            char meaning[MEANING_SIZE];
            (void)snprintf(meaning, sizeof meaning, "%.*s", (int)length, text);
            return text_matches(meaning, patterns);
        }
        text += length + strspn(text + length, " ");
    }
    return false;
}

/* Whether a mask says that it is 0 on the sea. */
static bool marks_land(const struct variable *mask)
{
    const char *standard_name = variable_text(mask, "standard_name");
    const char *meanings = variable_text(mask, "flag_meanings");
    if (standard_name != NULL) {
        return text_matches(standard_name, "land_*");
    }
    return meanings != NULL ? means(mask, 1, "land*")
                            : text_matches(mask->name, "land*") ||
                                  text_matches(variable_text(mask, "long_name"), "land*");
}

/* Counts in the first slice, by whether the mask is nonzero. */
struct mask_sides {
    int64_t cells[2];
    int64_t values[2]; /* the field's valid values */
    int64_t data[2];   /* those that are not 0 */
    int64_t numbered;  /* the cells in which the mask is above 1 or below 0 */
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
        sides->cells[side]++;
        sides->values[side] += !isnan(values[cell]);
        sides->data[side] += fabs(values[cell]) > 0;
        sides->numbered += marks[cell] > 1 || marks[cell] < 0;
    }
    arena_free(values);
    arena_free(marks);
    TRY(collective_add(runtime, &sides->numbered, 1));
    TRY(collective_add(runtime, sides->cells, 2));
    TRY(collective_add(runtime, sides->values, 2));
    return collective_add(runtime, sides->data, 2);
}

enum mask_use {
    MASK_UNUSED,
    MASK_DIRECT,
    MASK_INVERTED,
    MASK_DOUBTFUL
};

/* Files differ in which side of a mask takes part. Its flag_meanings may say, and otherwise a side
 * without data is the one left out. A map of several classes or of the weather is no mask: a 0 in
 * its field, such as no ice or no rain, is a value. */
static enum mask_use use_of_declared(const struct located_field *field, const struct variable *mask,
                                     const struct mask_sides *sides)
{
    const struct attribute *flags = attributes_find(&mask->attributes, "flag_values");
    const bool has_classes = flags != NULL && flags->count > 2;
    if (means(mask, 0, LEFT_OUT)) {
        return MASK_DIRECT;
    }
    if (means(mask, 1, LEFT_OUT) && !has_classes) {
        return MASK_INVERTED;
    }
    if (is_called(mask, WEATHER) || means(mask, 1, WEATHER)) {
        return MASK_UNUSED;
    }
    if (sides->data[0] == 0 && sides->data[1] > 0 && (!has_classes || means(mask, 0, "land"))) {
        return MASK_DIRECT;
    }
    const bool has_values_at_0 = (sides->cells[1] > 0 ? sides->values[0] : sides->data[0]) > 0;
    if (sides->values[1] == 0 ? has_values_at_0 : sides->data[1] == 0 && is_filled(sides, 0)) {
        return MASK_INVERTED;
    }
    if (has_classes) {
        return MASK_UNUSED;
    }

    const struct area_method area = cell_methods_read(field->variable, field->horizontal);
    const bool is_of_land = text_matches(area.area_type, "land*");
    if (is_of_land || text_matches(area.area_type, "sea*")) {
        return marks_land(mask) == is_of_land || (is_of_land && !is_binary_mask(mask))
                   ? MASK_DIRECT
                   : MASK_INVERTED;
    }
    const bool marks_domain = is_called(mask, DOMAINS) || means(mask, 0, "land*") ||
                              companion_is_models_mask(mask) ||
                              variable_named_in(field->variable, "mask") == mask;
    return marks_domain && !marks_land(mask) && sides->numbered == 0 ? MASK_DIRECT
           : sides->data[0] > 0                                      ? MASK_DOUBTFUL
                                                                     : MASK_UNUSED;
}

/* Returns how well a mask that merely lies in the file suits a field, which is 0 for not at all. It
 * is for the fields that are 0 on all land. Of the staggered masks whose sea a field fills, its own
 * has the least sea. A field of an ocean model need not fill the sea, as ice does not, and then the
 * mask with the most sea is the one that hides no value. */
static int64_t suitability(const struct variable *mask, const struct mask_sides *sides)
{
    const int land = marks_land(mask);

    /* The surface of a small region may be all sea or all land, and still have a sea floor. */
    if (companion_is_models_mask(mask) && (sides->cells[0] == 0 || sides->cells[1] == 0)) {
        return sides->data[land] == 0;
    }
    if (sides->values[land] == 0 || sides->data[land] > 0 || sides->data[!land] == 0) {
        return 0;
    }
    return is_filled(sides, !land)          ? INT64_MAX - sides->values[!land]
           : companion_is_models_mask(mask) ? sides->values[!land]
                                            : 0;
}

static bool is_undeclared(const struct variable *mask)
{
    return companion_is_models_mask(mask) ||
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

static ekman_status take_mask(const struct mask_search *search, const struct variable *mask,
                              bool is_inverted)
{
    char *path = NULL;
    TRY(text_append(search->arena, &path, "%s", mask->path));
    search->companions->mask = path;
    search->companions->mask_is_inverted = is_inverted;
    *search->doubt = NULL;
    return EKMAN_OK;
}

/* The first declared mask that applies is the field's. `mask` may be null. */
static ekman_status try_declared(const struct mask_search *search, const struct variable *mask)
{
    if (search->companions->mask != NULL || !may_mask(search->field, mask)) {
        return EKMAN_OK;
    }
    struct mask_sides sides;
    TRY(compare_with_mask(search->field, mask, &sides));
    const enum mask_use use = use_of_declared(search->field, mask, &sides);
    if (use != MASK_DOUBTFUL) {
        return use == MASK_UNUSED ? EKMAN_OK : take_mask(search, mask, use == MASK_INVERTED);
    }
    char *text = NULL;
    TRY(text_append(search->arena, &text,
                    "has data on both sides of the %smask %s, which is therefore not applied; %s "
                    "would settle it",
                    marks_land(mask) ? "land " : "", mask->path,
                    marks_land(mask) ? "cell_methods of \"area: mean where land\" or \"where sea\""
                                     : "flag_meanings of \"invalid valid\" on the mask"));
    *search->doubt = text;
    return EKMAN_OK;
}

static ekman_status try_undeclared(const struct mask_search *search)
{
    const struct dataset *dataset = search->field->variable->dataset;
    const struct variable *best = NULL;
    int64_t best_suitability = 0;
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *mask = &dataset->variables.items[i];
        if (!is_undeclared(mask) || !may_mask(search->field, mask)) {
            continue;
        }
        struct mask_sides sides;
        TRY(compare_with_mask(search->field, mask, &sides));
        if (suitability(mask, &sides) > best_suitability) {
            best = mask;
            best_suitability = suitability(mask, &sides);
        }
    }
    return best != NULL ? take_mask(search, best, marks_land(best)) : EKMAN_OK;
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
            TRY(try_declared(&search, is_mask(listed) ? listed : NULL));
        }
    }
    TRY(try_declared(&search, variable_named_in(variable, "mask")));

    /* xESMF takes a variable of this name to be the mask of every field. */
    TRY(try_declared(&search, dataset_variable(dataset, variable->group, "mask")));
    return companions->mask == NULL ? try_undeclared(&search) : EKMAN_OK;
}

/* Naming the elements of a file, and describing each. */
#include "model/output/schema_coordinates.h"

#include <inttypes.h>
#include <string.h>

#include "model/output/schema_ugrid.h"
#include "io/read/decode.h"

/* Fingerprints leave these out, and an axis without values may have nothing else. */
static bool have_same_labels(const struct element *a, const struct element *b)
{
    bool same = a->labels.count == b->labels.count;
    for (size_t i = 0; i < a->labels.count && same; i++) {
        same = strcmp(a->labels.items[i], b->labels.items[i]) == 0;
    }
    return same;
}

const struct placed *coordinates_find(const struct draft *draft, const struct element *element)
{
    for (size_t i = 0; i < draft->placed.count; i++) {
        const struct element *known = draft->placed.items[i].element;
        if (known->kind == element->kind && known->fingerprint == element->fingerprint &&
            strcmp(coordinates_own_name(known), coordinates_own_name(element)) == 0 &&
            have_same_labels(known, element)) {
            return &draft->placed.items[i];
        }
    }
    return NULL;
}

void coordinates_name_mesh(struct draft *draft, int variable, const struct space *space)
{
    if (space->spread != NULL) {
        const struct placed *placed = coordinates_find(draft, space->spread);
        draft_text(draft, variable, "mesh", placed->mesh);
        draft_text(draft, variable, "location", placed->location);
    }
}

static bool is_taken(const struct draft *draft, enum element_kind kind, const char *name)
{
    for (size_t i = 0; i < draft->placed.count; i++) {
        const struct placed *known = &draft->placed.items[i];
        if ((known->element->kind == ELEMENT_DOMAIN) == (kind == ELEMENT_DOMAIN) &&
            strcmp(known->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* A zoom inherits the name of what it is a zoom of, and both may be in one file. */
static ekman_status place(struct draft *draft, const struct element *element)
{
    const bool shows =
        element->kind != ELEMENT_SCALAR || element->values != NULL || element->labels.count > 0;
    if (!shows || coordinates_find(draft, element) != NULL) {
        return EKMAN_OK;
    }
    const char *name = coordinates_own_name(element);
    name = is_taken(draft, element->kind, name) && element->id != NULL ? element->id : name;
    for (int copy = 2; is_taken(draft, element->kind, name) && draft_is_sound(draft); copy++) {
        name = draft_print(draft, "%s_%d", coordinates_own_name(element), copy);
    }
    return LIST_ADD(draft->memory, draft->placed,
                    (struct placed){.element = element, .name = name});
}

/* Coordinates are doubles, unless they are asked to be less. */
static struct schema_variable coordinate(const struct placed *placed, const char *name)
{
    const bool is_double = draft_type(placed->element->node, OUTPUT_DOUBLE) == OUTPUT_DOUBLE;
    const enum output_type type = is_double ? OUTPUT_DOUBLE : OUTPUT_FLOAT;
    return (struct schema_variable){.name = name,
                                    .type = type,
                                    .rank = placed->rank,
                                    .dimensions = {placed->dimensions[0], placed->dimensions[1]},
                                    .fill = decode_default_fill((int)type)};
}

static struct schema_variable with_last(struct schema_variable variable, const char *name,
                                        int dimension)
{
    variable.name = name;
    variable.dimensions[variable.rank++] = dimension;
    return variable;
}

static void draft_labels(struct draft *draft, struct placed *placed)
{
    const struct element *element = placed->element;
    size_t longest = 1;
    for (size_t i = 0; i < element->labels.count; i++) {
        longest = MAX(longest, strlen(element->labels.items[i]));
    }
    const char *name =
        element->values != NULL ? draft_print(draft, "%s_label", placed->name) : placed->name;
    struct schema_variable labels =
        with_last(coordinate(placed, name), name,
                  draft_dimension(draft, draft_print(draft, "%s_length", name), (int64_t)longest));
    labels.type = OUTPUT_CHAR;
    labels.labels = element->labels;
    const int variable = draft_variable(draft, element->node, labels);
    if (element->values == NULL && element->node != NULL) {
        draft_names(draft, variable, element->node);
    }
    placed->coordinates = draft_join(draft, placed->coordinates, name);
}

static void draft_values(struct draft *draft, const struct placed *placed)
{
    const struct element *element = placed->element;
    const bool is_axis = element->kind == ELEMENT_AXIS;
    struct schema_variable values = coordinate(placed, placed->name);
    values.values = element->values;
    const int variable = draft_variable(draft, element->node, values);
    if (element->node != NULL) {
        draft_text(draft, variable, "name", placed->name);
        draft_names(draft, variable, element->node);
    }
    draft_text(draft, variable, "positive", draft_text_or(element, "positive", NULL));
    draft_text(draft, variable, "axis", draft_text_or(element, "axis_type", NULL));
    if (is_axis) {
        draft_text(draft, variable, "formula", draft_text_or(element, "formula", NULL));
        draft_text(draft, variable, "formula_terms", draft_text_or(element, "formula_term", NULL));
    }
    if (element->bounds == NULL) {
        return;
    }

    const char *name =
        draft_text_or(element, "bounds_name", draft_print(draft, "%s_bounds", placed->name));
    values = with_last(values, name, draft_dimension(draft, "axis_nbounds", 2));
    values.values = element->bounds;
    const int bounds = draft_variable(draft, element->node, values);
    draft_text(draft, variable, "bounds", name);
    if (is_axis) {
        draft_text(draft, bounds, "formula", draft_text_or(element, "formula_bounds", NULL));
        draft_text(draft, bounds, "formula_terms",
                   draft_text_or(element, "formula_term_bounds", NULL));
    }
}

static void draft_axis_or_scalar(struct draft *draft, struct placed *placed)
{
    const struct element *element = placed->element;
    const char *dimension = "";
    if (element->kind == ELEMENT_AXIS) {
        const bool renamed = strcmp(placed->name, coordinates_own_name(element)) != 0;
        dimension = renamed ? placed->name : draft_text_or(element, "dim_name", placed->name);
        placed->dimensions[placed->rank++] = draft_dimension(draft, dimension, element->length);
    }
    if (element->values != NULL) {
        draft_values(draft, placed);
        placed->coordinates = strcmp(dimension, placed->name) != 0 ? placed->name : NULL;
    }
    if (element->labels.count > 0) {
        draft_labels(draft, placed);
    }
}

/* Adds a variable with `width` values for each cell, the masked ones too. */
static int draft_by_cell(struct draft *draft, const struct placed *placed,
                         const ekman_distribution *cells, struct schema_variable variable,
                         int width, const double *values)
{
    variable.role = SCHEMA_SPREAD;
    variable.distribution = cells;
    variable.cell_rank = placed->rank;
    variable.inner_rank = variable.rank - placed->rank;
    variable.deflate = (int)config_integer(draft->file, "compression_level", 0);
    const int number = draft_variable(draft, placed->element->node, variable);
    draft_fixture(draft, number, cells->count, width, values);
    return number;
}

/* The names of the latitude, and of the longitude. */
static const struct direction {
    const char *short_name;
    const char *standard_name;
    const char *long_name;
    const char *units;
    const char *axis;
    const char *index_name;
    const char *name_attribute;
    const char *bounds_attribute;
    const char *dimension_attribute;
} DIRECTIONS[2] = {
    {"lat", "latitude", "Latitude", "degrees_north", "Y", "y", "lat_name", "bounds_lat_name",
     "dim_j_name"},
    {"lon", "longitude", "Longitude", "degrees_east", "X", "x", "lon_name", "bounds_lon_name",
     "dim_i_name"},
};

static const char *centre_name(struct draft *draft, const struct element *element, int along_i)
{
    const char *prefix = element->domain.type == DOMAIN_CURVILINEAR ? "nav_" : "";
    return draft_text_or(element, DIRECTIONS[along_i].name_attribute,
                         draft_print(draft, "%s%s", prefix, DIRECTIONS[along_i].short_name));
}

static const char *dimension_name(struct draft *draft, const struct element *element, int along_i)
{
    const char *const usual[] = {[DOMAIN_RECTILINEAR] = centre_name(draft, element, along_i),
                                 [DOMAIN_CURVILINEAR] = DIRECTIONS[along_i].index_name,
                                 [DOMAIN_UNSTRUCTURED] = "cell"};
    return draft_text_or(element, DIRECTIONS[along_i].dimension_attribute,
                         usual[element->domain.type]);
}

/* `cells` is null if the coordinates are whole axes. */
static void draft_direction(struct draft *draft, struct placed *placed, const char *suffix,
                            const ekman_distribution *cells, int along_i)
{
    const struct element *element = placed->element;
    const struct domain *domain = &element->domain;
    const struct direction *direction = &DIRECTIONS[along_i];
    const char *stem = centre_name(draft, element, along_i);
    const char *name = draft_print(draft, "%s%s", stem, suffix);

    struct schema_variable centres = coordinate(placed, name);
    const double *values = along_i ? domain->lon : domain->lat;
    if (cells == NULL) {
        centres.rank = 1;
        centres.dimensions[0] = placed->dimensions[along_i];
        centres.values = values;
    }
    const int variable = cells == NULL ? draft_variable(draft, element->node, centres)
                                       : draft_by_cell(draft, placed, cells, centres, 1, values);
    draft_text(draft, variable, "axis", cells == NULL ? direction->axis : NULL);
    draft_text(draft, variable, "standard_name", direction->standard_name);
    draft_text(draft, variable, "long_name", direction->long_name);
    draft_text(draft, variable, "units", direction->units);
    draft_text(draft, variable, "ekman_fingerprint",
               along_i ? draft_print(draft, "%016" PRIx64, element->fingerprint) : NULL);
    if (cells != NULL || strcmp(stem, dimension_name(draft, element, along_i)) != 0) {
        placed->coordinates = draft_join(draft, placed->coordinates, name);
    }
    if (domain->corner_count == 0) {
        return;
    }

    stem =
        draft_text_or(element, direction->bounds_attribute, draft_print(draft, "bounds_%s", stem));
    name = draft_print(draft, "%s%s", stem, suffix);
    draft_text(draft, variable, "bounds", name);
    values = along_i ? domain->corner_lon : domain->corner_lat;
    if (cells == NULL) {
        centres.values = values;
        draft_variable(draft, element->node,
                       with_last(centres, name, draft_dimension(draft, "axis_nbounds", 2)));
    } else {
        const int corners =
            draft_dimension(draft, draft_print(draft, "nvertex%s", suffix), domain->corner_count);
        draft_by_cell(draft, placed, cells, with_last(centres, name, corners), domain->corner_count,
                      values);
    }
}

static ekman_status draft_domain(struct draft *draft, struct placed *placed, bool is_alone)
{
    const struct element *element = placed->element;
    const struct domain *domain = &element->domain;
    const char *suffix = is_alone ? "" : draft_print(draft, "_%s", placed->name);
    for (int along_i = domain->type == DOMAIN_UNSTRUCTURED; along_i < 2; along_i++) {
        const char *name =
            draft_print(draft, "%s%s", dimension_name(draft, element, along_i), suffix);
        placed->dimensions[placed->rank++] =
            draft_dimension(draft, name, along_i ? domain->ni : domain->nj);
    }
    if (!domain->has_centres) {
        return EKMAN_OK;
    }

    const ekman_distribution *cells = NULL;
    TRY(domain->type != DOMAIN_RECTILINEAR ? draft_all_cells(draft, element, &cells) : EKMAN_OK);
    draft_direction(draft, placed, suffix, cells, 0);
    draft_direction(draft, placed, suffix, cells, 1);
    return EKMAN_OK;
}

ekman_status coordinates_draft(struct draft *draft, const struct output_file *file)
{
    for (size_t i = 0; i < file->fields.count; i++) {
        const struct space *space = file->fields.items[i].node->space;
        for (int k = 0; k < space->element_count; k++) {
            TRY(place(draft, space->elements[k]));
        }
    }
    int domain_count = 0;
    for (size_t i = 0; i < draft->placed.count; i++) {
        domain_count += draft->placed.items[i].element->kind == ELEMENT_DOMAIN;
    }

    for (size_t i = 0; i < draft->placed.count; i++) {
        struct placed *placed = &draft->placed.items[i];
        if (ugrid_takes(draft, placed->element)) {
            TRY(ugrid_draft(draft, placed));
        } else if (placed->element->kind == ELEMENT_DOMAIN) {
            TRY(draft_domain(draft, placed, domain_count == 1));
        } else {
            draft_axis_or_scalar(draft, placed);
        }
    }
    return draft->runtime->fault.status;
}

/* Naming the elements of a file, and describing each. */
#include "model/output/schema_coordinates.h"

#include <inttypes.h>
#include <string.h>

#include "io/read/decode.h"
#include "model/output/schema_ugrid.h"

/* Fingerprints leave these out, and an axis without values may have nothing else. */
static bool have_same_labels(const struct element *a, const struct element *b)
{
    bool same = a->labels.count == b->labels.count;
    for (size_t i = 0; i < a->labels.count && same; i++) {
        same = strcmp(a->labels.items[i], b->labels.items[i]) == 0;
    }
    return same;
}

const struct placed *schema_coordinates_find(const struct schema_builder *builder,
                                             const struct element *element)
{
    for (size_t i = 0; i < builder->placed.count; i++) {
        const struct element *known = builder->placed.items[i].element;
        if (known->kind == element->kind && known->fingerprint == element->fingerprint &&
            strcmp(schema_builder_own_name(known), schema_builder_own_name(element)) == 0 &&
            have_same_labels(known, element)) {
            return &builder->placed.items[i];
        }
    }
    return NULL;
}

void schema_coordinates_name_mesh(struct schema_builder *builder, int variable,
                                  const struct field_grid *field_grid)
{
    if (field_grid->distributed != NULL) {
        const struct placed *placed = schema_coordinates_find(builder, field_grid->distributed);
        schema_builder_text(builder, variable, "mesh", placed->mesh);
        schema_builder_text(builder, variable, "location", placed->location);
    }
}

static bool is_taken(const struct schema_builder *builder, enum element_kind kind, const char *name)
{
    for (size_t i = 0; i < builder->placed.count; i++) {
        const struct placed *known = &builder->placed.items[i];
        if ((known->element->kind == ELEMENT_DOMAIN) == (kind == ELEMENT_DOMAIN) &&
            strcmp(known->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* A zoom inherits the name of what it is a zoom of, and both may be in one file. */
static ekman_status place(struct schema_builder *builder, const struct element *element)
{
    const bool shows =
        element->kind != ELEMENT_SCALAR || element->values != NULL || element->labels.count > 0;
    if (!shows || schema_coordinates_find(builder, element) != NULL) {
        return EKMAN_OK;
    }
    const char *name = schema_builder_own_name(element);
    name = is_taken(builder, element->kind, name) && element->id != NULL ? element->id : name;
    for (int copy = 2; is_taken(builder, element->kind, name) && schema_builder_is_ok(builder);
         copy++) {
        name = schema_builder_print(builder, "%s_%d", schema_builder_own_name(element), copy);
    }
    return LIST_ADD(builder->memory, builder->placed,
                    (struct placed){.element = element, .name = name});
}

/* Coordinates are doubles, unless they are asked to be less. */
static struct schema_variable coordinate(const struct placed *placed, const char *name)
{
    const bool is_double =
        schema_builder_type(placed->element->node, NC_FILE_DOUBLE) == NC_FILE_DOUBLE;
    const enum nc_file_type type = is_double ? NC_FILE_DOUBLE : NC_FILE_FLOAT;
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

static void add_labels(struct schema_builder *builder, struct placed *placed)
{
    const struct element *element = placed->element;
    size_t longest = 1;
    for (size_t i = 0; i < element->labels.count; i++) {
        longest = MAX(longest, strlen(element->labels.items[i]));
    }
    const char *name = element->values != NULL
                           ? schema_builder_print(builder, "%s_label", placed->name)
                           : placed->name;
    struct schema_variable labels =
        with_last(coordinate(placed, name), name,
                  schema_builder_dimension(
                      builder, schema_builder_print(builder, "%s_length", name), (int64_t)longest));
    labels.type = NC_FILE_CHAR;
    labels.labels = element->labels;
    const int variable = schema_builder_variable(builder, element->node, labels);
    if (element->values == NULL && element->node != NULL) {
        schema_builder_names(builder, variable, element->node);
    }
    placed->coordinates = schema_builder_join(builder, placed->coordinates, name);
}

static void add_values(struct schema_builder *builder, const struct placed *placed)
{
    const struct element *element = placed->element;
    const bool is_axis = element->kind == ELEMENT_AXIS;
    struct schema_variable values = coordinate(placed, placed->name);
    values.values = element->values;
    const int variable = schema_builder_variable(builder, element->node, values);
    if (element->node != NULL) {
        schema_builder_text(builder, variable, "name", placed->name);
        schema_builder_names(builder, variable, element->node);
    }
    schema_builder_text(builder, variable, "positive",
                        schema_builder_text_or(element, "positive", NULL));
    schema_builder_text(builder, variable, "axis",
                        schema_builder_text_or(element, "axis_type", NULL));
    if (is_axis) {
        schema_builder_text(builder, variable, "formula",
                            schema_builder_text_or(element, "formula", NULL));
        schema_builder_text(builder, variable, "formula_terms",
                            schema_builder_text_or(element, "formula_term", NULL));
    }
    if (element->bounds == NULL) {
        return;
    }

    const char *name = schema_builder_text_or(
        element, "bounds_name", schema_builder_print(builder, "%s_bounds", placed->name));
    values = with_last(values, name, schema_builder_dimension(builder, "axis_nbounds", 2));
    values.values = element->bounds;
    const int bounds = schema_builder_variable(builder, element->node, values);
    schema_builder_text(builder, variable, "bounds", name);
    if (is_axis) {
        schema_builder_text(builder, bounds, "formula",
                            schema_builder_text_or(element, "formula_bounds", NULL));
        schema_builder_text(builder, bounds, "formula_terms",
                            schema_builder_text_or(element, "formula_term_bounds", NULL));
    }
}

static void add_axis_or_scalar(struct schema_builder *builder, struct placed *placed)
{
    const struct element *element = placed->element;
    const char *dimension = "";
    if (element->kind == ELEMENT_AXIS) {
        const bool renamed = strcmp(placed->name, schema_builder_own_name(element)) != 0;
        dimension =
            renamed ? placed->name : schema_builder_text_or(element, "dim_name", placed->name);
        placed->dimensions[placed->rank++] =
            schema_builder_dimension(builder, dimension, element->length);
    }
    if (element->values != NULL) {
        add_values(builder, placed);
        placed->coordinates = strcmp(dimension, placed->name) != 0 ? placed->name : NULL;
    }
    if (element->labels.count > 0) {
        add_labels(builder, placed);
    }
}

/* Adds a variable with `width` values for each cell, the masked ones too. */
static int add_by_cell(struct schema_builder *builder, const struct placed *placed,
                       const ekman_distribution *cells, struct schema_variable variable, int width,
                       const double *values)
{
    variable.role = SCHEMA_DISTRIBUTED;
    variable.distribution = cells;
    variable.cell_rank = placed->rank;
    variable.inner_rank = variable.rank - placed->rank;
    variable.deflate = (int)config_integer(builder->file, "compression_level", 0);
    const int number = schema_builder_variable(builder, placed->element->node, variable);
    schema_builder_static_variable(builder, number, cells->count, width, values);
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

static const char *centre_name(struct schema_builder *builder, const struct element *element,
                               int along_i)
{
    const char *prefix = element->domain.type == DOMAIN_CURVILINEAR ? "nav_" : "";
    return schema_builder_text_or(
        element, DIRECTIONS[along_i].name_attribute,
        schema_builder_print(builder, "%s%s", prefix, DIRECTIONS[along_i].short_name));
}

static const char *dimension_name(struct schema_builder *builder, const struct element *element,
                                  int along_i)
{
    const char *const usual[] = {[DOMAIN_RECTILINEAR] = centre_name(builder, element, along_i),
                                 [DOMAIN_CURVILINEAR] = DIRECTIONS[along_i].index_name,
                                 [DOMAIN_UNSTRUCTURED] = "cell"};
    return schema_builder_text_or(element, DIRECTIONS[along_i].dimension_attribute,
                                  usual[element->domain.type]);
}

/* `cells` is null if the coordinates are whole axes. */
static void add_direction(struct schema_builder *builder, struct placed *placed, const char *suffix,
                          const ekman_distribution *cells, int along_i)
{
    const struct element *element = placed->element;
    const struct domain *domain = &element->domain;
    const struct direction *direction = &DIRECTIONS[along_i];
    const char *stem = centre_name(builder, element, along_i);
    const char *name = schema_builder_print(builder, "%s%s", stem, suffix);

    struct schema_variable centres = coordinate(placed, name);
    const double *values = along_i ? domain->lon : domain->lat;
    if (cells == NULL) {
        centres.rank = 1;
        centres.dimensions[0] = placed->dimensions[along_i];
        centres.values = values;
    }
    const int variable = cells == NULL ? schema_builder_variable(builder, element->node, centres)
                                       : add_by_cell(builder, placed, cells, centres, 1, values);
    schema_builder_text(builder, variable, "axis", cells == NULL ? direction->axis : NULL);
    schema_builder_text(builder, variable, "standard_name", direction->standard_name);
    schema_builder_text(builder, variable, "long_name", direction->long_name);
    schema_builder_text(builder, variable, "units", direction->units);
    schema_builder_text(builder, variable, "ekman_fingerprint",
                        along_i ? schema_builder_print(builder, "%016" PRIx64, element->fingerprint)
                                : NULL);
    if (cells != NULL || strcmp(stem, dimension_name(builder, element, along_i)) != 0) {
        placed->coordinates = schema_builder_join(builder, placed->coordinates, name);
    }
    if (domain->corner_count == 0) {
        return;
    }

    stem = schema_builder_text_or(element, direction->bounds_attribute,
                                  schema_builder_print(builder, "bounds_%s", stem));
    name = schema_builder_print(builder, "%s%s", stem, suffix);
    schema_builder_text(builder, variable, "bounds", name);
    values = along_i ? domain->corner_lon : domain->corner_lat;
    if (cells == NULL) {
        centres.values = values;
        schema_builder_variable(
            builder, element->node,
            with_last(centres, name, schema_builder_dimension(builder, "axis_nbounds", 2)));
    } else {
        const int corners = schema_builder_dimension(
            builder, schema_builder_print(builder, "nvertex%s", suffix), domain->corner_count);
        add_by_cell(builder, placed, cells, with_last(centres, name, corners), domain->corner_count,
                    values);
    }
}

static ekman_status add_domain(struct schema_builder *builder, struct placed *placed, bool is_alone)
{
    const struct element *element = placed->element;
    const struct domain *domain = &element->domain;
    const char *suffix = is_alone ? "" : schema_builder_print(builder, "_%s", placed->name);
    for (int along_i = domain->type == DOMAIN_UNSTRUCTURED; along_i < 2; along_i++) {
        const char *name = schema_builder_print(builder, "%s%s",
                                                dimension_name(builder, element, along_i), suffix);
        placed->dimensions[placed->rank++] =
            schema_builder_dimension(builder, name, along_i ? domain->ni : domain->nj);
    }
    if (!domain->has_centres) {
        return EKMAN_OK;
    }

    const ekman_distribution *cells = NULL;
    if (domain->type != DOMAIN_RECTILINEAR) {
        TRY(schema_builder_all_cells(builder, element, &cells));
    }
    add_direction(builder, placed, suffix, cells, 0);
    add_direction(builder, placed, suffix, cells, 1);
    return EKMAN_OK;
}

ekman_status schema_coordinates_add(struct schema_builder *builder, const struct output_file *file)
{
    for (size_t i = 0; i < file->fields.count; i++) {
        const struct field_grid *field_grid = file->fields.items[i].node->field_grid;
        for (int k = 0; k < field_grid->element_count; k++) {
            TRY(place(builder, field_grid->elements[k]));
        }
    }
    int domain_count = 0;
    for (size_t i = 0; i < builder->placed.count; i++) {
        domain_count += builder->placed.items[i].element->kind == ELEMENT_DOMAIN;
    }

    for (size_t i = 0; i < builder->placed.count; i++) {
        struct placed *placed = &builder->placed.items[i];
        if (schema_ugrid_applies(builder, placed->element)) {
            TRY(schema_ugrid_add(builder, placed));
        } else if (placed->element->kind == ELEMENT_DOMAIN) {
            TRY(add_domain(builder, placed, domain_count == 1));
        } else {
            add_axis_or_scalar(builder, placed);
        }
    }
    return builder->runtime->fault.status;
}

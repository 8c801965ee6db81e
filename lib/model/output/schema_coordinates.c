/* Names the domains, axes and scalars of a file, and adds their dimensions and coordinates. */
#include "model/output/schema_coordinates.h"

#include <inttypes.h>
#include <string.h>

#include "io/read/decode.h"
#include "model/output/schema_ugrid.h"

/* Fingerprints leave labels out, and an axis without values may differ in nothing else. */
static bool have_same_labels(const struct element *a, const struct element *b)
{
    bool same = a->labels.count == b->labels.count;
    for (size_t i = 0; i < a->labels.count && same; i++) {
        same = strcmp(a->labels.items[i], b->labels.items[i]) == 0;
    }
    return same;
}

const struct file_element *schema_coordinates_find(const struct schema_builder *builder,
                                                   const struct element *element)
{
    for (size_t i = 0; i < builder->elements.count; i++) {
        const struct element *known = builder->elements.items[i].element;
        if (known->kind == element->kind && known->fingerprint == element->fingerprint &&
            strcmp(schema_builder_own_name(known), schema_builder_own_name(element)) == 0 &&
            have_same_labels(known, element)) {
            return &builder->elements.items[i];
        }
    }
    return NULL;
}

static bool is_taken(const struct schema_builder *builder, enum element_kind kind, const char *name)
{
    for (size_t i = 0; i < builder->elements.count; i++) {
        const struct file_element *known = &builder->elements.items[i];
        if ((known->element->kind == ELEMENT_DOMAIN) == (kind == ELEMENT_DOMAIN) &&
            strcmp(known->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Gives an element a free name. A zoom inherits its source's name, and both may be in one file. */
static ekman_status name_element(struct schema_builder *builder, const struct element *element)
{
    const bool is_written =
        element->kind != ELEMENT_SCALAR || element->values != NULL || element->labels.count > 0;
    if (!is_written || schema_coordinates_find(builder, element) != NULL) {
        return EKMAN_OK;
    }
    const char *name = schema_builder_own_name(element);
    name = is_taken(builder, element->kind, name) && element->id != NULL ? element->id : name;
    for (int copy = 2; is_taken(builder, element->kind, name); copy++) {
        name = schema_builder_print(builder, "%s_%d", schema_builder_own_name(element), copy);
        TRY(builder->runtime->fault.status);
    }
    return LIST_ADD(builder->memory, builder->elements,
                    (struct file_element){.element = element, .name = name});
}

/* Coordinates are doubles, or floats if their element's `prec` is less than 8. */
static struct schema_variable coordinate(const struct file_element *entry, const char *name)
{
    const bool is_double =
        schema_builder_type(entry->element->node, NC_FILE_DOUBLE) == NC_FILE_DOUBLE;
    const enum nc_file_type type = is_double ? NC_FILE_DOUBLE : NC_FILE_FLOAT;
    return (struct schema_variable){.name = name,
                                    .type = type,
                                    .rank = entry->rank,
                                    .dimensions = {entry->dimensions[0], entry->dimensions[1]},
                                    .fill = decode_default_fill((int)type)};
}

static struct schema_variable with_last(struct schema_variable variable, const char *name,
                                        int dimension)
{
    variable.name = name;
    variable.dimensions[variable.rank++] = dimension;
    return variable;
}

static void add_labels(struct schema_builder *builder, struct file_element *entry)
{
    const struct element *element = entry->element;
    size_t longest = 1;
    for (size_t i = 0; i < element->labels.count; i++) {
        longest = MAX(longest, strlen(element->labels.items[i]));
    }
    const char *name = element->values != NULL
                           ? schema_builder_print(builder, "%s_label", entry->name)
                           : entry->name;
    const int length = schema_builder_dimension(
        builder, schema_builder_print(builder, "%s_length", name), (int64_t)longest);
    struct schema_variable labels = with_last(coordinate(entry, name), name, length);
    labels.type = NC_FILE_CHAR;
    labels.labels = element->labels;
    const int variable = schema_builder_variable(builder, element->node, labels);
    if (element->values == NULL) {
        schema_builder_names(builder, variable, element->node);
    }
    entry->coordinates = schema_builder_join(builder, entry->coordinates, name);
}

static void add_values(struct schema_builder *builder, const struct file_element *entry)
{
    const struct element *element = entry->element;
    const struct config_node *node = element->node;
    const bool is_axis = element->kind == ELEMENT_AXIS;
    struct schema_variable values = coordinate(entry, entry->name);
    values.values = element->values;
    const int variable = schema_builder_variable(builder, node, values);
    schema_builder_text(builder, variable, "name", node != NULL ? entry->name : NULL);
    schema_builder_names(builder, variable, node);
    schema_builder_copy(builder, variable, "positive", node, "positive");
    schema_builder_copy(builder, variable, "axis", node, "axis_type");
    if (is_axis) {
        schema_builder_copy(builder, variable, "formula", node, "formula");
        schema_builder_copy(builder, variable, "formula_terms", node, "formula_term");
    }
    if (element->bounds == NULL) {
        return;
    }

    const char *name = schema_builder_text_or(
        node, "bounds_name", schema_builder_print(builder, "%s_bounds", entry->name));
    values = with_last(values, name, schema_builder_dimension(builder, "axis_nbounds", 2));
    values.values = element->bounds;
    const int bounds = schema_builder_variable(builder, node, values);
    schema_builder_text(builder, variable, "bounds", name);
    if (is_axis) {
        schema_builder_copy(builder, bounds, "formula", node, "formula_bounds");
        schema_builder_copy(builder, bounds, "formula_terms", node, "formula_term_bounds");
    }
}

static void add_axis_or_scalar(struct schema_builder *builder, struct file_element *entry)
{
    const struct element *element = entry->element;
    const char *dimension = "";
    if (element->kind == ELEMENT_AXIS) {
        const bool renamed = strcmp(entry->name, schema_builder_own_name(element)) != 0;
        dimension =
            renamed ? entry->name : schema_builder_text_or(element->node, "dim_name", entry->name);
        entry->dimensions[entry->rank++] =
            schema_builder_dimension(builder, dimension, element->length);
    }
    if (element->values != NULL) {
        add_values(builder, entry);
        entry->coordinates = strcmp(dimension, entry->name) != 0 ? entry->name : NULL;
    }
    if (element->labels.count > 0) {
        add_labels(builder, entry);
    }
}

/* Adds a whole axis, or else a distributed variable with `width` values for each cell. */
static int add_coordinate(struct schema_builder *builder, const struct config_node *node,
                          struct schema_variable variable, int width, const double *values)
{
    if (variable.distribution != NULL) {
        return schema_builder_static_variable(builder, node, variable, width, values);
    }
    variable.values = values;
    return schema_builder_variable(builder, node, variable);
}

/* The names that belong to the latitude and to the longitude, indexed by `along_i`. */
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
        element->node, DIRECTIONS[along_i].name_attribute,
        schema_builder_print(builder, "%s%s", prefix, DIRECTIONS[along_i].short_name));
}

static const char *dimension_name(struct schema_builder *builder, const struct element *element,
                                  int along_i)
{
    const char *const usual[] = {[DOMAIN_RECTILINEAR] = centre_name(builder, element, along_i),
                                 [DOMAIN_CURVILINEAR] = DIRECTIONS[along_i].index_name,
                                 [DOMAIN_UNSTRUCTURED] = "cell"};
    return schema_builder_text_or(element->node, DIRECTIONS[along_i].dimension_attribute,
                                  usual[element->domain.type]);
}

/* Adds the latitude or the longitude, and its bounds. `cells` is null if they are whole axes. */
static void add_direction(struct schema_builder *builder, struct file_element *entry,
                          const char *suffix, const ekman_distribution *cells, int along_i)
{
    const struct element *element = entry->element;
    const struct domain *domain = &element->domain;
    const struct direction *direction = &DIRECTIONS[along_i];
    const char *stem = centre_name(builder, element, along_i);
    const char *name = schema_builder_print(builder, "%s%s", stem, suffix);

    struct schema_variable centres = coordinate(entry, name);
    if (cells == NULL) {
        centres.rank = 1;
        centres.dimensions[0] = entry->dimensions[along_i];
    } else {
        centres.distribution = cells;
        centres.cell_rank = entry->rank;
    }
    const int variable =
        add_coordinate(builder, element->node, centres, 1, along_i ? domain->lon : domain->lat);
    schema_builder_text(builder, variable, "axis", cells == NULL ? direction->axis : NULL);
    schema_builder_text(builder, variable, "standard_name", direction->standard_name);
    schema_builder_text(builder, variable, "long_name", direction->long_name);
    schema_builder_text(builder, variable, "units", direction->units);
    schema_builder_text(builder, variable, "ekman_fingerprint",
                        along_i ? schema_builder_print(builder, "%016" PRIx64, element->fingerprint)
                                : NULL);
    if (cells != NULL || strcmp(stem, dimension_name(builder, element, along_i)) != 0) {
        entry->coordinates = schema_builder_join(builder, entry->coordinates, name);
    }
    if (domain->corner_count == 0) {
        return;
    }

    stem = schema_builder_text_or(element->node, direction->bounds_attribute,
                                  schema_builder_print(builder, "bounds_%s", stem));
    name = schema_builder_print(builder, "%s%s", stem, suffix);
    schema_builder_text(builder, variable, "bounds", name);
    const char *corner_name =
        cells == NULL ? "axis_nbounds" : schema_builder_print(builder, "nvertex%s", suffix);
    const int corners = schema_builder_dimension(builder, corner_name, domain->corner_count);
    add_coordinate(builder, element->node, with_last(centres, name, corners), domain->corner_count,
                   along_i ? domain->corner_lon : domain->corner_lat);
}

static ekman_status add_domain(struct schema_builder *builder, struct file_element *entry,
                               bool is_alone)
{
    const struct element *element = entry->element;
    const struct domain *domain = &element->domain;
    const char *suffix = is_alone ? "" : schema_builder_print(builder, "_%s", entry->name);
    for (int along_i = domain->type == DOMAIN_UNSTRUCTURED; along_i < 2; along_i++) {
        const char *name = schema_builder_print(builder, "%s%s",
                                                dimension_name(builder, element, along_i), suffix);
        entry->dimensions[entry->rank++] =
            schema_builder_dimension(builder, name, along_i ? domain->ni : domain->nj);
    }
    if (!domain->has_centres) {
        return EKMAN_OK;
    }

    const ekman_distribution *cells = NULL;
    if (domain->type != DOMAIN_RECTILINEAR) {
        TRY(schema_builder_all_cells(builder, element, &cells));
    }
    add_direction(builder, entry, suffix, cells, 0);
    add_direction(builder, entry, suffix, cells, 1);
    return EKMAN_OK;
}

ekman_status schema_coordinates_add(struct schema_builder *builder, const struct output_file *file)
{
    for (size_t i = 0; i < file->fields.count; i++) {
        const struct field_grid *grid = file->fields.items[i].node->field_grid;
        for (int k = 0; k < grid->element_count; k++) {
            TRY(name_element(builder, grid->elements[k]));
        }
    }
    int domain_count = 0;
    for (size_t i = 0; i < builder->elements.count; i++) {
        domain_count += builder->elements.items[i].element->kind == ELEMENT_DOMAIN;
    }

    for (size_t i = 0; i < builder->elements.count; i++) {
        struct file_element *entry = &builder->elements.items[i];
        if (schema_ugrid_applies(builder, entry->element)) {
            TRY(schema_ugrid_add(builder, entry));
        } else if (entry->element->kind == ELEMENT_DOMAIN) {
            TRY(add_domain(builder, entry, domain_count == 1));
        } else {
            add_axis_or_scalar(builder, entry);
        }
    }
    return builder->runtime->fault.status;
}

/* Gathering a file's domains into meshes, and describing each. */
#include "model/output/schema_ugrid.h"

#include <inttypes.h>
#include <string.h>

#include "grid/connect/topology.h"
#include "io/read/decode.h"
#include "model/output/schema_coordinates.h"

static const double NO_INDEX = -999;

/* A mesh as one file has it. */
struct dimension_roles {
    const char *name;
    struct placed *parts[LOCATIONS]; /* null for what is derived, or absent */
    const struct config_node *node;  /* of the domain that comes first in the file */
    int variable;
    int dimensions[LOCATIONS];
};

bool schema_ugrid_applies(const struct schema_builder *builder, const struct element *element)
{
    return config_is(builder->file, "convention", "UGRID") && element->kind == ELEMENT_DOMAIN &&
           element->domain.type == DOMAIN_UNSTRUCTURED;
}

static enum location location_of(const struct element *element)
{
    return (enum location)CLAMP(element->domain.corner_count - 1, LOCATION_NODE, LOCATION_FACE);
}

static ekman_status check_part(const struct schema_builder *builder, const struct element *element)
{
    const struct domain *domain = &element->domain;
    const struct config_node *node = element->node;
    if (domain->corner_count == 0 &&
        (!domain->has_centres || config_integer(node, "nvertex", 0) > 1)) {
        return CONFIG_FAIL(node, node->place, "%s has no %s, which the UGRID file '%s' needs",
                           config_label(node).text,
                           domain->has_centres ? "corners" : "longitudes and latitudes",
                           builder->schema.label);
    }
    return EKMAN_OK;
}

/* Of two with one name and location, such as a domain and its zoom, the later is a mesh apart. */
static void gather_parts(const struct schema_builder *builder, struct placed *first,
                         struct dimension_roles *layout)
{
    const char *name = schema_builder_own_name(first->element);
    for (struct placed *other = builder->placed.items; other < first; other++) {
        name = other->mesh != NULL && strcmp(other->mesh, name) == 0 ? first->name : name;
    }
    *layout = (struct dimension_roles){.name = name, .node = first->element->node};
    layout->parts[location_of(first->element)] = first;
    for (struct placed *other = first + 1; other < builder->placed.items + builder->placed.count;
         other++) {
        if (schema_ugrid_applies(builder, other->element) && other->mesh == NULL &&
            strcmp(schema_builder_own_name(other->element), name) == 0 &&
            layout->parts[location_of(other->element)] == NULL) {
            layout->parts[location_of(other->element)] = other;
        }
    }
}

static ekman_status describe_part(struct schema_builder *builder, const struct element *element,
                                  struct topology_part *part)
{
    const struct domain *domain = &element->domain;
    TRY(check_part(builder, element));
    *part = (struct topology_part){
        .label = schema_builder_print(builder, "%s", config_label(element->node).text),
        .has_centres = domain->has_centres,
        .corner_count = domain->corner_count,
        .centres = {domain->lon, domain->lat},
        .corners = {domain->corner_lon, domain->corner_lat}};
    return schema_builder_all_cells(builder, element, &part->cells);
}

static ekman_status find_topology(struct schema_builder *builder,
                                  const struct dimension_roles *layout,
                                  const struct topology **topology)
{
    struct known_mesh wanted = {0};
    struct topology_part parts[LOCATIONS] = {0};
    for (enum location location = 0; location < LOCATIONS; location++) {
        if (layout->parts[location] != NULL) {
            wanted.domains[location] = layout->parts[location]->element;
            TRY(describe_part(builder, wanted.domains[location], &parts[location]));
        }
    }
    for (size_t i = 0; i < builder->cache->meshes.count; i++) {
        const struct known_mesh *known = &builder->cache->meshes.items[i];
        if (memcmp(known->domains, wanted.domains, sizeof wanted.domains) == 0) {
            *topology = known->topology;
            return EKMAN_OK;
        }
    }

    const struct config_place place = config_place_of(builder->file, "convention");
    const char *subject = schema_builder_print(
        builder, "%sthe UGRID mesh '%s' of file '%s'",
        place.file != NULL ? schema_builder_print(builder, "%s:%d: ", place.file, place.line) : "",
        layout->name, builder->schema.label);
    TRY(ALLOCATE(builder->memory, wanted.topology, 1));
    TRY(fault_add_context(
        &builder->runtime->fault,
        topology_create(builder->runtime, builder->memory, parts, wanted.topology), subject));
    *topology = wanted.topology;
    return LIST_ADD(builder->memory, builder->cache->meshes, wanted);
}

/* `columns` is the dimension along a row, or negative if each has one value. */
static int add_table(struct schema_builder *builder, const struct dimension_roles *layout,
                     const char *name, const struct topology_table *table, enum location rows,
                     int columns)
{
    const bool is_index = columns >= 0;
    const struct config_node *node =
        layout->parts[rows] != NULL ? layout->parts[rows]->element->node : layout->node;
    const bool is_double = schema_builder_type(node, NC_FILE_DOUBLE) == NC_FILE_DOUBLE;
    const enum nc_file_type type = is_index    ? NC_FILE_INT
                                   : is_double ? NC_FILE_DOUBLE
                                               : NC_FILE_FLOAT;
    const int variable = schema_builder_variable(
        builder, node,
        (struct schema_variable){.name = name,
                                 .role = SCHEMA_DISTRIBUTED,
                                 .type = type,
                                 .rank = 1 + is_index,
                                 .dimensions = {layout->dimensions[rows], MAX(columns, 0)},
                                 .distribution = table->rows,
                                 .cell_rank = 1,
                                 .inner_rank = is_index,
                                 .deflate =
                                     (int)config_integer(builder->file, "compression_level", 0),
                                 .fill = is_index ? NO_INDEX : decode_default_fill((int)type)});
    schema_builder_static_variable(builder, variable, table->rows->count, table->width,
                                   table->values);
    return variable;
}

static void add_location(struct schema_builder *builder, struct dimension_roles *layout,
                         enum location location, const struct topology_table centres[2])
{
    static const char *const STANDARD_NAMES[] = {"longitude", "latitude"};
    static const char *const UNITS[] = {"degrees_east", "degrees_north"};
    const char *kind = LOCATION_NAMES[location];
    const char *dimension = schema_builder_print(builder, "n%s_%s", layout->name, kind);
    struct placed *placed = layout->parts[location];
    layout->dimensions[location] =
        schema_builder_dimension(builder, dimension, centres[0].rows->global_size);

    const char *names = NULL;
    for (int side = 0; side < 2; side++) {
        const char *name =
            schema_builder_print(builder, "%s_%s_%c", layout->name, kind, "xy"[side]);
        const int variable = add_table(builder, layout, name, &centres[side], location, -1);
        schema_builder_text(builder, variable, "standard_name", STANDARD_NAMES[side]);
        schema_builder_text(
            builder, variable, "long_name",
            schema_builder_print(builder, "The %s of each %s", STANDARD_NAMES[side], kind));
        schema_builder_text(builder, variable, "units", UNITS[side]);
        if (placed != NULL && side == 0) {
            schema_builder_text(
                builder, variable, "ekman_fingerprint",
                schema_builder_print(builder, "%016" PRIx64, placed->element->fingerprint));
        }
        names = schema_builder_join(builder, names, name);
    }

    schema_builder_text(builder, layout->variable,
                        schema_builder_print(builder, "%s_coordinates", kind), names);
    if (location != LOCATION_NODE) {
        schema_builder_text(builder, layout->variable,
                            schema_builder_print(builder, "%s_dimension", kind), dimension);
    }
    if (placed != NULL) {
        placed->dimensions[placed->rank++] = layout->dimensions[location];
        placed->coordinates = names;
        placed->mesh = layout->name;
        placed->location = kind;
    }
}

static void add_connectivity(struct schema_builder *builder, const struct dimension_roles *layout,
                             const struct topology *topology)
{
    const struct {
        const struct topology_table *table;
        enum location from;
        enum location to;
        const char *ending;
    } LINKS[] = {{&topology->edge_nodes, LOCATION_EDGE, LOCATION_NODE, "edge_nodes"},
                 {&topology->face_nodes, LOCATION_FACE, LOCATION_NODE, "face_nodes"},
                 {&topology->face_edges, LOCATION_FACE, LOCATION_EDGE, "face_edges"},
                 {&topology->edge_faces, LOCATION_EDGE, LOCATION_FACE, "edge_face_links"},
                 {&topology->face_faces, LOCATION_FACE, LOCATION_FACE, "face_links"}};
    for (size_t i = 0; i < COUNT_OF(LINKS) && LINKS[i].table->rows != NULL; i++) {
        const char *from = LOCATION_NAMES[LINKS[i].from];
        const char *to = LOCATION_NAMES[LINKS[i].to];
        const char *listing = schema_builder_print(builder, "%s_%s", layout->name, LINKS[i].ending);
        const char *role = schema_builder_print(builder, "%s_%s_connectivity", from, to);
        const char *columns = LINKS[i].from == LOCATION_EDGE
                                  ? "Two"
                                  : schema_builder_print(builder, "n%s_vertex", layout->name);
        const int variable =
            add_table(builder, layout, listing, LINKS[i].table, LINKS[i].from,
                      schema_builder_dimension(builder, columns, LINKS[i].table->width));
        schema_builder_text(builder, variable, "cf_role", role);
        schema_builder_text(
            builder, variable, "long_name",
            schema_builder_print(builder, "The %ss that each %s touches", to, from));
        schema_builder_number(builder, variable, "start_index", NC_FILE_INT, 0);
        if (LINKS[i].table != &topology->edge_nodes) {
            schema_builder_number(builder, variable, "_FillValue", NC_FILE_INT, NO_INDEX);
        }
        schema_builder_text(builder, layout->variable, role, listing);
    }
}

ekman_status schema_ugrid_add(struct schema_builder *builder, struct placed *placed)
{
    if (placed->mesh != NULL) {
        return EKMAN_OK;
    }
    struct dimension_roles layout;
    const struct topology *topology;
    gather_parts(builder, placed, &layout);
    TRY(builder->runtime->fault.status);
    TRY(find_topology(builder, &layout, &topology));

    layout.variable = schema_builder_variable(
        builder, layout.node, (struct schema_variable){.name = layout.name, .type = NC_FILE_INT});
    schema_builder_text(builder, layout.variable, "cf_role", "mesh_topology");
    schema_builder_text(builder, layout.variable, "long_name", "Topology of an unstructured mesh");
    for (enum location location = 0; location < LOCATIONS; location++) {
        if (topology->centres[location][0].rows != NULL) {
            schema_builder_number(builder, layout.variable, "topology_dimension", NC_FILE_INT,
                                  location);
            add_location(builder, &layout, location, topology->centres[location]);
        }
    }
    add_connectivity(builder, &layout, topology);
    return builder->runtime->fault.status;
}

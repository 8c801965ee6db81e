/* Gathering a file's domains into meshes, and describing each. */
#include "model/output/schema_ugrid.h"

#include <inttypes.h>
#include <string.h>

#include "grid/connect/topology.h"
#include "model/output/schema_coordinates.h"
#include "io/read/decode.h"

static const double NO_INDEX = -999;

/* A mesh as one file has it. */
struct layout {
    const char *name;
    struct placed *parts[LOCATIONS]; /* null for what is derived, or absent */
    const struct config_node *node;  /* of the domain that comes first in the file */
    int variable;
    int dimensions[LOCATIONS];
};

bool ugrid_takes(const struct draft *draft, const struct element *element)
{
    return config_is(draft->file, "convention", "UGRID") && element->kind == ELEMENT_DOMAIN &&
           element->domain.type == DOMAIN_UNSTRUCTURED;
}

static enum location location_of(const struct element *element)
{
    return (enum location)CLAMP(element->domain.corner_count - 1, LOCATION_NODE, LOCATION_FACE);
}

static ekman_status check_part(const struct draft *draft, const struct element *element)
{
    const struct domain *domain = &element->domain;
    const struct config_node *node = element->node;
    if (domain->corner_count == 0 &&
        (!domain->has_centres || config_integer(node, "nvertex", 0) > 1)) {
        return CONFIG_FAIL(node, node->place, "%s has no %s, which the UGRID file '%s' needs",
                           config_label(node).text,
                           domain->has_centres ? "corners" : "longitudes and latitudes",
                           draft->schema.label);
    }
    return EKMAN_OK;
}

/* Of two with one name and location, such as a domain and its zoom, the later is a mesh apart. */
static void gather_parts(const struct draft *draft, struct placed *first, struct layout *layout)
{
    const char *name = coordinates_own_name(first->element);
    for (struct placed *other = draft->placed.items; other < first; other++) {
        name = other->mesh != NULL && strcmp(other->mesh, name) == 0 ? first->name : name;
    }
    *layout = (struct layout){.name = name, .node = first->element->node};
    layout->parts[location_of(first->element)] = first;
    for (struct placed *other = first + 1; other < draft->placed.items + draft->placed.count;
         other++) {
        if (ugrid_takes(draft, other->element) && other->mesh == NULL &&
            strcmp(coordinates_own_name(other->element), name) == 0 &&
            layout->parts[location_of(other->element)] == NULL) {
            layout->parts[location_of(other->element)] = other;
        }
    }
}

static ekman_status describe_part(struct draft *draft, const struct element *element,
                                  struct topology_part *part)
{
    const struct domain *domain = &element->domain;
    TRY(check_part(draft, element));
    *part =
        (struct topology_part){.label = draft_print(draft, "%s", config_label(element->node).text),
                               .has_centres = domain->has_centres,
                               .corner_count = domain->corner_count,
                               .centres = {domain->lon, domain->lat},
                               .corners = {domain->corner_lon, domain->corner_lat}};
    return draft_all_cells(draft, element, &part->cells);
}

static ekman_status find_topology(struct draft *draft, const struct layout *layout,
                                  const struct topology **topology)
{
    struct known_mesh wanted = {0};
    struct topology_part parts[LOCATIONS] = {0};
    for (enum location location = 0; location < LOCATIONS; location++) {
        if (layout->parts[location] != NULL) {
            wanted.domains[location] = layout->parts[location]->element;
            TRY(describe_part(draft, wanted.domains[location], &parts[location]));
        }
    }
    for (size_t i = 0; i < draft->commons->meshes.count; i++) {
        const struct known_mesh *known = &draft->commons->meshes.items[i];
        if (memcmp(known->domains, wanted.domains, sizeof wanted.domains) == 0) {
            *topology = known->topology;
            return EKMAN_OK;
        }
    }

    const struct config_place place = config_place_of(draft->file, "convention");
    const char *subject =
        draft_print(draft, "%sthe UGRID mesh '%s' of file '%s'",
                    place.file != NULL ? draft_print(draft, "%s:%d: ", place.file, place.line) : "",
                    layout->name, draft->schema.label);
    TRY(ALLOCATE(draft->memory, wanted.topology, 1));
    TRY(fault_about(&draft->runtime->fault,
                    topology_create(draft->runtime, draft->memory, parts, wanted.topology),
                    subject));
    *topology = wanted.topology;
    return LIST_ADD(draft->memory, draft->commons->meshes, wanted);
}

/* `columns` is the dimension along a row, or negative if each has one value. */
static int draft_table(struct draft *draft, const struct layout *layout, const char *name,
                       const struct topology_table *table, enum location rows, int columns)
{
    const bool is_index = columns >= 0;
    const struct config_node *node =
        layout->parts[rows] != NULL ? layout->parts[rows]->element->node : layout->node;
    const bool is_double = draft_type(node, OUTPUT_DOUBLE) == OUTPUT_DOUBLE;
    const enum output_type type = is_index ? OUTPUT_INT : is_double ? OUTPUT_DOUBLE : OUTPUT_FLOAT;
    const int variable =
        draft_variable(draft, node,
                       (struct schema_variable){
                           .name = name,
                           .role = SCHEMA_SPREAD,
                           .type = type,
                           .rank = 1 + is_index,
                           .dimensions = {layout->dimensions[rows], MAX(columns, 0)},
                           .distribution = table->rows,
                           .cell_rank = 1,
                           .inner_rank = is_index,
                           .deflate = (int)config_integer(draft->file, "compression_level", 0),
                           .fill = is_index ? NO_INDEX : decode_default_fill((int)type)});
    draft_fixture(draft, variable, table->rows->count, table->width, table->values);
    return variable;
}

static void draft_location(struct draft *draft, struct layout *layout, enum location location,
                           const struct topology_table centres[2])
{
    static const char *const STANDARD_NAMES[] = {"longitude", "latitude"};
    static const char *const UNITS[] = {"degrees_east", "degrees_north"};
    const char *kind = LOCATION_NAMES[location];
    const char *dimension = draft_print(draft, "n%s_%s", layout->name, kind);
    struct placed *placed = layout->parts[location];
    layout->dimensions[location] = draft_dimension(draft, dimension, centres[0].rows->global_size);

    const char *names = NULL;
    for (int side = 0; side < 2; side++) {
        const char *name = draft_print(draft, "%s_%s_%c", layout->name, kind, "xy"[side]);
        const int variable = draft_table(draft, layout, name, &centres[side], location, -1);
        draft_text(draft, variable, "standard_name", STANDARD_NAMES[side]);
        draft_text(draft, variable, "long_name",
                   draft_print(draft, "The %s of each %s", STANDARD_NAMES[side], kind));
        draft_text(draft, variable, "units", UNITS[side]);
        if (placed != NULL && side == 0) {
            draft_text(draft, variable, "ekman_fingerprint",
                       draft_print(draft, "%016" PRIx64, placed->element->fingerprint));
        }
        names = draft_join(draft, names, name);
    }

    draft_text(draft, layout->variable, draft_print(draft, "%s_coordinates", kind), names);
    if (location != LOCATION_NODE) {
        draft_text(draft, layout->variable, draft_print(draft, "%s_dimension", kind), dimension);
    }
    if (placed != NULL) {
        placed->dimensions[placed->rank++] = layout->dimensions[location];
        placed->coordinates = names;
        placed->mesh = layout->name;
        placed->location = kind;
    }
}

static void draft_connectivity(struct draft *draft, const struct layout *layout,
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
        const char *listing = draft_print(draft, "%s_%s", layout->name, LINKS[i].ending);
        const char *role = draft_print(draft, "%s_%s_connectivity", from, to);
        const char *columns =
            LINKS[i].from == LOCATION_EDGE ? "Two" : draft_print(draft, "n%s_vertex", layout->name);
        const int variable = draft_table(draft, layout, listing, LINKS[i].table, LINKS[i].from,
                                         draft_dimension(draft, columns, LINKS[i].table->width));
        draft_text(draft, variable, "cf_role", role);
        draft_text(draft, variable, "long_name",
                   draft_print(draft, "The %ss that each %s touches", to, from));
        draft_number(draft, variable, "start_index", OUTPUT_INT, 0);
        if (LINKS[i].table != &topology->edge_nodes) {
            draft_number(draft, variable, "_FillValue", OUTPUT_INT, NO_INDEX);
        }
        draft_text(draft, layout->variable, role, listing);
    }
}

ekman_status ugrid_draft(struct draft *draft, struct placed *placed)
{
    if (placed->mesh != NULL) {
        return EKMAN_OK;
    }
    struct layout layout;
    const struct topology *topology;
    gather_parts(draft, placed, &layout);
    TRY(draft->runtime->fault.status);
    TRY(find_topology(draft, &layout, &topology));

    layout.variable = draft_variable(
        draft, layout.node, (struct schema_variable){.name = layout.name, .type = OUTPUT_INT});
    draft_text(draft, layout.variable, "cf_role", "mesh_topology");
    draft_text(draft, layout.variable, "long_name", "Topology of an unstructured mesh");
    for (enum location location = 0; location < LOCATIONS; location++) {
        if (topology->centres[location][0].rows != NULL) {
            draft_number(draft, layout.variable, "topology_dimension", OUTPUT_INT, location);
            draft_location(draft, &layout, location, topology->centres[location]);
        }
    }
    draft_connectivity(draft, &layout, topology);
    return draft->runtime->fault.status;
}

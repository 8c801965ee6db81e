/* Defining the output's variables and attributes. */
#include "offline/regrid/metadata.h"

#include <fnmatch.h>
#include <string.h>

#include "comm/collective.h"
#include "io/cf/vector_component.h"
#include "offline/regrid/stations.h"

/* The attributes of a field that say how it was stored, and where it lay. */
static const char OUTDATED[] =
    "_FillValue missing_value scale_factor add_offset _Unsigned actual_range _ChunkSizes "
    "coordinates grid_mapping cell_measures mesh location associate stagger MemoryOrder grid "
    "grid_type number_of_grid_in_reference esri_pe_string";

/* The attributes of a file that describe its grid, in CMIP, ICON, GEOS, ESMF and WRF. */
static const char OUTDATED_GLOBALS[] =
    "history Conventions grid grid_label nominal_resolution geospatial_bounds uuidOfHGrid "
    "number_of_grid_used grid_file_uri ICON_grid_file_uri CDI_grid_type grid_type "
    "grid_mapping_name gridspec_file gridType MAP_PROJ MAP_PROJ_CHAR DX DY CEN_LAT CEN_LON "
    "MOAD_CEN_LAT TRUELAT1 TRUELAT2 STAND_LON POLE_LAT POLE_LON corner_lats corner_lons";

/* Doubles hold every whole number up to this one. */
static const double LARGEST_EXACT = 0x1p53;

struct filter {
    const struct input_variable *item;
    const struct output_variable *stored;
    const struct treatment *treatment;
};

static bool is_outdated(const void *context, const char *name)
{
    const struct filter *filter = context;
    const bool keeps_range = isfinite(filter->stored->min) || isfinite(filter->stored->max);
    return text_is_one_of(name, OUTDATED) || fnmatch("CDI_grid_*", name, 0) == 0 ||
           fnmatch("_Quantize*", name, 0) == 0 ||
           (!keeps_range && text_is_one_of(name, "valid_range valid_min valid_max")) ||
           ((filter->stored->values.type != filter->item->variable->type ||
             filter->treatment->companions.drops_flags) &&
            fnmatch("flag_*", name, 0) == 0) ||
           (filter->item->partner != NULL && strcmp(name, "standard_name") == 0);
}

static bool is_outdated_global(const void *context, const char *name)
{
    (void)context;
    return text_is_one_of(name, OUTDATED_GLOBALS) || fnmatch("geospatial_l*", name, 0) == 0 ||
           fnmatch("WEST-EAST_*", name, 0) == 0 || fnmatch("SOUTH-NORTH_*", name, 0) == 0;
}

static bool is_outdated_in_copy(const void *context, const char *name)
{
    (void)context;
    return text_is_one_of(name, "grid_mapping mesh");
}

static ekman_status write_globals(const struct regrid_output *result)
{
    const struct dataset *dataset = result->inventory->dataset;
    const attribute_list *attributes = dataset_attributes(dataset);
    const struct nc_file *output = result->output;
    for (size_t i = 0; i < dataset->groups.count; i++) {
        const struct group *group = dataset->groups.items[i];
        const struct nc_file_item item = {copy_through_group(&result->copy_through, group),
                                          NC_FILE_GROUP};
        copy_through_attributes(&result->copy_through, group, NULL, item,
                                i == 0 ? is_outdated_global : NULL, NULL);
    }

    /* The conventions of the old grid no longer apply. */
    const struct nc_file_item file = {output->root, NC_FILE_GROUP};
    const char *conventions = attributes_text(attributes, "Conventions");
    const bool stays = conventions != NULL && strstr(conventions, "CF-") != NULL &&
                       strstr(conventions, "UGRID") == NULL;
    nc_file_text(output, file, "Conventions", stays ? conventions : "CF-1.8");
    nc_file_text(output, file, "grid",
                 attributes_find(attributes, "grid") != NULL ? result->target->summary : NULL);
    nc_file_text(output, file, "grid_label",
                 attributes_find(attributes, "grid_label") != NULL ? "gr" : NULL);

    const char *command;
    TRY(job_history(result->job, &command));
    nc_file_history(output, command, attributes_text(attributes, "history"));
    return EKMAN_OK;
}

/* Collective. Bytes have no default fill value, so the one that Ekman chooses may be in use. */
static ekman_status holds_value(const struct input_variable *item, double value, bool *holds)
{
    ekman_runtime *runtime = item->variable->dataset->runtime;
    const int32_t count = item->source->grid->distribution->count;
    struct reader reader;
    float *slice;
    TRY(reader_open(item->variable, &item->horizontal, DECODE_DATA, runtime->scratch, &reader));
    TRY(ALLOCATE(reader.memory, slice, count));
    size_t extents[DATASET_MAX_DIMENSIONS];
    for (int k = 0; k < reader.levels.rank; k++) {
        extents[k] = 1;
    }

    int64_t found = 0;
    const struct strided_array field =
        strided_array_of(slice, EKMAN_FLOAT, 1, EKMAN_LEVELS_SLOWEST, count);
    for (size_t i = 0; i < hyperslab_size(&reader.levels) && !found; i++) {
        const struct hyperslab one = hyperslab_tile(&reader.levels, extents, i);
        TRY(reader_read_grid(&reader, &one, item->source->grid, &field));
        for (int32_t cell = 0; cell < count; cell++) {
            found |= slice[cell] == (float)value;
        }
    }
    arena_destroy(reader.memory);
    TRY(collective_max(runtime, &found, 1));
    *holds = found != 0;
    return EKMAN_OK;
}

static ekman_status choose_integer_fill(const struct input_variable *item,
                                        const struct decoding *decoding,
                                        struct output_variable *stored)
{
    const double declared = decoding->declares_marker ? decoding->markers[0] : (double)NAN;
    const double lowest =
        decode_default_fill(decoding->type) < 0 ? -ldexp(1, 8 * (int)decoding->size - 1) : 0;
    const bool fits = declared == rint(declared) && declared >= lowest &&
                      declared < lowest + ldexp(1, 8 * (int)decoding->size) &&
                      fabs(declared) <= LARGEST_EXACT;
    stored->fill =
        fits ? declared : CLAMP(decode_default_fill(decoding->type), -LARGEST_EXACT, LARGEST_EXACT);

    bool in_use = false;
    if (!fits && decoding->size == 1) {
        TRY(holds_value(item, stored->fill, &in_use));
    }
    if (in_use) {
        stored->values.type = NC_FILE_SHORT;
        stored->fill = decode_default_fill(NC_FILE_SHORT);
    }
    return EKMAN_OK;
}

static const struct treatment *treatment_of(const struct regrid_output *result,
                                            const struct input_variable *item)
{
    return &result->plans[item - result->inventory->items].treatment;
}

static ekman_status choose_storage(const struct regrid_output *result,
                                   const struct input_variable *item,
                                   struct output_variable *stored)
{
    const struct variable *variable = item->variable;
    const struct treatment *treatment = treatment_of(result, item);
    const struct method *method = treatment->method;
    struct decoding decoding;
    TRY(decode_prepare(variable, DECODE_DATA, &decoding));
    const bool is_float = !variable_is_integer(variable);
    const bool sums = text_is_one_of(result->job->options[OPTION_NORMALIZE], "cell");
    const bool is_mean = treatment->kind == TREATMENT_MEAN ||
                         (treatment->kind == TREATMENT_FRACTION && !(decoding.min > 0));
    const bool is_bounded = treatment->kind == TREATMENT_CLASS ||
                            (is_mean && method != NULL && method->form == LINKS_PLAIN && !sums &&
                             item->partner == NULL);

    stored->is_integer = !is_float && !decoding.packed && is_bounded && !treatment_mixes(treatment);
    stored->values.type = is_float || stored->is_integer ? decoding.type : NC_FILE_FLOAT;
    stored->work = stored->values.type == NC_FILE_FLOAT ? EKMAN_FLOAT : EKMAN_DOUBLE;
    stored->fill = is_float && !decoding.packed && decoding.declares_marker
                       ? decoding.markers[0]
                       : decode_default_fill(stored->values.type);
    if (stored->is_integer) {
        TRY(choose_integer_fill(item, &decoding, stored));
    }

    /* Readers hide values outside a valid range, so it is kept only if no result leaves it. */
    const bool keeps_range =
        is_bounded && !decoding.packed && stored->values.type == variable->type;
    stored->min = keeps_range ? decoding.min : -(double)INFINITY;
    stored->max = keeps_range ? decoding.max : (double)INFINITY;
    return EKMAN_OK;
}

/* Lists the new grid's coordinates, and those of the old ones that are still in the file. */
static ekman_status list_coordinates(const struct regrid_output *result,
                                     const struct input_variable *item,
                                     const struct coordinates *coordinates, char **list)
{
    for (int n = 0; variable_listed(item->variable, "coordinates", n) != NULL; n++) {
        const struct variable *listed = variable_listed(item->variable, "coordinates", n);
        const enum action action = inventory_variable(result->inventory, listed)->action;
        if (action == ACTION_COPY || action == ACTION_REGRID) {
            TRY(text_append(result->output->memory, list, "%s%s", *list != NULL ? " " : "",
                            listed->name));
        }
    }
    return coordinates->auxiliary != NULL
               ? text_append(result->output->memory, list, "%s%s", *list != NULL ? " " : "",
                             coordinates->auxiliary)
               : EKMAN_OK;
}

static void shape_variable(const struct regrid_output *result, const struct input_variable *item,
                           const struct coordinates *coordinates,
                           struct root_writer_variable *values)
{
    const struct variable *variable = item->variable;
    values->name = variable->name;
    values->group = coordinates->group;
    values->deflate =
        (int)job_number(result->job, OPTION_DEFLATE, variable_deflate_level(variable));
    for (int k = 0; k < variable->rank; k++) {
        if (!horizontal_includes(&item->horizontal, variable->dimensions[k])) {
            values->dimensions[values->rank++] =
                copy_through_dimension(&result->copy_through, variable->dimensions[k]);
            values->leading.count[values->leading.rank++] = (size_t)variable->dimensions[k]->length;
        }
    }
    for (int k = 0; k < coordinates->rank; k++) {
        values->dimensions[values->rank++] = coordinates->dimensions[k];
    }
}

static ekman_status define_coverage(const struct regrid_output *result,
                                    const struct input_variable *item,
                                    const struct coordinates *coordinates,
                                    struct output_variable *stored)
{
    const struct nc_file *output = result->output;
    char *name = NULL;
    char *long_name = NULL;
    TRY(text_append(output->memory, &name, "%s_coverage", item->variable->name));
    TRY(text_append(output->memory, &long_name, "share of the cell that valid values of %s cover",
                    item->variable->name));
    const struct input_variable *same_name =
        inventory_variable(result->inventory, dataset_variable(result->inventory->dataset,
                                                               item->variable->group, name));
    if (same_name != NULL &&
        (same_name->action == ACTION_COPY || same_name->action == ACTION_REGRID)) {
        return FAIL(&output->runtime->fault, EKMAN_ERROR_INPUT,
                    "%s: it has a variable %s already; leave that out with --vars",
                    result->inventory->dataset->path, name);
    }

    stored->coverage = stored->values;
    stored->coverage.name = name;
    stored->coverage.type = stored->work == EKMAN_FLOAT ? NC_FILE_FLOAT : NC_FILE_DOUBLE;
    root_writer_define(result->writer, &stored->coverage);
    nc_file_text(output, stored->coverage.item, "long_name", long_name);
    nc_file_text(output, stored->coverage.item, "units", "1");
    nc_file_text(output, stored->coverage.item, "coordinates", coordinates->auxiliary);
    nc_file_text(output, stored->coverage.item, "grid_mapping", coordinates->mapping);
    return EKMAN_OK;
}

static ekman_status define_field(const struct regrid_output *result,
                                 const struct input_variable *item,
                                 const struct coordinates *coordinates,
                                 struct output_variable *stored)
{
    const struct variable *variable = item->variable;
    const struct nc_file *output = result->output;
    if (variable->rank - item->horizontal.rank + coordinates->rank > DATASET_MAX_DIMENSIONS) {
        return FAIL(&output->runtime->fault, EKMAN_ERROR_LIMIT, "%s would have too many dimensions",
                    variable->path);
    }
    shape_variable(result, item, coordinates, &stored->values);
    root_writer_define(result->writer, &stored->values);

    const struct nc_file_item defined = stored->values.item;
    char *listed = NULL;
    const char *standard_name = NULL;
    TRY(list_coordinates(result, item, coordinates, &listed));
    if (item->partner != NULL) {
        TRY(vector_component_rotated_name(output->memory, item->variable, item->is_second,
                                          &standard_name));
    }
    nc_file_numbers(output, defined, "_FillValue", stored->values.type, 1, &stored->fill);
    nc_file_text(output, defined, "standard_name", standard_name);
    copy_through_attributes(&result->copy_through, variable->group, variable, defined, is_outdated,
                            &(struct filter){item, stored, treatment_of(result, item)});
    if (attributes_find(&variable->attributes, "missing_value") != NULL) {
        nc_file_numbers(output, defined, "missing_value", stored->values.type, 1, &stored->fill);
    }
    nc_file_text(output, defined, "coordinates", listed);
    nc_file_text(output, defined, "grid_mapping", coordinates->mapping);
    return result->job->options[OPTION_WRITE_COVERAGE] != NULL
               ? define_coverage(result, item, coordinates, stored)
               : EKMAN_OK;
}

/* Lists the names that the output takes from the input, which the new grid must avoid. */
static ekman_status list_taken(const struct regrid_output *result, word_list *taken)
{
    for (size_t i = 0; i < result->inventory->count; i++) {
        const struct input_variable *item = &result->inventory->items[i];
        if (item->action != ACTION_COPY && item->action != ACTION_REGRID) {
            continue;
        }
        TRY(LIST_ADD(result->output->memory, *taken, item->variable->name));
        for (int k = 0; k < item->variable->rank; k++) {
            const struct dimension *dimension = item->variable->dimensions[k];
            if (item->action == ACTION_COPY || !horizontal_includes(&item->horizontal, dimension)) {
                TRY(LIST_ADD(result->output->memory, *taken, dimension->name));
            }
        }
    }
    return EKMAN_OK;
}

/* The fewest bytes that a variable can take in the output. */
static double min_bytes(const struct regrid_output *result, const struct input_variable *item,
                        const struct output_variable *stored)
{
    const bool regridded = item->action == ACTION_REGRID;
    double bytes = regridded ? (double)result->writer->size : 1;
    bytes *= regridded && !stored->is_integer ? (double)strided_value_size(stored->work) : 1;
    for (int k = 0; k < item->variable->rank; k++) {
        const struct dimension *dimension = item->variable->dimensions[k];
        bytes *= regridded && horizontal_includes(&item->horizontal, dimension)
                     ? 1
                     : (double)dimension->length;
    }

    /* Deflate shrinks nothing by more than about a thousand. */
    return job_number(result->job, OPTION_DEFLATE, variable_deflate_level(item->variable)) > 0
               ? bytes / 1000
               : bytes;
}

/* Collective. Chooses how each field is stored, and rejects an output too large for the disk. */
static ekman_status choose_all_storage(struct regrid_output *result)
{
    const struct inventory *inventory = result->inventory;
    TRY(ALLOCATE_ZEROED(result->output->memory, result->variables, inventory->count));
    double bytes = 0;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        if (item->action == ACTION_REGRID) {
            TRY(choose_storage(result, item, &result->variables[i]));
        }
        if (item->action == ACTION_REGRID || item->action == ACTION_COPY) {
            bytes += min_bytes(result, item, &result->variables[i]);
        }
    }
    const struct atomic_file *atomic_file = result->output->atomic_file;
    return atomic_file != NULL ? atomic_file_check_space(atomic_file, bytes) : EKMAN_OK;
}

ekman_status metadata_write(struct regrid_output *result)
{
    const struct inventory *inventory = result->inventory;
    const int deflate = (int)job_number(result->job, OPTION_DEFLATE, -1);
    word_list taken = {0};
    TRY(grid_write_create_writer(result->output, result->target, &result->writer));
    TRY(choose_all_storage(result));
    TRY(copy_through_begin(inventory->dataset, result->output, &result->copy_through));
    TRY(write_globals(result));
    TRY(list_taken(result, &taken));

    /* Variables come group by group, and each group with fields gets the new coordinates. */
    const struct group *group = NULL;
    struct coordinates coordinates = {0};
    for (size_t i = 0; i < inventory->count; i++) {
        const struct input_variable *item = &inventory->items[i];
        const struct variable *variable = item->variable;
        if (item->action == ACTION_REGRID && variable->group != group) {
            group = variable->group;
            TRY(grid_write_cf(
                result->writer, result->target, copy_through_group(&result->copy_through, group),
                &taken, deflate < 0 ? variable_deflate_level(variable) : deflate, &coordinates));
            TRY(stations_write_names(result->job, result->target, result->output, &taken,
                                     &coordinates));
        }
        if (item->action == ACTION_REGRID) {
            TRY(define_field(result, item, &coordinates, &result->variables[i]));
        } else if (item->action == ACTION_COPY) {
            const struct nc_file_item copy = result->variables[i].values.item =
                copy_through_define(&result->copy_through, variable, deflate);
            copy_through_attributes(&result->copy_through, variable->group, variable, copy,
                                    is_outdated_in_copy, NULL);
        }
    }
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->items[i].action == ACTION_COPY) {
            TRY(copy_through_values(&result->copy_through, inventory->items[i].variable,
                                    result->variables[i].values.item));
        }
    }
    return EKMAN_OK;
}

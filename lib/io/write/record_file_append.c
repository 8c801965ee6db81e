/* Checks that an existing file can take the records of a schema, and changes nothing in it. */
#include <float.h>
#include <math.h>
#include <netcdf.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "io/write/record_file.h"

/* Relative. Other programs store coordinates as floats. */
static const double COORDINATE_TOLERANCE = 2 * (double)FLT_EPSILON;

__attribute__((format(printf, 2, 3))) static ekman_status reject(const struct record_file *file,
                                                                 const char *format, ...)
{
    char reason[FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return FAIL(file->atomic_file->fault, EKMAN_ERROR_FILE,
                "%s: cannot append to it: %s; to begin a new file, move it or change the name",
                file->atomic_file->path, reason);
}

static ekman_status check(const struct record_file *file, int result)
{
    return result == NC_NOERR ? EKMAN_OK : reject(file, "%s", nc_strerror(result));
}

/* Either may have been rounded to a float on its way. */
static bool is_same_number(double first, double second)
{
    const bool in_range = fabs(first) <= (double)FLT_MAX && fabs(second) <= (double)FLT_MAX;
    return first == second || (isnan(first) && isnan(second)) ||
           (in_range && ((double)(float)first == second || (double)(float)second == first));
}

/* A time variable must have the attribute, but a field may have gained it since the last run. */
static ekman_status compare_text(const struct record_file *file,
                                 const struct schema_variable *variable,
                                 const struct variable *stored, const char *name)
{
    const char *text = attributes_text(&variable->attributes, name);
    const char *found = variable_text(stored, name);
    if (text == NULL || (found == NULL && variable->role != SCHEMA_TIME)) {
        return EKMAN_OK;
    }

    /* A dataset's attributes have lost the blanks at their ends. */
    char *wanted;
    TRY(DUPLICATE(stored->dataset->memory, wanted, text, strlen(text) + 1));
    if (found == NULL || strcmp(found, text_trim(wanted)) != 0) {
        return reject(file, "the attribute %s of '%s' is '%s' there, and '%s' now", name,
                      variable->name, found != NULL ? found : "", text);
    }
    return EKMAN_OK;
}

static ekman_status compare_number(const struct record_file *file,
                                   const struct schema_variable *variable,
                                   const struct variable *stored, const char *name,
                                   double otherwise)
{
    const double wanted = attributes_number(&variable->attributes, name, otherwise);
    const double found = attributes_number(&stored->attributes, name, otherwise);
    return is_same_number(found, wanted)
               ? EKMAN_OK
               : reject(file, "the attribute %s of '%s' is %.9g there, and %.9g now", name,
                        variable->name, found, wanted);
}

/* Files of other programs have no fingerprints. */
static ekman_status compare_fingerprint(const struct record_file *file,
                                        const attribute_list *attributes,
                                        const attribute_list *stored, const char *owner)
{
    static const char NAME[] = "ekman_fingerprint";
    const struct attribute *wanted = attributes_find(attributes, NAME);
    const char *text = attributes_text(stored, NAME);
    const double number = attributes_number(attributes, NAME, 0);
    const bool same = wanted == NULL ||
                      (wanted->text != NULL ? text == NULL || strcmp(text, wanted->text) == 0
                                            : attributes_number(stored, NAME, number) == number);
    return same ? EKMAN_OK
                : reject(file, "'%s' was written for another grid or definition (its %s differs)",
                         owner, NAME);
}

static ekman_status compare_shape(struct record_file *file, const struct schema_variable *variable,
                                  const struct variable *stored)
{
    if (stored->rank != variable->rank) {
        return reject(file, "'%s' has %d dimension%s there, and %d now", variable->name,
                      stored->rank, text_plural(stored->rank), variable->rank);
    }
    for (int k = 0; k < stored->rank; k++) {
        const struct schema_dimension *wanted =
            &file->schema->dimensions.items[variable->dimensions[k]];
        const struct dimension *found = stored->dimensions[k];
        if (strcmp(found->name, wanted->name) != 0) {
            return reject(file, "'%s' has the dimension '%s' there, and '%s' now", variable->name,
                          found->name, wanted->name);
        }
        if (found->unlimited != (wanted->length == 0)) {
            return reject(file, "its dimension '%s' is %s", found->name,
                          found->unlimited ? "unlimited" : "not unlimited");
        }
        if (!found->unlimited && found->length != wanted->length) {
            return reject(file, "the dimension '%s' is %lld long there, and %lld now", found->name,
                          (long long)found->length, (long long)wanted->length);
        }
        file->length = found->unlimited ? found->length : file->length;
    }
    return EKMAN_OK;
}

static ekman_status compare_values(const struct record_file *file,
                                   const struct schema_variable *variable,
                                   const struct variable *stored)
{
    const struct hyperslab shape = schema_shape(file->schema, variable);
    const size_t count = hyperslab_size(&shape);
    double *found;
    TRY(ALLOCATE(stored->dataset->memory, found, count));
    TRY(check(file, nc_get_var_double(stored->group->id, stored->id, found)));

    /* Rounding leaves a computed zero only near zero, so its neighbour gives the scale too. */
    for (size_t i = 0; i < count; i++) {
        const double wanted = variable->values[i];
        const double scale = fabs(wanted) + fabs(variable->values[i > 0 ? i - 1 : count > 1]);
        if (!is_same_number(found[i], wanted) &&
            !(fabs(found[i] - wanted) <= COORDINATE_TOLERANCE * scale)) {
            return reject(file, "value %zu of '%s' is %.9g there, and %.9g now", i, variable->name,
                          found[i], wanted);
        }
    }
    return EKMAN_OK;
}

static ekman_status compare_labels(const struct record_file *file,
                                   const struct schema_variable *variable,
                                   const struct variable *stored)
{
    const struct hyperslab shape = schema_shape(file->schema, variable);
    const size_t width = shape.rank > 0 ? shape.count[shape.rank - 1] : 1;
    char *found;
    TRY(ALLOCATE(stored->dataset->memory, found, hyperslab_size(&shape)));
    TRY(check(file, nc_get_var_text(stored->group->id, stored->id, found)));
    for (size_t i = 0; i < MIN(variable->labels.count, hyperslab_size(&shape) / width); i++) {
        if (strncmp(found + i * width, variable->labels.items[i], width) != 0) {
            return reject(file, "label %zu of '%s' is '%.*s' there, and '%s' now", i,
                          variable->name, (int)width, found + i * width, variable->labels.items[i]);
        }
    }
    return EKMAN_OK;
}

static bool is_bounds(const struct schema *schema, const struct schema_variable *variable)
{
    for (size_t v = 0; v < schema->variables.count; v++) {
        const char *bounds = attributes_text(&schema->variables.items[v].attributes, "bounds");
        if (bounds != NULL && strcmp(bounds, variable->name) == 0) {
            return true;
        }
    }
    return false;
}

static ekman_status compare_records(const struct record_file *file,
                                    const struct schema_variable *variable,
                                    const struct variable *stored)
{
    char found[NC_MAX_NAME + 1];
    char wanted[NC_MAX_NAME + 1];
    if (stored->type != (int)variable->type) {
        TRY(check(file, nc_inq_type(stored->group->id, stored->type, found, NULL)));
        TRY(check(file, nc_inq_type(stored->group->id, (nc_type)variable->type, wanted, NULL)));
        return reject(file, "'%s' has the type %s there, and %s now", variable->name, found,
                      wanted);
    }
    TRY(compare_text(file, variable, stored, "units"));
    if (variable->role == SCHEMA_TIME) {
        return compare_text(file, variable, stored, "calendar");
    }
    TRY(compare_text(file, variable, stored, "online_operation"));
    return compare_number(file, variable, stored, "_FillValue", variable->fill);
}

static ekman_status compare_variable(struct record_file *file,
                                     const struct schema_variable *variable,
                                     const struct variable *stored)
{
    const struct schema *schema = file->schema;
    const int rank = stored != NULL ? stored->rank : -1;

    /* XIOS gives the bounds of a rectilinear grid cell by cell. */
    if (variable->role == SCHEMA_GIVEN && rank != variable->rank && is_bounds(schema, variable)) {
        return EKMAN_OK;
    }
    if (stored == NULL) {
        return reject(file, "it has no variable '%s'", variable->name);
    }
    TRY(compare_shape(file, variable, stored));
    TRY(compare_number(file, variable, stored, "scale_factor", 1));
    TRY(compare_number(file, variable, stored, "add_offset", 0));
    TRY(compare_fingerprint(file, &variable->attributes, &stored->attributes, variable->name));
    if (variable->values != NULL) {
        TRY(compare_values(file, variable, stored));
    }
    if (variable->labels.count > 0) {
        TRY(compare_labels(file, variable, stored));
    }
    return schema_has_records(schema, variable) ? compare_records(file, variable, stored)
                                                : EKMAN_OK;
}

/* A variable with records that is not in the schema would keep the values of the earlier run. */
static ekman_status reject_other_records(const struct record_file *file,
                                         const struct dataset *dataset)
{
    const struct schema *schema = file->schema;
    for (size_t i = 0; i < dataset->variables.count; i++) {
        const struct variable *stored = &dataset->variables.items[i];
        bool allowed =
            stored->rank == 0 || !stored->dimensions[0]->unlimited || stored->group->parent != NULL;
        for (size_t v = 0; v < schema->variables.count && !allowed; v++) {
            allowed = strcmp(schema->variables.items[v].name, stored->name) == 0;
        }
        if (!allowed) {
            return reject(file, "it has records of '%s', which is not written now", stored->name);
        }
    }
    return EKMAN_OK;
}

static ekman_status read_clock(struct record_file *file, const struct dataset *dataset)
{
    const struct schema *schema = file->schema;
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        if (variable->role == SCHEMA_TIME && variable->rank == 1 &&
            attributes_find(&variable->attributes, "calendar") != NULL) {
            file->clock = (int)v;
            TRY(LIST_RESERVE(file->memory, file->clock_times, file->length));
            file->clock_times.count = (size_t)file->length;
            const int id = dataset_variable(dataset, NULL, variable->name)->id;
            return check(file, nc_get_var_double(dataset->id, id, file->clock_times.items));
        }
    }
    return EKMAN_OK;
}

static ekman_status compare_all(struct record_file *file, struct arena *scratch)
{
    const char *path = file->atomic_file->final;
    struct dataset *dataset;
    const ekman_status status = dataset_open(file->runtime, scratch, path, &dataset);
    if (status == EKMAN_ERROR_FILE) {
        struct fault cause = {0};
        fault_move(&cause, &file->runtime->fault);
        const bool names_path = strncmp(cause.message, path, strlen(path)) == 0;
        return reject(file, "%s", cause.message + (names_path ? strlen(path) + strlen(": ") : 0));
    }
    TRY(status);
    if (!dataset->is_hdf5) {
        return reject(file, "it is not a NetCDF-4 file");
    }

    const struct schema *schema = file->schema;
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        TRY(compare_variable(file, variable, dataset_variable(dataset, NULL, variable->name)));
    }
    TRY(compare_fingerprint(file, &schema->attributes, dataset_attributes(dataset), schema->label));
    TRY(reject_other_records(file, dataset));
    return read_clock(file, dataset);
}

ekman_status record_file_check_append(struct record_file *file)
{
    struct arena *scratch;
    TRY(arena_create(file->memory, &scratch));
    const ekman_status status = compare_all(file, scratch);
    arena_destroy(scratch);
    return status;
}

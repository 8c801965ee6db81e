/* Whether a file that exists can take the records of a schema. It is only read. */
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

struct dimension_match {
    struct record_file *records;
    struct arena *scratch;
    int file;
};

__attribute__((format(printf, 2, 3))) static ekman_status
refuse(const struct dimension_match *match, const char *format, ...)
{
    char reason[FAULT_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const struct atomic_file *atomic_file = match->records->atomic_file;
    return FAIL(atomic_file->fault, EKMAN_ERROR_FILE,
                "%s: cannot append to it: %s; to begin a new file, move it or change the name",
                atomic_file->path, reason);
}

static ekman_status check(const struct dimension_match *match, int result)
{
    return result == NC_NOERR ? EKMAN_OK : refuse(match, "%s", nc_strerror(result));
}

/* Null if there is no such text. */
static ekman_status read_text(const struct dimension_match *match, int id, const char *name,
                              char **text)
{
    nc_type type;
    size_t length;
    *text = NULL;
    if (nc_inq_att(match->file, id, name, &type, &length) != NC_NOERR || type != NC_CHAR) {
        return EKMAN_OK;
    }
    TRY(ALLOCATE_ZEROED(match->scratch, *text, length + 1));
    return check(match, nc_get_att_text(match->file, id, name, *text));
}

static double read_number(const struct dimension_match *match, int id, const char *name,
                          double otherwise)
{
    size_t length;
    double number;
    return nc_inq_attlen(match->file, id, name, &length) == NC_NOERR && length == 1 &&
                   nc_get_att_double(match->file, id, name, &number) == NC_NOERR
               ? number
               : otherwise;
}

/* Either may have been rounded to a float on its way. */
static bool is_same_number(double first, double second)
{
    const bool in_range = fabs(first) <= (double)FLT_MAX && fabs(second) <= (double)FLT_MAX;
    return first == second || (isnan(first) && isnan(second)) ||
           (in_range && ((double)(float)first == second || (double)(float)second == first));
}

/* A time cannot do without these texts, but a field may have gained one. */
static ekman_status compare_text(const struct dimension_match *match,
                                 const struct schema_variable *variable, int id, const char *name)
{
    const char *wanted = attributes_text(&variable->attributes, name);
    char *found;
    TRY(read_text(match, id, name, &found));
    if (wanted != NULL &&
        (found != NULL ? strcmp(found, wanted) != 0 : variable->role == SCHEMA_TIME)) {
        return refuse(match, "the attribute %s of '%s' is '%s' there, and '%s' now", name,
                      variable->name, found != NULL ? found : "", wanted);
    }
    return EKMAN_OK;
}

static ekman_status compare_number(const struct dimension_match *match,
                                   const struct schema_variable *variable, int id, const char *name,
                                   double otherwise)
{
    const double wanted = attributes_number(&variable->attributes, name, otherwise);
    const double found = read_number(match, id, name, otherwise);
    return is_same_number(found, wanted)
               ? EKMAN_OK
               : refuse(match, "the attribute %s of '%s' is %.9g there, and %.9g now", name,
                        variable->name, found, wanted);
}

/* Files of other programs have no fingerprints. */
static ekman_status compare_fingerprint(const struct dimension_match *match,
                                        const attribute_list *attributes, int id, const char *owner)
{
    static const char NAME[] = "ekman_fingerprint";
    const struct attribute *wanted = attributes_find(attributes, NAME);
    char *text;
    TRY(read_text(match, id, NAME, &text));
    const double number = attributes_number(attributes, NAME, 0);
    const bool same =
        wanted == NULL || (wanted->text != NULL ? text == NULL || strcmp(text, wanted->text) == 0
                                                : read_number(match, id, NAME, number) == number);
    return same ? EKMAN_OK
                : refuse(match, "'%s' was written for another grid or definition (its %s differs)",
                         owner, NAME);
}

static bool is_unlimited(const struct dimension_match *match, int dimension)
{
    int unlimited = -1;
    return nc_inq_unlimdim(match->file, &unlimited) == NC_NOERR && dimension == unlimited;
}

static ekman_status compare_shape(const struct dimension_match *match,
                                  const struct schema_variable *variable, int id)
{
    int rank;
    int dimensions[SCHEMA_MAX_DIMENSIONS];
    TRY(check(match, nc_inq_varndims(match->file, id, &rank)));
    if (rank != variable->rank) {
        return refuse(match, "'%s' has %d dimension%s there, and %d now", variable->name, rank,
                      text_plural(rank), variable->rank);
    }
    TRY(check(match, nc_inq_vardimid(match->file, id, dimensions)));

    for (int k = 0; k < rank; k++) {
        const struct schema_dimension *wanted =
            &match->records->schema->dimensions.items[variable->dimensions[k]];
        char name[NC_MAX_NAME + 1];
        size_t length;
        TRY(check(match, nc_inq_dim(match->file, dimensions[k], name, &length)));
        const bool unlimited = is_unlimited(match, dimensions[k]);
        if (strcmp(name, wanted->name) != 0) {
            return refuse(match, "'%s' has the dimension '%s' there, and '%s' now", variable->name,
                          name, wanted->name);
        }
        if (unlimited != (wanted->length == 0)) {
            return refuse(match, "its dimension '%s' is %s", name,
                          unlimited ? "unlimited" : "not unlimited");
        }
        if (!unlimited && length != (size_t)wanted->length) {
            return refuse(match, "the dimension '%s' is %zu long there, and %lld now", name, length,
                          (long long)wanted->length);
        }
        match->records->length = unlimited ? (int64_t)length : match->records->length;
    }
    return EKMAN_OK;
}

static ekman_status compare_values(const struct dimension_match *match,
                                   const struct schema_variable *variable, int id)
{
    const struct hyperslab shape = schema_shape(match->records->schema, variable);
    const size_t count = hyperslab_size(&shape);
    double *found;
    TRY(ALLOCATE(match->scratch, found, count));
    TRY(check(match, nc_get_var_double(match->file, id, found)));

    /* Rounding leaves a computed zero only near zero, so its neighbour gives the scale too. */
    for (size_t i = 0; i < count; i++) {
        const double wanted = variable->values[i];
        const double scale = fabs(wanted) + fabs(variable->values[i > 0 ? i - 1 : count > 1]);
        if (!is_same_number(found[i], wanted) &&
            !(fabs(found[i] - wanted) <= COORDINATE_TOLERANCE * scale)) {
            return refuse(match, "value %zu of '%s' is %.9g there, and %.9g now", i, variable->name,
                          found[i], wanted);
        }
    }
    return EKMAN_OK;
}

static ekman_status compare_labels(const struct dimension_match *match,
                                   const struct schema_variable *variable, int id)
{
    const struct hyperslab shape = schema_shape(match->records->schema, variable);
    const size_t width = shape.rank > 0 ? shape.count[shape.rank - 1] : 1;
    char *found;
    TRY(ALLOCATE(match->scratch, found, hyperslab_size(&shape)));
    TRY(check(match, nc_get_var_text(match->file, id, found)));
    for (size_t i = 0; i < MIN(variable->labels.count, hyperslab_size(&shape) / width); i++) {
        if (strncmp(found + i * width, variable->labels.items[i], width) != 0) {
            return refuse(match, "label %zu of '%s' is '%.*s' there, and '%s' now", i,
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

static ekman_status compare_records(const struct dimension_match *match,
                                    const struct schema_variable *variable, int id)
{
    nc_type type;
    char found[NC_MAX_NAME + 1];
    char wanted[NC_MAX_NAME + 1];
    TRY(check(match, nc_inq_vartype(match->file, id, &type)));
    if (type != (nc_type)variable->type) {
        TRY(check(match, nc_inq_type(match->file, type, found, NULL)));
        TRY(check(match, nc_inq_type(match->file, (nc_type)variable->type, wanted, NULL)));
        return refuse(match, "'%s' has the type %s there, and %s now", variable->name, found,
                      wanted);
    }
    TRY(compare_text(match, variable, id, "units"));
    if (variable->role == SCHEMA_TIME) {
        return compare_text(match, variable, id, "calendar");
    }
    TRY(compare_text(match, variable, id, "online_operation"));
    return compare_number(match, variable, id, "_FillValue", variable->fill);
}

static ekman_status compare_variable(const struct dimension_match *match,
                                     const struct schema_variable *variable)
{
    const struct schema *schema = match->records->schema;
    int id;
    int rank = -1;
    const bool there = nc_inq_varid(match->file, variable->name, &id) == NC_NOERR &&
                       nc_inq_varndims(match->file, id, &rank) == NC_NOERR;

    /* XIOS gives the bounds of a rectilinear grid cell by cell. */
    if (variable->role == SCHEMA_GIVEN && rank != variable->rank && is_bounds(schema, variable)) {
        return EKMAN_OK;
    }
    if (!there) {
        return refuse(match, "it has no variable '%s'", variable->name);
    }
    TRY(compare_shape(match, variable, id));
    TRY(compare_number(match, variable, id, "scale_factor", 1));
    TRY(compare_number(match, variable, id, "add_offset", 0));
    TRY(compare_fingerprint(match, &variable->attributes, id, variable->name));
    if (variable->values != NULL) {
        TRY(compare_values(match, variable, id));
    }
    if (variable->labels.count > 0) {
        TRY(compare_labels(match, variable, id));
    }
    return schema_has_records(schema, variable) ? compare_records(match, variable, id) : EKMAN_OK;
}

/* Where records are written anew, such a variable would keep the values of the earlier run. */
static ekman_status refuse_other_records(const struct dimension_match *match)
{
    const struct schema *schema = match->records->schema;
    int count;
    TRY(check(match, nc_inq_nvars(match->file, &count)));
    for (int id = 0; id < count; id++) {
        char name[NC_MAX_NAME + 1];
        int rank;
        int dimensions[NC_MAX_VAR_DIMS];
        TRY(check(match, nc_inq_var(match->file, id, name, NULL, &rank, dimensions, NULL)));
        bool allowed = rank == 0 || !is_unlimited(match, dimensions[0]);
        for (size_t v = 0; v < schema->variables.count && !allowed; v++) {
            allowed = strcmp(schema->variables.items[v].name, name) == 0;
        }
        if (!allowed) {
            return refuse(match, "it has records of '%s', which is not written now", name);
        }
    }
    return EKMAN_OK;
}

static ekman_status read_clock(const struct dimension_match *match)
{
    struct record_file *records = match->records;
    const struct schema *schema = records->schema;
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        if (variable->role == SCHEMA_TIME && variable->rank == 1 &&
            attributes_find(&variable->attributes, "calendar") != NULL) {
            int id;
            records->clock = (int)v;
            TRY(LIST_RESERVE(records->memory, records->clock_times, records->length));
            records->clock_times.count = (size_t)records->length;
            TRY(check(match, nc_inq_varid(match->file, variable->name, &id)));
            return check(match, nc_get_var_double(match->file, id, records->clock_times.items));
        }
    }
    return EKMAN_OK;
}

static ekman_status compare_all(const struct dimension_match *match)
{
    const struct schema *schema = match->records->schema;
    int format;
    TRY(check(match, nc_inq_format(match->file, &format)));
    if (format != NC_FORMAT_NETCDF4 && format != NC_FORMAT_NETCDF4_CLASSIC) {
        return refuse(match, "it is not a NetCDF-4 file");
    }
    for (size_t v = 0; v < schema->variables.count; v++) {
        TRY(compare_variable(match, &schema->variables.items[v]));
    }
    TRY(compare_fingerprint(match, &schema->attributes, NC_GLOBAL, schema->label));
    TRY(refuse_other_records(match));
    return read_clock(match);
}

ekman_status record_file_check_fit(struct record_file *records)
{
    struct dimension_match match = {.records = records};
    TRY(arena_create(records->memory, &match.scratch));
    TRY(check(&match, nc_open(records->atomic_file->final, NC_NOWRITE, &match.file)));
    const ekman_status status = compare_all(&match);
    (void)nc_close(match.file);
    arena_destroy(match.scratch);
    return status;
}

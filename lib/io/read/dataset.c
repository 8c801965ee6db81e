/* Opening a file and listing what it holds. */
#include "io/read/dataset.h"

#include <errno.h>
#include <hdf5.h>
#include <limits.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "io/read/classic_size.h"
#include "io/read/gathering.h"
#include "io/read/netcdf_path.h"

enum {
    MAX_GROUP_DEPTH = 64
};

ekman_status dataset_check(const struct dataset *dataset, int result, const char *subject)
{
    if (result == NC_NOERR) {
        return EKMAN_OK;
    }
    return FAIL(&dataset->runtime->fault, EKMAN_ERROR_FILE, "%s: cannot read %s: %s", dataset->path,
                subject,
                result == NC_EHDFERR  ? "the file is truncated, damaged or still being written"
                : result == NC_ENOTNC ? "it is not a NetCDF file"
                                      : nc_strerror(result));
}

bool dataset_has_signature(const char *bytes, size_t count)
{
    return count >= 4 &&
           (memcmp(bytes, "\x89HDF", 4) == 0 || (memcmp(bytes, "CDF", 3) == 0 && bytes[3] <= 5));
}

static ekman_status read_text(const struct dataset *dataset, int group, int variable, size_t length,
                              struct attribute *attribute)
{
    char *text = NULL;
    if (attribute->type == NC_CHAR) {
        TRY(ALLOCATE_ZEROED(dataset->memory, text, length + 1));
        TRY(dataset_check(dataset, nc_get_att_text(group, variable, attribute->name, text),
                          attribute->name));
    } else {
        char **strings;
        TRY(ALLOCATE_ZEROED(dataset->memory, strings, length));
        TRY(dataset_check(dataset, nc_get_att_string(group, variable, attribute->name, strings),
                          attribute->name));
        ekman_status status = text_append(dataset->memory, &text, "%s", "");
        for (size_t i = 0; i < length && status == EKMAN_OK; i++) {
            status = text_append(dataset->memory, &text, "%s%s", i > 0 ? "\n" : "",
                                 strings[i] != NULL ? strings[i] : "");
        }
        nc_free_string(length, strings);
        TRY(status);
    }
    attribute->text = text_trim(text);
    return attributes_parse_numbers(dataset->memory, attribute);
}

static ekman_status read_attributes(const struct dataset *dataset, int group, int variable,
                                    attribute_list *attributes)
{
    int count = 0;
    TRY(dataset_check(dataset, nc_inq_varnatts(group, variable, &count), "attributes"));
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        size_t length;
        struct attribute attribute = {0};
        TRY(dataset_check(dataset, nc_inq_attname(group, variable, i, name), "an attribute"));
        TRY(dataset_check(dataset, nc_inq_att(group, variable, name, &attribute.type, &length),
                          name));
        TRY(DUPLICATE(dataset->memory, attribute.name, name, strlen(name) + 1));

        if (attribute.type == NC_CHAR || attribute.type == NC_STRING) {
            TRY(read_text(dataset, group, variable, length, &attribute));
        } else if (attribute.type < NC_STRING && length > 0) {
            double *numbers;
            TRY(ALLOCATE(dataset->memory, numbers, length));
            TRY(dataset_check(dataset, nc_get_att_double(group, variable, name, numbers), name));
            attribute.numbers = numbers;
            attribute.count = length;
        }
        TRY(LIST_ADD(dataset->memory, *attributes, attribute));
    }
    return EKMAN_OK;
}

static ekman_status read_dimensions(struct dataset *dataset, const struct group *group)
{
    int count = 0;
    int unlimited_count = 0;
    int *ids;
    TRY(dataset_check(dataset, nc_inq_dimids(group->id, &count, NULL, 0), "dimensions"));
    TRY(ALLOCATE(dataset->memory, ids, 2 * count + 1));
    TRY(dataset_check(dataset, nc_inq_dimids(group->id, &count, ids, 0), "dimensions"));
    TRY(dataset_check(dataset, nc_inq_unlimdims(group->id, &unlimited_count, ids + count),
                      "dimensions"));

    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        size_t length;
        struct dimension *dimension;
        TRY(dataset_check(dataset, nc_inq_dim(group->id, ids[i], name, &length), "a dimension"));
        TRY(ALLOCATE(dataset->memory, dimension, 1));
        *dimension = (struct dimension){.id = ids[i], .group = group, .length = (int64_t)length};
        TRY(DUPLICATE(dataset->memory, dimension->name, name, strlen(name) + 1));
        for (int k = 0; k < unlimited_count; k++) {
            dimension->unlimited |= ids[count + k] == ids[i];
        }
        TRY(LIST_ADD(dataset->memory, dataset->dimensions, dimension));
    }
    return EKMAN_OK;
}

static struct dimension *dimension_with_id(const struct dataset *dataset, int id)
{
    for (size_t i = 0; i < dataset->dimensions.count; i++) {
        if (dataset->dimensions.items[i]->id == id) {
            return dataset->dimensions.items[i];
        }
    }
    return NULL;
}

static ekman_status read_variable(struct dataset *dataset, const struct group *group, int id)
{
    char name[NC_MAX_NAME + 1];
    int ids[NC_MAX_VAR_DIMS];
    struct variable variable = {.dataset = dataset, .group = group, .id = id};
    TRY(dataset_check(dataset,
                      nc_inq_var(group->id, id, name, &variable.type, &variable.rank, ids, NULL),
                      "a variable"));
    if (variable.rank > DATASET_MAX_DIMENSIONS) {
        return FAIL(&dataset->runtime->fault, EKMAN_ERROR_LIMIT,
                    "%s: %s has more than %d dimensions", dataset->path, name,
                    DATASET_MAX_DIMENSIONS);
    }
    for (int k = 0; k < variable.rank; k++) {
        variable.dimensions[k] = dimension_with_id(dataset, ids[k]);
        TRY(dataset_check(dataset, variable.dimensions[k] != NULL ? NC_NOERR : NC_EBADDIM, name));
    }

    char *path = NULL;
    TRY(text_append(dataset->memory, &path, "%s%s", group->prefix, name));
    variable.path = path;
    variable.name = path + strlen(group->prefix);
    TRY(read_attributes(dataset, group->id, id, &variable.attributes));
    return LIST_ADD(dataset->memory, dataset->variables, variable);
}

static ekman_status read_group(struct dataset *dataset, int id, const struct group *parent,
                               int depth)
{
    char name[NC_MAX_NAME + 1] = "";
    char *prefix = NULL;
    struct group *group;
    TRY(dataset_check(dataset, depth < MAX_GROUP_DEPTH ? nc_inq_grpname(id, name) : NC_EBADGRPID,
                      "a group"));
    if (parent != NULL) {
        TRY(text_append(dataset->memory, &prefix, "%s%s/", parent->prefix, name));
    }
    TRY(ALLOCATE(dataset->memory, group, 1));
    *group = (struct group){.id = id, .parent = parent, .prefix = prefix != NULL ? prefix : ""};
    TRY(DUPLICATE(dataset->memory, group->name, name, strlen(name) + 1));
    TRY(LIST_ADD(dataset->memory, dataset->groups, group));
    TRY(read_attributes(dataset, id, NC_GLOBAL, &group->attributes));
    TRY(read_dimensions(dataset, group));

    int count = 0;
    int *ids;
    TRY(dataset_check(dataset, nc_inq_grps(id, &count, NULL), "groups"));
    TRY(ALLOCATE(dataset->memory, ids, count));
    TRY(dataset_check(dataset, nc_inq_grps(id, &count, ids), "groups"));
    for (int i = 0; i < count; i++) {
        TRY(read_group(dataset, ids[i], group, depth + 1));
    }
    return EKMAN_OK;
}

static ekman_status read_variables(struct dataset *dataset)
{
    for (size_t g = 0; g < dataset->groups.count; g++) {
        int count = 0;
        TRY(dataset_check(dataset, nc_inq_nvars(dataset->groups.items[g]->id, &count),
                          "variables"));
        for (int id = 0; id < count; id++) {
            TRY(read_variable(dataset, dataset->groups.items[g], id));
        }
    }
    for (size_t i = 0; i < dataset->dimensions.count; i++) {
        struct dimension *dimension = dataset->dimensions.items[i];
        const struct variable *same_name =
            dataset_variable(dataset, dimension->group, dimension->name);
        if (same_name != NULL && same_name->rank == 1 && same_name->dimensions[0] == dimension) {
            dimension->coordinate = same_name;
        }
    }
    return EKMAN_OK;
}

static void close_file(void *dataset)
{
    nc_close(((struct dataset *)dataset)->id);
}

ekman_status dataset_open(ekman_runtime *runtime, struct arena *owner, const char *path,
                          struct dataset **dataset)
{
    struct arena *memory;
    struct dataset *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct dataset){.runtime = runtime, .memory = memory};
    TRY(DUPLICATE(memory, made->path, path, strlen(path) + 1));
    TRY(ALLOCATE(memory, made->real_path, PATH_MAX));

    /* NetCDF would take a path that looks like a URL to the network. */
    struct stat status;
    if (realpath(path, made->real_path) == NULL || stat(made->real_path, &status) != 0) {
        return FAIL(&runtime->fault, EKMAN_ERROR_FILE, "%s: %s", path, strerror(errno));
    }
    if (!S_ISREG(status.st_mode) || status.st_size == 0) {
        return FAIL(&runtime->fault, EKMAN_ERROR_FILE, "%s: it is %s", path,
                    S_ISREG(status.st_mode) ? "empty" : "not a regular file");
    }
    TRY(fault_add_context(&runtime->fault,
                          classic_check_size(memory, made->real_path, status.st_size), path));

    const char *name;
    TRY(netcdf_path(memory, made->real_path, &name));
    H5dont_atexit(); /* for the reason in nc_file_start_library */
    TRY(dataset_check(made, nc_open(name, NC_NOWRITE, &made->id), "it"));
    TRY(arena_defer(memory, close_file, made));

    int format = 0;
    TRY(dataset_check(made, nc_inq_format(made->id, &format), "its format"));
    made->is_hdf5 = format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC;
    TRY(read_group(made, made->id, NULL, 0));
    TRY(read_variables(made));
    TRY(gathering_expand(made));
    *dataset = made;
    return EKMAN_OK;
}

ekman_status variable_read_stored(const struct variable *variable, const size_t *index,
                                  double *value)
{
    const int result = nc_get_var1_double(variable->group->id, variable->id, index, value);
    return dataset_check(variable->dataset, result, variable->path);
}

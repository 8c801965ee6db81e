/* Creates the file that a schema describes, without records, under its temporary name. */
#include <errno.h>
#include <fcntl.h>
#include <netcdf.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "io/write/disk_space.h"
#include "io/write/record_file.h"

/* These are upper bounds on the bytes that HDF5 adds. */
enum {
    FILE_OVERHEAD = 8192,
    OBJECT_OVERHEAD = 2048,
    ATTRIBUTE_OVERHEAD = 256,
};

static size_t attributes_size(const attribute_list *attributes)
{
    size_t size = 0;
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *attribute = &attributes->items[i];
        size += ATTRIBUTE_OVERHEAD + 2 * strlen(attribute->name) +
                2 * (attribute->text != NULL ? strlen(attribute->text) : 8 * attribute->count);
    }
    return size;
}

/* HDF5 does not recover from a failure in closing a file, so the disk is tried first. */
static ekman_status check_disk_space(const struct record_file *file, bool shared)
{
    const struct schema *schema = file->schema;
    size_t size = FILE_OVERHEAD + attributes_size(&schema->attributes) +
                  attributes_size(&file->global_attributes) +
                  OBJECT_OVERHEAD * (schema->dimensions.count + schema->variables.count);
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        const struct hyperslab shape = schema_shape(schema, variable);
        const bool stored_now =
            variable->role == SCHEMA_GIVEN || (shared && !schema_has_records(schema, variable));
        size += attributes_size(&variable->attributes);
        size += stored_now ? hyperslab_size(&shape) * schema_value_size(variable->type) : 0;
    }

    const struct atomic_file *atomic_file = file->atomic_file;
    const int descriptor =
        open(atomic_file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool fits = descriptor >= 0 && disk_space_reserve(descriptor, 0, (int64_t)size);
    const int error = errno;
    if (descriptor >= 0) {
        (void)close(descriptor);
        (void)unlink(atomic_file->temporary);
    }
    return fits ? EKMAN_OK : record_file_fail(file, "it", strerror(error));
}

static void put_attributes(const struct nc_file *output, struct nc_file_item item,
                           const attribute_list *attributes)
{
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *attribute = &attributes->items[i];
        if (attribute->text != NULL) {
            nc_file_text(output, item, attribute->name, attribute->text);
        } else {
            nc_file_numbers(output, item, attribute->name, attribute->type, attribute->count,
                            attribute->numbers);
        }
    }
}

static void choose_storage(const struct record_file *file, const struct nc_file *output,
                           const struct schema_variable *variable, struct nc_file_item item)
{
    if (variable->role == SCHEMA_GIVEN || variable->rank == 0 || !nc_file_is_live(output)) {
        return;
    }
    struct slabs slabs = schema_cut(file->schema, variable, file->slab_bytes);

    /* A deflated chunk moves when it is rewritten, which would put synced records at risk. */
    if (schema_has_records(file->schema, variable) && variable->deflate == 0) {
        slabs.extents[0] =
            MAX(RECORD_FILE_SMALL_CHUNK / (hyperslab_size(&slabs.shape) * slabs.value_size), 1);
    }
    nc_file_chunking(output, item, variable->name, slabs.extents, variable->deflate);
}

static ekman_status put_given(const struct record_file *file, const struct nc_file *output,
                              const struct schema_variable *variable, struct nc_file_item item)
{
    if (variable->values != NULL && nc_file_is_live(output)) {
        nc_file_check(output, nc_put_var_double(item.group, item.id, variable->values),
                      variable->name);
    }
    if (variable->labels.count == 0 || !nc_file_is_live(output)) {
        return output->runtime->fault.status;
    }

    const struct hyperslab shape = schema_shape(file->schema, variable);
    const size_t width = shape.rank > 0 ? shape.count[shape.rank - 1] : 1;
    char *letters;
    TRY(ALLOCATE_ZEROED(output->memory, letters, hyperslab_size(&shape)));
    for (size_t i = 0; i < MIN(variable->labels.count, hyperslab_size(&shape) / width); i++) {
        const char *label = variable->labels.items[i];
        memcpy(letters + i * width, label, strnlen(label, width));
    }
    return nc_file_check(output, nc_put_var_text(item.group, item.id, letters), variable->name);
}

static ekman_status define_all(const struct record_file *file, struct nc_file *output)
{
    const struct schema *schema = file->schema;
    int previous;
    TRY(nc_file_check(output, nc_set_fill(output->root, NC_FILL, &previous), "it"));

    /* NetCDF numbers dimensions and variables from 0 in their order, as the schema does. */
    for (size_t d = 0; d < schema->dimensions.count; d++) {
        const struct schema_dimension *dimension = &schema->dimensions.items[d];
        (void)nc_file_dimension(output, output->root, dimension->name, dimension->length);
    }
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        const struct nc_file_item item =
            nc_file_variable(output, output->root, variable->name, (int)variable->type,
                             variable->rank, variable->dimensions);
        choose_storage(file, output, variable, item);
        put_attributes(output, item, &variable->attributes);
    }

    /* An attribute that is put again takes the later value. */
    const struct nc_file_item whole = {output->root, NC_FILE_GROUP};
    put_attributes(output, whole, &file->global_attributes);
    put_attributes(output, whole, &schema->attributes);

    for (size_t v = 0; v < schema->variables.count; v++) {
        TRY(put_given(file, output, &schema->variables.items[v],
                      (struct nc_file_item){output->root, (int)v}));
    }
    return nc_file_close(output);
}

ekman_status record_file_define(struct record_file *file, bool shared)
{
    TRY(check_disk_space(file, shared));
    struct arena *scratch;
    TRY(arena_create(file->memory, &scratch));
    struct nc_file *output;
    ekman_status status =
        nc_file_create_as(file->runtime, scratch, file->atomic_file, shared, &output);
    status = status == EKMAN_OK ? define_all(file, output) : status;
    arena_destroy(scratch);
    return status;
}

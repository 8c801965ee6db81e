/* Copies groups, dimensions, attributes and variables from an input file to an output file. */
#include "io/write/copy_through.h"

#include <netcdf.h>
#include <string.h>

#include "base/numbers.h"

enum {
    BLOCK_VALUES = 1 << 17,
    CHUNK_VALUES = 1 << 12,
};

ekman_status copy_through_begin(const struct dataset *from, const struct nc_file *to,
                                struct copy_through *copy)
{
    *copy = (struct copy_through){.from = from, .to = to};
    TRY(ALLOCATE(to->memory, copy->groups, from->groups.count));
    TRY(ALLOCATE(to->memory, copy->dimensions, from->dimensions.count));
    for (size_t i = 0; i < from->dimensions.count; i++) {
        copy->dimensions[i] = -1;
    }
    for (size_t i = 0; i < from->groups.count; i++) {
        const struct group *group = from->groups.items[i];
        copy->groups[i] =
            i == 0 ? to->root
                   : nc_file_group(to, copy_through_group(copy, group->parent), group->name);
    }
    return EKMAN_OK;
}

int copy_through_group(const struct copy_through *copy, const struct group *group)
{
    size_t i = 0;
    while (copy->from->groups.items[i] != group) {
        i++;
    }
    return copy->groups[i];
}

int copy_through_dimension(const struct copy_through *copy, const struct dimension *dimension)
{
    size_t i = 0;
    while (copy->from->dimensions.items[i] != dimension) {
        i++;
    }
    if (copy->dimensions[i] < 0) {
        copy->dimensions[i] =
            nc_file_dimension(copy->to, copy_through_group(copy, dimension->group), dimension->name,
                              dimension->unlimited ? 0 : dimension->length);
    }
    return copy->dimensions[i];
}

bool copy_through_supports(int type)
{
    return type <= NC_STRING;
}

void copy_through_attributes(const struct copy_through *copy, const struct group *group,
                             const struct variable *variable, struct nc_file_item item,
                             copy_through_filter *leaves_out, const void *context)
{
    const attribute_list *attributes =
        variable != NULL ? &variable->attributes : &group->attributes;
    for (size_t i = 0; i < attributes->count && nc_file_is_live(copy->to); i++) {
        const struct attribute *attribute = &attributes->items[i];
        if (!copy_through_supports(attribute->type) ||
            (leaves_out != NULL && leaves_out(context, attribute->name))) {
            continue;
        }

        /* Classic files may have a fill value of another type, and names that NetCDF-4 reserves. */
        if (variable != NULL && strcmp(attribute->name, _FillValue) == 0 &&
            attribute->type != variable->type) {
            if (attribute->count > 0 && variable_is_numeric(variable)) {
                nc_file_numbers(copy->to, item, _FillValue, variable->type, 1, attribute->numbers);
            }
            continue;
        }
        const int result = nc_copy_att(group->id, variable != NULL ? variable->id : NC_GLOBAL,
                                       attribute->name, item.group, item.id);
        nc_file_check(copy->to, result == NC_ENAMEINUSE ? NC_NOERR : result, attribute->name);
    }
}

static void block_extents(const struct hyperslab *whole, size_t max, size_t *extents)
{
    for (int k = 0; k < whole->rank; k++) {
        extents[k] = 1;
    }
    hyperslab_grow_tile(whole, max, extents);
}

struct nc_file_item copy_through_define(const struct copy_through *copy,
                                        const struct variable *variable, int deflate)
{
    const struct nc_file *output = copy->to;
    int dimensions[DATASET_MAX_DIMENSIONS];
    bool grows = false;
    for (int k = 0; k < variable->rank; k++) {
        dimensions[k] = copy_through_dimension(copy, variable->dimensions[k]);
        grows |= variable->dimensions[k]->unlimited;
    }
    const struct nc_file_item item =
        nc_file_variable(output, copy_through_group(copy, variable->group), variable->name,
                         variable->type, variable->rank, dimensions);

    const struct hyperslab whole = hyperslab_whole(variable);
    deflate = deflate < 0 ? variable_deflate_level(variable) : deflate;
    const bool compresses =
        deflate > 0 && variable->type != NC_STRING && hyperslab_size(&whole) > CHUNK_VALUES;
    if (grows || compresses) {
        size_t extents[DATASET_MAX_DIMENSIONS];
        block_extents(&whole, CHUNK_VALUES, extents);
        nc_file_chunking(output, item, variable->path, extents, compresses ? deflate : 0);
    }
    return item;
}

ekman_status copy_through_values(const struct copy_through *copy, const struct variable *variable,
                                 struct nc_file_item item)
{
    const struct nc_file *output = copy->to;
    const struct hyperslab whole = hyperslab_whole(variable);
    size_t extents[DATASET_MAX_DIMENSIONS];
    block_extents(&whole, BLOCK_VALUES, extents);

    double *buffer; /* wide enough for any type, and for a pointer to a string */
    TRY(ALLOCATE(output->memory, buffer, MIN(hyperslab_size(&whole), BLOCK_VALUES)));
    for (size_t i = 0; i < hyperslab_tile_count(&whole, extents) && nc_file_is_live(output); i++) {
        const struct hyperslab block = hyperslab_tile(&whole, extents, i);
        const int result =
            nc_get_vara(variable->group->id, variable->id, block.start, block.count, buffer);
        TRY(dataset_check(copy->from, result, variable->path));
        nc_file_check(output, nc_put_vara(item.group, item.id, block.start, block.count, buffer),
                      variable->path);
        if (variable->type == NC_STRING) {
            nc_free_string(hyperslab_size(&block), (char **)buffer);
        }
    }
    arena_free(buffer);
    return output->runtime->fault.status;
}

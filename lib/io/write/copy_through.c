/* Copying between NetCDF files. */
#include "io/write/copy_through.h"

#include <netcdf.h>
#include <string.h>

#include "base/numbers.h"

enum {
    BLOCK_VALUES = 1 << 17,
    CHUNK_VALUES = 1 << 12,
};

ekman_status copying_begin(const struct dataset *from, const struct output *to,
                           struct copying *copying)
{
    *copying = (struct copying){.from = from, .to = to};
    TRY(ALLOCATE(to->memory, copying->groups, from->groups.count));
    TRY(ALLOCATE(to->memory, copying->dimensions, from->dimensions.count));
    for (size_t i = 0; i < from->dimensions.count; i++) {
        copying->dimensions[i] = -1;
    }
    for (size_t i = 0; i < from->groups.count; i++) {
        const struct group *group = from->groups.items[i];
        copying->groups[i] =
            i == 0 ? to->root
                   : output_group(to, copying_group(copying, group->parent), group->name);
    }
    return EKMAN_OK;
}

int copying_group(const struct copying *copying, const struct group *group)
{
    size_t i = 0;
    while (copying->from->groups.items[i] != group) {
        i++;
    }
    return copying->groups[i];
}

int copying_dimension(const struct copying *copying, const struct dimension *dimension)
{
    size_t i = 0;
    while (copying->from->dimensions.items[i] != dimension) {
        i++;
    }
    if (copying->dimensions[i] < 0) {
        copying->dimensions[i] =
            output_dimension(copying->to, copying_group(copying, dimension->group), dimension->name,
                             dimension->unlimited ? 0 : dimension->length);
    }
    return copying->dimensions[i];
}

bool copying_supports(int type)
{
    return type <= NC_STRING;
}

void copying_attributes(const struct copying *copying, const struct group *group,
                        const struct variable *variable, struct output_item item,
                        copying_filter *leaves_out, const void *context)
{
    const attribute_list *attributes =
        variable != NULL ? &variable->attributes : &group->attributes;
    for (size_t i = 0; i < attributes->count && output_is_live(copying->to); i++) {
        const struct attribute *attribute = &attributes->items[i];
        if (!copying_supports(attribute->type) ||
            (leaves_out != NULL && leaves_out(context, attribute->name))) {
            continue;
        }

        /* Classic files may have a fill value of another type, and names that NetCDF-4 reserves. */
        if (variable != NULL && strcmp(attribute->name, _FillValue) == 0 &&
            attribute->type != variable->type) {
            if (attribute->count > 0 && variable_is_numeric(variable)) {
                output_numbers(copying->to, item, _FillValue, variable->type, 1,
                               attribute->numbers);
            }
            continue;
        }
        const int result = nc_copy_att(group->id, variable != NULL ? variable->id : NC_GLOBAL,
                                       attribute->name, item.group, item.id);
        output_check(copying->to, result == NC_ENAMEINUSE ? NC_NOERR : result, attribute->name);
    }
}

static void block_extents(const struct hyperslab *whole, size_t most, size_t *extents)
{
    for (int k = 0; k < whole->rank; k++) {
        extents[k] = 1;
    }
    hyperslab_grow_tile(whole, most, extents);
}

struct output_item copying_define(const struct copying *copying, const struct variable *variable,
                                  int deflate)
{
    const struct output *output = copying->to;
    int dimensions[DATASET_MOST_DIMENSIONS];
    bool grows = false;
    for (int k = 0; k < variable->rank; k++) {
        dimensions[k] = copying_dimension(copying, variable->dimensions[k]);
        grows |= variable->dimensions[k]->unlimited;
    }
    const struct output_item item =
        output_variable(output, copying_group(copying, variable->group), variable->name,
                        variable->type, variable->rank, dimensions);

    const struct hyperslab whole = hyperslab_whole(variable);
    deflate = deflate < 0 ? variable_deflate_level(variable) : deflate;
    const bool compresses =
        deflate > 0 && variable->type != NC_STRING && hyperslab_size(&whole) > CHUNK_VALUES;
    if (output_is_live(output) && (grows || compresses)) {
        size_t extents[DATASET_MOST_DIMENSIONS];
        block_extents(&whole, CHUNK_VALUES, extents);
        output_check(output, nc_def_var_chunking(item.group, item.id, NC_CHUNKED, extents),
                     variable->path);
    }
    if (output_is_live(output) && compresses) {
        output_check(output, nc_def_var_deflate(item.group, item.id, 1, 1, deflate),
                     variable->path);
    }
    return item;
}

ekman_status copying_values(const struct copying *copying, const struct variable *variable,
                            struct output_item item)
{
    const struct output *output = copying->to;
    const struct hyperslab whole = hyperslab_whole(variable);
    size_t extents[DATASET_MOST_DIMENSIONS];
    block_extents(&whole, BLOCK_VALUES, extents);

    double *buffer; /* wide enough for any type, and for a pointer to a string */
    TRY(ALLOCATE(output->memory, buffer, MIN(hyperslab_size(&whole), BLOCK_VALUES)));
    for (size_t i = 0; i < hyperslab_tile_count(&whole, extents) && output_is_live(output); i++) {
        const struct hyperslab block = hyperslab_tile(&whole, extents, i);
        TRY(dataset_check(
            copying->from,
            nc_get_vara(variable->group->id, variable->id, block.start, block.count, buffer),
            variable->path));
        output_check(output, nc_put_vara(item.group, item.id, block.start, block.count, buffer),
                     variable->path);
        if (variable->type == NC_STRING) {
            nc_free_string(hyperslab_size(&block), (char **)buffer);
        }
    }
    arena_free(buffer);
    return output->runtime->fault.status;
}

/* Checking, comparing and sending schemas. */
#include "io/write/schema_check.h"

#include <string.h>
#include <xxhash.h>

#include "io/write/encode.h"

static void serialize_name(struct serializer *serializer, const char *const *name)
{
    serialize_expect(serializer, serialize_text(serializer, name));
}

void schema_serialize_attributes(struct serializer *serializer, const attribute_list *attributes)
{
    const size_t count = SERIALIZE_LIST(serializer, *attributes);
    for (size_t i = 0; i < count; i++) {
        const struct attribute *attribute = &attributes->items[i];
        serialize_name(serializer, &attribute->name);
        serialize_text(serializer, &attribute->text);
        SERIALIZE_ARRAY(serializer, attribute->numbers, attribute->count);
    }
}

static bool has_known_dimensions(const struct schema *schema,
                                 const struct schema_variable *variable)
{
    bool known = variable->rank >= 0 && variable->rank <= SCHEMA_MAX_DIMENSIONS;
    for (int k = 0; known && k < variable->rank; k++) {
        known = (size_t)variable->dimensions[k] < schema->dimensions.count;
    }
    return known;
}

static void serialize_variable(struct serializer *serializer, const struct schema *schema,
                               const struct schema_variable *variable)
{
    if (!serialize_expect(serializer, has_known_dimensions(schema, variable))) {
        return;
    }
    const struct hyperslab shape = schema_shape(schema, variable);
    serialize_name(serializer, &variable->name);
    schema_serialize_attributes(serializer, &variable->attributes);
    serialize_leave_out(serializer, &variable->distribution);
    SERIALIZE_ARRAY(serializer, variable->values, hyperslab_size(&shape));
    const size_t labels = SERIALIZE_LIST(serializer, variable->labels);
    for (size_t i = 0; i < labels; i++) {
        serialize_name(serializer, &variable->labels.items[i]);
    }
}

void schema_serialize(struct serializer *serializer, const struct schema **schema)
{
    if (!SERIALIZE_ARRAY(serializer, *schema, 1)) {
        return;
    }
    const struct schema *contents = *schema;
    serialize_name(serializer, &contents->label);
    schema_serialize_attributes(serializer, &contents->attributes);
    const size_t dimensions = SERIALIZE_LIST(serializer, contents->dimensions);
    for (size_t d = 0; d < dimensions; d++) {
        serialize_name(serializer, &contents->dimensions.items[d].name);
    }
    const size_t variables = SERIALIZE_LIST(serializer, contents->variables);
    for (size_t v = 0; v < variables; v++) {
        serialize_variable(serializer, contents, &contents->variables.items[v]);
    }
}

/* What is wrong with a variable, or null. */
static const char *find_error(const struct schema *schema, const struct schema_variable *variable)
{
    for (int k = 1; k < variable->rank; k++) {
        if (schema->dimensions.items[variable->dimensions[k]].length == 0) {
            return "has a dimension of length 0";
        }
    }
    const bool has_records = schema_has_records(schema, variable);
    if (variable->role == SCHEMA_GIVEN) {
        return has_records ? "has a dimension of length 0" : NULL;
    }
    if (variable->role == SCHEMA_TIME) {
        return has_records ? NULL : "is a time, but has no records";
    }

    if (variable->distribution == NULL ||
        variable->cell_rank + variable->inner_rank + has_records > variable->rank ||
        schema_cut(schema, variable, SIZE_MAX / 2).cells != variable->distribution->global_size) {
        return "has other cells than its dimensions";
    }
    if (variable->scale == 0) {
        return "has a scale_factor of 0";
    }
    return encode_type_holds(variable->type, variable->fill)
               ? NULL
               : "has a value for missing cells that its type cannot hold";
}

ekman_status schema_check(const struct schema *schema, struct fault *fault)
{
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        const char *error = find_error(schema, variable);
        if (error != NULL) {
            return FAIL(fault, EKMAN_ERROR_INPUT, "%s: the variable '%s' %s", schema->label,
                        variable->name, error);
        }
    }
    return EKMAN_OK;
}

uint64_t schema_hash(const struct schema *schema, uint64_t seed)
{
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        const struct hyperslab shape = schema_shape(schema, variable);
        seed = XXH64(variable->name, strlen(variable->name), seed);
        seed = XXH64(shape.count, (size_t)shape.rank * sizeof *shape.count, seed);
        if (variable->role == SCHEMA_DISTRIBUTED) {
            const double storage[] = {variable->type,   variable->cell_rank, variable->inner_rank,
                                      variable->offset, variable->scale,     variable->fill};
            seed = XXH64(storage, sizeof storage, seed);
        }
    }
    return seed;
}

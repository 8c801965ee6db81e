/* Checking, comparing and sending schemas. */
#include "io/write/schema_check.h"

#include <string.h>
#include <xxhash.h>

#include "io/write/encode.h"

static void pass_name(struct parcel *parcel, const char *const *name)
{
    parcel_expect(parcel, parcel_text(parcel, name));
}

void schema_pass_attributes(struct parcel *parcel, const attribute_list *attributes)
{
    const size_t count = PARCEL_LIST(parcel, *attributes);
    for (size_t i = 0; i < count; i++) {
        const struct attribute *attribute = &attributes->items[i];
        pass_name(parcel, &attribute->name);
        parcel_text(parcel, &attribute->text);
        PARCEL_ARRAY(parcel, attribute->numbers, attribute->count);
    }
}

static bool has_known_dimensions(const struct schema *schema,
                                 const struct schema_variable *variable)
{
    bool known = variable->rank >= 0 && variable->rank <= SCHEMA_MOST_DIMENSIONS;
    for (int k = 0; known && k < variable->rank; k++) {
        known = (size_t)variable->dimensions[k] < schema->dimensions.count;
    }
    return known;
}

static void pass_variable(struct parcel *parcel, const struct schema *schema,
                          const struct schema_variable *variable)
{
    if (!parcel_expect(parcel, has_known_dimensions(schema, variable))) {
        return;
    }
    const struct hyperslab shape = schema_shape(schema, variable);
    pass_name(parcel, &variable->name);
    schema_pass_attributes(parcel, &variable->attributes);
    parcel_leave_out(parcel, &variable->distribution);
    PARCEL_ARRAY(parcel, variable->values, hyperslab_size(&shape));
    const size_t labels = PARCEL_LIST(parcel, variable->labels);
    for (size_t i = 0; i < labels; i++) {
        pass_name(parcel, &variable->labels.items[i]);
    }
}

void schema_pass(struct parcel *parcel, const struct schema **schema)
{
    if (!PARCEL_ARRAY(parcel, *schema, 1)) {
        return;
    }
    const struct schema *passed = *schema;
    pass_name(parcel, &passed->label);
    schema_pass_attributes(parcel, &passed->attributes);
    const size_t dimensions = PARCEL_LIST(parcel, passed->dimensions);
    for (size_t d = 0; d < dimensions; d++) {
        pass_name(parcel, &passed->dimensions.items[d].name);
    }
    const size_t variables = PARCEL_LIST(parcel, passed->variables);
    for (size_t v = 0; v < variables; v++) {
        pass_variable(parcel, passed, &passed->variables.items[v]);
    }
}

/* What is wrong with a variable, or null. */
static const char *flaw_of(const struct schema *schema, const struct schema_variable *variable)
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
    return packing_holds(variable->type, variable->fill)
               ? NULL
               : "has a value for missing cells that its type cannot hold";
}

ekman_status schema_check(const struct schema *schema, struct fault *fault)
{
    for (size_t v = 0; v < schema->variables.count; v++) {
        const struct schema_variable *variable = &schema->variables.items[v];
        const char *flaw = flaw_of(schema, variable);
        if (flaw != NULL) {
            return FAIL(fault, EKMAN_ERROR_INPUT, "%s: the variable '%s' %s", schema->label,
                        variable->name, flaw);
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
        if (variable->role == SCHEMA_SPREAD) {
            const double storage[] = {variable->type,   variable->cell_rank, variable->inner_rank,
                                      variable->offset, variable->scale,     variable->fill};
            seed = XXH64(storage, sizeof storage, seed);
        }
    }
    return seed;
}

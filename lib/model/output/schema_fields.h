/* The whole schema of a file of model output, following the CF conventions. */
#ifndef MODEL_OUTPUT_SCHEMA_FIELDS_H
#define MODEL_OUTPUT_SCHEMA_FIELDS_H

#include "model/output/schema_time.h"

struct schema_fields {
    struct schema_builder builder;
    struct time_axis time;
    int first_field; /* the variables of the fields follow each other, in their order */
    double record_bytes;
};

/* Local. Rejects the settings of a file that can be seen to be wrong without a model. */
ekman_status schema_fields_check(const struct output_file *file);

/* Collective. Builds the schema: attributes, coordinates, times and fields. */
ekman_status schema_fields_add(struct graph *graph, const struct output_file *file,
                               struct schema_cache *cache, struct schema_fields *fields);

#endif

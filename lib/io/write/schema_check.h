/* Schemas on their way from a context to its writers. */
#ifndef IO_WRITE_SCHEMA_CHECK_H
#define IO_WRITE_SCHEMA_CHECK_H

#include "base/serialize.h"
#include "io/write/schema.h"

/* Packs or unpacks a schema, which may be null. Unpacked, its variables have no distributions. */
void schema_serialize(struct serializer *serializer, const struct schema **schema);

/* The list itself has been passed. */
void schema_serialize_attributes(struct serializer *serializer, const attribute_list *attributes);

/* Refuses a schema that cannot be written as it stands. */
ekman_status schema_check(const struct schema *schema, struct fault *fault);

/* A hash of all that decides which values a rank sends, and where they go. */
uint64_t schema_hash(const struct schema *schema, uint64_t seed);

#endif

/* Checks, hashes and serializes schemas, which a context sends to its writers. */
#ifndef IO_WRITE_SCHEMA_CHECK_H
#define IO_WRITE_SCHEMA_CHECK_H

#include "base/serialize.h"
#include "io/write/schema.h"

/* Packs or unpacks a schema, which may be null. Unpacked, its variables have no distributions. */
void schema_serialize(struct serializer *serializer, const struct schema **schema);

/* Packs or unpacks the items of a list whose own struct has been serialized already. */
void schema_serialize_attributes(struct serializer *serializer, const attribute_list *attributes);

/* Rejects a schema that cannot be written. */
ekman_status schema_check(const struct schema *schema, struct fault *fault);

/* A hash of all that decides which values a rank sends, and where they go. */
uint64_t schema_hash(const struct schema *schema, uint64_t seed);

#endif

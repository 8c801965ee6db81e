/* Querying and serializing the set-up of a context's writers, and the opening of a file. */
#include "server/protocol/write.h"

int write_setup_place(const struct write_setup_series *series, int rank)
{
    for (int place = 0; place < series->group_size; place++) {
        if (series->group[place] == rank) {
            return place;
        }
    }
    return -1;
}

bool write_setup_needs_gather(const struct write_setup *setup, int writer, int gather)
{
    for (size_t s = 0; s < setup->series.count; s++) {
        const struct write_setup_series *series = &setup->series.items[s];
        const bool writes = series->schema != NULL && write_setup_place(series, writer) >= 0;
        const size_t count = writes ? series->schema->variables.count : 0;
        for (size_t v = 0; v < count; v++) {
            if (series->gathers[v] == gather) {
                return true;
            }
        }
    }
    return false;
}

static void serialize_series(struct serializer *serializer, const struct write_setup *setup,
                             struct write_setup_series *series)
{
    serialize_expect(serializer,
                     series->group_size >= 0 && series->group_size <= PLACEMENT_MAX_GROUP_SIZE);
    schema_serialize(serializer, &series->schema);
    const size_t count = series->schema != NULL ? series->schema->variables.count : 0;
    serialize_expect(serializer, SERIALIZE_ARRAY(serializer, series->gathers, count) || count == 0);
    for (size_t v = 0; v < count && serializer->status == EKMAN_OK; v++) {
        serialize_expect(serializer, series->gathers[v] < setup->gather_count);
    }
}

void write_setup_serialize(struct serializer *serializer, const struct write_setup **setup)
{
    if (!serialize_expect(serializer, SERIALIZE_ARRAY(serializer, *setup, 1))) {
        return;
    }
    const struct write_setup *passed = *setup;
    serialize_expect(serializer,
                     serialize_text(serializer, &passed->context) && passed->slab_bytes > 0);
    serialize_expect(serializer, SERIALIZE_LIST(serializer, passed->clients) > 0);
    const size_t count = SERIALIZE_LIST(serializer, passed->series);
    for (size_t s = 0; s < count; s++) {
        serialize_series(serializer, passed, &passed->series.items[s]);
    }
}

void opening_serialize(struct serializer *serializer, const struct opening **opening)
{
    if (serialize_expect(serializer, SERIALIZE_ARRAY(serializer, *opening, 1))) {
        serialize_expect(serializer, serialize_text(serializer, &(*opening)->path));
        schema_serialize_attributes(serializer, &(*opening)->global_attributes);
    }
}

/* Charters and openings. */
#include "server/protocol/write.h"

int charter_place(const struct charter_series *series, int rank)
{
    for (int place = 0; place < series->crew_size; place++) {
        if (series->crew[place] == rank) {
            return place;
        }
    }
    return -1;
}

bool charter_needs_gather(const struct charter *charter, int writer, int gather)
{
    for (size_t s = 0; s < charter->series.count; s++) {
        const struct charter_series *series = &charter->series.items[s];
        const bool writes = series->schema != NULL && charter_place(series, writer) >= 0;
        const size_t count = writes ? series->schema->variables.count : 0;
        for (size_t v = 0; v < count; v++) {
            if (series->gathers[v] == gather) {
                return true;
            }
        }
    }
    return false;
}

static void pass_series(struct parcel *parcel, const struct charter *charter,
                        struct charter_series *series)
{
    parcel_expect(parcel, series->crew_size >= 0 && series->crew_size <= PLACEMENT_MOST_SHARERS);
    schema_pass(parcel, &series->schema);
    const size_t count = series->schema != NULL ? series->schema->variables.count : 0;
    parcel_expect(parcel, PARCEL_ARRAY(parcel, series->gathers, count) || count == 0);
    for (size_t v = 0; v < count && parcel->status == EKMAN_OK; v++) {
        parcel_expect(parcel, series->gathers[v] < charter->gather_count);
    }
}

void charter_pass(struct parcel *parcel, const struct charter **charter)
{
    if (!parcel_expect(parcel, PARCEL_ARRAY(parcel, *charter, 1))) {
        return;
    }
    const struct charter *passed = *charter;
    parcel_expect(parcel, parcel_text(parcel, &passed->context) && passed->slab_bytes > 0);
    parcel_expect(parcel, PARCEL_LIST(parcel, passed->members) > 0);
    const size_t count = PARCEL_LIST(parcel, passed->series);
    for (size_t s = 0; s < count; s++) {
        pass_series(parcel, passed, &passed->series.items[s]);
    }
}

void opening_pass(struct parcel *parcel, const struct opening **opening)
{
    if (parcel_expect(parcel, PARCEL_ARRAY(parcel, *opening, 1))) {
        parcel_expect(parcel, parcel_text(parcel, &(*opening)->path));
        schema_pass_attributes(parcel, &(*opening)->stamps);
    }
}

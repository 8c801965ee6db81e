/* Charters and openings. */
#include "server/orders.h"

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
        const size_t count =
            charter_place(series, writer) >= 0 ? series->schema->variables.count : 0;
        for (size_t v = 0; v < count; v++) {
            if (series->gathers[v] == gather) {
                return true;
            }
        }
    }
    return false;
}

void charter_pass(struct parcel *parcel, const struct charter **charter)
{
    PARCEL_ARRAY(parcel, *charter, 1);
    const struct charter *passed = *charter;
    parcel_text(parcel, &passed->context);
    PARCEL_ARRAY(parcel, passed->members.items, passed->members.count);
    PARCEL_ARRAY(parcel, passed->series.items, passed->series.count);
    for (size_t s = 0; s < passed->series.count; s++) {
        struct charter_series *series = &passed->series.items[s];
        schema_pass(parcel, &series->schema);
        PARCEL_ARRAY(parcel, series->gathers,
                     series->schema != NULL ? series->schema->variables.count : 0);
    }
}

void opening_pass(struct parcel *parcel, const struct opening **opening)
{
    PARCEL_ARRAY(parcel, *opening, 1);
    parcel_text(parcel, &(*opening)->path);
    schema_pass_attributes(parcel, &(*opening)->stamps);
}

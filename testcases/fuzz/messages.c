/* A damaged charter, opening or commission is refused, or else can be followed to every end and
 * sent on. The input damages a sound one: "charter 8=255 /100" sets its byte 8, and cuts it at 100
 * bytes. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "server/protocol/write.h"
#include "server/protocol/read.h"

static struct attribute attributes[] = {
    {.name = "units", .text = "K"},
    {.name = "valid_range", .numbers = (const double[]){0, 400}, .count = 2}};

static struct schema_dimension dimensions[] = {{"time", 0}, {"basin", 2}, {"letter", 8}};

static struct schema_variable variables[] = {
    {.name = "depth", .rank = 1, .dimensions = {1}, .values = (const double[]){5, 15}},
    {.name = "label",
     .rank = 2,
     .dimensions = {1, 2},
     .labels = {(const char *[]){"a", "b"}, 2, 2}},
    {.name = "sst", .role = SCHEMA_SPREAD, .rank = 2, .attributes = {attributes, 2, 2}}};

static const struct schema SCHEMA = {
    "daily", {dimensions, 3, 3}, {variables, 3, 3}, {attributes, 1, 2}};

static struct charter_series series[] = {
    {.schema = &SCHEMA, .gathers = (int[]){-1, -1, 0}, .crew_size = 1},
    {.crew_size = 2, .crew = {1, 2}}};

static const struct charter CHARTER = {"ocean", 4096, {(int[]){0, 1}, 2, 2}, 1, {series, 2, 2}};
static const struct opening OPENING = {"daily.nc", {attributes, 2, 2}};

static struct track tracks[] = {
    {.variable = "t2m", .levels = 1, .blocks = (const struct run[]){{0, 4, 0}, {4, 4, 0}}}};

static const struct commission COMMISSION = {{(int[]){0, 1}, 2, 2}, {tracks, 1, 1}};

struct cargo {
    char kind; /* the second letter of its name */
    const struct commission *commission;
    const struct charter *charter;
    const struct opening *opening;
};

static ekman_status pass(struct parcel *parcel, struct cargo *message)
{
    if (message->kind == 'h') {
        charter_pass(parcel, &message->charter);
    } else if (message->kind == 'o') {
        commission_pass(parcel, &message->commission);
    } else {
        opening_pass(parcel, &message->opening);
    }
    return parcel->status;
}

static void damage(struct parcel *parcel, char *edits)
{
    while (*(edits += strcspn(edits, "/0123456789")) != '\0') {
        const bool cuts = *edits == '/';
        const size_t place = strtoul(edits + cuts, &edits, 10);
        if (cuts) {
            parcel->bytes.count = MIN(parcel->bytes.count, place);
        } else if (*edits == '=' && parcel->bytes.count > 0) {
            parcel->bytes.items[place % parcel->bytes.count] =
                (unsigned char)strtoul(edits + 1, &edits, 10);
        }
    }
}

/* As a writer would. */
static void follow(const struct charter *charter)
{
    EXPECT(charter->slab_bytes > 0 && strlen(charter->context) < 10000);
    EXPECT(!charter_needs_gather(charter, -1, charter->gather_count));
    for (size_t s = 0; s < charter->series.count; s++) {
        const struct schema *schema = charter->series.items[s].schema;
        if (schema != NULL) {
            (void)schema_hash(schema, schema_time_count(schema));
        }
    }
}

ekman_status fuzz_target(const struct input *input)
{
    const char kind = input->text[input->size > 0];
    struct parcel sent = {.arena = input->arena};
    TRY(pass(&sent, &(struct cargo){kind, &COMMISSION, &CHARTER, &OPENING}));
    damage(&sent, input->text);

    struct parcel received;
    struct cargo message = {.kind = kind};
    TRY(parcel_open(input->arena, sent.bytes.items, sent.bytes.count, &received));
    TRY(pass(&received, &message));
    if (kind == 'h') {
        follow(message.charter);
    }

    struct parcel forwarded = {.arena = input->arena};
    EXPECT(pass(&forwarded, &message) == EKMAN_OK);
    EXPECT(forwarded.bytes.count == received.next);
    return EKMAN_OK;
}

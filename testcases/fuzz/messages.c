/* A damaged set-up or opening message is rejected, or else all its parts can be read and sent
 * on. The input damages a valid one: "charter 8=255 /100" sets its byte 8, and cuts it at 100
 * bytes. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "server/protocol/read.h"
#include "server/protocol/write.h"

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
    {.name = "sst", .role = SCHEMA_DISTRIBUTED, .rank = 2, .attributes = {attributes, 2, 2}}};

static const struct schema SCHEMA = {
    "daily", {dimensions, 3, 3}, {variables, 3, 3}, {attributes, 1, 2}};

static struct write_setup_series series[] = {
    {.schema = &SCHEMA, .gathers = (int[]){-1, -1, 0}, .group_size = 1},
    {.group_size = 2, .group = {1, 2}}};

static const struct write_setup WRITE_SETUP = {
    "ocean", 4096, {(int[]){0, 1}, 2, 2}, 1, {series, 2, 2}};
static const struct opening OPENING = {"daily.nc", {attributes, 2, 2}};

static struct read_variable read_variables[] = {
    {.variable = "t2m", .levels = 1, .blocks = (const struct run[]){{0, 4, 0}, {4, 4, 0}}}};

static const struct read_setup READ_SETUP = {{(int[]){0, 1}, 2, 2}, {read_variables, 1, 1}};

struct payload {
    char kind; /* the second letter of its name */
    const struct read_setup *read_setup;
    const struct write_setup *write_setup;
    const struct opening *opening;
};

static ekman_status pass(struct serializer *serializer, struct payload *message)
{
    if (message->kind == 'h') {
        write_setup_serialize(serializer, &message->write_setup);
    } else if (message->kind == 'o') {
        read_setup_serialize(serializer, &message->read_setup);
    } else {
        opening_serialize(serializer, &message->opening);
    }
    return serializer->status;
}

static void damage(struct serializer *serializer, char *edits)
{
    while (*(edits += strcspn(edits, "/0123456789")) != '\0') {
        const bool cuts = *edits == '/';
        const size_t place = strtoul(edits + cuts, &edits, 10);
        if (cuts) {
            serializer->bytes.count = MIN(serializer->bytes.count, place);
        } else if (*edits == '=' && serializer->bytes.count > 0) {
            serializer->bytes.items[place % serializer->bytes.count] =
                (unsigned char)strtoul(edits + 1, &edits, 10);
        }
    }
}

/* Reads every part of the schema, as a writer would. */
static void follow(const struct write_setup *write_setup)
{
    EXPECT(write_setup->slab_bytes > 0 && strlen(write_setup->context) < 10000);
    EXPECT(!write_setup_needs_gather(write_setup, -1, write_setup->gather_count));
    for (size_t s = 0; s < write_setup->series.count; s++) {
        const struct schema *schema = write_setup->series.items[s].schema;
        if (schema != NULL) {
            (void)schema_hash(schema, schema_time_count(schema));
        }
    }
}

ekman_status fuzz_target(const struct input *input)
{
    const char kind = input->text[input->size > 0];
    struct serializer sent = {.arena = input->arena};
    TRY(pass(&sent, &(struct payload){kind, &READ_SETUP, &WRITE_SETUP, &OPENING}));
    damage(&sent, input->text);

    struct serializer received;
    struct payload message = {.kind = kind};
    TRY(serialize_open(input->arena, sent.bytes.items, sent.bytes.count, &received));
    TRY(pass(&received, &message));
    if (kind == 'h') {
        follow(message.write_setup);
    }

    struct serializer forwarded = {.arena = input->arena};
    EXPECT(pass(&forwarded, &message) == EKMAN_OK);
    EXPECT(forwarded.bytes.count == received.next);
    return EKMAN_OK;
}

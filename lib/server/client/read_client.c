/* The context's side of server/protocol/read.h, and reading without servers. */
#include "server/client/read_client.h"

#include <stdio.h>
#include <string.h>

#include "comm/collective.h"

struct inlet {
    struct arena *memory;
    ekman_runtime *runtime;
    struct site *site;
    rank_list servers;
    struct shelf *shelf;
    struct commission commission;
    struct excerpt *excerpts; /* by track, if there are no servers */
    struct letter *letter;
    int stream;
    size_t hired; /* how many servers have the commission */

    bool *has_begun; /* by track */
    double seconds_waited;
    double seconds_unread; /* of those, for records that had not been read ahead */
};

static bool has_servers(const struct inlet *inlet)
{
    return inlet->servers.count > 0;
}

/* Writers are dealt out from the first server on, so tracks go from the last. */
static struct address server_of(const struct inlet *inlet, size_t track)
{
    const rank_list *servers = &inlet->servers;
    return (struct address){servers->items[servers->count - 1 - track % servers->count],
                            inlet->stream};
}

static ekman_status pass(const struct inlet *inlet, ekman_status status)
{
    return channel_pass(inlet->site->channel, status, &inlet->runtime->fault);
}

void inlet_finish(struct inlet *inlet)
{
    struct channel *channel = inlet->site->channel;
    const struct heading dismissal = {.type = REQUEST_DISMISS};
    for (; inlet->hired > 0 && !channel->finishing; inlet->hired--) {
        const struct address to = server_of(inlet, inlet->hired - 1);
        (void)channel_pass(channel, channel_notify(channel, to, dismissal, NULL, 0),
                           &(struct fault){0});
    }
    inlet->hired = 0;
    for (size_t t = 0; inlet->excerpts != NULL && t < inlet->commission.tracks.count; t++) {
        excerpt_close(&inlet->excerpts[t]);
    }
    shelf_tidy(inlet->shelf);
}

/* The excerpts' arenas are newer than this action, and have gone. */
static void abandon(void *subject)
{
    struct inlet *inlet = subject;
    inlet->excerpts = NULL;
    inlet_finish(inlet);
}

ekman_status inlet_create(struct site *site, struct shelf *shelf, struct arena *owner,
                          struct inlet **inlet)
{
    struct arena *memory;
    struct inlet *made;
    TRY(arena_create(owner, &memory));
    TRY(ALLOCATE(memory, made, 1));
    *made = (struct inlet){.memory = memory,
                           .runtime = shelf->runtime,
                           .site = site,
                           .servers = *site_servers(site),
                           .shelf = shelf};
    TRY(site_ranks_of(site, made->runtime, memory, &made->commission.members));
    TRY(channel_create_letter(site->channel, memory, &made->letter));
    *inlet = made;
    return arena_defer(memory, abandon, made);
}

ekman_status inlet_add(struct inlet *inlet, struct track track, struct run block, int *number)
{
    struct gathered all;
    TRY(collective_gather(inlet->runtime, inlet->memory, &block, 1, sizeof block, &all));
    struct run *blocks = all.items;
    for (int rank = 0; rank < inlet->runtime->size; rank++) {
        blocks[rank].first = rank > 0 ? run_end(blocks[rank - 1]) : 0; /* if it is empty too */
    }
    track.blocks = blocks;
    *number = (int)inlet->commission.tracks.count;
    return LIST_ADD(inlet->memory, inlet->commission.tracks, track);
}

static ekman_status hire(struct inlet *inlet)
{
    static const char WHAT[] = "to take the list of what a context reads (does it serve?)";
    struct channel *channel = inlet->site->channel;
    struct parcel parcel = {.arena = inlet->runtime->scratch};
    commission_pass(&parcel, &(const struct commission *){&inlet->commission});
    TRY(parcel.status);

    const struct heading call = {.type = SITE_CALL_READ, .numbers = {inlet->stream}};
    while (inlet->hired < inlet->servers.count && inlet->hired < inlet->commission.tracks.count) {
        const struct address to = server_of(inlet, inlet->hired);
        TRY(channel_send(channel, (struct address){to.peer, SITE_STREAM_CALLS}, call, NULL, 0,
                         WHAT));
        inlet->hired++;
        TRY(channel_send(channel, to, (struct heading){.type = REQUEST_COMMISSION},
                         parcel.bytes.items, parcel.bytes.count, WHAT));
    }
    return EKMAN_OK;
}

ekman_status inlet_start(struct inlet *inlet)
{
    TRY(ALLOCATE_ZEROED(inlet->memory, inlet->has_begun, inlet->commission.tracks.count));
    if (!has_servers(inlet)) {
        return ALLOCATE_ZEROED(inlet->memory, inlet->excerpts, inlet->commission.tracks.count);
    }
    TRY(site_take_streams(inlet->site, inlet->runtime, REQUESTS_STREAMS, &inlet->stream));
    return inlet->runtime->rank == 0 ? pass(inlet, hire(inlet)) : EKMAN_OK;
}

static ekman_status request(const struct inlet *inlet, enum request type, int track,
                            struct record_name name, bool is_last)
{
    const struct heading heading = {.type = (int32_t)type,
                                    .numbers = {track, name.record, is_last}};
    return inlet->hired > 0 ? channel_notify(inlet->site->channel, server_of(inlet, (size_t)track),
                                             heading, name.path, strlen(name.path) + 1)
                            : EKMAN_OK;
}

ekman_status inlet_hint(struct inlet *inlet, int track, struct record_name name)
{
    return pass(inlet, request(inlet, REQUEST_HINT, track, name, false));
}

static void unpack(const struct letter *letter, ekman_type type, size_t cells, double *values)
{
    const int64_t *numbers = letter->heading.numbers;
    const size_t count = (size_t)numbers[3];
    for (size_t level = 0; level < (size_t)numbers[1]; level++) {
        double *restrict to = values + ((size_t)numbers[0] + level) * cells + (size_t)numbers[2];
        if (type == EKMAN_DOUBLE) {
            memcpy(to, (const double *)letter->bytes + level * count, count * sizeof *to);
        }
        for (size_t i = 0; type == EKMAN_FLOAT && i < count; i++) {
            to[i] = (double)((const float *)letter->bytes)[level * count + i];
        }
    }
}

static ekman_status take_answers(struct inlet *inlet, int number, const char *path, double *values)
{
    const struct track *track = &inlet->commission.tracks.items[number];
    struct letter *letter = inlet->letter;
    struct address from = server_of(inlet, (size_t)number);
    char what[FAULT_MESSAGE_SIZE / 2];
    from.stream += REQUESTS_ANSWERS;
    (void)snprintf(what, sizeof what, "to read %s from %s", track->variable, path);
    for (;;) {
        TRY(channel_await(letter, from, what));
        if (letter->heading.type == ANSWER_END) {
            const ekman_status status = (ekman_status)letter->heading.numbers[0];
            return status == EKMAN_OK
                       ? EKMAN_OK
                       : FAIL(&inlet->runtime->fault, status, "%s", (const char *)letter->bytes);
        }
        unpack(letter, track->type, (size_t)track->blocks[inlet->runtime->rank].count, values);
    }
}

static ekman_status read_here(struct inlet *inlet, int number, struct record_name name,
                              bool is_last, double *values)
{
    const struct track *track = &inlet->commission.tracks.items[number];
    const struct run block = track->blocks[inlet->runtime->rank];
    struct excerpt *excerpt = &inlet->excerpts[number];
    const struct field field =
        field_view(values, EKMAN_DOUBLE, track->levels, EKMAN_LEVELS_SLOWEST, block.count);
    if (block.count > 0) {
        TRY(excerpt_open(excerpt, inlet->shelf, inlet->memory, name.path, track->variable,
                         &track->layout));
        TRY(excerpt_read(excerpt, name.record, 0, block, &field));
    }
    if (is_last) {
        excerpt_close(excerpt);
    }
    return EKMAN_OK;
}

ekman_status inlet_read(struct inlet *inlet, int track, struct record_name name, bool is_last,
                        double *values)
{
    const double began = MPI_Wtime();
    if (has_servers(inlet)) {
        TRY(runtime_agree(inlet->runtime));
        TRY(pass(inlet, request(inlet, REQUEST_DEMAND, track, name, is_last)));
        TRY(runtime_agree(inlet->runtime)); /* none waits for a demand that could not be sent */
        TRY(pass(inlet, take_answers(inlet, track, name.path, values)));
    } else {
        TRY(read_here(inlet, track, name, is_last, values));
    }
    const double waited = inlet->has_begun[track] ? MPI_Wtime() - began : 0;
    const bool was_ready = has_servers(inlet) && inlet->letter->heading.numbers[1] != 0;
    inlet->seconds_waited += waited;
    inlet->seconds_unread += was_ready ? 0 : waited;
    inlet->has_begun[track] = true;
    return runtime_agree(inlet->runtime);
}

void inlet_report(const struct inlet *inlet, struct outlet *outlet)
{
    outlet_note_reading(outlet, inlet->seconds_waited,
                        inlet->commission.tracks.count > inlet->servers.count &&
                            inlet->seconds_unread >= inlet->seconds_waited / 2);
}

/* Voting over the channel, because making a communicator would itself block. */
#include "server/writer/group_vote.h"

static void free_comm(void *subject)
{
    struct crew *crew = subject;
    if (crew->comm != MPI_COMM_NULL && runtime_mpi_is_running()) {
        MPI_Comm_free(&crew->comm);
    }
}

ekman_status crew_create(struct site *site, struct arena *owner,
                         const struct charter_series *series, struct crew **crew)
{
    TRY(ALLOCATE(owner, *crew, 1));
    **crew = (struct crew){.series = series, .site = site, .comm = MPI_COMM_NULL};
    TRY(channel_create_letter(site->channel, owner, &(*crew)->letter));
    return arena_defer(owner, free_comm, *crew);
}

static void make_comm(struct crew *crew)
{
    MPI_Group all;
    MPI_Group group;
    MPI_Comm_group(crew->site->runtime->comm, &all);
    MPI_Group_incl(all, crew->series->crew_size, crew->series->crew, &group);
    MPI_Comm_create_group(crew->site->runtime->comm, group, RUNTIME_FIRST_FREE_TAG, &crew->comm);
    MPI_Group_free(&group);
    MPI_Group_free(&all);
}

ekman_status crew_vote(struct crew *crew, int vote, bool *decided)
{
    struct channel *channel = crew->site->channel;
    const struct charter_series *series = crew->series;
    if (!crew->has_voted) {
        crew->has_voted = true;
        crew->next = 0;
        crew->verdict = vote;
        for (int place = 0; place < series->crew_size; place++) {
            TRY(channel_notify(channel, (struct address){series->crew[place], SITE_STREAM_CREW},
                               (struct heading){.type = vote}, NULL, 0));
        }
    }

    for (; crew->next < series->crew_size; crew->next++) {
        TRY(channel_receive(crew->letter,
                            (struct address){series->crew[crew->next], SITE_STREAM_CREW}, decided));
        if (!*decided) {
            return EKMAN_OK;
        }
        crew->verdict |= crew->letter->heading.type;
    }
    crew->has_voted = false;
    if (crew->comm == MPI_COMM_NULL && crew->verdict == CREW_READY) {
        make_comm(crew);
    }
    return EKMAN_OK;
}

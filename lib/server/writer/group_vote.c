/* Voting in a group of writers. It uses the channel, because making a communicator would block. */
#include "server/writer/group_vote.h"

static void free_comm(void *subject)
{
    struct writer_group *group = subject;
    if (group->comm != MPI_COMM_NULL && runtime_mpi_is_running()) {
        MPI_Comm_free(&group->comm);
    }
}

ekman_status group_vote_create(struct cluster *cluster, struct arena *owner,
                               const struct write_setup_series *series, struct writer_group **group)
{
    TRY(ALLOCATE(owner, *group, 1));
    **group = (struct writer_group){.series = series, .cluster = cluster, .comm = MPI_COMM_NULL};
    TRY(channel_create_receiver(cluster->channel, owner, &(*group)->receiver));
    return arena_defer(owner, free_comm, *group);
}

static void make_comm(struct writer_group *group)
{
    MPI_Group all;
    MPI_Group mpi_group;
    MPI_Comm_group(group->cluster->runtime->comm, &all);
    MPI_Group_incl(all, group->series->group_size, group->series->group, &mpi_group);
    MPI_Comm_create_group(group->cluster->runtime->comm, mpi_group, RUNTIME_FIRST_FREE_TAG,
                          &group->comm);
    MPI_Group_free(&mpi_group);
    MPI_Group_free(&all);
}

ekman_status group_vote(struct writer_group *group, int vote, bool *decided)
{
    struct channel *channel = group->cluster->channel;
    const struct write_setup_series *series = group->series;
    if (!group->has_voted) {
        group->has_voted = true;
        group->next = 0;
        group->vote_result = vote;
        for (int place = 0; place < series->group_size; place++) {
            TRY(channel_notify(channel, (struct peer_tag){series->group[place], CLUSTER_TAG_GROUP},
                               (struct header){.type = vote}, NULL, 0));
        }
    }

    for (; group->next < series->group_size; group->next++) {
        TRY(channel_receive(group->receiver,
                            (struct peer_tag){series->group[group->next], CLUSTER_TAG_GROUP},
                            decided));
        if (!*decided) {
            return EKMAN_OK;
        }
        group->vote_result |= group->receiver->header.type;
    }
    group->has_voted = false;
    if (group->comm == MPI_COMM_NULL && group->vote_result == VOTE_READY) {
        make_comm(group);
    }
    return EKMAN_OK;
}

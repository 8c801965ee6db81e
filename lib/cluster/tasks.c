/* The list of tasks that a rank advances in small pieces. */
#include "cluster/cluster.h"
#include "comm/backoff.h"

static void remove_task(void *subject)
{
    const struct task *task = subject;
    struct task **link = &task->cluster->tasks;
    while (*link != task) {
        link = &(*link)->next;
    }
    *link = task->next;
}

ekman_status cluster_add_task(struct cluster *cluster, struct task *task)
{
    task->cluster = cluster;
    task->last_moved = backoff_clock();
    task->next = cluster->tasks;
    cluster->tasks = task;
    return arena_defer(task->memory, remove_task, task);
}

ekman_status cluster_advance(struct cluster *cluster, bool *moved)
{
    for (struct task *task = cluster->tasks; task != NULL; task = task->next) {
        bool went_on = false;
        const ekman_status status = task->done ? EKMAN_OK : task->advance(task, &went_on);
        if (status != EKMAN_OK) {
            const struct fault *own = task->fault != NULL ? task->fault : arena_fault(task->memory);
            (void)channel_move_fault(cluster->channel, status, &cluster->failure);
            task->done = true;
            (void)fault_copy(&cluster->failure, own);
            return status;
        }
        task->last_moved = went_on ? backoff_clock() : task->last_moved;
        *moved |= went_on;
    }
    return EKMAN_OK;
}

bool cluster_do_tasks(void *cluster)
{
    bool moved = false;
    (void)cluster_advance(cluster, &moved);
    return moved;
}

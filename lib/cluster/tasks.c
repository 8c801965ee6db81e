/* What a rank does bit by bit. */
#include "comm/backoff.h"
#include "cluster/cluster.h"

static void remove_task(void *subject)
{
    const struct task *task = subject;
    struct task **link = &task->site->tasks;
    while (*link != task) {
        link = &(*link)->next;
    }
    *link = task->next;
}

ekman_status site_add_task(struct site *site, struct task *task)
{
    task->site = site;
    task->last_moved = patience_clock();
    task->next = site->tasks;
    site->tasks = task;
    return arena_defer(task->memory, remove_task, task);
}

ekman_status site_advance(struct site *site, bool *moved)
{
    for (struct task *task = site->tasks; task != NULL; task = task->next) {
        bool went_on = false;
        const ekman_status status = task->done ? EKMAN_OK : task->advance(task, &went_on);
        if (status != EKMAN_OK) {
            const struct fault *own = task->fault != NULL ? task->fault : arena_fault(task->memory);
            (void)channel_pass(site->channel, status, &site->failure);
            task->done = true;
            return FAIL(&site->failure, status, "%s", own->message);
        }
        task->last_moved = went_on ? patience_clock() : task->last_moved;
        *moved |= went_on;
    }
    return EKMAN_OK;
}

bool site_do_tasks(void *site)
{
    bool moved = false;
    (void)site_advance(site, &moved);
    return moved;
}

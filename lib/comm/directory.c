/* Entering and looking up runs of indices in the distributed directory. */
#include "comm/directory.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "base/sort.h"
#include "comm/sparse_exchange.h"

/* A run as it is sent, with its rank as its value. */
struct entry {
    struct run run;
    int64_t is_copy;
};

/* Posts a run to the ranks that keep its indices. */
static ekman_status post_to_keepers(const struct directory *directory, struct send_lists *outgoing,
                                    struct run run, bool is_copy)
{
    for (int64_t first = run.first; first < run_end(run);) {
        const int64_t keeper = first / directory->block;
        const int64_t end = MIN(run_end(run), (keeper + 1) * directory->block);
        const struct entry entry = {{first, (int32_t)(end - first), directory->runtime->rank},
                                    is_copy};
        TRY(sparse_exchange_post(outgoing, (int)keeper, &entry));
        first = end;
    }
    return EKMAN_OK;
}

static ekman_status receive_entries(struct send_lists *outgoing, struct arena *arena,
                                    struct index_owners *found)
{
    struct received incoming;
    TRY(sparse_exchange_deliver(outgoing, arena, &incoming));

    struct entry *entries = incoming.items;
    TRY(SORT(arena, entries, incoming.count));
    *found = (struct index_owners){0};
    for (size_t i = 0; i < incoming.count; i++) {
        run_list *runs = entries[i].is_copy ? &found->copies : &found->owners;
        TRY(LIST_ADD(arena, *runs, entries[i].run));
    }
    arena_free(entries);
    return EKMAN_OK;
}

static ekman_status check_one_owner_each(const struct directory *directory)
{
    const run_list *owners = &directory->entries.owners;
    for (size_t i = 1; i < owners->count; i++) {
        const struct run *run = &owners->items[i];
        if (run->first < run_end(run[-1])) {
            return FAIL(&directory->runtime->fault, EKMAN_ERROR_ARGUMENT,
                        "global index %" PRId64 " has two owners, on ranks %d and %d; "
                        "mark halo cells as copies",
                        run->first, run[-1].value, run->value);
        }
    }
    return EKMAN_OK;
}

ekman_status directory_create(ekman_runtime *runtime, struct arena *arena, int64_t global_size,
                              const struct index_owners *mine, struct directory *directory)
{
    directory->runtime = runtime;
    directory->block = MAX(1, numbers_divide_up(global_size, runtime->size));

    struct send_lists outgoing;
    TRY(sparse_exchange_open(runtime, sizeof(struct entry), &outgoing));
    for (size_t i = 0; i < mine->owners.count; i++) {
        TRY(post_to_keepers(directory, &outgoing, mine->owners.items[i], false));
    }
    size_t hint = 0;
    for (size_t i = 0; i < mine->copies.count; i++) {
        const struct run *copy = &mine->copies.items[i];
        const bool entered = (i > 0 && copy[-1].first == copy->first) ||
                             runs_find(&mine->owners, copy->first, &hint) != NULL;
        if (!entered) {
            TRY(post_to_keepers(directory, &outgoing, *copy, true));
        }
    }

    TRY(receive_entries(&outgoing, arena, &directory->entries));
    return check_one_owner_each(directory);
}

static ekman_status answer_from(const run_list *entries, bool are_copies, struct run question,
                                struct send_lists *answers)
{
    for (struct run_walk walk = runs_walk(entries, question); runs_step(&walk);) {
        TRY(sparse_exchange_post(answers, question.value, &(struct entry){walk.part, are_copies}));
    }
    return EKMAN_OK;
}

ekman_status directory_find(const struct directory *directory, struct arena *arena,
                            const run_list *wanted, struct index_owners *ranks)
{
    ekman_runtime *runtime = directory->runtime;
    struct send_lists outgoing;
    TRY(sparse_exchange_open(runtime, sizeof(struct entry), &outgoing));
    for (size_t i = 0; i < wanted->count; i++) {
        TRY(post_to_keepers(directory, &outgoing, wanted->items[i], false));
    }
    struct received incoming;
    TRY(sparse_exchange_deliver(&outgoing, arena, &incoming));

    struct entry *questions = incoming.items;
    TRY(sparse_exchange_open(runtime, sizeof(struct entry), &outgoing));
    for (size_t i = 0; i < incoming.count; i++) {
        TRY(answer_from(&directory->entries.owners, false, questions[i].run, &outgoing));
        TRY(answer_from(&directory->entries.copies, true, questions[i].run, &outgoing));
    }
    arena_free(questions);
    return receive_entries(&outgoing, arena, ranks);
}

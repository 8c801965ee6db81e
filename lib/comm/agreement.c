/* Agreement of the ranks on whether any has failed, and the time-out if one does not take part. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "comm/backoff.h"
#include "comm/runtime.h"

enum {
    MAX_SURVEYED = 512, /* ranks that may each send to all, to find the absent ones */
    MAX_NAMED = 4,
};

/* Both are in seconds. */
static const double PROMPT = 1e-3;     /* an agreement that nobody is late for takes less */
static const double REPLY_TIME = 0.25; /* many times the longest pause of a rank that waits */

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests are tested or freed, not awaited */

void runtime_set_task(ekman_runtime *runtime, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int used = snprintf(runtime->task, sizeof runtime->task, ", at ");
    (void)vsnprintf(runtime->task + used, sizeof runtime->task - (size_t)used, format, arguments);
    va_end(arguments);
}

static bool has_given_up(const ekman_runtime *runtime, int rank)
{
    int arrived = 0;
    MPI_Iprobe(rank, RUNTIME_TAG_GIVE_UP, runtime->comm, &arrived, MPI_STATUS_IGNORE);
    return arrived;
}

static bool gives_up_by(const ekman_runtime *runtime, int rank, double deadline)
{
    while (!has_given_up(runtime, rank) && backoff_clock() < deadline) {
        backoff_pause(REPLY_TIME, PACE_EAGER);
    }
    return has_given_up(runtime, rank);
}

/* Each rank that gives up notifies all the others. This lists and counts those that stay silent. */
static int list_absent(const ekman_runtime *runtime, char *list, size_t size)
{
    for (int rank = 0; rank < runtime->size; rank++) {
        MPI_Request request;
        if (rank != runtime->rank && MPI_Isend(NULL, 0, MPI_BYTE, rank, RUNTIME_TAG_GIVE_UP,
                                               runtime->comm, &request) == MPI_SUCCESS) {
            MPI_Request_free(&request);
        }
    }

    const double deadline = backoff_clock() + REPLY_TIME;
    int silent = 0;
    for (int rank = 0; rank < runtime->size; rank++) {
        if (rank != runtime->rank && !gives_up_by(runtime, rank, deadline) &&
            silent++ <= MAX_NAMED) {
            const size_t used = strlen(list);
            (void)(silent > MAX_NAMED
                       ? snprintf(list + used, size - used, " and more")
                       : snprintf(list + used, size - used, "%s%d", used > 0 ? ", " : "", rank));
        }
    }
    return silent;
}

static void give_up(ekman_runtime *runtime, double waited)
{
    char list[80] = "";
    const int silent = runtime->size <= MAX_SURVEYED ? list_absent(runtime, list, sizeof list) : -1;
    if (silent == 0) {
        fault_record(&runtime->fatal, EKMAN_ERROR_TIMEOUT,
                     "the ranks of %s gave up waiting for each other%s", runtime->group,
                     runtime->task);
        return;
    }
    const char *whom = silent == 1 ? "its rank " : "its ranks ";
    fault_record(&runtime->fatal, EKMAN_ERROR_TIMEOUT, "rank %d of %s waited %.3g s for %s%s%s",
                 runtime->rank, runtime->group, waited, silent > 0 ? whom : "the other ranks", list,
                 runtime->task);
}

static ekman_status begin_reduction(ekman_runtime *runtime, bool leaves, const int64_t *values,
                                    int count)
{
    const int rank = runtime->rank;
    const int nobody = runtime->size;
    int64_t *flags = runtime->error_flags;
    flags[ERROR_FLAG_FAILED] = !leaves && runtime->fault.status != EKMAN_OK ? rank : nobody;
    flags[ERROR_FLAG_LEAVES] = leaves ? rank : nobody;
    flags[ERROR_FLAG_STAYS] = leaves ? nobody : rank;
    for (int i = 0; i < RUNTIME_MAX_VALUES; i++) {
        flags[ERROR_FLAG_VALUES + i] = i < count ? ~values[i] : INT64_MAX;
    }

    /* The two kinds of reduction do not match, so all ranks have a limit or none has. */
    return runtime_check_mpi(runtime, runtime->time_limit > 0
                                          ? MPI_Iallreduce(MPI_IN_PLACE, flags, ERROR_FLAG_COUNT,
                                                           MPI_INT64_T, MPI_MIN, runtime->comm,
                                                           &runtime->reduction)
                                          : MPI_Allreduce(MPI_IN_PLACE, flags, ERROR_FLAG_COUNT,
                                                          MPI_INT64_T, MPI_MIN, runtime->comm));
}

/* Afterwards `error_flags` holds the result, or the runtime is dead. */
static ekman_status end_reduction(ekman_runtime *runtime)
{
    const double start = runtime->reduction != MPI_REQUEST_NULL ? backoff_clock() : 0;
    double last_moved = 0; /* the limit counts from the hook's last progress */
    while (runtime->reduction != MPI_REQUEST_NULL) {
        int complete = 0;
        TRY_MPI(runtime, MPI_Test(&runtime->reduction, &complete, MPI_STATUS_IGNORE));
        const double waited = backoff_clock() - start;

        /* A rank that arrives after the others gave up must not go on to a call that blocks. */
        const bool late = waited > PROMPT;
        if (((complete || late) && has_given_up(runtime, MPI_ANY_SOURCE)) ||
            (!complete && waited - last_moved > runtime->time_limit)) {
            give_up(runtime, waited);
            return EKMAN_OK;
        }
        if (!complete && late && runtime->hook.call != NULL &&
            runtime->hook.call(runtime->hook.subject)) {
            last_moved = backoff_clock() - start;
        } else if (!complete) {
            backoff_pause(waited - last_moved, PACE_EAGER);
        }
    }

    const int leaves = (int)runtime->error_flags[ERROR_FLAG_LEAVES];
    const int stays = (int)runtime->error_flags[ERROR_FLAG_STAYS];
    if (leaves < runtime->size && stays < runtime->size) {
        fault_record(&runtime->fatal, EKMAN_ERROR_TIMEOUT,
                     "rank %d of %s ended while its rank %d waited for it%s", leaves,
                     runtime->group, stays, runtime->task);
    }
    return EKMAN_OK;
}

ekman_status runtime_agree(ekman_runtime *runtime)
{
    return runtime_agree_max(runtime, NULL, 0);
}

ekman_status runtime_agree_max(ekman_runtime *runtime, int64_t *values, int count)
{
    struct fault *fault = &runtime->fault;
    if (runtime->size > 1 && !fault->shared && !runtime_is_dead(runtime)) {
        runtime->agreements++;
        TRY(begin_reduction(runtime, false, values, count));
        TRY(end_reduction(runtime));
        for (int i = 0; i < count && !runtime_is_dead(runtime); i++) {
            values[i] = ~runtime->error_flags[ERROR_FLAG_VALUES + i];
        }
        const int first_failed = (int)runtime->error_flags[ERROR_FLAG_FAILED];
        if (!runtime_is_dead(runtime) && first_failed < runtime->size) {
            TRY_MPI(runtime,
                    MPI_Bcast(fault, sizeof *fault, MPI_BYTE, first_failed, runtime->comm));
        }
    }

    if (runtime_is_dead(runtime)) {
        fault->status = fault_copy(fault, &runtime->fatal);
    } else if (fault->status == EKMAN_ERROR_TIMEOUT) {
        runtime->fatal = *fault;
    }
    fault->shared = fault->status != EKMAN_OK;
    return fault->status;
}

void runtime_begin_leaving(ekman_runtime *runtime)
{
    if (runtime->size > 1 && !runtime_is_dead(runtime)) {
        (void)begin_reduction(runtime, true, NULL, 0);
    }
}

ekman_status runtime_end_leaving(ekman_runtime *runtime)
{
    if (runtime->size > 1 && !runtime_is_dead(runtime)) {
        TRY(end_reduction(runtime));
    }
    return runtime->fatal.status;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

ekman_status runtime_check_mpi(ekman_runtime *runtime, int result)
{
    if (result == MPI_SUCCESS) {
        return EKMAN_OK;
    }
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(result, reason, &length);
    return FAIL(&runtime->fault, EKMAN_ERROR_MPI, "MPI failed on rank %d: %s", runtime->rank,
                reason);
}

/* The memory budget and the time limit: their defaults, the environment, and the setters. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "cluster/cluster.h"

/* These are in bytes. The default holds two steps of three large fields, allocated as needed. */
static const double DEFAULT_MEMORY = 320e6;
static const double MIN_MEMORY = 64e3;
static const double MAX_MEMORY = 1e15;

/* This is in seconds. One rank may well read input for some minutes while the others wait. */
static const double DEFAULT_TIME_LIMIT = 1800;

ekman_status cluster_set_memory(struct cluster *cluster, int64_t bytes)
{
    if ((double)bytes < MIN_MEMORY) {
        return FAIL(runtime_local_fault(cluster->runtime), EKMAN_ERROR_ARGUMENT,
                    "the memory for buffers must be at least %.0f kB, not %lld bytes",
                    MIN_MEMORY / 1e3, (long long)bytes);
    }
    if (cluster->channel == NULL || cluster->next_tag != CLUSTER_FIRST_FREE_TAG) {
        return FAIL(runtime_local_fault(cluster->runtime), EKMAN_ERROR_ARGUMENT,
                    "the memory for buffers must be set before the first context starts");
    }
    channel_set_memory_limit(cluster->channel, bytes, CLUSTER_MIN_PACKETS);
    return EKMAN_OK;
}

ekman_status cluster_set_time_limit(struct cluster *cluster, double seconds)
{
    if (!(seconds > 0)) {
        return FAIL(runtime_local_fault(cluster->runtime), EKMAN_ERROR_ARGUMENT,
                    "the time limit must be more than 0 seconds, not %g", seconds);
    }
    cluster->limit_was_set = true;
    cluster->runtime->time_limit = seconds;
    if (cluster->channel != NULL) {
        cluster->channel->time_limit = seconds;
    }
    for (size_t i = 0; i < cluster->runtimes.count; i++) {
        cluster->runtimes.items[i]->time_limit = seconds;
    }
    return EKMAN_OK;
}

/* Reads a number of bytes with an optional unit, such as 500MB or 1.5G, or else returns NaN. */
static double read_size(const char *text)
{
    static const char *const UNITS[] = {"B", "k kB", "M MB", "G GB"};
    const size_t digits = strspn(text, "0123456789.e+");
    const char *unit = text + digits + strspn(text + digits, " ");
    char first[32];
    double number;
    (void)snprintf(first, sizeof first, "%.*s", (int)digits, text);
    for (size_t i = 0; i < COUNT_OF(UNITS) && text_to_number(first, &number); i++) {
        if (*unit == '\0' || text_is_one_of(unit, UNITS[i])) {
            return number * pow(1000, (double)i);
        }
    }
    return (double)NAN;
}

static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text != NULL && text[0] != '\0' ? text : NULL;
}

double cluster_read_time_limit(struct cluster *cluster)
{
    double limit = DEFAULT_TIME_LIMIT;
    const char *text = setting("EKMAN_TIME_LIMIT");
    cluster->limit_was_set = text != NULL && text_to_number(text, &limit) && limit > 0;
    return cluster->limit_was_set ? limit : DEFAULT_TIME_LIMIT;
}

ekman_status cluster_read_settings(struct cluster *cluster, int64_t *bytes)
{
    struct fault *fault = &cluster->runtime->fault;
    const char *size = setting("EKMAN_MEMORY");
    const char *limit = setting("EKMAN_TIME_LIMIT");
    const double memory = size != NULL ? read_size(size) : DEFAULT_MEMORY;
    if (!(memory >= MIN_MEMORY && memory <= MAX_MEMORY)) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "the memory for buffers (EKMAN_MEMORY) must be a size such as 500MB, and at "
                    "least %.0fkB, not '%s'",
                    MIN_MEMORY / 1e3, size);
    }
    if (limit != NULL && !cluster->limit_was_set) {
        return FAIL(fault, EKMAN_ERROR_ARGUMENT,
                    "the time limit (EKMAN_TIME_LIMIT) must be a number of seconds, not '%s'",
                    limit);
    }
    *bytes = (int64_t)memory;
    return EKMAN_OK;
}

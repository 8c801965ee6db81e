/* The failures of a connection, and how far apart its two contexts may stop. */
#include "couple/connection.h"

ekman_status connection_move_fault(const struct coupler *coupler, ekman_status status,
                                   struct fault *fault)
{
    struct fault *own = &coupler->runtime->fault;
    (void)channel_move_fault(coupler->cluster->channel, status, fault);
    if (status != EKMAN_OK && own != fault) {
        (void)fault_move(fault, own);
    }
    return status;
}

/* Whether the sender of `other` runs ahead, on the same calendar and epoch as `connection`. */
static bool runs_ahead(const struct connection *other, const struct connection *connection)
{
    const struct clock *clock = connection->times.periods.clock;
    const struct clock *other_clock = other->times.periods.clock;
    return other_clock->calendar == clock->calendar && other_clock->epoch == clock->epoch &&
           coupling_schedule_is_sequential(&other->times);
}

moment connection_latest_date(const struct connection *connection, moment date)
{
    const struct coupler *coupler = connection->coupler;
    moment latest = date;
    for (size_t i = 0; i < coupler->count; i++) {
        const struct cadence *periods = &coupler->connections[i].times.periods;
        if (runs_ahead(&coupler->connections[i], connection)) {
            latest = MAX(latest, cadence_at(periods, cadence_first(periods, 0, date)));
        }
    }
    return latest;
}

moment connection_earliest_date(const struct connection *connection, moment date)
{
    const struct coupler *coupler = connection->coupler;
    const struct clock *clock = &connection->infos[RECEIVER].clock;
    moment earliest = date;
    for (size_t i = 0; i < coupler->count && date > clock->epoch; i++) {
        const struct cadence *periods = &coupler->connections[i].times.periods;
        if (runs_ahead(&coupler->connections[i], connection)) {
            const moment opened = cadence_at(periods, cadence_first(periods, 0, date) - 1);
            const int64_t steps = (opened - clock->epoch) / clock->step + 1;
            earliest = MIN(earliest, clock->epoch + steps * clock->step);
        }
    }
    return earliest;
}

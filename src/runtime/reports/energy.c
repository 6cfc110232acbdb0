/* Reads a device's energy counter, and charges the sites for each period between two readings. If
 * the counter lags, the energy that a site misses in one period is counted in the next. */
#include "runtime/reports/energy.h"

static const double period_seconds = 0.2;

Meter *energy_open(Arena *arena, Device *device, double now)
{
    Meter meter = {arena, device, now};
    bool can_tell = device->ops->energy && device->ops->energy(device, &meter.read_joules);
    return can_tell ? arena_copy(arena, &meter, sizeof meter) : NULL;
}

void energy_join(Meter *meter, EnergyShare *share)
{
    LIST_PUSH(meter->arena, meter->shares, share);
}

void energy_update(Meter *meter, double now, bool is_last)
{
    double seconds = now - meter->read_at, reading;
    if (seconds <= (is_last ? 0 : period_seconds) ||
        !meter->device->ops->energy(meter->device, &reading))
        return;
    double joules = reading - meter->read_joules;
    LIST_FOR (share, meter->shares) {
        (*share)->joules += joules * (*share)->recent_seconds / seconds;
        (*share)->recent_seconds = 0;
    }
    meter->joules += joules;
    meter->read_at = now;
    meter->read_joules = reading;
}

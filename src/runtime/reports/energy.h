/* Divides a device's energy among the sites that gave it work.
 *
 * Energy counters change only about ten times a second, far too seldom to measure one launch. So
 * they are read now and then, and each site is charged the mean power since the last reading, for
 * as long as it kept the device busy. */
#ifndef TROIKA_RUNTIME_REPORTS_ENERGY_H
#define TROIKA_RUNTIME_REPORTS_ENERGY_H

#include "base/arena.h"
#include "device/device.h"

typedef struct EnergyShare {
    double joules;
    double recent_seconds; /* the time of the site's work since the last reading */
} EnergyShare;

typedef struct Meter {
    Arena *arena;
    Device *device;
    double read_at, read_joules;
    double joules; /* the device's total, busy or idle */
    LIST(EnergyShare *) shares;
} Meter;

/* NULL if the device cannot tell its energy. Times are readings of clock_seconds. */
Meter *energy_open(Arena *arena, Device *device, double now);
void energy_join(Meter *meter, EnergyShare *share);

/* Reads the counter if a reading is due, or if `is_last` is set. Call it before and after each
 * piece of work. */
void energy_update(Meter *meter, double now, bool is_last);

#endif

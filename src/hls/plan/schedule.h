/* The scheduler gives each live operation of a step its pipeline stage, and its unit or port. */
#ifndef TROIKA_HLS_PLAN_SCHEDULE_H
#define TROIKA_HLS_PLAN_SCHEDULE_H

#include "hls/machine.h"

/* Marks the node and everything that it needs as live. Without `across_steps`, it stops at the
 * nodes of other steps. */
void hw_mark_live(HwNode *node, bool across_steps);

/* The nodes of a loop's setup that its counters and streams use. */
HwNodes hw_loop_inputs(Arena *arena, const HwStep *loop);

/* Removes the nodes that are not live and schedules the rest, a loop with the shortest interval
 * that it can find. */
void hw_schedule(Arena *arena, const HwMachine *machine, HwStep *step);

/* Makes sure that the machine has the units and ports that the step's schedule uses. */
void hw_reserve(const HwStep *step);

/* How many multipliers the machine uses. If `step` is not NULL, this includes those that the
 * machine would need to add for that scheduled step. */
int hw_multipliers(const HwMachine *machine, const HwStep *step);

#endif

/* Runs the part of an optimised kernel that stays on the host: the control flow between launches.
 */
#ifndef TROIKA_RUNTIME_SEQUENCER_H
#define TROIKA_RUNTIME_SEQUENCER_H

#include "runtime/packing.h"

typedef struct Sequencer Sequencer;

/* `program` is `module`, compiled. The sequencer lives in the arena, but holds scratch buffers on
 * the device from one run to the next, which sequencer_close releases. */
Sequencer *sequencer_open(Arena *arena, const IrFunc *func, const IrModule *module, Device *device,
                          Program *program);
void sequencer_close(Sequencer *q); /* accepts NULL */

/* For a program that was compiled from the packed form of the module. */
void sequencer_use_packing(Sequencer *q, Packing *packing);

bool sequencer_run(Sequencer *q, const IrArg *args, Event *done, Error *err);

/* Appends the launches that a run would make, in place of making them. False if they could differ
 * from run to run with these arguments, or need scratch buffers or packing. */
bool sequencer_list(Sequencer *q, const IrArg *args, Arena *arena, Launches *launches);

/* Guesses how long a run takes at least. It stops beyond the limit, or after a part of the first
 * launch with many groups, and so leaves the buffers half written. */
double sequencer_estimate(Sequencer *q, const IrArg *args, double limit_seconds, Error *err);

#endif

/* The state of one launch, which the parts of the interpreter share. */
#ifndef TROIKA_IR_INTERP_MACHINE_H
#define TROIKA_IR_INTERP_MACHINE_H

#include "ir/interp/code.h"
#include "ir/interp/memory.h"

/* A concurrent loop that is running. The interpreter runs its iterations one after another, by a
 * logical clock. An earlier access is concurrent with the current one exactly if, for one such
 * loop, its time lies between start_time and iteration_time. */
typedef struct ConcurrentLoop {
    uint64_t start_time;     /* of the loop, or of the phase since its last barrier */
    uint64_t iteration_time; /* when the present iteration started or resumed */
    const IrNode *loop;
    int64_t position, count;
} ConcurrentLoop;

typedef struct Machine {
    Arena *arena;
    const IrCode *code;
    IrMemory *memory;
    Error *err;
    Slot *slots;      /* of the running frame */
    uint64_t address; /* of the lane that is being accessed */
    LIST(ConcurrentLoop) levels;
    uint64_t fence_time; /* of the last ordered atomic; nothing before it counts as concurrent */
    int fork_depth;
} Machine;

static inline const Slot *machine_operand(const Machine *m, Operand operand)
{
    return operand < 0 ? &m->code->constants.at[~operand] : &m->slots[operand];
}

static inline int machine_index(const Machine *m, const Instruction *instruction)
{
    return (int)(instruction - m->code->instructions.at);
}

/* The functions below that return bool return false after setting the machine's error. */

/* values.c */
uint64_t machine_all_bits(IrScalar scalar);
bool machine_apply(Machine *m, const Instruction *instruction);
void machine_any(Machine *m, const Instruction *instruction);
void machine_repack(Machine *m, const Instruction *instruction);
void machine_undefine(Machine *m, const Instruction *instruction, const Slot *cause_or_null);

/* Convert between a slot and its bytes in memory. `defined` has a bit for each bit of `bytes`,
 * which is set if that bit is initialised. */
void machine_unpack(Slot *slot, IrScalar scalar, const uint8_t *bytes, const uint8_t *defined);
void machine_pack(const Slot *slot, IrScalar scalar, uint8_t *bytes, uint8_t *defined);

/* access.c */
bool machine_access(Machine *m, const Instruction *access);

/* race.c. Records the access of one lane, and checks it for a race. `unchanged` says that a store
 * leaves memory as it was. */
bool machine_record(Machine *m, const Instruction *access, Region *region, uint64_t offset,
                    bool unchanged);

/* report.c. `use` completes "an uninitialised value ...". */
bool machine_report_undefined(Machine *m, const Instruction *user, const Slot *slot,
                              const char *use);
bool machine_report_address(Machine *m, const Instruction *access);
bool machine_report_race(Machine *m, const Instruction *access, AccessStamp earlier,
                         const ConcurrentLoop *level);

/* print.c */
bool machine_print(Machine *m, const Instruction *print);

#endif

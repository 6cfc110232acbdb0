/* Declarations that the files of the Verilog printer share.
 *
 * The module is printed twice. The first pass only finds out which registers are needed to carry
 * values to later stages, so that the second can declare them. Every name that comes from the
 * source gets a unique number at its end, so it cannot clash with another name or with a Verilog
 * keyword. */
#ifndef TROIKA_HLS_PRINT_PRINTER_H
#define TROIKA_HLS_PRINT_PRINTER_H

#include "hls/machine.h"

typedef struct HwPrinter {
    Arena *arena;
    HwMachine *machine;
    HlsDesign *design;
    Text text;
    int names; /* how many have been made, and so the number of the next */
    bool has_counters;
    Strings stalls;        /* conditions under which the machine must stall */
    Strings partly_unused; /* signals with unused bits, to be marked as such for lint tools */
} HwPrinter;

#define HW_LINE(p, ...) text_line(&(p)->text, __VA_ARGS__)
#define HW_TEXT(p, ...) arena_printf((p)->arena, __VA_ARGS__)

/* signals.c */
const char *hw_new_name(HwPrinter *p, const char *name);
const char *hw_printable(HwPrinter *p, const char *text);
const char *hw_where(HwPrinter *p, Place place);
const char *hw_range(HwPrinter *p, int bits);
const char *hw_literal(HwPrinter *p, int bits, HwInt value);
void hw_section(HwPrinter *p, const char *title);

/* Joins the terms with `separator`, over several lines if need be. No terms give `none`. */
const char *hw_join(HwPrinter *p, Strings terms, const char *separator, const char *none);

/* An expression for `bits` bits of a signal, from bit `low` up. Beyond its width the signal is
 * extended with zeroes or its sign, as its type says. */
const char *hw_bits_of(HwPrinter *p, const char *signal, HwType type, int low, int bits);

/* The same for a node's value, as it is seen in one stage of a step. hw_input gives it for an input
 * of a node, in that node's stage. */
const char *hw_value_at(HwPrinter *p, HwNode *value, const HwStep *step, int stage, int low,
                        int bits);
const char *hw_input(HwPrinter *p, const HwNode *user, int index, int bits);

/* The condition that an iteration is in the node's stage. The second form also requires the node's
 * one-bit input `index` to be set. */
const char *hw_reached(HwPrinter *p, const HwNode *node);
const char *hw_reached_and(HwPrinter *p, const HwNode *node, int index);

/* The live nodes with this operation that use that instance of the resource. */
HwNodes hw_users(HwPrinter *p, HwOp op, const HwResource *resource, int instance);

/* A multiplexer that gives input `index` of whichever user is active. While none is, the result is
 * 0 if `zero_if_none` is set, and otherwise unspecified. */
const char *hw_multiplex(HwPrinter *p, HwNodes users, int index, int bits, bool zero_if_none);

/* steps.c */
void hw_print_step(HwPrinter *p, HwStep *step);
void hw_print_state_machine(HwPrinter *p);

/* The signal that is high in the cycle in which the step begins. */
const char *hw_beginning(HwPrinter *p, const HwStep *step);

/* memory.c */
void hw_add_channels(HwPrinter *p);
void hw_declare_memories(HwPrinter *p);
void hw_print_memories(HwPrinter *p);

/* channels.c. The read streams of different steps share the shell's channels. */
void hw_share_read_channels(HwPrinter *p);
void hw_declare_requests(HwPrinter *p, const HwStream *stream);
void hw_connect_reader(HwPrinter *p, const HwStream *stream);
void hw_print_shared_channels(HwPrinter *p);

/* streams.c */
void hw_print_reader(HwPrinter *p, const HwStep *step, const HwStream *stream);

/* An instance of troika_coalesce, which gathers stores into bursts. The last four fields are
 * Verilog expressions for its inputs. */
typedef struct HwWriter {
    const char *name;
    int grain_bytes, grains, depth_beats;
    const char *mask, *address, *data, *flush;
} HwWriter;

void hw_print_writer(HwPrinter *p, HwWriter writer);

/* The parameters that describe the memory port to a module of rtl/stream. */
const char *hw_port_parameters(HwPrinter *p);

/* Prints the connections from a module's mem_ ports to a channel of the shell. The module's
 * requests go to signals with the prefix `own`, which differs from `channel` if several modules
 * share it. */
void hw_connect_channel(HwPrinter *p, const char *own, const char *channel, bool writes);

#endif

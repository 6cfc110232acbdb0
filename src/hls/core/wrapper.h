/* The state of the Verilog wrapper around a core while it is being printed.
 *
 * The core's ports are wires named p_PORT. The names of a flow's signals and of its memory channel
 * begin with the flow's name. In the formats below, '@' stands for the current `subject`, which is
 * usually that name. */
#ifndef TROIKA_HLS_CORE_WRAPPER_H
#define TROIKA_HLS_CORE_WRAPPER_H

#include "hls/core/binding.h"

/* Conditions to which wrap_gather() adds terms. In the end each becomes a wire of the same name in
 * lower case. */
typedef enum Gathered {
    ANY_PROGRESS, /* something moved */
    ANY_BUSY,     /* a stream moves, or waits for the shell */
    ANY_CROWDED,  /* an output that cannot be stalled is piling up */
    ANY_UNMARKED,
    ALL_TAKEN, /* the input streams have ended */
    ALL_GIVEN, /* the output streams have ended */
    ALL_LANDED,
    GATHERED_COUNT
} Gathered;

typedef struct Wrapper {
    const Binding *binding;
    Arena *arena;
    CoreDesign *out;
    Error *err;
    bool failed; /* `err` is set; what is printed from then on does not matter */

    const char *subject; /* what '@' stands for */
    Text wires, logic, faults, details;
    Text gathered[GATHERED_COUNT];
    int stalls;
} Wrapper;

#define WRAP_FORMAT(n) __attribute__((format(printf, n, n + 1)))

/* The format's result with the subject in place of each '@'. */
const char *wrap_text(const Wrapper *w, const char *format, ...) WRAP_FORMAT(2);

#define DECLARE(w, ...) text_line(&(w)->wires, "%s", wrap_text(w, __VA_ARGS__))
#define EMIT(w, ...) text_line(&(w)->logic, "%s", wrap_text(w, __VA_ARGS__))

void wrap_gather(Wrapper *w, Gathered what, const char *format, ...) WRAP_FORMAT(3);

/* Ends the launch with the message when the condition holds. `detail` may be NULL. */
void wrap_fault(Wrapper *w, const char *condition, const char *detail, const char *format, ...)
    WRAP_FORMAT(4);

/* Declares @_stall and @_noise. */
void wrap_stall(Wrapper *w);

const char *wrap_port(const Wrapper *w, const CorePort *port);
const char *wrap_flow_name(const Wrapper *w, const Flow *flow);

/* The arguments that hold a variable's value or address, and its size in bytes. */
const char *wrap_value(Wrapper *w, const CoreVariable *variable);
const char *wrap_size(Wrapper *w, const CoreVariable *variable);

/* An expression of 64 bits for a word of a directive. */
const char *wrap_operand(Wrapper *w, const char *word, Place place);

/* The same, for a destination of `bits` bits. Each launch checks that the value fits, and names the
 * `holder` if not. */
const char *wrap_fitted(Wrapper *w, const char *word, Place place, int bits, const char *holder);

/* The setting's operand, or zero. */
const char *wrap_setting(Wrapper *w, DirectiveKind kind);

/* Adds a memory channel for the subject. Returns the port connections for a module whose pins are
 * named like the channel's signals. */
const char *wrap_channel(Wrapper *w, bool writes, bool reports_landing);

/* wrap_flows.c: prints a flow's memory side. An input offers @_value while @_available is high, and
 * advances on @_take. An output stores @_value and @_lanes on @_put, if @_room is high. Both have
 * @_finished. */
void wrap_flow(Wrapper *w, const Flow *flow);

/* wrap_held() declares @_held for each of the flows. It is high if that flow has a single word and
 * another has not, so that the word is held for all of the other's words. */
typedef LIST(const Flow *) Flows;
void wrap_held(Wrapper *w, Flows flows);

/* Expands `term` once for each flow, with the flow's name for '@', and joins the results with `op`.
 * Returns `none` if there are no flows. */
const char *wrap_join(Wrapper *w, Flows flows, const char *term, const char *op, const char *none);

/* wrap_buses.c. wrap_aperture() gives a variable's address as a master with narrow addresses sees
 * it, or NULL if there is no such master. */
void wrap_buses(Wrapper *w);
const char *wrap_aperture(Wrapper *w, const CoreVariable *variable);

void wrap_streams(Wrapper *w); /* wrap_streams.c */
void wrap_steps(Wrapper *w);   /* wrap_steps.c */

#endif

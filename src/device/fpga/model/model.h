/* What a Verilated design offers the simulator: its pins, and a clock to tick.
 *
 * This header is compiled both into troika and, with the files beside it, into each design. */
#ifndef TROIKA_DEVICE_FPGA_MODEL_H
#define TROIKA_DEVICE_FPGA_MODEL_H

#include <stdint.h>

/* clang-format off */
#define MODEL_CONTROL_PINS(PIN)                                                          \
    PIN(uint8_t, awvalid) PIN(uint8_t, awready) PIN(uint16_t, awaddr)                    \
    PIN(uint8_t, wvalid) PIN(uint32_t, wdata) PIN(uint8_t, wstrb)                        \
    PIN(uint8_t, bvalid) PIN(uint8_t, bready)                                            \
    PIN(uint8_t, arvalid) PIN(uint8_t, arready) PIN(uint16_t, araddr)                    \
    PIN(uint8_t, rvalid) PIN(uint8_t, rready) PIN(uint32_t, rdata)

#define MODEL_MEMORY_PINS(PIN)                                                           \
    PIN(uint8_t, arvalid) PIN(uint8_t, arready) PIN(uint64_t, araddr) PIN(uint8_t, arlen) \
    PIN(uint8_t, rvalid) PIN(uint8_t, rready) PIN(void, rdata) PIN(uint8_t, rlast)       \
    PIN(uint8_t, awvalid) PIN(uint8_t, awready) PIN(uint64_t, awaddr) PIN(uint8_t, awlen) \
    PIN(uint8_t, wvalid) PIN(uint8_t, wready) PIN(void, wdata) PIN(void, wstrb)          \
    PIN(uint8_t, wlast) PIN(uint8_t, bvalid) PIN(uint8_t, bready)                        \
    PIN(uint8_t, rresp) PIN(uint8_t, bresp)
/* clang-format on */

#define MODEL_POINTER(Type, name) Type *name; /* NOLINT(bugprone-macro-parentheses) */

typedef struct ControlPins {
    MODEL_CONTROL_PINS(MODEL_POINTER)
} ControlPins;

typedef struct MemoryPins {
    MODEL_MEMORY_PINS(MODEL_POINTER)
} MemoryPins;

/* Seeds come in pairs (1 and 2, 3 and 4, ...). The two of a pair give opposite initial values to
 * each bit of each register. */
static inline uint32_t model_opposite_seed(uint32_t seed)
{
    return seed % 2 ? seed + 1 : seed - 1;
}

typedef struct Model Model;
struct Model {
    /* Set by the simulator before `open`. */
    uint32_t seed;         /* for the registers' initial values; 0 for zeroes */
    const char *wave_path; /* for a design that was built to write one; or NULL */
    /* Returns the file's text, for $readmemh. */
    const char *(*find_file)(Model *model, const char *name);
    void (*note_write)(Model *model, uint64_t address, uint32_t size_bytes);

    const char *wave_scopes[2]; /* if the first is not NULL, the waveform shows only these */

    /* Set by `open`. */
    uint8_t *reset_n;
    ControlPins control;
    MemoryPins memory;
    void *state;
    char failure[512]; /* why `open` or `tick` returned 0 */
};

typedef struct ModelOps {
    int (*open)(Model *model);
    int (*tick)(Model *model); /* one rising edge, with the inputs as they are */
    void (*flush)(Model *model);
    void (*close)(Model *model); /* also after `open` has failed */
} ModelOps;

#endif

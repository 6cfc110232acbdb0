/* Finds the PTX in which NVIDIA's compiler has erred, or its assembler would. The compiler turns
 * code of any spelling into these forms, so no form of source text is safe.
 *
 * troika uses this text, and translated programs get a copy, so it is C and C++.
 */
#ifndef TROIKA_PTX_FAULTS_H
#define TROIKA_PTX_FAULTS_H

#include "ptx_reader.h"

/* ---- Faults of the assembler, from which a value is hidden ---- */

static inline bool ptx_orders(const PtxLine *l)
{
    return ptx_starts(l->opcode, "setp.l") || ptx_starts(l->opcode, "setp.g");
}

/* For sm_90 and later, CUDA 12.0 to 13.3 make one instruction of max(min(x, y), 0), or of
 * max(max(x, y), 0), and then fold more into it than is right: `== y` tests the wrong value. They
 * also make a maximum of a comparison and a selection. */
static inline bool ptx_clamps(const PtxLine *l, int value, int bound, const char *text)
{
    bool compares = ptx_orders(l) && strstr(l->opcode, ".s");
    bool is_zero = bound & PTX_ZERO || (compares && (!strcmp(text, "1") || !strcmp(text, "-1")));
    return (compares || ptx_starts(l->opcode, "max.s")) && value & PTX_CHOICE && is_zero;
}

/* The assembler counts the trips of a loop from constants in the counter's own width. Where that
 * overflows, it may unroll the loop to a single trip. */
static inline bool ptx_ends_vast_loop(const PtxLine *l, int value, int bound)
{
    bool is_unsigned = ptx_orders(l) && strstr(l->opcode, ".u");
    return ptx_starts(l->opcode, "setp.") && value & PTX_COUNTER && bound & PTX_CONSTANT &&
           (value | bound) & (is_unsigned ? PTX_VAST | PTX_NEGATIVE : PTX_VAST);
}

/* The register that must be hidden before this line, or NULL. */
static inline const char *ptx_to_hide(PtxRegisters registers, const PtxLine *l, bool fuses_clamps)
{
    for (int side = 1; side <= 2; side++) {
        const char *operand = l->operands[side], *other = l->operands[3 - side];
        int value = ptx_holds(registers, operand, 0);
        int bound = ptx_holds(registers, other, ptx_bits(operand));
        if (fuses_clamps && ptx_clamps(l, value, bound, other)) return operand;
        if (ptx_ends_vast_loop(l, value, bound)) return operand;
    }
    return NULL;
}

/* A value is hidden by an XOR with a zero that the assembler cannot see. Returns how many were. */
static inline int ptx_write_hidden(FILE *out, PtxRegisters registers, const char *ptx,
                                   bool fuses_clamps)
{
    int hidden = 0;
    for (const char *line = ptx, *surveyed = ptx; *line; line = ptx_next_line(line)) {
        if (line == surveyed) surveyed = ptx_survey(registers, line);
        PtxLine l = ptx_read(line);
        const char *value = ptx_to_hide(registers, &l, fuses_clamps);
        if (value) {
            int bits = ptx_bits(value);
            fprintf(
                out,
                "\t{ .reg .b%d zero; ld.const.b%d zero, [troika_zero]; xor.b%d %s, %s, zero; }\n",
                bits, bits, bits, value, value);
            hidden++;
        }
        fwrite(line, 1, (size_t)(ptx_next_line(line) - line), out);
        if (ptx_starts(line, ".address_size"))
            fputs(".visible .const .align 8 .b64 troika_zero;\n", out);
    }
    return hidden;
}

/* Sets *mended to new text that the caller frees, or to NULL if the code needs no change or is not
 * PTX. `fuses_clamps` is false only for a GPU before sm_90. Returns false if memory ran out. */
static inline bool ptx_mend(const char *code, bool fuses_clamps, char **mended)
{
    *mended = NULL;
    if (!ptx_is_ptx(code)) return true;
    PtxRegisters registers = ptx_registers_for(code);
    size_t size_bytes;
    FILE *out = registers.holds ? open_memstream(mended, &size_bytes) : NULL;
    int count = out ? ptx_write_hidden(out, registers, code, fuses_clamps) : 0;
    bool ok = out && !(ferror(out) | fclose(out));
    free(registers.holds);
    if (!ok || !count) {
        free(*mended);
        *mended = NULL;
    }
    return ok;
}

/* ---- A fault of the compiler, after which the source must be compiled again ---- */

typedef struct PtxCounter {
    const char *name;
    char stepped[32], cut[32]; /* the registers of its next value, and of that in 32 bits */
    int wide_uses, other_uses; /* beside its step and its test */
    bool is_tested_cut;
} PtxCounter;

/* Notes what a line does with the counter. Returns whether it is the test that ends the loop. */
static inline bool ptx_follow(PtxCounter *c, const PtxLine *l)
{
    const char *first = l->operands[1], *second = l->operands[2];
    bool reads_next = *first && !strcmp(first, c->stepped);
    bool reads_cut = *first && !strcmp(first, c->cut);
    bool equates = ptx_starts(l->opcode, "setp.eq") || ptx_starts(l->opcode, "setp.ne");
    if (equates && ptx_is_number(second) && (reads_next || reads_cut)) {
        c->is_tested_cut |= reads_cut;
        return true;
    }
    if (!reads_next && strcmp(first, c->name) != 0 && strcmp(second, c->name) != 0) return false;
    bool adds = !strcmp(l->opcode, "add.s64");
    if (adds && ptx_is_number(second)) {
        c->wide_uses += *c->stepped != 0;
        memcpy(c->stepped, l->operands[0], sizeof c->stepped);
    } else if (adds || (ptx_starts(l->opcode, "setp.") && strstr(l->opcode, "64"))) {
        c->wide_uses++;
    } else if (!ptx_starts(l->opcode, "mov.")) {
        c->other_uses++;
        if (reads_next) memcpy(c->cut, l->operands[0], sizeof c->cut);
    }
    return false;
}

/* Follows a counter from the line that gives it its first value. */
static inline bool ptx_is_cut_and_leaves_midway(const char *start, const char *name)
{
    PtxCounter c = {name, "", "", 0, 0, false};
    char head[32] = "";
    bool is_entered_at_head = true, is_tested = false, leaves_midway = false;
    for (const char *line = ptx_next_line(start); ptx_is_in_function(line);
         line = ptx_next_line(line)) {
        PtxLine l = ptx_read(line);
        if (*line == '$' && !*head) sscanf(line, "%31[^:]", head);
        is_tested |= ptx_follow(&c, &l);
        if (!ptx_starts(l.opcode, "bra")) continue;
        is_entered_at_head &= *head != 0;
        leaves_midway |= is_tested && !(is_entered_at_head && !strcmp(l.operands[0], head));
        is_tested = false;
    }
    return leaves_midway && (c.is_tested_cut || (c.other_uses && !c.wide_uses));
}

/* Where a loop of known length is left in its middle, as after unrolling, the compiler moves the
 * counter's step before the exit. A copy of the counter in fewer bits is then off by one step.
 * That cannot be seen afterwards, so this says only that it may have happened. */
static inline bool ptx_may_miscount(const char *code)
{
    if (!ptx_is_ptx(code)) return false;
    for (const char *line = code; (line = strstr(line, "\n\tmov.u64")); line++) {
        PtxLine l = ptx_read(line + 1);
        if (ptx_is_number(l.operands[1]) && ptx_is_cut_and_leaves_midway(line + 1, l.operands[0]))
            return true;
    }
    return false;
}

#endif

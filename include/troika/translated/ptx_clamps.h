/* Keeps NVIDIA's assembler from miscompiling clamped integers.
 *
 * For sm_90 and later, CUDA 12.0 to 13.3 make one instruction of max(min(x, y), 0), or of
 * max(max(x, y), 0), and then fold more into it than is right: `== y` tests the wrong value. The
 * compiler before the assembler finds such clamps in code of any spelling, so they are parted in
 * its output, the PTX. The inner result goes through an XOR with a zero that the assembler cannot
 * see.
 *
 * troika uses this text, and translated programs get a copy, so it is C and C++ and stands alone.
 */
#ifndef TROIKA_PTX_CLAMPS_H
#define TROIKA_PTX_CLAMPS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a register may hold. */
enum { PTX_ZERO = 1, PTX_CHOICE = 2 /* a minimum, a maximum or a selection */ };

typedef struct PtxLine {
    char opcode[32], operands[3][32];
} PtxLine;

typedef struct PtxRegisters {
    unsigned char *holds; /* two entries for each number: %rN and %rsN */
    size_t count;
} PtxRegisters;

static inline const char *ptx_next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != 0);
}

static inline PtxLine ptx_read(const char *line)
{
    PtxLine read = {"", {"", "", ""}};
    char text[128] = "";
    size_t length = strcspn(line, "\n");
    memcpy(text, line, length < sizeof text ? length : sizeof text - 1);
    const char *opcode = text + strspn(text, " \t");
    if (*opcode == '@') opcode += strcspn(opcode, " \t");
    sscanf(opcode, "%31s %31[^,;], %31[^,;], %31[^,;]", read.opcode, read.operands[0],
           read.operands[1], read.operands[2]);
    return read;
}

static inline bool ptx_starts(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* NULL unless the operand is a register of 16 or 32 bits. */
static inline unsigned char *ptx_register(PtxRegisters registers, const char *operand)
{
    if (!ptx_starts(operand, "%r")) return NULL;
    bool is_short = operand[2] == 's';
    char *end;
    size_t index = 2 * strtoul(operand + 2 + is_short, &end, 10) + is_short;
    return !*end && index < registers.count ? &registers.holds[index] : NULL;
}

static inline int ptx_holds(PtxRegisters registers, const char *operand)
{
    const unsigned char *holds = ptx_register(registers, operand);
    return holds ? *holds : strcmp(operand, "0") == 0 ? PTX_ZERO : 0;
}

/* Notes what the registers of the function that starts here may hold, and returns its end. */
static inline const char *ptx_survey(PtxRegisters registers, const char *function)
{
    const char *line = function;
    memset(registers.holds, 0, registers.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (line = function; *line && *line != '}'; line = ptx_next_line(line)) {
            PtxLine l = ptx_read(line);
            unsigned char *result = ptx_register(registers, l.operands[0]);
            int holds = 0;
            if (ptx_starts(l.opcode, "mov.") || ptx_starts(l.opcode, "cvt."))
                holds = ptx_holds(registers, l.operands[1]);
            if (ptx_starts(l.opcode, "min.s") || ptx_starts(l.opcode, "max.s") ||
                ptx_starts(l.opcode, "selp."))
                holds = PTX_CHOICE;
            if (!result || !(holds & ~*result)) continue;
            *result |= (unsigned char)holds;
            changed = true;
        }
    }
    return ptx_next_line(line);
}

/* The register of a choice that this line bounds by zero, or NULL. The assembler also makes a
 * maximum of a comparison and a selection. */
static inline const char *ptx_clamped(PtxRegisters registers, const PtxLine *l)
{
    bool compares = ptx_starts(l->opcode, "setp.l") || ptx_starts(l->opcode, "setp.g");
    if (!(compares && strstr(l->opcode, ".s")) && !ptx_starts(l->opcode, "max.s")) return NULL;
    for (int side = 1; side <= 2; side++) {
        const char *bound = l->operands[3 - side];
        bool is_zero = ptx_holds(registers, bound) & PTX_ZERO ||
                       (compares && (strcmp(bound, "1") == 0 || strcmp(bound, "-1") == 0));
        if (is_zero && ptx_holds(registers, l->operands[side]) & PTX_CHOICE)
            return l->operands[side];
    }
    return NULL;
}

static inline int ptx_write_parted(FILE *out, PtxRegisters registers, const char *ptx)
{
    int parted = 0;
    for (const char *line = ptx, *surveyed = ptx; *line; line = ptx_next_line(line)) {
        if (line == surveyed) surveyed = ptx_survey(registers, line);
        PtxLine l = ptx_read(line);
        const char *inner = ptx_clamped(registers, &l);
        if (inner) {
            const char *bits = inner[2] == 's' ? "b16" : "b32";
            fprintf(out,
                    "\t{ .reg .%s zero; ld.const.%s zero, [troika_zero]; xor.%s %s, %s, zero; }\n",
                    bits, bits, bits, inner, inner);
            parted++;
        }
        fwrite(line, 1, (size_t)(ptx_next_line(line) - line), out);
        if (ptx_starts(line, ".address_size"))
            fputs(".visible .const .align 4 .b32 troika_zero;\n", out);
    }
    return parted;
}

/* Sets *parted to new text that the caller frees, or to NULL if the code holds no such clamp or is
 * not PTX. `code` must end in a NUL. Returns false if memory ran out. */
static inline bool ptx_part_clamps(const char *code, char **parted)
{
    *parted = NULL;
    if (!strstr(code, "\n.target sm_")) return true;
    PtxRegisters registers = {NULL, 2};
    for (const char *at = code; (at = strstr(at, "%r")); at++) {
        const char *count = at + 2 + (at[2] == 's'); /* as in `.reg .b32 %r<12>;` */
        size_t entries = *count == '<' ? 2 * strtoul(count + 1, NULL, 10) : 0;
        if (entries > registers.count) registers.count = entries;
    }
    size_t size_bytes;
    registers.holds = (unsigned char *)malloc(registers.count);
    FILE *out = registers.holds ? open_memstream(parted, &size_bytes) : NULL;
    int count = out ? ptx_write_parted(out, registers, code) : 0;
    bool ok = out && !(ferror(out) | fclose(out));
    free(registers.holds);
    if (!ok || !count) {
        free(*parted);
        *parted = NULL;
    }
    return ok;
}

#endif

/* Reads the PTX that NVIDIA's compiler writes, and finds what each register may hold.
 *
 * troika uses this text, and translated programs get a copy, so it is C and C++ and stands alone.
 */
#ifndef TROIKA_PTX_READER_H
#define TROIKA_PTX_READER_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a register may hold. A counter keeps the kinds of its first value, beside its own. */
enum {
    PTX_CONSTANT = 1,
    PTX_ZERO = 2,
    PTX_NEGATIVE = 4,
    PTX_VAST = 8,     /* an eighth of the type's range or more from zero */
    PTX_COUNTER = 16, /* a constant to which constants were added */
    PTX_CHOICE = 32,  /* a minimum, a maximum or a selection, in 32 bits or fewer */
};

typedef struct PtxLine {
    char opcode[32], operands[3][32];
} PtxLine;

typedef struct PtxRegisters {
    unsigned char *holds; /* three entries for each number: %rsN, %rN and %rdN */
    size_t count;
} PtxRegisters;

static inline const char *ptx_next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != 0);
}

static inline bool ptx_is_in_function(const char *line)
{
    return *line && *line != '}';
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

/* 0 unless the operand is an integer register. */
static inline int ptx_bits(const char *operand)
{
    if (!ptx_starts(operand, "%r")) return 0;
    return operand[2] == 's' ? 16 : operand[2] == 'd' ? 64 : 32;
}

static inline unsigned char *ptx_register(PtxRegisters registers, const char *operand)
{
    int bits = ptx_bits(operand);
    if (!bits) return NULL;
    char *end;
    size_t index = 3 * strtoul(operand + 2 + (bits != 32), &end, 10) + (size_t)bits / 32;
    return !*end && index < registers.count ? &registers.holds[index] : NULL;
}

static inline bool ptx_is_number(const char *operand)
{
    return *operand && !operand[strspn(operand, "-0123456789")];
}

/* `bits` is the width that a number has here. */
static inline int ptx_holds(PtxRegisters registers, const char *operand, int bits)
{
    const unsigned char *holds = ptx_register(registers, operand);
    if (holds) return *holds;
    if (!bits || !ptx_is_number(operand)) return 0;
    bool is_negative = *operand == '-';
    unsigned long long size = strtoull(operand + is_negative, NULL, 10);
    return PTX_CONSTANT | (size ? 0 : PTX_ZERO) | (is_negative ? PTX_NEGATIVE : 0) |
           (size >> (bits - 3) ? PTX_VAST : 0);
}

static inline int ptx_result(PtxRegisters registers, const PtxLine *l)
{
    int bits = ptx_bits(l->operands[0]), first = ptx_holds(registers, l->operands[1], bits);
    if (ptx_starts(l->opcode, "mov.") || ptx_starts(l->opcode, "cvt.")) return first;
    if (ptx_starts(l->opcode, "add.s") && first & PTX_CONSTANT && ptx_is_number(l->operands[2]))
        return PTX_COUNTER | (first & ~(PTX_ZERO | PTX_CHOICE)) |
               (ptx_holds(registers, l->operands[2], bits) & PTX_VAST);
    bool chooses = ptx_starts(l->opcode, "min.s") || ptx_starts(l->opcode, "max.s") ||
                   ptx_starts(l->opcode, "selp.");
    return chooses && bits < 64 ? PTX_CHOICE : 0;
}

/* Notes what the registers of the function that starts here may hold, and returns its end. */
static inline const char *ptx_survey(PtxRegisters registers, const char *function)
{
    const char *line = function;
    memset(registers.holds, 0, registers.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (line = function; ptx_is_in_function(line); line = ptx_next_line(line)) {
            PtxLine l = ptx_read(line);
            unsigned char *result = ptx_register(registers, l.operands[0]);
            int holds = ptx_result(registers, &l);
            if (!result || !(holds & ~*result)) continue;
            *result |= (unsigned char)holds;
            changed = true;
        }
    }
    return ptx_next_line(line);
}

/* Room for the registers of any function of the code, for the caller to free. `holds` is NULL if
 * memory ran out. */
static inline PtxRegisters ptx_registers_for(const char *code)
{
    PtxRegisters registers = {NULL, 3};
    for (const char *at = code; (at = strstr(at, "%r")); at++) {
        const char *count = at + 2 + (ptx_bits(at) != 32); /* as in `.reg .b32 %r<12>;` */
        size_t entries = *count == '<' ? 3 * strtoul(count + 1, NULL, 10) : 0;
        if (entries > registers.count) registers.count = entries;
    }
    registers.holds = (unsigned char *)malloc(registers.count);
    return registers;
}

/* `code` must end in a NUL. */
static inline bool ptx_is_ptx(const char *code)
{
    return strstr(code, "\n.target sm_") != NULL;
}

#endif

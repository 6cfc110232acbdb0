/* Searches machine code for instructions that read a counter or make a system call, from a table
 * for each processor. On x86 the same bytes also occur inside other instructions, about once in 20
 * KiB. So a match counts only if decoding from a known instruction boundary arrives at it. */
#include "base/loader/instructions.h"

#include "base/arena.h"

#include <stdbool.h>
#include <string.h>

#if defined __x86_64__

static const struct {
    const char *bytes, *description;
} clocks[] = {{"\x0f\x31", "has the instruction rdtsc"},
              {"\x0f\x01\xf9", "has the instruction rdtscp"},
              {"\x0f\x33", "has the instruction rdpmc"},
              {"\x0f\x01\xfd", "has the instruction rdpru"},
              {"\x0f\x05", "makes system calls of its own"}};

/* What follows each opcode (Intel's manual, volume 2, appendix A):
 *
 *   .  nothing             b  a byte             z  2 or 4 bytes       v  2, 4 or 8 bytes
 *   m  a ModRM operand     B  that and a byte    Z  that and 2 or 4    t  B or m; T  Z or m
 *   2, 3, 4, 8  so many bytes                    p  it is a prefix     e  an escape to another map
 */
static const char first_map[] = "mmmmbz..mmmmbz.emmmmbz..mmmmbz..mmmmbzp.mmmmbzp.mmmmbzp.mmmmbzp."
                                "pppppppppppppppp..................emppppzZbB....bbbbbbbbbbbbbbbb"
                                "BZBBmmmmmmmmmmmm................8888....bz......bbbbbbbbvvvvvvvv"
                                "BB2.eeBZ3.2..b..mmmm....mmmmmmmmbbbbbbbb44.b....p.pp..tT......mm";
static const char second_map[] = "mmmm.........m.Bmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm................"
                                 "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm"
                                 "4444444444444444mmmmmmmmmmmmmmmm...mBmmm...mBmmmmmmmmmmmmmBmmmmm"
                                 "mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

enum { LONGEST_INSTRUCTION = 15 };

/* Moves *at past an escape (0x0f, VEX or EVEX) and its opcode. Returns the opcode's letter, as in
 * the maps above. */
static char escaped_form(const uint8_t **at)
{
    const uint8_t *p = *at;
    int map = 1, skipped = 1;
    if (p[0] == 0x0f && (p[1] == 0x38 || p[1] == 0x3a)) map = p[1] == 0x38 ? 2 : 3, skipped = 2;
    if (p[0] == 0xc5) skipped = 2;
    if (p[0] == 0xc4) map = p[1] & 31, skipped = 3;
    if (p[0] == 0x62) map = p[1] & 7, skipped = 4;
    *at += skipped + 1;
    if (map == 1) return second_map[p[skipped]];
    return map == 3 ? 'B' : 'm';
}

static int modrm_bytes(const uint8_t *p)
{
    int mod = p[0] >> 6, has_index = mod != 3 && (p[0] & 7) == 4, base = p[has_index] & 7;
    return 1 + has_index + (mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0);
}

static const uint8_t *skip_prefixes(const uint8_t *p, const uint8_t *end)
{
    while (p < end && first_map[*p] == 'p') p++;
    return p;
}

/* The end of the instruction whose prefixes start at `start`, and whose opcode is at `p`. */
static const uint8_t *skip_instruction(const uint8_t *start, const uint8_t *p)
{
    bool is_wide = p > start && (p[-1] & 0xf8) == 0x48;
    int word_bytes = !is_wide && memchr(start, 0x66, (size_t)(p - start)) ? 2 : 4;
    char form = first_map[*p];
    if (form == 'e')
        form = escaped_form(&p);
    else
        p++;
    bool is_test = (*p & 0x30) == 0;
    if (strchr("mBZtT", form)) p += modrm_bytes(p);
    if (form == 'b' || form == 'B' || (form == 't' && is_test)) return p + 1;
    if (form == 'z' || form == 'Z' || (form == 'T' && is_test)) return p + word_bytes;
    if (form == 'v') return p + (is_wide ? 8 : word_bytes);
    return form >= '2' && form <= '8' ? p + (form - '0') : p;
}

static bool may_be_opcode(const uint8_t *match, const uint8_t *from, const uint8_t *end)
{
    if (!from) return true;
    while (from <= match) {
        const uint8_t *opcode = skip_prefixes(from, end);
        if (opcode == match || end - opcode < LONGEST_INSTRUCTION) return true;
        from = skip_instruction(from, opcode);
    }
    return false;
}

const char *instructions_find_clock(const uint8_t *code, const uint8_t *end,
                                    InstructionBefore *before, void *context)
{
    for (const uint8_t *p = code; (p = memchr(p, 0x0f, (size_t)(end - p))) && end - p > 1; p++) {
        for (int i = 0; i < COUNT_OF(clocks); i++) {
            if (p[1] != (uint8_t)clocks[i].bytes[1]) continue;
            size_t length = strlen(clocks[i].bytes);
            if (length <= (size_t)(end - p) && memcmp(p, clocks[i].bytes, length) == 0 &&
                may_be_opcode(p, before(context, p), end))
                return clocks[i].description;
        }
    }
    return NULL;
}

#elif defined __aarch64__

/* The encodings leave out the lowest five bits, which name a register. */
static const struct {
    uint32_t word;
    const char *description;
} clocks[] = {{0xd53be040, "reads the counter cntvct_el0"},
              {0xd53be020, "reads the counter cntpct_el0"},
              {0xd53be0c0, "reads the counter cntvctss_el0"},
              {0xd53be0a0, "reads the counter cntpctss_el0"},
              {0xd53b9d00, "reads the counter pmccntr_el0"}};

const char *instructions_find_clock(const uint8_t *code, const uint8_t *end,
                                    InstructionBefore *before, void *context)
{
    const uint32_t supervisor_call = 0xd4000001;
    for (uint32_t word; end - code >= (int)sizeof word; code += sizeof word) {
        memcpy(&word, code, sizeof word);
        if (word == supervisor_call) return "makes system calls of its own";
        for (int i = 0; i < COUNT_OF(clocks); i++)
            if ((word & ~31U) == clocks[i].word) return clocks[i].description;
    }
    return NULL;
}

#else

const char *instructions_find_clock(const uint8_t *code, const uint8_t *end,
                                    InstructionBefore *before, void *context)
{
    return "may read a cycle counter";
}

#endif

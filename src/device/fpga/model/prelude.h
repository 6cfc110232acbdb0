// The header that every C++ file of a Verilated design includes first. Verilator's own header,
// which it builds on, is precompiled once and kept in the cache.
#ifndef TROIKA_PRELUDE_H
#define TROIKA_PRELUDE_H

#include "verilated.h"

// Called from the Verilog of rtl/core when a core hands over output.
void troika_note_write(uint64_t address, uint32_t size_bytes);

// troika, not Verilator, chooses the registers' initial values. Each depends only on the seed and
// the register's name, so that a rebuild with waveforms starts in the same state as the plain
// build.
void troika_name_register(uint64_t name);
uint64_t troika_first_value(int bits);

template <typename Words> Words &troika_first_words(int bits, Words &words)
{
    for (int i = 0; 32 * i < bits; i++)
        words[i] = static_cast<uint32_t>(troika_first_value(bits - 32 * i));
    return words;
}

#define TROIKA_NAMED(scope, salt, value) (troika_name_register((scope) ^ (salt)), value)
#define VL_RAND_RESET_I(bits) static_cast<IData>(troika_first_value(bits))
#define VL_RAND_RESET_Q(bits) troika_first_value(bits)
#define VL_RAND_RESET_W(bits, words) troika_first_words(bits, words)
#define VL_SCOPED_RAND_RESET_I(bits, scope, salt) TROIKA_NAMED(scope, salt, VL_RAND_RESET_I(bits))
#define VL_SCOPED_RAND_RESET_Q(bits, scope, salt) TROIKA_NAMED(scope, salt, VL_RAND_RESET_Q(bits))
#define VL_SCOPED_RAND_RESET_W(bits, words, scope, salt) \
    TROIKA_NAMED(scope, salt, VL_RAND_RESET_W(bits, words))

#endif

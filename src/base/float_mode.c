/* Reads and writes the floating-point control registers. The section for each processor defines its
 * default state, and which bits of a state hold the mode, the rounding (a part of the mode) and the
 * raised exceptions. */
#include "base/float_mode.h"

#if defined __x86_64__

/* The low half of a state is MXCSR. The high half is the x87 control word, from which the C library
 * reads the rounding mode. */
static const FloatState default_state = 0x37f00001f80, mode_bits = 0xc000000e040,
                        rounding_bits = 0x6000, raised_bits = 0x3f;

FloatState float_state_read(void)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (FloatState)x87 << 32 | __builtin_ia32_stmxcsr();
}

static void change_state(FloatState from, FloatState to)
{
    enum { X87_MASKS = 0x3f };
    uint16_t x87 = (uint16_t)(to >> 32);
    /* Unmasking an exception that is already raised would trap. */
    if (from >> 32 & ~x87 & X87_MASKS) __asm__ volatile("fnclex");
    if (from >> 32 != x87) __asm__ volatile("fldcw %0" : : "m"(x87));
    __builtin_ia32_ldmxcsr((uint32_t)to);
}

#elif defined __aarch64__

/* The low half of a state is FPCR, and the high half is FPSR. */
static const FloatState default_state = 0, mode_bits = 0x1c80000, rounding_bits = 0xc00000,
                        raised_bits = 0xffffffff00000000;

FloatState float_state_read(void)
{
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status));
    return status << 32 | control;
}

static void change_state(FloatState from, FloatState to)
{
    if ((uint32_t)from != (uint32_t)to) __asm__ volatile("msr fpcr, %0" : : "r"(to & UINT32_MAX));
    __asm__ volatile("msr fpsr, %0" : : "r"(to >> 32));
}

#else

#include <fenv.h>

/* The low half of a state is the rounding mode, and the high half the raised exceptions. On these
 * other hosts, exceptions never trap. */
static const FloatState default_state = FE_TONEAREST, mode_bits = UINT32_MAX,
                        rounding_bits = UINT32_MAX, raised_bits = 0xffffffff00000000;

FloatState float_state_read(void)
{
    return (FloatState)fetestexcept(FE_ALL_EXCEPT) << 32 | (FloatState)fegetround();
}

static void change_state(FloatState from, FloatState to)
{
    feclearexcept((int)((from & ~to) >> 32));
    fesetround((int)(to & mode_bits));
}

#endif

void float_state_write(FloatState state)
{
    FloatState before = float_state_read();
    if (before != state) change_state(before, state);
}

FloatMode float_mode_of(FloatState state)
{
    return (state ^ default_state) & mode_bits;
}

bool float_mode_rounds_to_nearest(FloatMode mode)
{
    return !(mode & rounding_bits);
}

FloatState float_mode_enter(FloatMode mode)
{
    FloatState before = float_state_read(), state = (default_state ^ mode) | (before & raised_bits);
    if (before != state) change_state(before, state);
    return before;
}

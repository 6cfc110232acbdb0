/* The arithmetic units of rtl/arith, and which of them computes an IR node.
 *
 * Every unit has the ports clk, en, a, b (if it takes two operands) and y. It takes operands at
 * each rising edge at which en is high, and after `latency` such edges y holds their result, from
 * a register. Nothing moves while en is low. A unit needs no reset and accepts any operands, zero
 * divisors included, so it may run on the bubbles of a pipeline. */
#ifndef TROIKA_HLS_OPERATORS_H
#define TROIKA_HLS_OPERATORS_H

#include "base/text.h"
#include "ir/ir.h"

typedef struct HlsOperator {
    const char *module; /* rtl_add_needed finds its Verilog */

    /* Such as ".E(8), .F(23)"; units with equal modules and parameters are interchangeable. */
    char parameters[128];

    int latency;         /* at least 1 */
    int multipliers;     /* how many of the board's multipliers it uses */
    int operand_count;   /* the operands are the node's kids, in order */
    int operand_bits[2]; /* a bool is one bit */
    int result_bits;
} HlsOperator;

/* The unit for one lane of `node`. False if there is none: for what is cheap enough to be written
 * in place (integer sums, shifts, comparisons and casts; negating a float or casting it to bool),
 * for long double, and for most of libm. */
bool hls_operator_for(const IrNode *node, HlsOperator *out);

/* Units for integers whose range is known to be narrower than their type. All widths are from 1 to
 * 64. A multiplier gives the low `result_bits` of the product of its extended operands. */
HlsOperator hls_multiplier(bool is_signed, int a_bits, int b_bits, int result_bits);
HlsOperator hls_divider(IrOp div_or_rem, bool is_signed, int bits);

/* Verilog expressions of exactly the unit's widths. The clock is always `clk`. */
typedef struct HlsOperatorPorts {
    const char *enable;
    const char *operands[2];
    const char *result; /* a wire that the caller has declared */
} HlsOperatorPorts;

void hls_operator_print(Text *out, const HlsOperator *op, const char *instance_name,
                        const HlsOperatorPorts *ports);

#endif

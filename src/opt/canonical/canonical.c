/* Runs the canonicalising passes to a fixed point, because each can enable the others. */
#include "opt/canonical/canonical.h"

static void run_to_fixed_point(IrBuilder *b, IrNode *body)
{
    bool changed = true;
    while (changed) {
        opt_tidy(b, body);
        opt_structure_exits(b, body);
        opt_localise(b, body);
        opt_tidy(b, body);
        changed = opt_scalarise(b, body) || opt_raise_loops(b, body);
    }
}

/* The bounds are clamped only once. The simplifier can prove a clamp unnecessary where the range
 * analysis cannot, so repeating this could add and remove the same clamp for ever. */
void opt_canonicalise(IrBuilder *b, IrNode *body)
{
    run_to_fixed_point(b, body);
    if (opt_moderate_bounds(b, body)) run_to_fixed_point(b, body);
}

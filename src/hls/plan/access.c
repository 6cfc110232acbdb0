/* Lowers loads and stores. An access that does not stream uses a port of its memory, one word at a
 * time. Two such accesses get a scheduling constraint wherever they might touch the same bytes. */
#include "hls/plan/lower.h"

#include "ir/tree.h"

/* An address in one of the memories that a pointer may reach. `when` says that it reaches this
 * one. */
typedef struct Target {
    HwMemory *memory;
    HwType type; /* of its addresses */
    HwNode *address;
    int64_t offset_bytes;
    HwNode *when;
    const HwSite *site;
} Target;

HwNode *hw_lower_poly(HwLowering *l, HwType type, Poly p)
{
    HwGraph *g = &l->g;
    bool was_addressing = g->is_addressing;
    g->is_addressing = true;
    HwNode *sums[2] = {hw_wrap(g, type, hw_const(g, p.constant)), hw_const(g, 0)};
    LIST_FOR (term, p.terms) {
        HwNode *product = hw_lower_scalar(l, term->factors[0]);
        for (int i = 1; i < term->degree; i++)
            product = hw_multiply(g, HW_I64, product, hw_lower_scalar(l, term->factors[i]));
        product = hw_multiply(g, type, product, hw_const(g, term->coefficient));

        /* Loop-invariant terms are summed separately, so that their sum moves to the setup
         * block. */
        HwNode **sum = &sums[product->step == g->step];
        *sum = hw_add(g, type, *sum, product);
    }
    g->is_addressing = was_addressing;
    return hw_add(g, type, sums[0], sums[1]);
}

static HwType offset_type(HwType address)
{
    return address.bits == 64 ? HW_I64 : address;
}

HwNode *hw_site_stride(HwLowering *l, const HwSite *site, Poly stride)
{
    HwPosition saved = hw_enter_setup(l, site->loop);
    HwNode *node = hw_lower_poly(l, HW_I64, stride);
    hw_leave_setup(l, saved);
    return node;
}

HwNode *hw_site_start(HwLowering *l, HwType type, const HwSite *site, Poly origin)
{
    HwGraph *g = &l->g;
    HwPosition saved = hw_enter_setup(l, site->loop);
    bool was_addressing = g->is_addressing;
    g->is_addressing = true;
    HwNode *offset = hw_lower_poly(l, offset_type(type), origin);
    for (int d = 0; d <= site->loop; d++) {
        const IrNode *loop = l->nest->loops[d];
        if (loop->op != IR_FOR || ir_kid(loop, 0)->op == IR_CONST) continue;
        HwNode *stride = hw_lower_poly(l, HW_I64, site->address.strides[d]);
        offset = hw_add(g, offset_type(type), offset,
                        hw_multiply(g, offset_type(type), l->loops[d].first, stride));
    }
    HwNode *start =
        hw_add(g, type, hw_wrap(g, type, hw_lower_scalar(l, site->address.base)), offset);
    g->is_addressing = was_addressing;
    hw_leave_setup(l, saved);
    return start;
}

HwNode *hw_site_progress(HwLowering *l, HwType type, const HwSite *site)
{
    HwNode *sum = hw_const(&l->g, 0);
    for (int i = 0; i < l->pipeline->levels.count; i++) {
        const HwLevel *level = &l->pipeline->levels.at[i];
        Poly stride = poly_scale(l->g.arena, site->address.strides[level->loop], level->step);
        HwNode *moved = hw_level_times(l, offset_type(type), i, hw_site_stride(l, site, stride));
        sum = hw_add(&l->g, offset_type(type), sum, moved);
    }
    return sum;
}

Poly hw_lane_origin(HwLowering *l, const HwSite *site)
{
    Poly origin = site->address.origin;
    for (int d = 0; d <= site->loop; d++)
        if (l->lane[d]) origin = poly_add(l->g.arena, origin, l->lane[d], site->address.strides[d]);
    return origin;
}

/* Keeps the constant part of the address separate. Accesses that differ only in that part can then
 * be seen not to overlap. */
static void find_address(HwLowering *l, const IrNode *pointer, Target *t)
{
    HwGraph *g = &l->g;
    if (t->site && t->site->address.is_affine) {
        Poly origin = hw_lane_origin(l, t->site);
        t->offset_bytes = origin.constant;
        origin.constant = 0;
        t->address = hw_add(g, t->type, hw_site_start(l, t->type, t->site, origin),
                            hw_site_progress(l, t->type, t->site));
        return;
    }
    Address address = poly_address(g->arena, pointer);
    if (address.offset.too_big) address = (Address){pointer};
    t->offset_bytes = address.offset.constant;
    address.offset.constant = 0;
    HwNode *base = hw_wrap(g, t->type, hw_lower_scalar(l, address.base));
    t->address = hw_add(g, t->type, base, hw_lower_poly(l, offset_type(t->type), address.offset));
}

/* Fills in the one or two memories that the access may reach, and returns how many there are. */
static int find_targets(HwLowering *l, const IrNode *access, const HwSite *site, Target *targets)
{
    HwGraph *g = &l->g;
    HwReach reach = site ? site->reach : hw_reach(l->kernel->pointers, ir_kid(access, 0));
    Target *t = targets;
    *t = (Target){reach.off_chip ? reach.off_chip : reach.on_chip, HW_U64, .site = site};
    if (!reach.on_chip)
        t->type = g->machine->address;
    else if (!reach.off_chip)
        t->type.bits = hw_bits_for(reach.on_chip->size_bytes | 7);
    find_address(l, ir_kid(access, 0), t);
    t->when = hw_predicate(l);
    if (!reach.off_chip || !reach.on_chip) return 1;

    HwNode *whole = hw_add(g, HW_U64, t->address, hw_const(g, t->offset_bytes));
    HwNode *is_on_chip = hw_slice(g, HW_BIT, whole, HW_ON_CHIP_BIT);
    targets[1] = *t;
    targets[1].memory = reach.on_chip;
    targets[1].type.bits = hw_bits_for(reach.on_chip->size_bytes | 7);
    targets[1].when = hw_and(g, t->when, is_on_chip);
    t->when = hw_and(g, t->when, hw_not(g, is_on_chip));
    return 2;
}

/* The fewest cycles from one access to a later one that may touch the same bytes. A block RAM can
 * be written in the cycle in which it is read, and a store takes two cycles to show in a cache. */
static int cycles_between(const HwAccess *first, const HwAccess *second)
{
    bool is_on_chip = first->node->memory->is_on_chip;
    if (first->node->op == HW_LOAD) return !is_on_chip;
    return second->node->op == HW_LOAD && !is_on_chip ? 2 : 1;
}

static bool may_conflict(const HwAccess *a, const HwAccess *b)
{
    return a->node->step == b->node->step && a->node->memory == b->node->memory &&
           (a->node->op == HW_STORE || b->node->op == HW_STORE);
}

/* Whether the two may touch the same bytes within one iteration of the pipeline. With several
 * lanes, that iteration holds several of the source's. */
static bool may_overlap(const HwLowering *l, const HwAccess *a, const HwAccess *b)
{
    if (a->address == b->address)
        return a->offset_bytes < b->offset_bytes + b->size_bytes &&
               b->offset_bytes < a->offset_bytes + a->size_bytes;
    if (!a->site || !b->site) return true;
    HwDependence dependence = hw_dependence(l->nest, a->site, b->site);
    return dependence.in_same_iteration || (dependence.distance && l->pipeline->lanes > 1);
}

static void record(HwLowering *l, HwAccess access)
{
    LIST_FOR (earlier, l->accesses)
        if (may_conflict(earlier, &access) && may_overlap(l, earlier, &access))
            hw_order(&l->g, earlier->node, access.node, cycles_between(earlier, &access), 0);
    LIST_PUSH(l->g.arena, l->accesses, access);
}

void hw_order_iterations(HwLowering *l)
{
    bool is_plain = l->pipeline->lanes == 1 && l->pipeline->interleave == 1;
    LIST_FOR (a, l->accesses)
        LIST_FOR (b, l->accesses) {
            if (a == b || !may_conflict(a, b) || a->node->step != l->pipeline) continue;
            int64_t distance = hw_dependence(l->nest, a->site, b->site).distance;
            if (!distance) continue;
            if (!is_plain) distance = l->nest->threaded ? l->pipeline->interleave : 1;
            hw_order(&l->g, a->node, b->node, cycles_between(a, b), (int)distance);
        }
}

/* The value that an earlier access in this iteration read from or wrote to the same place, or
 * NULL. */
static HwNode *forwarded_value(HwLowering *l, const HwMemory *memory, const HwAccess *load)
{
    for (int i = l->accesses.count; i-- > 0;) {
        const HwAccess *earlier = &l->accesses.at[i];
        if (earlier->node->step != l->g.step || earlier->node->memory != memory) continue;
        if (earlier->address == load->address && earlier->offset_bytes == load->offset_bytes &&
            earlier->size_bytes == load->size_bytes && hw_implies(load->when, earlier->when, true))
            return earlier->value;
        if (earlier->node->op == HW_STORE && may_overlap(l, earlier, load)) return NULL;
    }
    return NULL;
}

/* Returns the address of the word that holds the access, and in *byte the offset within that
 * word. */
static HwNode *word_address(HwGraph *g, const Target *t, const HwAccess *access, HwNode **byte)
{
    HwNode *address = hw_add(g, t->type, access->address, hw_const(g, access->offset_bytes));
    int word_bytes = t->memory->word_bytes;
    *byte = hw_bitwise(g, HW_AND, address, hw_const(g, word_bytes - access->size_bytes));
    if (t->memory->is_on_chip) return hw_slice(g, t->type, address, hw_log2(word_bytes));
    return hw_scale(g, HW_U64, hw_slice(g, HW_U64, address, hw_log2(word_bytes)),
                    hw_log2(word_bytes));
}

static HwNode *load_word(HwLowering *l, const Target *t, HwAccess access)
{
    HwGraph *g = &l->g;
    HwMemory *memory = t->memory;
    HwNode *known = forwarded_value(l, memory, &access), *byte;
    if (known) return known;
    HwNode *address = word_address(g, t, &access, &byte);
    HwType word = {8 * memory->word_bytes};
    if (memory->is_on_chip && !memory->is_written) access.when = hw_const(g, 1);
    HwNode *enable = memory->is_on_chip ? hw_const(g, 1) : access.when;
    access.node = hw_effect(g, (HwNode){HW_LOAD, word, .in = HW_INPUTS(enable, address),
                                        .memory = memory, .resource = &memory->read_ports});
    access.node->name = memory->name;
    if (memory->argument) memory->bounds = hw_registers_of(l->kernel, memory->argument);
    access.value = hw_shift(g, HW_SHR, word, access.node, hw_scale(g, HW_U64, byte, 3));
    record(l, access);
    return access.value;
}

/* Hoists a load into the setup block if it is unconditional, its address is invariant, and the nest
 * does not write its memory. */
static HwNode *load_from(HwLowering *l, const Target *t, HwAccess access)
{
    const HwSite *site = t->site;
    bool is_invariant = site && !site->is_conditional && t->address->step != l->pipeline &&
                        !hw_nest_writes(l->nest, t->memory) &&
                        !(site->reach.on_chip && site->reach.off_chip);
    if (!is_invariant) return load_word(l, t, access);
    HwPosition saved = hw_enter_setup(l, site->loop);
    access.when = l->when;
    access.site = NULL;
    HwNode *value = load_word(l, t, access);
    hw_leave_setup(l, saved);
    return value;
}

static void store_to(HwLowering *l, const Target *t, HwAccess access)
{
    HwGraph *g = &l->g;
    HwMemory *memory = t->memory;
    if (hw_is(access.when, 0)) return;
    HwNode *byte, *address = word_address(g, t, &access, &byte);
    HwNode *word = hw_wrap(g, (HwType){8 * access.size_bytes}, access.value);
    for (int size = access.size_bytes; size < memory->word_bytes; size *= 2)
        word = hw_bitwise(g, HW_OR, word, hw_scale(g, HW_U64, word, 8 * size));
    HwNode *grains = hw_const(g, (1 << access.size_bytes / memory->grain_bytes) - 1);
    HwNode *mask = hw_shift(g, HW_SHL, (HwType){8}, grains,
                            hw_slice(g, HW_U64, byte, hw_log2(memory->grain_bytes)));
    mask = hw_select(g, access.when, mask, hw_const(g, 0));
    HwResource *port = memory->is_on_chip ? &memory->write_port : &memory->read_ports;
    access.node = hw_effect(g, (HwNode){HW_STORE, .in = HW_INPUTS(mask, address, word),
                                        .memory = memory, .resource = port});
    record(l, access);
}

/* Lowers a store of `stored`, or a load if that is NULL. */
static HwNode **lower_access(HwLowering *l, const IrNode *node, HwNode **stored)
{
    HwGraph *g = &l->g;
    IrType type = ir_accessed_type(node);
    int size_bytes = ir_scalars[type.scalar].size_bytes, mask_kid = node->op == IR_LOAD ? 1 : 2;
    const HwSite *site = g->step == l->pipeline ? hw_site_of(l->nest, node) : NULL;
    const HwElement *element = site ? l->elements[site - l->nest->sites.at] : NULL;
    if (element) element += hw_lane_number(l, site->loop);
    HwNode **mask = node->kids.count > mask_kid ? hw_lower_value(l, ir_kid(node, mask_kid)) : NULL;
    Target targets[2];
    int target_count = element ? 0 : find_targets(l, node, site, targets);

    HwNode **value = NEW_ARRAY(g->arena, HwNode *, type.lanes);
    for (int i = 0; i < type.lanes; i++) {
        HwNode *is_wanted = mask ? mask[i] : hw_const(g, 1);
        if (element && stored)
            hw_stream_write(l, element, i * size_bytes, size_bytes,
                            hw_and(g, hw_predicate(l), is_wanted), stored[i]);
        else if (element)
            value[i] = hw_stream_read(l, element, i * size_bytes, hw_type_of(type));
        for (const Target *t = targets; t < targets + target_count; t++) {
            HwAccess access = {.when = hw_and(g, t->when, is_wanted),
                               .value = stored ? stored[i] : NULL,
                               .site = site,
                               .address = t->address,
                               .offset_bytes = t->offset_bytes + (int64_t)i * size_bytes,
                               .size_bytes = size_bytes};
            if (stored) {
                store_to(l, t, access);
                continue;
            }
            HwNode *loaded = hw_wrap(g, hw_type_of(type), load_from(l, t, access));
            value[i] = value[i] ? hw_select(g, t->when, loaded, value[i]) : loaded;
        }
        if (!stored) value[i] = hw_select(g, is_wanted, value[i], hw_const(g, 0));
    }
    return value;
}

HwNode **hw_lower_load(HwLowering *l, const IrNode *load_or_atomic)
{
    return lower_access(l, load_or_atomic, NULL);
}

void hw_lower_store(HwLowering *l, const IrNode *store_or_atomic, HwNode **value)
{
    lower_access(l, store_or_atomic, value);
}

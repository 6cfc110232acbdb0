/* Decides whether sweeps can be fused, and divides them into phases.
 *
 * Groups run in any order. So the fused kernel must not read an element from memory outside its own
 * tile if it also stores to that element. An element outside a sweep's box keeps the value that it
 * has in memory, and a group may read it from there. For that to be safe, all members that write
 * one array must have the same box. */
#include "opt/across/fusion.h"

#include "ir/tree.h"

#include <string.h>

enum { MOST_PARAMS = 100 };

static const Use *use_of(const Fusion *f, int member, Field field)
{
    return &f->members[member]->uses[field.param];
}

static bool same_array(const Fusion *f, const Value *v, int member, Field field)
{
    Field own = v->field;
    own.param = field.param;
    return use_of(f, v->member, v->field)->buffer == use_of(f, member, field)->buffer &&
           field_same(own, field);
}

Value *fusion_value(const Fusion *f, int member, Field field, int before_member)
{
    for (int i = f->values.count - 1; i >= 0; i--)
        if (f->values.at[i].member < before_member &&
            same_array(f, &f->values.at[i], member, field))
            return &f->values.at[i];
    return NULL;
}

static Box box_of(const Fusion *f, int member)
{
    Box box;
    sweep_box_in(f->members[member]->sweep, &f->space, &box);
    return box;
}

static bool same_box(Box a, Box b)
{
    return box_within(&a, &b) && box_within(&b, &a);
}

/* The fused kernel takes the layout of the member with the most dimensions. */
static const char *find_space(Fusion *f)
{
    const IrFloatRules rules = f->members[0]->sweep->module->float_rules;
    int params = 0;
    for (int m = 0; m < f->count; m++) {
        const Sweep *s = f->members[m]->sweep;
        if (s->space.rank > f->space.rank) f->space = s->space;
        if (memcmp(&s->module->float_rules, &rules, sizeof rules) != 0)
            return "they were built with different flags for floating point";
        LIST_FOR (param, s->module->funcs.at[0]->params) params += ir_mentions(s->body, *param);
    }
    for (int m = 0; m < f->count; m++) {
        Box box;
        if (!sweep_box_in(f->members[m]->sweep, &f->space, &box))
            return "their arrays have rows of different lengths";
        f->box = m ? box_hull(&f->box, &box) : box;
    }
    return params > MOST_PARAMS && f->count > 1 ? "together they have too many arguments" : NULL;
}

static const char *find_values(Arena *arena, Fusion *f)
{
    for (int m = 0; m < f->count; m++) {
        Box box = box_of(f, m);
        LIST_FOR (store, f->members[m]->sweep->stores) {
            Field field = store->field;
            if (box_bytes(&box, &f->space, field).most >= use_of(f, m, field)->room_bytes)
                return "one stores beyond its buffer";
            const Value *earlier = fusion_value(f, m, field, m + 1);
            if (earlier && !same_box(box_of(f, earlier->member), box))
                return "they write different parts of one array";
            if (!earlier || earlier->member != m)
                LIST_PUSH(arena, f->values, {m, field, .reach = box, .slot = -1});
        }
    }
    return NULL;
}

/* A temporary is a result that a member reads, and that nothing reads after the fused kernel. It
 * need not be stored to memory, and nor need a result that a later member overwrites. */
static void find_temporaries(Fusion *f)
{
    for (int m = 1; m < f->count; m++) {
        LIST_FOR (t, f->members[m]->sweep->loads) {
            Value *v = fusion_value(f, m, t->field, m);
            if (v) v->is_read = true;
        }
    }
    LIST_FOR (v, f->values)
        v->is_stored = fusion_value(f, v->member, v->field, f->count) == v &&
                       (!v->is_read || window_is_read_after(f->window, f->members[f->count - 1],
                                                            f->members[v->member], v->field));
}

/* If any member writes a buffer, all accesses to it must agree on the array's start and element
 * size. */
static const char *obstacle_in_touch(const Fusion *f, int member, const Touch *t)
{
    const Use *use = use_of(f, member, t->field);
    bool is_flattened = f->members[member]->sweep->space.rank != f->space.rank;
    LIST_FOR (v, f->values) {
        const Use *written = use_of(f, v->member, v->field);
        if (written->buffer != use->buffer) continue;
        if (!t->is_near || (is_flattened && !box_is_origin(&t->distance)))
            return "one reads what another writes, and not just near the element at hand";
        Field a = v->field, b = t->field;
        bool are_apart = a.offset_bytes + ir_size_bytes(a.type) <= b.offset_bytes ||
                         b.offset_bytes + ir_size_bytes(b.type) <= a.offset_bytes;
        if (written->offset_bytes != use->offset_bytes || a.element_bytes != b.element_bytes ||
            (!are_apart && !same_array(f, v, member, b)))
            return "they reach one buffer through different pointers or types";
        if (!are_apart && v->member == member && !box_is_origin(&t->distance))
            return "one reads neighbours in an array that it writes";
    }
    return NULL;
}

static const char *obstacle_in_touches(const Fusion *f)
{
    const char *why = NULL;
    for (int m = 0; m < f->count; m++) {
        LIST_FOR (t, f->members[m]->sweep->loads) why = why ? why : obstacle_in_touch(f, m, t);
        LIST_FOR (t, f->members[m]->sweep->stores) why = why ? why : obstacle_in_touch(f, m, t);
    }
    return why;
}

static void find_phases(Arena *arena, Fusion *f)
{
    for (int m = 0; m < f->count; m++) {
        const Phase *phase = m ? &f->phases.at[f->phases.count - 1] : NULL;
        bool joins = phase && same_box(phase->box, box_of(f, m));
        LIST_FOR (t, f->members[m]->sweep->loads) {
            const Value *v = fusion_value(f, m, t->field, m);
            if (joins && v && v->member >= phase->first_member && !box_is_origin(&t->distance))
                joins = false;
        }
        if (!joins) LIST_PUSH(arena, f->phases, {m, .box = box_of(f, m)});
        f->phases.at[f->phase_of[m] = f->phases.count - 1].end_member = m + 1;
    }
}

/* Works backwards, since a phase must compute whatever the later phases read for their own
 * halos. */
static const char *find_halos(Fusion *f)
{
    for (int m = f->count - 1; m >= 0; m--) {
        int phase = f->phase_of[m];
        bool is_flattened = f->members[m]->sweep->space.rank != f->space.rank;
        LIST_FOR (t, f->members[m]->sweep->loads) {
            const Value *last = fusion_value(f, m, t->field, f->count);
            if (!last) continue;
            Box needed = box_add(&f->phases.at[phase].halo, &t->distance);
            Value *v = fusion_value(f, m, t->field, m);
            if (!v && last->is_stored && !box_is_origin(&needed))
                return "a tile would overwrite what its neighbours still have to read";
            if (!v || f->phase_of[v->member] == phase) continue;
            Phase *producer = &f->phases.at[f->phase_of[v->member]];
            producer->halo = box_hull(&producer->halo, &needed);
            v->reach = box_hull(&v->reach, is_flattened ? &f->phases.at[phase].box : &t->reach);
            v->last_phase = (int)max64(v->last_phase, phase);
        }
    }
    return NULL;
}

static bool is_slot_free(const Fusion *f, int slot, int phase)
{
    LIST_FOR (v, f->values)
        if (v->slot == slot && v->last_phase >= phase) return false;
    return true;
}

/* Gives each value that a later phase reads a local array, and reuses arrays whose values are dead.
 * A value with a halo goes to memory from its array during the next phase, so it lives that
 * long. */
static void assign_slots(Arena *arena, Fusion *f)
{
    LIST_FOR (v, f->values) {
        int phase = f->phase_of[v->member], slot = 0;
        if (v->is_stored && !box_is_origin(&f->phases.at[phase].halo))
            v->last_phase = (int)max64(v->last_phase, phase + 1);
        if (v->last_phase <= phase) continue;
        while (slot < f->slots.count &&
               !(ir_same_type(f->slots.at[slot], v->field.type) && is_slot_free(f, slot, phase)))
            slot++;
        if (slot == f->slots.count) LIST_PUSH(arena, f->slots, v->field.type);
        v->slot = slot;
    }
}

const char *fusion_analyse(Arena *arena, Fusion *f)
{
    const char *why = find_space(f);
    if (!why) why = find_values(arena, f);
    if (!why) why = obstacle_in_touches(f);
    if (why) return why;
    find_temporaries(f);
    find_phases(arena, f);
    why = fusion_hides_work(f);
    if (!why) why = find_halos(f);
    if (!why) assign_slots(arena, f);
    return why;
}

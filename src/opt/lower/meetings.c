/* The group's side of the protocol is written in the IR's text form, and copied to where it runs.
 *
 * A round in which nobody moves would be a deadlock, as when a mask names lanes that have gone on
 * to a barrier of the whole group. In the next one, sub-groups meet with whoever is there. */
#include "opt/lower/meetings.h"

#include "ir/text.h"

#include <string.h>

/* What an item has asked for. A positive request has the lanes that it waits for in its low half,
 * and above them what others must have asked for too. */
enum { RUNNING = 0, FINISHED = -1, ANSWERED = -2, WHOLE_GROUP = -3 };

// clang-format off
static const char protocol[] =
    "troika-ir 1\n"
    "func start(count: i64, asked: ptr<i64>, moved: ptr<u8>, stuck: ptr<u8>, RUNNING: i64) {\n"
    "    stuck[] = 0\n"
    "    item for t in 0 .. count { asked[t] = RUNNING; moved[t] = 0 }\n"
    "}\n"

    "func answer_group(count: i64, asked: ptr<i64>, FINISHED: i64, ANSWERED: i64, WHOLE_GROUP: i64) {\n"
    "    var missing: i32 = 0\n"
    "    for t in 0 .. count { missing = missing + i32((asked[t] != WHOLE_GROUP) & (asked[t] != FINISHED)) }\n"
    "    item for t in 0 .. count {\n"
    "        if missing == 0 && asked[t] == WHOLE_GROUP { asked[t] = ANSWERED }\n"
    "    }\n"
    "}\n"

    /* Those who wait for whoever comes the same way let lanes catch up that were just answered. */
    "func answer_subgroups(count: i64, notes: ptr<i32>, asked: ptr<i64>, given: ptr<u32>, wanted: ptr<u32>,\n"
    "        answers: ptr<u32>, stuck: ptr<u8>, parked: i32, exchange_is: i64, FINISHED: i64, ANSWERED: i64,\n"
    "        VOTE: i64, MATCH: i64, SHUFFLE: i64) {\n"
    "    item for subgroup in 0 .. (count + 31) / 32 {\n"
    "        let first = subgroup * 32\n"
    "        let lanes = min(count - first, 32)\n"
    "        var here: u32 = 0\n"
    "        var alive: u32 = 0\n"
    "        var behind: u32 = 0\n"
    "        for l in 0 .. lanes {\n"
    "            let note = notes[first + l]\n"
    "            here = here | u32(((note == 0) | (note == parked)) & (asked[first + l] > 0)) << u32(l)\n"
    "            alive = alive | u32(asked[first + l] != FINISHED) << u32(l)\n"
    "            behind = behind | u32(asked[first + l] == ANSWERED) << u32(l)\n"
    "        }\n"
    "        var unheard: u32 = here\n"
    "        block heard { loop {\n"
    "            if unheard == 0 { exit heard }\n"
    "            let request = asked[first + i64(ctz(unheard))]\n"
    "            var alike: u32 = 0\n"
    "            for l in 0 .. lanes { alike = alike | u32(asked[first + l] == request) << u32(l) }\n"
    "            unheard = unheard & ~alike\n"
    "            let missing = select(u32(request) == 0, behind, u32(request) & alive & ~alike)\n"
    "            if missing == 0 || stuck[] != 0 {\n"
    "                var ayes: u32 = 0\n"
    "                for l in 0 .. select(exchange_is == VOTE, lanes, 0) {\n"
    "                    if (alike >> u32(l) & 1) != 0 { ayes = ayes | given[first + l] << u32(l) }\n"
    "                }\n"
    "                for l in 0 .. lanes { if (alike >> u32(l) & 1) != 0 {\n"
    "                    var answer: u32 = ayes & select(u32(request) == 0, alike, u32(request))\n"
    "                    for k in 0 .. select(exchange_is == MATCH, lanes, 0) {\n"
    "                        if (alike >> u32(k) & 1) != 0 {\n"
    "                            answer = answer | u32(given[first + k] == given[first + l]) << u32(k)\n"
    "                        }\n"
    "                    }\n"
    "                    if exchange_is == SHUFFLE {\n"
    "                        let source = wanted[first + l] & 31\n"
    "                        if ((alike | here) >> source & 1) != 0 { answer = given[first + i64(source)] }\n"
    "                    }\n"
    "                    answers[first + l] = answer\n"
    "                    asked[first + l] = ANSWERED\n"
    "                } }\n"
    "            }\n"
    "        } }\n"
    "    }\n"
    "}\n"

    "func park_or_go_on(count: i64, notes: ptr<i32>, asked: ptr<i64>, moved: ptr<u8>, parked: i32,\n"
    "        RUNNING: i64, ANSWERED: i64) {\n"
    "    item for t in 0 .. count {\n"
    "        if notes[t] == 0 || notes[t] == parked {\n"
    "            notes[t] = select(asked[t] == ANSWERED, 0, parked)\n"
    "            if asked[t] == ANSWERED { asked[t] = RUNNING; moved[t] = 1 }\n"
    "        }\n"
    "    }\n"
    "}\n"

    "func end_round(count: i64, notes: ptr<i32>, asked: ptr<i64>, moved: ptr<u8>, stuck: ptr<u8>,\n"
    "        busy: ptr<u8>, FINISHED: i64) {\n"
    "    stuck[] = 1\n"
    "    busy[] = 0\n"
    "    for t in 0 .. count {\n"
    "        if notes[t] == 0 || moved[t] != 0 { stuck[] = 0 }\n"
    "        if notes[t] == 0 { notes[t] = i32(FINISHED); asked[t] = FINISHED }\n"
    "        if asked[t] != FINISHED { busy[] = 1 }\n"
    "        moved[t] = 0\n"
    "    }\n"
    "}\n";
// clang-format on

/* What the protocol's parameters of one name stand for. */
typedef struct Meaning {
    const char *name;
    IrNode *value;
} Meaning;

struct Meetings {
    Opt *o;
    const IrModule *protocol;
    IrNode *items, *arrays;
    LIST(Meaning) meanings; /* a later one hides an earlier one */
    IrNodes barriers;
};

static void define(Meetings *m, const char *name, IrNode *value)
{
    LIST_PUSH(m->o->arena, m->meanings, {name, value});
}

static void define_array(Meetings *m, const char *name, IrScalar element, int64_t count)
{
    IrBuilder *b = m->o->b;
    IrVar *array = ir_array_var_new(b, name, ir_type(element), 64);
    ir_append(b, m->arrays, ir_statement(b, IR_ARRAY, array, ir_i64(b, count)));
    define(m, name, ir_use(b, array));
}

static IrNode *meaning_of(const Meetings *m, const char *name)
{
    int i = m->meanings.count - 1;
    while (strcmp(m->meanings.at[i].name, name) != 0) i--;
    return ir_clone(m->o->b, m->meanings.at[i].value);
}

static IrNode *own_element(const Meetings *m, const char *name)
{
    IrNode *array = meaning_of(m, name);
    return ir_index(m->o->b, array, ir_use(m->o->b, m->items->var),
                    ir_size_bytes(array->var->element));
}

static void move_to(IrNode *tree, Place place)
{
    tree->place = place;
    LIST_FOR (kid, tree->kids) move_to(*kid, place);
}

static IrNode *protocol_step(const Meetings *m, const char *name)
{
    IrBuilder *b = m->o->b;
    IrFunc **step = m->protocol->funcs.at;
    while (strcmp((*step)->name, name) != 0) step++;
    IrNode *body = ir_clone(b, (*step)->body);
    LIST_FOR (param, (*step)->params) ir_substitute(b, body, *param, meaning_of(m, (*param)->name));
    move_to(body, b->place);
    return body;
}

/* The note of the items that are parked at it. */
static int64_t note_of(const Meetings *m, const IrNode *barrier)
{
    int index = 0;
    while (m->barriers.at[index] != barrier) index++;
    return FINISHED - 1 - index;
}

/* A mask of 0 names those who come the same way, so only they can ask for the same. */
static IrNode *request_at(const Meetings *m, IrNode *before, const IrNode *barrier)
{
    IrBuilder *b = m->o->b;
    if (!ir_is_subgroup_barrier(barrier)) return ir_i64(b, WHOLE_GROUP);
    IrNode *lanes =
        edit_bind(b, before, "lanes", edit_with(b, IR_AND, ir_kid(barrier, 0), UINT32_MAX));
    return ir_select(b, edit_with(b, IR_EQ, ir_clone(b, lanes), IR_AMONG_ARRIVED),
                     ir_i64(b, -note_of(m, barrier) << 32),
                     edit_with(b, IR_OR, lanes, (int64_t)ir_exchange_of(barrier) << 32));
}

static void surround(Meetings *m, IrNode **barrier)
{
    IrBuilder *b = m->o->b;
    IrType word = ir_type(IR_U32);
    IrNode *whole = *barrier, *s = *barrier = edit_take(b, whole), *block = ir_block(b, NULL);
    b->place = s->place;
    ir_append(b, block, ir_store(b, own_element(m, "asked"), request_at(m, block, s)));
    for (int i = 1; i < s->kids.count; i++)
        ir_append(b, block,
                  ir_store(b, own_element(m, i == 1 ? "given" : "wanted"),
                           ir_cast(b, word, ir_kid(s, i))));
    ir_append(b, block, s);
    if (s->var)
        ir_append(b, block,
                  ir_statement(b, IR_LET, s->var, ir_load(b, word, own_element(m, "answers"))));
    *whole = *block;
}

Meetings *meetings_prepare(Opt *o, IrNode *items, int64_t most_items, IrVar *notes)
{
    static const struct {
        const char *name;
        int value;
    } constants[] = {{"RUNNING", RUNNING},   {"FINISHED", FINISHED}, {"WHOLE_GROUP", WHOLE_GROUP},
                     {"ANSWERED", ANSWERED}, {"VOTE", IR_VOTE},      {"MATCH", IR_MATCH},
                     {"SHUFFLE", IR_SHUFFLE}};
    IrBuilder *b = o->b;
    Meetings *m = NEW(o->arena, Meetings);
    *m = (Meetings){o, ir_parse(o->arena, "meetings", protocol, o->err), items, ir_block(b, NULL)};
    if (!m->protocol) return NULL;
    for (int i = 0; i < COUNT_OF(constants); i++)
        define(m, constants[i].name, ir_i64(b, constants[i].value));
    define(m, "count", ir_kid(items, 1));
    define(m, "notes", ir_use(b, notes));
    define_array(m, "asked", IR_I64, most_items);
    define_array(m, "given", IR_U32, most_items);
    define_array(m, "wanted", IR_U32, most_items);
    define_array(m, "answers", IR_U32, most_items);
    define_array(m, "moved", IR_U8, most_items);
    define_array(m, "stuck", IR_U8, 1);
    define_array(m, "busy", IR_U8, 1);
    ir_collect(o->arena, items, IR_BARRIER, &m->barriers);
    LIST_FOR (barrier, m->barriers) surround(m, barrier);
    edit_flatten(o->arena, items);
    return m;
}

IrNode *meetings_hold(Meetings *m, const IrNode *barrier)
{
    IrBuilder *b = m->o->b;
    define(m, "parked", ir_number(b, ir_type(IR_I32), note_of(m, barrier)));
    define(m, "exchange_is", ir_i64(b, ir_exchange_of(barrier)));
    const char *answer = ir_is_subgroup_barrier(barrier) ? "answer_subgroups" : "answer_group";
    return EDIT_BLOCK(b, protocol_step(m, answer), protocol_step(m, "park_or_go_on"));
}

IrNode *meetings_repeat(Meetings *m, IrNode *round)
{
    IrBuilder *b = m->o->b;
    IrNode *rounds = ir_block(b, ir_label_new(b, "finished"));
    IrNode *is_idle = edit_with(b, IR_EQ, ir_load(b, ir_type(IR_U8), meaning_of(m, "busy")), 0);
    IrNode *leave = ir_if(b, is_idle, ir_statement(b, IR_EXIT, rounds->var, NULL), NULL);
    ir_append(b, rounds, ir_loop(b, EDIT_BLOCK(b, round, protocol_step(m, "end_round"), leave)));
    return EDIT_BLOCK(b, m->arrays, protocol_step(m, "start"), rounds);
}

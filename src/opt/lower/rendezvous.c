/* The group's side of the protocol is written in the IR's text form, and each function's body is
 * copied to where it runs. Its arrays have an element for each item:
 *     notes     0 while the item runs, and the barrier's parking number while it is parked
 *     asked     its request or state
 *     given     its operand of an exchange
 *     wanted    the lane that its shuffle reads
 *     answers   the result of its exchange
 *     moved     whether it has passed a barrier in this round
 *
 * A round in which no item moves would be a deadlock, as when a mask names lanes that have gone on
 * to a barrier of the whole group. That sets `stuck`, and in the next round sub-groups synchronise
 * with whichever lanes are there. */
#include "opt/lower/rendezvous.h"

#include "ir/text.h"

#include <string.h>

/* The values in `asked`. A positive one is a request within the sub-group. Its low 32 bits are the
 * mask of lanes that it waits for, and its high bits are a tag that their requests must have
 * too. */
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

    /* A request with a mask of 0 waits for the lanes that take the same path. It stays open while
     * any lane has an answer that it has not yet acted on, since that lane may still arrive. */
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

/* The value that replaces every parameter of this name in the protocol's functions. */
typedef struct Binding {
    const char *name;
    IrNode *value;
} Binding;

struct Rendezvous {
    Opt *o;
    const IrModule *protocol;
    IrNode *items, *arrays;
    LIST(Binding) bindings; /* a later one hides an earlier one */
    IrNodes barriers;
};

static void define(Rendezvous *m, const char *name, IrNode *value)
{
    LIST_PUSH(m->o->arena, m->bindings, {name, value});
}

static void define_array(Rendezvous *m, const char *name, IrScalar element, int64_t count)
{
    IrBuilder *b = m->o->b;
    IrVar *array = ir_array_var_new(b, name, ir_type(element), 64);
    ir_append(b, m->arrays, ir_statement(b, IR_ARRAY, array, ir_i64(b, count)));
    define(m, name, ir_use(b, array));
}

static IrNode *value_of(const Rendezvous *m, const char *name)
{
    int i = m->bindings.count - 1;
    while (strcmp(m->bindings.at[i].name, name) != 0) i--;
    return ir_clone(m->o->b, m->bindings.at[i].value);
}

static IrNode *own_element(const Rendezvous *m, const char *name)
{
    IrNode *array = value_of(m, name);
    return ir_index(m->o->b, array, ir_use(m->o->b, m->items->var),
                    ir_size_bytes(array->var->element));
}

static void set_places(IrNode *tree, Place place)
{
    tree->place = place;
    LIST_FOR (kid, tree->kids) set_places(*kid, place);
}

/* A copy of the body of one of the protocol's functions, with its parameters replaced. */
static IrNode *protocol_step(const Rendezvous *m, const char *name)
{
    IrBuilder *b = m->o->b;
    IrFunc **step = m->protocol->funcs.at;
    while (strcmp((*step)->name, name) != 0) step++;
    IrNode *body = ir_clone(b, (*step)->body);
    LIST_FOR (param, (*step)->params) ir_substitute(b, body, *param, value_of(m, (*param)->name));
    set_places(body, b->place);
    return body;
}

/* The negative number that marks the items that are parked at this barrier. */
static int64_t parking_number(const Rendezvous *m, const IrNode *barrier)
{
    int index = 0;
    while (m->barriers.at[index] != barrier) index++;
    return FINISHED - 1 - index;
}

/* A request with a mask is tagged with its kind of exchange, so it matches such requests at any
 * barrier. A mask of 0 means the lanes that take the same path, so that request is tagged with its
 * own barrier. */
static IrNode *request_at(const Rendezvous *m, IrNode *before, const IrNode *barrier)
{
    IrBuilder *b = m->o->b;
    if (!ir_is_subgroup_barrier(barrier)) return ir_i64(b, WHOLE_GROUP);
    IrNode *lanes =
        edit_bind(b, before, "lanes", edit_with(b, IR_AND, ir_kid(barrier, 0), UINT32_MAX));
    return ir_select(b, edit_with(b, IR_EQ, ir_clone(b, lanes), IR_AMONG_ARRIVED),
                     ir_i64(b, -parking_number(m, barrier) << 32),
                     edit_with(b, IR_OR, lanes, (int64_t)ir_exchange_of(barrier) << 32));
}

static void add_request(Rendezvous *m, IrNode **barrier)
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

Rendezvous *rendezvous_prepare(Opt *o, IrNode *items, int64_t most_items, IrVar *pending_exits)
{
    static const struct {
        const char *name;
        int value;
    } constants[] = {{"RUNNING", RUNNING},   {"FINISHED", FINISHED}, {"WHOLE_GROUP", WHOLE_GROUP},
                     {"ANSWERED", ANSWERED}, {"VOTE", IR_VOTE},      {"MATCH", IR_MATCH},
                     {"SHUFFLE", IR_SHUFFLE}};
    IrBuilder *b = o->b;
    Rendezvous *m = NEW(o->arena, Rendezvous);
    *m =
        (Rendezvous){o, ir_parse(o->arena, "meetings", protocol, o->err), items, ir_block(b, NULL)};
    if (!m->protocol) return NULL;
    for (int i = 0; i < COUNT_OF(constants); i++)
        define(m, constants[i].name, ir_i64(b, constants[i].value));
    define(m, "count", ir_kid(items, 1));
    define(m, "notes", ir_use(b, pending_exits));
    define_array(m, "asked", IR_I64, most_items);
    define_array(m, "given", IR_U32, most_items);
    define_array(m, "wanted", IR_U32, most_items);
    define_array(m, "answers", IR_U32, most_items);
    define_array(m, "moved", IR_U8, most_items);
    define_array(m, "stuck", IR_U8, 1);
    define_array(m, "busy", IR_U8, 1);
    ir_collect(o->arena, items, IR_BARRIER, &m->barriers);
    LIST_FOR (barrier, m->barriers) add_request(m, barrier);
    edit_flatten(o->arena, items);
    return m;
}

IrNode *rendezvous_at(Rendezvous *m, const IrNode *barrier)
{
    IrBuilder *b = m->o->b;
    define(m, "parked", ir_number(b, ir_type(IR_I32), parking_number(m, barrier)));
    define(m, "exchange_is", ir_i64(b, ir_exchange_of(barrier)));
    const char *answer = ir_is_subgroup_barrier(barrier) ? "answer_subgroups" : "answer_group";
    return EDIT_BLOCK(b, protocol_step(m, answer), protocol_step(m, "park_or_go_on"));
}

IrNode *rendezvous_repeat(Rendezvous *m, IrNode *round)
{
    IrBuilder *b = m->o->b;
    IrNode *rounds = ir_block(b, ir_label_new(b, "finished"));
    IrNode *is_idle = edit_with(b, IR_EQ, ir_load(b, ir_type(IR_U8), value_of(m, "busy")), 0);
    IrNode *leave = ir_if(b, is_idle, ir_statement(b, IR_EXIT, rounds->var, NULL), NULL);
    ir_append(b, rounds, ir_loop(b, EDIT_BLOCK(b, round, protocol_step(m, "end_round"), leave)));
    return EDIT_BLOCK(b, m->arrays, protocol_step(m, "start"), rounds);
}

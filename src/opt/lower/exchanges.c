/* Expands shuffles, votes and matches into memory accesses and barriers, for devices that have no
 * instructions for them.
 *
 * before: exchange r = among, x, lane
 * after:  given[me] = x; barrier among; let r = given[first of my sub-group + lane]; barrier among
 *
 * before: exchange r = among, truth
 * after:  votes[s] = 0; barrier among; atomic votes[s] |= truth << my lane; barrier among;
 *         let r = votes[s]; barrier among
 *
 * before: exchange r = among, x
 * after:  given[me] = x; exchange present = among, true;
 *         let r = the lanes of `present` that gave x; barrier among
 *
 * The group shares the arrays. The last barrier keeps the next exchange from overwriting what a
 * slower item has still to read. A shuffle from a lane that takes no part gives 0, as on NVIDIA's
 * hardware. Items are numbered as lower_linearise_grid leaves them. */
#include "opt/analysis/divergence.h"
#include "opt/canonical/canonical.h"
#include "opt/lower/lower.h"

enum { LANE_MASK = IR_SUBGROUP_ITEMS - 1 };

typedef struct Mailboxes {
    IrBuilder *b;
    IrNode *items;
    bool lacks_lanes; /* some lanes may skip a shuffle, so `given` must hold 0 between exchanges */
    IrVar *given, *votes;
} Mailboxes;

static IrNode *own_item(const Mailboxes *mail)
{
    return ir_use(mail->b, mail->items->var);
}

static IrNode *word_at(const Mailboxes *mail, IrVar *array, IrNode *index)
{
    return ir_index(mail->b, ir_use(mail->b, array), index, sizeof(uint32_t));
}

static IrNode *subgroup_barrier(IrBuilder *b)
{
    return ir_statement(b, IR_BARRIER, NULL, ir_i64(b, IR_AMONG_ARRIVED));
}

static IrNode *given_by(const Mailboxes *mail, IrNode *lane)
{
    IrBuilder *b = mail->b;
    IrNode *source = ir_binary(b, IR_ADD, edit_with(b, IR_AND, own_item(mail), ~LANE_MASK), lane);
    return ir_load(b, ir_type(IR_U32), word_at(mail, mail->given, source));
}

/* Returns NULL if no clearing is needed. */
static IrNode *clear_own_word(const Mailboxes *mail)
{
    IrNode *zero = ir_number(mail->b, ir_type(IR_U32), 0);
    return mail->lacks_lanes ? ir_store(mail->b, word_at(mail, mail->given, own_item(mail)), zero)
                             : NULL;
}

static IrNode *shuffle(const Mailboxes *mail, const IrNode *exchange)
{
    IrBuilder *b = mail->b;
    IrNode *block = ir_block(b, NULL);
    IrNode *lane = edit_bind(b, block, "lane", ir_cast(b, ir_type(IR_I64), ir_kid(exchange, 2)));
    IrNode *taken = given_by(mail, edit_with(b, IR_AND, lane, LANE_MASK));
    return EDIT_BLOCK(b, block,
                      ir_store(b, word_at(mail, mail->given, own_item(mail)), ir_kid(exchange, 1)),
                      subgroup_barrier(b), ir_statement(b, IR_LET, exchange->var, taken),
                      subgroup_barrier(b), clear_own_word(mail));
}

static IrNode *ballot_of(const Mailboxes *mail)
{
    return word_at(mail, mail->votes,
                   edit_with(mail->b, IR_DIV, own_item(mail), IR_SUBGROUP_ITEMS));
}

static IrNode *vote(const Mailboxes *mail, const IrNode *exchange)
{
    IrBuilder *b = mail->b;
    IrType word = exchange->var->type;
    IrNode *block = ir_block(b, NULL);
    IrNode *mask = edit_bind(b, block, "mask", ir_cast(b, word, ir_kid(exchange, 0)));
    IrNode *bit =
        edit_bind(b, block, "vote",
                  ir_binary(b, IR_SHL, ir_cast(b, word, ir_kid(exchange, 1)),
                            ir_cast(b, word, edit_with(b, IR_AND, own_item(mail), LANE_MASK))));
    IrVar *old = ir_var_new(b, "old", IR_VAR_FIXED, word);
    IrNode *add_vote = IR_NODE(b, IR_ATOMIC, ir_type(IR_VOID), ballot_of(mail),
                               ir_binary(b, IR_OR, ir_use(b, old), bit));
    add_vote->var = old;
    IrNode *counted =
        ir_select(b, ir_cast(b, ir_type(IR_BOOL), ir_clone(b, mask)), mask, ir_number(b, word, -1));
    IrNode *result = ir_binary(b, IR_AND, ir_load(b, word, ballot_of(mail)), counted);
    return EDIT_BLOCK(b, block, ir_store(b, ballot_of(mail), ir_number(b, word, 0)),
                      subgroup_barrier(b), add_vote, subgroup_barrier(b),
                      ir_statement(b, IR_LET, exchange->var, result), subgroup_barrier(b));
}

static IrNode *match(const Mailboxes *mail, const IrNode *exchange)
{
    IrBuilder *b = mail->b;
    IrType word = exchange->var->type;
    IrVar *present = ir_var_new(b, "present", IR_VAR_FIXED, word);
    IrNode *presence_vote = ir_statement(b, IR_BARRIER, present, ir_kid(exchange, 0));
    ir_append(b, presence_vote, ir_bool(b, true));

    IrVar *same = ir_var_new(b, "same", IR_VAR_MUTABLE, word);
    IrNode *lanes = edit_counted(b, IR_SEQUENTIAL, "lane", ir_i64(b, IR_SUBGROUP_ITEMS));
    IrNode *agrees = ir_binary(b, IR_EQ, given_by(mail, ir_use(b, lanes->var)),
                               ir_load(b, word, word_at(mail, mail->given, own_item(mail))));
    IrNode *bit =
        ir_binary(b, IR_SHL, ir_cast(b, word, agrees), ir_cast(b, word, ir_use(b, lanes->var)));
    ir_append(b, ir_body(lanes),
              ir_statement(b, IR_SET, same, ir_binary(b, IR_OR, ir_use(b, same), bit)));

    IrNode *result = ir_binary(b, IR_AND, ir_use(b, same), ir_use(b, present));
    return EDIT_BLOCK(
        b, ir_store(b, word_at(mail, mail->given, own_item(mail)), ir_kid(exchange, 1)),
        vote(mail, presence_vote), ir_statement(b, IR_DECLARE, same, ir_number(b, word, 0)), lanes,
        ir_statement(b, IR_LET, exchange->var, result), subgroup_barrier(b), clear_own_word(mail));
}

static IrNode *(*const expansions[])(const Mailboxes *mail, const IrNode *exchange) = {
    [IR_VOTE] = vote, [IR_MATCH] = match, [IR_SHUFFLE] = shuffle};

static void declare_mailboxes(Opt *o, Mailboxes *mail, IrNode *loop)
{
    IrBuilder *b = o->b;
    IrType word = ir_type(IR_U32);
    int64_t subgroups =
        ceil_div(min64(range_of(ir_kid(loop, 1)).most, o->limits->max_items), IR_SUBGROUP_ITEMS);
    IrNode *count = edit_with(b, IR_ADD, ir_clone(b, ir_kid(loop, 1)), LANE_MASK);
    IrNode *clear = edit_counted(b, IR_ITEM, "slot", edit_with(b, IR_AND, count, ~LANE_MASK));
    ir_append(
        b, ir_body(clear),
        ir_store(b, word_at(mail, mail->given, ir_use(b, clear->var)), ir_number(b, word, 0)));
    IrNode *items = edit_take(b, loop);
    *loop = *EDIT_BLOCK(
        b, ir_statement(b, IR_ARRAY, mail->given, ir_i64(b, subgroups * IR_SUBGROUP_ITEMS)),
        ir_statement(b, IR_ARRAY, mail->votes, ir_i64(b, subgroups)), clear, items);
}

static bool expand_exchanges(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    Divergence divergence = divergence_of(b->module, loop);
    if (divergence.needs_rendezvous) {
        opt_remark(o, loop->place, false,
                   "each barrier checks who has come, since threads may meet across branches");
        return lower_barriers_by_rendezvous(o, loop);
    }
    Mailboxes mail = {b, loop, divergence.shuffles_lack_lanes};
    IrNodes barriers = {0};
    ir_collect(o->arena, loop, IR_BARRIER, &barriers);
    LIST_FOR (each, barriers) {
        if (!(*each)->var) continue;
        if (!mail.given) {
            mail.given = ir_array_var_new(b, "shuffled", ir_type(IR_U32), 64);
            mail.votes = ir_array_var_new(b, "votes", ir_type(IR_U32), 64);
        }
        b->place = (*each)->place;
        **each = *expansions[ir_exchange_of(*each)](&mail, *each);
    }
    if (mail.given) declare_mailboxes(o, &mail, loop);
    return true;
}

static bool has_loose_barrier(const IrNode *s)
{
    LIST_FOR (kid, s->kids)
        if (s->op == IR_BARRIER || has_loose_barrier(*kid)) return true;
    return false;
}

bool lower_exchanges(Opt *o)
{
    if (o->limits->has_exchanges || !has_loose_barrier(o->kernel->body)) return true;

    /* Tidying lets the divergence analysis see the group's sizes. It is skipped for the
     * interpreter, which must check every access that the user wrote. */
    if (o->limits->execution != IR_AS_WRITTEN) opt_tidy(o->b, o->kernel->body);
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_ITEM, &loops);
    LIST_FOR (loop, loops)
        if (!expand_exchanges(o, *loop)) return false;
    return true;
}

/* before: exchange r = among, x, lane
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
 * The arrays are the group's. The last barrier keeps the next exchange from overwriting what a
 * slower item has still to read. A shuffle from a lane that takes no part gives 0, as on NVIDIA's
 * hardware. Items are numbered as lower_boxes leaves them. */
#include "opt/analysis/divergence.h"
#include "opt/canonical/canonical.h"
#include "opt/lower/lower.h"

enum { LANE_MASK = IR_SUBGROUP_ITEMS - 1 };

typedef struct Board {
    IrBuilder *b;
    IrNode *items;
    bool lacks_lanes; /* then `given` is 0 between exchanges */
    IrVar *given, *votes;
} Board;

static IrNode *me(const Board *board)
{
    return ir_use(board->b, board->items->var);
}

static IrNode *word_at(const Board *board, IrVar *array, IrNode *index)
{
    return ir_index(board->b, ir_use(board->b, array), index, sizeof(uint32_t));
}

static IrNode *meeting(IrBuilder *b)
{
    return ir_statement(b, IR_BARRIER, NULL, ir_i64(b, IR_AMONG_ARRIVED));
}

static IrNode *given_by(const Board *board, IrNode *lane)
{
    IrBuilder *b = board->b;
    IrNode *source = ir_binary(b, IR_ADD, edit_with(b, IR_AND, me(board), ~LANE_MASK), lane);
    return ir_load(b, ir_type(IR_U32), word_at(board, board->given, source));
}

/* May be NULL. */
static IrNode *take_back(const Board *board)
{
    IrNode *zero = ir_number(board->b, ir_type(IR_U32), 0);
    return board->lacks_lanes ? ir_store(board->b, word_at(board, board->given, me(board)), zero)
                              : NULL;
}

static IrNode *shuffle(const Board *board, const IrNode *exchange)
{
    IrBuilder *b = board->b;
    IrNode *block = ir_block(b, NULL);
    IrNode *lane = edit_bind(b, block, "lane", ir_cast(b, ir_type(IR_I64), ir_kid(exchange, 2)));
    IrNode *taken = given_by(board, edit_with(b, IR_AND, lane, LANE_MASK));
    return EDIT_BLOCK(
        b, block, ir_store(b, word_at(board, board->given, me(board)), ir_kid(exchange, 1)),
        meeting(b), ir_statement(b, IR_LET, exchange->var, taken), meeting(b), take_back(board));
}

static IrNode *ballot_of(const Board *board)
{
    return word_at(board, board->votes, edit_with(board->b, IR_DIV, me(board), IR_SUBGROUP_ITEMS));
}

static IrNode *vote(const Board *board, const IrNode *exchange)
{
    IrBuilder *b = board->b;
    IrType word = exchange->var->type;
    IrNode *block = ir_block(b, NULL);
    IrNode *mask = edit_bind(b, block, "mask", ir_cast(b, word, ir_kid(exchange, 0)));
    IrNode *bit =
        edit_bind(b, block, "vote",
                  ir_binary(b, IR_SHL, ir_cast(b, word, ir_kid(exchange, 1)),
                            ir_cast(b, word, edit_with(b, IR_AND, me(board), LANE_MASK))));
    IrVar *old = ir_var_new(b, "old", IR_VAR_FIXED, word);
    IrNode *cast = IR_NODE(b, IR_ATOMIC, ir_type(IR_VOID), ballot_of(board),
                           ir_binary(b, IR_OR, ir_use(b, old), bit));
    cast->var = old;
    IrNode *counted =
        ir_select(b, ir_cast(b, ir_type(IR_BOOL), ir_clone(b, mask)), mask, ir_number(b, word, -1));
    IrNode *result = ir_binary(b, IR_AND, ir_load(b, word, ballot_of(board)), counted);
    return EDIT_BLOCK(b, block, ir_store(b, ballot_of(board), ir_number(b, word, 0)), meeting(b),
                      cast, meeting(b), ir_statement(b, IR_LET, exchange->var, result), meeting(b));
}

static IrNode *match(const Board *board, const IrNode *exchange)
{
    IrBuilder *b = board->b;
    IrType word = exchange->var->type;
    IrVar *present = ir_var_new(b, "present", IR_VAR_FIXED, word);
    IrNode *roll_call = ir_statement(b, IR_BARRIER, present, ir_kid(exchange, 0));
    ir_append(b, roll_call, ir_bool(b, true));

    IrVar *same = ir_var_new(b, "same", IR_VAR_MUTABLE, word);
    IrNode *lanes = edit_counted(b, IR_SEQUENTIAL, "lane", ir_i64(b, IR_SUBGROUP_ITEMS));
    IrNode *agrees = ir_binary(b, IR_EQ, given_by(board, ir_use(b, lanes->var)),
                               ir_load(b, word, word_at(board, board->given, me(board))));
    IrNode *bit =
        ir_binary(b, IR_SHL, ir_cast(b, word, agrees), ir_cast(b, word, ir_use(b, lanes->var)));
    ir_append(b, ir_body(lanes),
              ir_statement(b, IR_SET, same, ir_binary(b, IR_OR, ir_use(b, same), bit)));

    IrNode *result = ir_binary(b, IR_AND, ir_use(b, same), ir_use(b, present));
    return EDIT_BLOCK(b, ir_store(b, word_at(board, board->given, me(board)), ir_kid(exchange, 1)),
                      vote(board, roll_call),
                      ir_statement(b, IR_DECLARE, same, ir_number(b, word, 0)), lanes,
                      ir_statement(b, IR_LET, exchange->var, result), meeting(b), take_back(board));
}

static IrNode *(*const spelled_out[])(const Board *board, const IrNode *exchange) = {
    [IR_VOTE] = vote, [IR_MATCH] = match, [IR_SHUFFLE] = shuffle};

static void put_up(Opt *o, Board *board, IrNode *loop)
{
    IrBuilder *b = o->b;
    IrType word = ir_type(IR_U32);
    int64_t subgroups =
        ceil_div(min64(range_of(ir_kid(loop, 1)).most, o->limits->max_items), IR_SUBGROUP_ITEMS);
    IrNode *count = edit_with(b, IR_ADD, ir_clone(b, ir_kid(loop, 1)), LANE_MASK);
    IrNode *clear = edit_counted(b, IR_ITEM, "slot", edit_with(b, IR_AND, count, ~LANE_MASK));
    ir_append(
        b, ir_body(clear),
        ir_store(b, word_at(board, board->given, ir_use(b, clear->var)), ir_number(b, word, 0)));
    IrNode *items = edit_take(b, loop);
    *loop = *EDIT_BLOCK(
        b, ir_statement(b, IR_ARRAY, board->given, ir_i64(b, subgroups * IR_SUBGROUP_ITEMS)),
        ir_statement(b, IR_ARRAY, board->votes, ir_i64(b, subgroups)), clear, items);
}

static bool spell_out(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    Divergence divergence = divergence_of(b->module, loop);
    if (divergence.meets_elsewhere) {
        opt_remark(o, loop->place, false,
                   "each barrier checks who has come, since threads may meet across branches");
        return lower_barriers_that_meet(o, loop);
    }
    Board board = {b, loop, divergence.shuffles_lack_lanes};
    IrNodes barriers = {0};
    ir_collect(o->arena, loop, IR_BARRIER, &barriers);
    LIST_FOR (each, barriers) {
        if (!(*each)->var) continue;
        if (!board.given) {
            board.given = ir_array_var_new(b, "shuffled", ir_type(IR_U32), 64);
            board.votes = ir_array_var_new(b, "votes", ir_type(IR_U32), 64);
        }
        b->place = (*each)->place;
        **each = *spelled_out[ir_exchange_of(*each)](&board, *each);
    }
    if (board.given) put_up(o, &board, loop);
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

    /* This shows the analysis the sizes of the group. The interpreter must see every access. */
    if (o->limits->execution != IR_AS_WRITTEN) opt_tidy(o->b, o->kernel->body);
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_ITEM, &loops);
    LIST_FOR (loop, loops)
        if (!spell_out(o, *loop)) return false;
    return true;
}

/* Finds memory for the arrays that a group shares on a GPU.
 *
 * Most go to shared memory with a constant size, the largest that they can need. The largest array
 * may become the *open* array instead, which is CUDA's dynamic shared memory: it is declared last,
 * each launch gives its size, and it has a higher limit. An array that fits neither way gets a
 * slice of main memory for each group. */
#include "opt/lower/lower.h"

/* The most shared memory that the array can take, or INT64_MAX if its size has no useful bound. */
static int64_t most_bytes(const IrNode *array)
{
    int64_t count = range_of(ir_kid(array, 0)).most;
    return count > INT32_MAX ? INT64_MAX
                             : ir_local_footprint(count * ir_size_bytes(array->var->element));
}

static bool is_same_for_all(const IrNode *array, const IrNode *group)
{
    return effect_is_stable(ir_kid(array, 0)) && effect_is_invariant(ir_kid(array, 0), group);
}

static IrNode *choose_open(const IrLimits *limits, const IrNode *group, IrNodes arrays)
{
    if (limits->open_local_bytes < limits->local_bytes) return NULL;
    IrNode *largest = NULL;
    LIST_FOR (array, arrays)
        if (most_bytes(*array) <= limits->open_local_bytes && is_same_for_all(*array, group) &&
            (!largest || most_bytes(*array) >= most_bytes(largest)))
            largest = *array;
    return largest;
}

static bool move_to_main_memory(Opt *o, IrNode *group, const IrNode *array, IrNode *before)
{
    IrBuilder *b = o->b;
    if (!is_same_for_all(array, group))
        return error_at(o->err, array->place,
                        "the size of '%s' must be the same for all teams on this device; "
                        "compute it before the region",
                        array->var->name);
    opt_remark(o, array->place, false,
               "'%s' is in main memory, since it may not fit the fast memory that a group shares",
               array->var->name);
    IrVar *slices = ir_array_var_new(b, array->var->name, array->var->element, 64);
    IrNode *each = edit_with(b, IR_AND, edit_with(b, IR_ADD, ir_kid(array, 0), 63), -64);
    ir_append(b, before,
              ir_statement(b, IR_ARRAY, slices,
                           ir_binary(b, IR_MUL, ir_clone(b, each), ir_clone(b, ir_kid(group, 1)))));
    IrNode *start = ir_binary(b, IR_MUL, each, ir_use(b, group->var));
    ir_substitute(b, ir_body(group), array->var,
                  ir_index(b, ir_use(b, slices), start, ir_size_bytes(array->var->element)));
    return true;
}

bool lower_shared_arrays(Opt *o, IrNode *group, IrNodes arrays, IrNode *before, IrNode *inside)
{
    IrNode *open = choose_open(o->limits, group, arrays);
    int64_t used_bytes = 0;
    LIST_FOR (each, arrays) {
        IrNode *array = *each;
        if (array == open) continue;
        if (most_bytes(array) <= o->limits->local_bytes - used_bytes) {
            used_bytes += most_bytes(array);
            array->kids.at[0] = ir_i64(o->b, range_of(ir_kid(array, 0)).most);
            ir_append(o->b, inside, array);
        } else if (!move_to_main_memory(o, group, array, before)) {
            return false;
        }
    }
    if (!open) return true;
    if (most_bytes(open) > o->limits->open_local_bytes - used_bytes)
        return move_to_main_memory(o, group, open, before);
    ir_append(o->b, inside, open);
    return true;
}

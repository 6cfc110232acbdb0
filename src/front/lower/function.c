/* Functions and calls.
 *
 * A function takes, in order: the address for a result that is not a scalar, `this`, and its own
 * parameters. A struct is passed as the address of the caller's copy, a reference as an address. */
#include "front/lower/linkage.h"

#include <ctype.h>
#include <string.h>

static bool returns_in_memory(const Decl *function)
{
    return !function->is_reference && function->type->kind != CTYPE_VOID &&
           !ctype_is_scalar(function->type);
}

static bool is_passed_by_address(const Decl *param)
{
    return param->is_reference || !ctype_is_scalar(param->type);
}

static CType *passed_type(Lower *l, const Decl *decl)
{
    return is_passed_by_address(decl) ? ctype_pointer(l->unit, decl->type) : decl->type;
}

static bool returns_scalar(const Decl *function)
{
    return function->is_reference || ctype_is_scalar(function->type);
}

static IrVar *add_param(Lower *l, IrFunc *func, const char *name, CType *type)
{
    IrVar *param = ir_var_new(l->b, *name ? name : "unnamed", IR_VAR_FIXED, type->ir);
    CType *pointee = type->kind == CTYPE_POINTER ? ctype_innermost(type->element) : NULL;
    if (pointee && ctype_is_scalar(pointee)) param->element = pointee->ir;
    LIST_PUSH(l->arena, func->params, param);
    return param;
}

/* Other files know a function by the linker's name. The rest get one that people can read. */
static const char *function_name(Lower *l, const Decl *decl, bool is_linked)
{
    if (is_linked || !l->unit->is_cxx) return ast_link_name(l->unit, decl);
    char *name = arena_printf(l->arena, "%s_%d", decl->name, l->functions.count);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    return name;
}

/* A name that was made up gives way to an equal one that the linker knows. */
static void keep_names_apart(Lower *l, IrFunc *added, bool is_linked)
{
    LIST_FOR (other, l->functions) {
        if (strcmp((*other)->ir->name, added->name) != 0) continue;
        IrFunc *renamed = is_linked ? (*other)->ir : added;
        renamed->name = arena_printf(l->arena, "%s.own", renamed->name);
    }
}

Function *lower_function(Lower *l, Decl *decl)
{
    Function *function = map_get(&l->function_of, decl);
    if (function) return function;
    bool is_exported = decl->is_defined && decl->is_external && l->dialect->is_on_device(l, decl);
    IrType result = returns_scalar(decl) ? passed_type(l, decl)->ir : ir_type(IR_VOID);
    bool is_linked = is_exported || !decl->is_defined;
    IrFunc *func = ir_func_new(l->b, function_name(l, decl, is_linked), result);
    if (l->unit->is_cxx) keep_names_apart(l, func, is_linked);
    func->place = decl->place;
    func->is_exported = is_exported;
    CType *address = ctype_scalar(l->unit, IR_PTR);
    if (returns_in_memory(decl)) add_param(l, func, "result", address);
    if (decl->has_object) add_param(l, func, "this", address);
    LIST_FOR (param, decl->params) add_param(l, func, (*param)->name, passed_type(l, *param));
    if (l->dialect->add_context) l->dialect->add_context(l, decl, func);

    function = NEW(l->arena, Function);
    *function = (Function){decl, func};
    map_put(l->arena, &l->function_of, decl, function);
    map_put(l->arena, &l->function_of, func, function);
    LIST_PUSH(l->arena, l->functions, function);
    return function;
}

void lower_begin_function(Lower *l, IrFunc *func, Frame *frame)
{
    l->func = func;
    l->frame = frame;
    l->bindings = (Map){0};
    l->shadowed.count = 0;
    l->b->place = func->place;
    l->block = func->body = ir_block(l->b, NULL);
}

Value lower_parameter(Lower *l, const char *name, CType *type)
{
    IrVar *param = add_param(l, l->func, name, type);
    return lower_variable(l, param->name, type, ir_use(l->b, param));
}

static bool is_parameter_copy(const IrFunc *func, const IrNode *s)
{
    if (s->op != IR_DECLARE || !s->kids.count || ir_kid(s, 0)->op != IR_VAR) return false;
    LIST_FOR (param, func->params)
        if (*param == ir_kid(s, 0)->var) return true;
    return false;
}

void lower_end_function(Lower *l)
{
    IrNode *body = l->func->body;
    sharing_settle(l, body);

    /* A parameter that is never set needs no variable. */
    int kept = 0;
    for (int i = 0; i < body->kids.count; i++) {
        IrNode *s = ir_kid(body, i);
        if (is_parameter_copy(l->func, s) && !ir_sets(body, s->var))
            ir_rename(body, s->var, ir_kid(s, 0)->var);
        else
            body->kids.at[kept++] = s;
    }
    body->kids.count = kept;
}

/* Lowers the body into the current block. `args` are cheap to clone, and laid out as above. */
static void lower_definition(Lower *l, Decl *function, IrNode *const *args)
{
    const UnitError *error = unit_error_within(l->unit, function->begin, function->end);
    if (error) lower_fail(l, error->place, "%s", error->message);
    Node *body = ast_definition(l->unit, function);
    if (!body) lower_fail(l, function->place, "'%s' has no body that can be read", function->name);

    if (returns_in_memory(function)) l->frame->result = value_memory(function->type, *args++);
    if (function->has_object) l->frame->self = *args++;
    LIST_FOR (each, function->params) {
        Decl *param = *each;
        const char *name = *param->name ? param->name : "unnamed";
        IrNode *arg = *args++;
        lower_bind(l, param,
                   is_passed_by_address(param) ? value_memory(param->type, arg)
                                               : lower_variable(l, name, param->type, arg));
        if (!ctype_has_variable_length(param->type)) continue;
        Node *declaration = ast_definition(l->unit, param);
        lower_lengths(l, declaration->type, declaration);
    }
    if (function->cursor.kind == CXCursor_Constructor) class_run_member_inits(l, function);
    lower_statements(l, body->kind == NODE_BLOCK ? body->kids : (Nodes){&body, 1, 1});
}

static void define(Lower *l, void *context)
{
    const Function *function = context;
    Frame frame = {.function = function->decl, .jumps.may_return = true};
    lower_begin_function(l, function->ir, &frame);
    l->dialect->enter_function(l);
    IrNodes args = {0};
    LIST_FOR (param, function->ir->params) LIST_PUSH(l->arena, args, ir_use(l->b, *param));
    lower_definition(l, function->decl, args.at);

    /* C lets a function end without a value if its caller uses none. */
    IrNodes all = l->block->kids;
    if (l->func->result.scalar != IR_VOID && (!all.count || all.at[all.count - 1]->op != IR_RETURN))
        lower_emit(l, ir_statement(l->b, IR_RETURN, NULL, ir_number(l->b, l->func->result, 0)));
    lower_end_function(l);
}

/* Stands for arguments that have been evaluated. */
static Node call_with(Lower *l, Decl *callee, const Value *args)
{
    Node call = {NODE_CALL, .type = callee->type, .place = l->b->place, .decl = callee};
    for (int i = 0; i < callee->params.count; i++) {
        Node *stand_in = NEW(l->arena, Node);
        stand_in->type = args[i].type;
        lower_bind(l, stand_in, args[i]);
        LIST_PUSH(l->arena, call.kids, stand_in);
    }
    return call;
}

/* The body that serves if the linker finds the function in the C library. */
static void define_as_library(Lower *l, void *context)
{
    const Function *function = context;
    Decl *decl = function->decl;
    Frame frame = {.function = decl};
    lower_begin_function(l, function->ir, &frame);
    l->dialect->enter_function(l);
    IrVar *const *param = function->ir->params.at;
    if (returns_in_memory(decl)) frame.result = value_memory(decl->type, ir_use(l->b, *param++));
    Value args[decl->params.count + 1];
    for (int i = 0; i < decl->params.count; i++) {
        const Decl *own = decl->params.at[i];
        args[i] = (is_passed_by_address(own) ? value_memory : value_scalar)(own->type,
                                                                            ir_use(l->b, *param++));
    }
    Node call = call_with(l, decl, args);
    Value result = builtin_stand_in(l, &call);
    if (returns_in_memory(decl)) lower_assign(l, frame.result, result);
    if (returns_scalar(decl))
        lower_emit(l, ir_statement(l->b, IR_RETURN, NULL,
                                   result.kind == VALUE_NONE ? ir_number(l->b, l->func->result, 0)
                                                             : lower_read(l, result)));
    lower_end_function(l);
}

static void define_as_trap(Lower *l, const Function *function, const char *cause)
{
    IrNode *trap = ir_statement(l->b, IR_TRAP, NULL, NULL);
    trap->text =
        arena_printf(l->arena, "'%s' cannot run on a device: %s", function->decl->name, cause);
    function->ir->body = ir_as_block(l->b, trap);
}

/* A function that no file defines keeps no body, unless it has one to fall back on. */
static void define_fallback(Lower *l, Function *function)
{
    const Decl *decl = function->decl;
    l->b->place = decl->place;
    if (builtin_is_left_to_linker(l, decl) && lower_attempt(l, define_as_library, function)) return;
    function->ir->body = NULL;
    if (decl->is_weak && !l->unit->has_spaces)
        define_as_trap(l, function, "it is weak, and no file defines it");
}

void lower_pending_functions(Lower *l)
{
    while (l->functions_done < l->functions.count) {
        Function *function = l->functions.at[l->functions_done++];
        if (!function->decl->is_defined) {
            define_fallback(l, function);
        } else if (!lower_attempt(l, define, function)) {
            function->error = arena_strdup(l->arena, l->error.message);
            define_as_trap(l, function, error_cause(&l->error));
        }
    }
}

Functions lower_reached_functions(Lower *l, IrFunc *from)
{
    Functions reached = {0};
    Map seen = {0};
    for (int next = 0; from; from = next < reached.count ? reached.at[next++]->ir : NULL) {
        IrNodes calls = {0};
        if (from->body) ir_collect(l->arena, from->body, IR_CALL, &calls);
        LIST_FOR (call, calls) {
            Function *callee = map_get(&l->function_of, (*call)->callee);
            if (!map_get(&seen, callee)) LIST_PUSH(l->arena, reached, callee);
            map_put(l->arena, &seen, callee, callee);
        }
    }
    return reached;
}

/* ---- Calls ---- */

static Value returned(const Decl *function, IrNode *scalar)
{
    return function->is_reference ? value_memory(function->type, scalar)
                                  : value_scalar(function->type, scalar);
}

void lower_return(Lower *l, Node *node)
{
    const Frame *frame = l->frame;
    if (!frame->jumps.may_return)
        lower_fail(l, node->place,
                   "`return` cannot leave an OpenMP construct; use an `if` instead");
    const Decl *function = frame->function;
    Node *value = node->kids.count ? ast_kid(node, 0) : NULL;
    IrNode *scalar = NULL;
    if (value && returns_in_memory(function))
        lower_initialise(l, frame->result, value);
    else if (value && function->is_reference)
        scalar = lower_reference(l, value);
    else if (value && returns_scalar(function))
        scalar = lower_scalar(l, value, function->type->ir.scalar);
    else if (value)
        lower_effect(l, value);
    else if (returns_scalar(function))
        scalar = ir_number(l->b, passed_type(l, function)->ir, 0);

    if (frame->return_label && scalar)
        lower_emit(l, ir_statement(l->b, IR_SET, frame->result.var, scalar));
    lower_emit(l, frame->return_label ? ir_statement(l->b, IR_EXIT, frame->return_label, NULL)
                                      : ir_statement(l->b, IR_RETURN, NULL, scalar));
}

static bool is_being_lowered(const Lower *l, const Decl *function)
{
    for (const Frame *frame = l->frame; frame; frame = frame->caller)
        if (frame->function == function) return true;
    return false;
}

/* What a library's function does is reported where it is called. */
static void move_places(IrNode *tree, const char *from_file, Place to)
{
    if (tree->place.file && !strcmp(tree->place.file, from_file)) tree->place = to;
    LIST_FOR (kid, tree->kids) move_places(*kid, from_file, to);
}

/* Both of these return the scalar result, if there is one. */
static IrNode *inline_call(Lower *l, Decl *callee, IrNodes args)
{
    Frame frame = {.function = callee,
                   .caller = l->frame,
                   .jumps.may_return = true,
                   .return_label = ir_label_new(l->b, "return")};
    LIST_FOR (arg, args) *arg = lower_pin(l, "argument", *arg);
    if (returns_scalar(callee)) frame.result = lower_local(l, "result", passed_type(l, callee));
    IrNode *block = ir_block(l->b, frame.return_label);
    lower_emit(l, block);

    int shadowed = l->shadowed.count;
    Place place = l->b->place;
    IrNode *outer = lower_enter(l, block);
    l->frame = &frame;
    lower_definition(l, callee, args.at);
    if (callee->is_in_system_header) move_places(block, callee->place.file, place);
    l->frame = frame.caller;
    l->b->place = place;
    lower_enter(l, outer);
    lower_unbind_to(l, shadowed);
    return returns_scalar(callee) ? lower_read(l, frame.result) : NULL;
}

static IrNode *plain_call(Lower *l, Decl *callee, IrNodes args)
{
    IrNode *call = ir_node(l->b, IR_CALL, ir_type(IR_VOID), args.at, args.count);
    call->callee = lower_function(l, callee)->ir;
    if (l->dialect->pass_context) l->dialect->pass_context(l, call);
    lower_emit(l, call);
    if (!returns_scalar(callee)) return NULL;
    call->var = ir_var_new(l->b, "result", IR_VAR_FIXED, call->callee->result);
    return ir_use(l->b, call->var);
}

static IrNode *argument(Lower *l, const Decl *param, Node *given)
{
    if (param->is_reference) return lower_reference(l, given);
    if (ctype_is_scalar(param->type)) return lower_scalar(l, given, param->type->ir.scalar);
    Value copy = lower_local(l, *param->name ? param->name : "argument", param->type);
    lower_initialise(l, copy, given);
    return lower_address(l, copy);
}

static bool may_be_in_another_file(Lower *l, const Decl *function)
{
    if (!function->is_in_system_header || builtin_is_left_to_linker(l, function))
        return function->is_external;
    return l->dialect->is_on_device(l, function) && !builtin_is_from_library(l, function);
}

static void check_callable(Lower *l, const Decl *callee, const Node *call, int given)
{
    if (!callee->is_defined && !may_be_in_another_file(l, callee))
        lower_fail(l, call->place,
                   "'%s' is not available on the device; call it before or after the region",
                   callee->name);
    if (given != callee->params.count)
        lower_fail(l, call->place,
                   "device code can call '%s' only with a prototype and without `...`; declare "
                   "each of its parameters",
                   callee->name);
    if (callee->has_object && clang_CXXMethod_isVirtual(callee->cursor))
        lower_fail(l, call->place,
                   "'%s' is virtual, which device code does not support; call a "
                   "plain method instead",
                   callee->name);
}

Value lower_invoke(Lower *l, Decl *callee, IrNode *self_or_null, const Node *call, int first)
{
    check_callable(l, callee, call, call->kids.count - first);
    IrNodes args = {0};
    Value result = value_none(l);
    if (returns_in_memory(callee)) {
        result = lower_local(l, "result", callee->type);
        LIST_PUSH(l->arena, args, lower_address(l, result));
    }
    if (self_or_null) LIST_PUSH(l->arena, args, self_or_null);
    for (int i = 0; i < callee->params.count; i++)
        LIST_PUSH(l->arena, args, argument(l, callee->params.at[i], ast_kid(call, first + i)));

    bool is_final = callee->is_defined && (!callee->is_weak || l->is_whole_program);
    bool inlines = is_final && l->dialect->must_inline(l, callee) && !is_being_lowered(l, callee);
    IrNode *scalar = inlines ? inline_call(l, callee, args) : plain_call(l, callee, args);
    return scalar ? returned(callee, scalar) : result;
}

Value lower_invoke_with(Lower *l, Decl *callee, const Value *args)
{
    Node call = call_with(l, callee, args);
    return lower_invoke(l, callee, NULL, &call, 0);
}

static bool is_memberwise_assignment(const Decl *method)
{
    return clang_CXXMethod_isDefaulted(method->cursor) &&
           (clang_CXXMethod_isCopyAssignmentOperator(method->cursor) ||
            clang_CXXMethod_isMoveAssignmentOperator(method->cursor));
}

Value lower_call(Lower *l, Node *call)
{
    Value result;
    if (l->dialect->call(l, call, &result) || lower_builtin(l, call, &result)) return result;
    if (!call->decl || starts_with(call->text, "__builtin_"))
        lower_fail(l, call->place, "'%s' is not supported in device code; write it in plain C",
                   call->text);
    if (!call->decl->has_object) return lower_invoke(l, call->decl, NULL, call, 0);

    Node *object = ast_kid(call, 0);
    IrNode *self = object->type->kind == CTYPE_POINTER ? lower_scalar(l, object, IR_PTR)
                                                       : lower_reference(l, object);
    if (!is_memberwise_assignment(call->decl)) return lower_invoke(l, call->decl, self, call, 1);
    result = value_memory(call->decl->type, self);
    class_copy(l, result, lower_expression(l, ast_kid(call, 1)), true);
    return result;
}

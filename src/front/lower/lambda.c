/* Lowers lambdas and `this`. A closure's fields have no names, but each has the source location of
 * what it captures. */
#include "front/lower/lower.h"

static Span captured_name(Lower *l, const Field *field)
{
    unsigned offset;
    clang_getFileLocation(clang_getCursorLocation(field->cursor), NULL, NULL, NULL, &offset);
    return token_next(l->unit->text + offset);
}

static Node *captured_variable(Lower *l, Node *lambda, const Field *field)
{
    Nodes names = {0};
    ast_collect(l->arena, lambda, NODE_NAME, &names);
    LIST_FOR (name, names) {
        const Decl *decl = (*name)->decl;
        if (decl->is_local && decl->begin < ast_kid(lambda, 0)->begin &&
            span_is(captured_name(l, field), decl->name))
            return *name;
    }
    return NULL;
}

Value class_lambda(Lower *l, Node *lambda)
{
    Value closure = lower_local(l, "lambda", lambda->type);
    Fields fields = ctype_fields(l->unit, lambda->type);
    LIST_FOR (field, fields) {
        Node *source = captured_variable(l, lambda, field);
        if (source && source->decl->begin > lambda->begin)
            source = ast_kid(ast_definition(l->unit, source->decl), 0); /* [x = value] */
        if (source)
            class_initialise_field(l, closure, field, source);
        else if (field->type->kind == CTYPE_POINTER && !field->is_reference && l->frame->self)
            lower_assign(l, lower_field(l, closure, field),
                         value_scalar(field->type, class_this(l, lambda)));
    }
    return closure;
}

static CType *enclosing_closure(Lower *l)
{
    const Decl *function = l->frame->function;
    if (!function || !function->has_object) return NULL;
    CType *owner = class_of(l, function);
    return ctype_is_closure(l->unit, owner) ? owner : NULL;
}

bool class_captured(Lower *l, const Decl *variable, Value *value)
{
    CType *closure = variable->is_static ? NULL : enclosing_closure(l);
    if (!closure) return false;
    if (clang_equalCursors(clang_getCursorSemanticParent(variable->cursor),
                           l->frame->function->cursor) &&
        map_get(&l->bindings, variable))
        return false;
    Fields fields = ctype_fields(l->unit, closure);
    LIST_FOR (field, fields) {
        if (!span_is(captured_name(l, field), variable->name)) continue;
        *value = lower_field(l, value_memory(closure, l->frame->self), field);
        return true;
    }
    return false;
}

/* A closure's field for `this` is placed at the keyword, or at the first member that is used. */
static IrNode *captured_this(Lower *l, CType *closure, const Node *node)
{
    Nodes names = {0};
    ast_collect(l->arena, ast_definition(l->unit, l->frame->function), NODE_NAME, &names);
    Fields fields = ctype_fields(l->unit, closure);
    LIST_FOR (field, fields) {
        bool is_self = !field->is_reference && field->type->kind == CTYPE_POINTER;
        LIST_FOR (name, names) is_self &= !span_is(captured_name(l, field), (*name)->decl->name);
        if (is_self && (node->kind == NODE_LAMBDA || field->type == node->type))
            return lower_read(l, lower_field(l, value_memory(closure, l->frame->self), field));
    }
    lower_fail(l, node->place, "on the device a lambda must capture the object as [this]");
}

IrNode *class_this(Lower *l, const Node *node)
{
    if (!l->frame->self) lower_fail(l, node->place, "`this` is not available here on the device");
    CType *closure = enclosing_closure(l);
    if (closure) return captured_this(l, closure, node);
    if (node->kind == NODE_THIS && l->frame->function && l->frame->function->has_object)
        class_check_base(l, class_of(l, l->frame->function), node->type->element);
    return lower_again(l, l->frame->self);
}

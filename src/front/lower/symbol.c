/* Names of variables, and the data that outlives a launch: tables, strings and globals. */
#include "front/lower/linkage.h"

#include <inttypes.h>
#include <string.h>

static Value symbol_value(Lower *l, const void *key, CType *type, IrVar *symbol)
{
    map_put(l->arena, &l->symbols, key, symbol);
    return value_memory(type, ir_use(l->b, symbol));
}

static IrVar *table_of(Lower *l, const char *name, CType *type, const void *image)
{
    IrVar *table =
        ir_table_new(l->b, name, ctype_storage_element(l->unit, type), image, type->size_bytes);
    table->align_bytes = type->align_bytes;
    return table;
}

Value lower_string(Lower *l, const Node *string)
{
    IrVar *table = map_get(&l->symbols, string);
    if (!table) {
        int64_t size = string->type->size_bytes;
        char *image = arena_alloc(l->arena, (size_t)size);
        memcpy(image, string->text, (size_t)(string->length < size ? string->length : size));
        table = table_of(l, "string", string->type, image);
    }
    return symbol_value(l, string, string->type, table);
}

/* A static variable of an inline function or a template, of which the program has one. */
static bool is_in_every_user(const Lower *l, const Decl *variable)
{
    if (!variable->is_local || !variable->is_static || !l->unit->is_cxx || l->is_whole_program)
        return false;
    CXCursor outermost = clang_getNullCursor();
    for (CXCursor scope = variable->cursor; clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope))
        if (cursor_is_function(scope)) outermost = scope;
    return clang_getCursorLinkage(outermost) == CXLinkage_External &&
           ast_is_in_every_user(outermost);
}

const char *lower_symbol_name(Lower *l, const Decl *variable)
{
    if ((variable->is_external && !variable->is_local) || is_in_every_user(l, variable))
        return ast_link_name(l->unit, variable);
    int serial = variable->is_local ? l->statics.count : variable->begin;
    return arena_printf(l->arena, "%s@%s.%s%d", variable->name, l->file_tag,
                        variable->is_local ? "s" : "", serial);
}

static Node *initialiser_of(Lower *l, Decl *variable)
{
    Node *definition = ast_definition(l->unit, variable);
    return definition ? ast_kid(definition, 0) : NULL;
}

static IrVar *device_static(Lower *l, Decl *variable)
{
    Node *initialiser = initialiser_of(l, variable);
    if (!ast_is_plain_data(l->unit, initialiser))
        lower_fail(l, variable->place,
                   "the static variable '%s' must start from plain numbers to be used on the "
                   "device; set it in the code instead",
                   variable->name);
    DeviceStatic added = {lower_symbol_name(l, variable), variable,
                          initialiser ? lower_image(l, variable->type, initialiser) : NULL};
    LIST_PUSH(l->arena, l->statics, added);
    return ir_global_new(l->b, added.symbol);
}

/* Defines a member of a template, which the host's linkers merge exactly as they do the host's own
 * copy of the variable. Returns its name, which the first value is to follow. */
static const char *begin_shared_static(Lower *l, const DeviceStatic *variable, const char *extent,
                                       Text *host_code)
{
    const char *holder = arena_printf(l->arena, "__troika_static%s", variable->symbol);
    bool is_hidden = clang_getCursorVisibility(variable->decl->cursor) == CXVisibility_Hidden;
    text_printf(host_code,
                "template<int>struct __attribute__((visibility(\"%s\")))%s"
                "{static unsigned char bytes%s;};template<int i>unsigned char %s<i>::bytes%s",
                is_hidden ? "hidden" : "default", holder, extent, holder, extent);
    return arena_printf(l->arena, "%s<0>::bytes", holder);
}

const char *lower_define_static(Lower *l, const DeviceStatic *variable, Text *host_code)
{
    const char *name = arena_printf(l->arena, "__troika_static%d", (int)(variable - l->statics.at));
    if (variable->decl->is_function) {
        linkage_refer(host_code, arena_printf(l->arena, "%s_weak(void)", name),
                      ast_link_name(l->unit, variable->decl));
        text_printf(host_code, "static const void*%s=(const void*)&%s_weak;\n", name, name);
        return name;
    }
    int64_t size_bytes = variable->decl->type->size_bytes;
    const char *extent =
        arena_printf(l->arena, "[%" PRId64 "]__attribute__((aligned(16)))", size_bytes);
    if (is_in_every_user(l, variable->decl))
        name = begin_shared_static(l, variable, extent, host_code);
    else
        text_printf(host_code, "static unsigned char %s%s", name, extent);
    text_printf(host_code, "={");
    for (int64_t i = 0; variable->image && i < size_bytes; i++)
        text_printf(host_code, "%d,", variable->image[i]);
    text_printf(host_code, "%s};\n", variable->image ? "" : "0");
    return name;
}

/* A const object that is not plain numbers, such as a table of strings, is built where it is used.
 */
static Value rebuilt(Lower *l, Decl *variable, Node *initialiser)
{
    Value object = lower_local(l, variable->name, variable->type);
    lower_initialise(l, object, initialiser);
    return object;
}

static bool names_only_constants(Lower *l, Node *initialiser)
{
    Nodes names = {0}, calls = {0};
    ast_collect(l->arena, initialiser, NODE_NAME, &names);
    LIST_FOR (name, names)
        if (!(*name)->decl->is_const) return false;
    ast_collect(l->arena, initialiser, NODE_CALL, &calls);
    LIST_FOR (call, calls)
        if (!starts_with((*call)->text, "__builtin_") &&
            !((*call)->decl && (*call)->decl->is_in_system_header && (*call)->decl->is_defined))
            return false;
    return true;
}

bool lower_points_at_constants(Lower *l, Decl *variable)
{
    if (!variable->is_static || !variable->is_const || variable->is_weak ||
        ctype_innermost(variable->type)->kind != CTYPE_POINTER)
        return false;
    Node *initialiser = initialiser_of(l, variable);
    return initialiser && names_only_constants(l, initialiser);
}

static Value unbound_variable(Lower *l, const Node *name)
{
    Decl *variable = name->decl;
    CType *type = variable->type;
    IrVar *known = map_get(&l->symbols, variable);
    if (known) return value_memory(type, ir_use(l->b, known));

    IrValue number;
    if (ast_constant_number(l->unit, variable, &number))
        return value_scalar(type, ir_const(l->b, type->ir, number));
    Node *initialiser =
        variable->is_const && !variable->is_weak ? initialiser_of(l, variable) : NULL;
    if (ast_is_constant(l->unit, variable)) {
        unsigned char *image = lower_image(l, type, initialiser);
        if (!ctype_is_scalar(type))
            return symbol_value(l, variable, type, table_of(l, variable->name, type, image));
        return value_scalar(type,
                            ir_const(l->b, type->ir, ir_value_from_bytes(type->ir.scalar, image)));
    }
    if (variable->is_static && initialiser && names_only_constants(l, initialiser) &&
        ctype_innermost(type)->kind != CTYPE_NUMBER)
        return rebuilt(l, variable, initialiser);
    if (variable->is_static && variable->is_local)
        return symbol_value(l, variable, type, device_static(l, variable));
    if (variable->is_static && l->dialect->is_on_device(l, variable))
        return symbol_value(l, variable, type, ir_global_new(l->b, lower_symbol_name(l, variable)));
    if (variable->is_static && initialiser && names_only_constants(l, initialiser))
        return rebuilt(l, variable, initialiser);
    lower_fail(l, name->place,
               "'%s' is used on the device but exists only on the host; pass it as an argument, "
               "or add `#pragma omp declare target to(%s)`",
               variable->name, variable->name);
}

/* Code tests a weak function's address to learn whether any file defines it. Only the host's linker
 * knows, so a global holds the host's address. */
static Value weak_address(Lower *l, const Decl *function)
{
    IrVar *global = map_get(&l->symbols, function);
    CType *number = ctype_scalar(l->unit, sizeof(void *) == 8 ? IR_U64 : IR_U32);
    if (!global) {
        Decl *holder = arena_copy(l->arena, function, sizeof *function);
        holder->type = number;
        holder->is_local = true;
        DeviceStatic added = {lower_symbol_name(l, holder), holder};
        LIST_PUSH(l->arena, l->statics, added);
        global = ir_global_new(l->b, added.symbol);
    }
    IrNode *address = lower_read_as(l, symbol_value(l, function, number, global), IR_U64);
    return value_scalar(ctype_scalar(l->unit, IR_PTR), lower_cast(l, ir_type(IR_PTR), address));
}

Value lower_name(Lower *l, Node *name)
{
    Value value;
    if (name->decl->is_function && name->decl->is_weak && !l->unit->has_spaces)
        return weak_address(l, name->decl);
    if (name->decl->is_function) return (Value){.type = name->type};
    if (clang_isInvalidDeclaration(name->decl->cursor))
        lower_fail(l, name->place,
                   "clang cannot read the declaration of '%s' at line %d; simplify it",
                   name->decl->name, name->decl->place.line);
    if (class_captured(l, name->decl, &value) || lower_lookup(l, name->decl, &value)) return value;
    if (l->dialect->variable && l->dialect->variable(l, name->decl, &value)) return value;
    return unbound_variable(l, name);
}

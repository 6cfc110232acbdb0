/* Decides where CUDA's variables go.
 *
 * A constant with an initialiser stays a constant at file scope. Other variables outside functions
 * become buffers, which the host passes to each kernel that uses them. OpenCL can declare local
 * memory only at the top of a kernel, so shared variables from elsewhere move there. */
#include "translate/translation.h"

#include <string.h>

/* OpenCL guarantees only 8 constant arguments and 64 KiB of constant memory. */
enum { MOST_CONSTANT_ARGUMENTS = 8, LARGEST_TABLE_BYTES = 16384 };

static bool is_table(Translation *t, CXCursor variable)
{
    CXCursor definition = clang_getCursorDefinition(variable);
    CXType type = type_of(variable);
    bool has_value = !is_null(initializer_of(t, variable)) ||
                     (!is_null(definition) && !is_null(initializer_of(t, definition)));
    return has_value && clang_isConstQualifiedType(type) &&
           !(is_marked(t, variable, "device") && clang_Type_getSizeOf(type) > LARGEST_TABLE_BYTES);
}

static bool is_texture(Translation *t, CXCursor variable)
{
    CXCursor record = clang_getTypeDeclaration(type_of(variable));
    return !is_in_user_code(t, record) && !strcmp(name_of(t, record), "texture");
}

bool is_symbol(Translation *t, CXCursor variable)
{
    return variable.kind == CXCursor_VarDecl && !is_inside_function(variable) &&
           !is_marked(t, variable, "shared") &&
           (is_marked(t, variable, "device") || is_marked(t, variable, "constant") ||
            is_texture(t, variable));
}

Memory variable_memory(Function *f, CXCursor variable)
{
    Translation *t = f->t;
    if (is_marked(t, variable, "shared")) return IN_LOCAL;
    if (is_inside_function(variable) || !is_in_user_code(t, variable)) return IN_PRIVATE;
    if (is_table(t, variable)) return IN_CONSTANT;
    int constants = 0;
    LIST_FOR (other, t->variables)
        constants += is_marked(t, *other, "constant") && !is_table(t, *other);
    return is_marked(t, variable, "constant") && constants <= MOST_CONSTANT_ARGUMENTS ? IN_CONSTANT
                                                                                      : IN_GLOBAL;
}

static bool is_at_top_of_kernel(Function *f, CXCursor variable)
{
    if (!is_marked(f->t, f->cursor, "global")) return false;
    Cursors statements = unit_children(&f->t->unit, body_of(f->t, f->cursor));
    LIST_FOR (statement, statements)
        if (statement->kind == CXCursor_DeclStmt &&
            span_holds(written(f->t, *statement), location_of(f->t, variable)))
            return true;
    return false;
}

/* The name of a carried variable. It must be unique, since it is passed through functions that may
 * use the original name for something else. */
static const char *carried_name(Translation *t, CXCursor variable, const char *suffix)
{
    const char *name = name_of(t, variable);
    LIST_FOR (other, t->variables)
        if (key_of(*other) != key_of(variable) &&
            location_of(t, *other) != location_of(t, variable) && !strcmp(name_of(t, *other), name))
            return name_claim(t, arena_printf(t->arena, "%s_%s", name, suffix));
    return name_claim(t, name);
}

const Carried *variable_carried(Function *f, CXCursor variable)
{
    Translation *t = f->t;
    if (variable.kind != CXCursor_VarDecl) return NULL;
    bool is_shared = is_marked(t, variable, "shared");
    if (is_shared && type_of(variable).kind == CXType_IncompleteArray) {
        if (!t->extern_shared.name)
            t->extern_shared =
                (Carried){CARRIED_EXTERN_SHARED, .name = name_claim(t, "shared_memory")};
        return &t->extern_shared;
    }
    if (is_shared ? is_at_top_of_kernel(f, variable)
                  : !is_symbol(t, variable) || is_table(t, variable))
        return NULL;
    Carried *carried = map_get(&t->carried, key_of(variable));
    if (carried) return carried;
    carried = NEW(t->arena, Carried);
    *carried = (Carried){is_shared                 ? CARRIED_SHARED
                         : is_texture(t, variable) ? CARRIED_TEXTURE
                                                   : CARRIED_SYMBOL,
                         variable, carried_name(t, variable, is_shared ? "shared" : "symbol")};
    map_put(t->arena, &t->carried, key_of(variable), carried);
    return carried;
}

void carry(Function *f, const Carried *carried)
{
    LIST_FOR (known, f->carried)
        if (*known == carried) return;
    LIST_PUSH(f->arena, f->carried, carried);
}

const char *extern_shared_pointer(Function *f, CXCursor variable)
{
    carry(f, &f->t->extern_shared);
    CXType element = clang_getArrayElementType(type_of(variable));
    return arena_printf(f->arena, "(%s)%s", type_declare(f, element, "*", IN_LOCAL, IN_GLOBAL),
                        f->t->extern_shared.name);
}

static bool is_declared_here(Function *f, const Carried *carried)
{
    return carried->kind == CARRIED_SHARED && is_marked(f->t, f->cursor, "global");
}

const char *carried_parameter(Function *f, const Carried *carried)
{
    if (carried->kind == CARRIED_EXTERN_SHARED)
        return arena_printf(f->arena, "__local float4 *%s", carried->name);
    if (carried->kind == CARRIED_ASSERTIONS)
        return arena_printf(f->arena, "__global int *%s", carried->name);
    if (carried->kind == CARRIED_TEXTURE)
        return arena_printf(f->arena, "__global const texture_t *%s", carried->name);
    CXType type = clang_getCursorType(carried->variable);
    Memory memory = variable_memory(f, carried->variable);
    if (is_declared_here(f, carried))
        return type_declare(f, type, carried->name, memory, IN_GLOBAL);
    if (is_array(canonical(type)))
        type = clang_getArrayElementType(is_array(type) ? type : canonical(type));
    f->t->stores_pointers |= is_address(type);
    return type_declare(f, type, arena_printf(f->arena, "*%s", carried->name), memory, IN_GLOBAL);
}

const char *carried_argument(Function *f, const Carried *carried)
{
    bool needs_address = is_declared_here(f, carried) && !is_array(type_of(carried->variable));
    return arena_printf(f->arena, "%s%s", needs_address ? "&" : "", carried->name);
}

/* An initialiser that calls functions is folded here, since C allows no calls outside a
 * function. */
static const char *table_value(Function *f, CXCursor variable)
{
    CXCursor value = initializer_of(f->t, variable);
    const char *constant = constant_of(f->t, value);
    bool is_member = is_record(clang_getCursorSemanticParent(variable));
    if (constant && (is_member || mentions(written(f->t, value), "("))) return constant;
    return render_initializer(&f->t->outside, value);
}

static const char *table_name(Function *f, CXCursor variable)
{
    Translation *t = f->t;
    const char *name = map_get(&t->names, key_of(variable)), *anchor = t->anchor;
    if (name) return name;
    if (is_null(initializer_of(t, variable))) variable = clang_getCursorDefinition(variable);
    t->anchor = location_of(t, variable);
    macros_expose(t, t->anchor, written(t, variable));
    name = name_claim(t, name_in_record(f, variable));
    map_put(t->arena, &t->names, key_of(variable), (void *)name);
    const char *declared =
        type_declare(f, clang_getCursorType(variable), name, IN_CONSTANT, IN_CONSTANT);
    piece_add(t, variable, arena_printf(t->arena, "%s = %s;", declared, table_value(f, variable)),
              NULL);
    t->anchor = anchor;
    return name;
}

const char *variable_use(Function *f, CXCursor use, CXCursor variable)
{
    Translation *t = f->t;
    const char *name = name_of(t, variable);
    if (!is_in_user_code(t, variable) && strcmp(word_translate(t->arena, name), name) != 0)
        return NULL; /* a built-in such as threadIdx, which words.c translates */
    const Carried *carried = variable_carried(f, variable);
    f->uses_shared |= is_marked(t, variable, "shared");
    if (carried && carried->kind == CARRIED_EXTERN_SHARED)
        return is_inside_function(variable) ? NULL
                                            : as_operand(f, extern_shared_pointer(f, variable));
    if (carried) {
        carry(f, carried);
        bool is_itself = is_declared_here(f, carried) || is_array(type_of(variable)) ||
                         carried->kind == CARRIED_TEXTURE;
        return is_itself ? carried->name : pointed_at(f, use, carried->name);
    }
    if (is_inside_function(variable))
        return becomes_pointer(variable) ? pointed_at(f, use, word_translate(t->arena, name))
                                         : NULL;
    if (is_in_user_code(t, variable) && is_table(t, variable)) return table_name(f, variable);
    const char *constant = constant_of(t, use);
    if (constant) return constant;
    return untranslatable(t, use, "'%s' is a variable of the host; pass it as an argument", name);
}

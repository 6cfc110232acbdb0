/* C++'s types as OpenCL C spells them. */
#include "translate/translation.h"

#include <string.h>

const char *memory_word(Memory memory)
{
    static const char *const words[] = {"global", "private", "global", "local", "constant"};
    return words[memory];
}

static const char *scalar_name(CXType type)
{
    switch (type.kind) {
    case CXType_Void: return "void";
    case CXType_Bool: return "bool";
    case CXType_Char_S:
    case CXType_SChar: return "char";
    case CXType_Char_U:
    case CXType_UChar: return "uchar";
    case CXType_Short: return "short";
    case CXType_UShort: return "ushort";
    case CXType_Int: return "int";
    case CXType_UInt: return "uint";
    case CXType_Long:
    case CXType_LongLong: return "long";
    case CXType_ULong:
    case CXType_ULongLong: return "ulong";
    case CXType_Float: return "float";
    case CXType_Double:
    case CXType_LongDouble: return "double";
    default: return NULL;
    }
}

bool is_vector(Translation *t, CXType type)
{
    CXCursor record = clang_getTypeDeclaration(canonical(type));
    if (!is_record(record) || is_in_user_code(t, record)) return false;
    return *word_translate(t->arena, arena_printf(t->arena, "make_%s", name_of(t, record))) == '(';
}

bool is_address(CXType type)
{
    return element_of(type).kind == CXType_Pointer || is_reference(canonical(type));
}

/* A typedef of a pointer is not kept, since no address space could be put on what it points to. */
static bool is_kept_typedef(Function *f, CXCursor declaration)
{
    return (declaration.kind == CXCursor_TypedefDecl ||
            declaration.kind == CXCursor_TypeAliasDecl) &&
           is_in_user_code(f->t, declaration) && !is_address(type_of(declaration));
}

static const char *typedef_name(Function *f, CXCursor declaration)
{
    Translation *t = f->t;
    const char *name = map_get(&t->names, key_of(declaration));
    if (name) return name;
    CXType meaning = clang_getTypedefDeclUnderlyingType(declaration);
    name = type_text(f, type_of(declaration));
    if (strcmp(name, name_of(t, declaration)) != 0 &&
        strcmp(name, arena_printf(f->arena, "%s_", name_of(t, declaration))) != 0) {
        name = name_claim(t, name_in_record(f, declaration));
        const char *text = type_declare(f, meaning, name, IN_PRIVATE, IN_GLOBAL);
        piece_add(t, declaration, arena_printf(f->arena, "typedef %s;", text), NULL);
    }
    map_put(f->arena, &t->names, key_of(declaration), (void *)name);
    return name;
}

const char *type_name(Function *f, CXCursor declaration)
{
    if (is_record(declaration)) return record_name(f, declaration);
    if (declaration.kind == CXCursor_EnumDecl) return enum_name(f, declaration);
    if (!is_kept_typedef(f, declaration)) return type_text(f, type_of(declaration));
    return is_inside_function(declaration) ? name_of(f->t, declaration)
                                           : typedef_name(f, declaration);
}

static const char *base_name(Function *f, CXType type)
{
    const char *scalar = scalar_name(type);
    if (scalar) return scalar;
    if (type.kind == CXType_Record || type.kind == CXType_Enum)
        return type_name(f, clang_getTypeDeclaration(type));
    return untranslatable(f->t, clang_getNullCursor(), "OpenCL has no type like '%s'%s",
                          unit_string(&f->t->unit, clang_getTypeSpelling(type)),
                          type.kind == CXType_FunctionProto ? "; call the function by its name"
                                                            : "");
}

typedef struct Qualifiers {
    bool is_const, is_volatile;
    Memory memory;
} Qualifiers;

static const char *qualifier_text(Arena *arena, Qualifiers q)
{
    const char *space =
        q.memory == IN_PRIVATE ? "" : arena_printf(arena, "__%s ", memory_word(q.memory));
    return arena_printf(arena, "%s%s%s", space,
                        q.is_const && q.memory != IN_CONSTANT ? "const " : "",
                        q.is_volatile ? "volatile " : "");
}

/* The name of the typedef that the type is written with, if it is declared at file scope; or
 * NULL. */
static const char *written_name(Function *f, CXType type)
{
    if (type.kind == CXType_Elaborated) type = clang_Type_getNamedType(type);
    CXCursor declaration = clang_getTypeDeclaration(type);
    CXCursor parent = clang_getCursorSemanticParent(declaration);
    bool is_kept = type.kind == CXType_Typedef && is_kept_typedef(f, declaration) &&
                   !is_inside_function(declaration) && !is_record(parent);
    return is_kept ? typedef_name(f, declaration) : NULL;
}

static const char *declare(Function *f, CXType type, const char *name, Qualifiers q, Memory pointee)
{
    q.is_const |= clang_isConstQualifiedType(canonical(type)) != 0;
    q.is_volatile |= clang_isVolatileQualifiedType(canonical(type)) != 0;
    const char *base = written_name(f, type);
    if (!base && type.kind != CXType_Pointer && !is_reference(type) && !is_array(type))
        type = canonical(type);

    if (!base && is_array(type)) {
        long long count = clang_getArraySize(type);
        name = arena_printf(f->arena, *name == '*' ? "(%s)[%s]" : "%s[%s]", name,
                            count < 0 ? "" : arena_printf(f->arena, "%lld", count));
        return declare(f, clang_getArrayElementType(type), name, q, pointee);
    }
    if (!base && (type.kind == CXType_Pointer || is_reference(type))) {
        name = arena_printf(f->arena, "*%s%s%s", qualifier_text(f->arena, q),
                            clang_isRestrictQualifiedType(type) ? "restrict " : "", name);
        return declare(f, clang_getPointeeType(type), name, (Qualifiers){.memory = pointee},
                       IN_GLOBAL);
    }
    return arena_printf(f->arena, "%s%s%s%s", qualifier_text(f->arena, q),
                        base ? base : base_name(f, type), *name && *name != '[' ? " " : "", name);
}

const char *type_declare(Function *f, CXType type, const char *name, Memory own, Memory pointee)
{
    return declare(f, type, name, (Qualifiers){.memory = own}, pointee);
}

const char *type_text(Function *f, CXType type)
{
    return type_declare(f, type, "", IN_PRIVATE, IN_GLOBAL);
}

const char *type_word(Function *f, CXType type)
{
    type = canonical(type);
    if (is_reference(type)) return type_word(f, clang_getPointeeType(type));
    if (is_array(type)) return arena_printf(f->arena, "%s_array", type_word(f, element_of(type)));
    if (type.kind == CXType_Pointer)
        return arena_printf(f->arena, "%s_ptr", type_word(f, clang_getPointeeType(type)));
    if (scalar_name(type)) return scalar_name(type);
    CXCursor declaration = clang_getTypeDeclaration(type);
    const char *name = is_in_user_code(f->t, declaration) && type.kind == CXType_Record
                           ? record_name(f, declaration)
                           : name_of(f->t, declaration);
    return span_is_identifier(span_of(name)) ? name : "other";
}

bool type_stays(Function *f, CXType type, Span text)
{
    static const char *const foreign[] = {"<",      "::",         "auto", "decltype",
                                          "typeof", "__typeof__", "using"};
    for (int i = 0; i < COUNT_OF(foreign); i++)
        if (mentions(text, foreign[i])) return false;
    type = element_of(type);
    if (!text.begin || is_reference(type) || template_is_partial(f)) return false;
    return type.kind != CXType_Pointer ||
           (mentions(text, "*") && !is_address(clang_getPointeeType(type)));
}

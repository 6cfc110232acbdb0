/* The source's types, reduced to what decides layout and arithmetic.
 *
 * There is one CType for each type, so they compare by address. Qualifiers are dropped, and an
 * enumeration is its integer type. */
#ifndef TROIKA_FRONT_SYNTAX_CTYPE_H
#define TROIKA_FRONT_SYNTAX_CTYPE_H

#include "front/syntax/unit.h"

typedef enum CTypeKind {
    CTYPE_VOID,
    CTYPE_NUMBER,
    CTYPE_POINTER,
    CTYPE_COMPLEX,
    CTYPE_VECTOR,
    CTYPE_ARRAY,
    CTYPE_RECORD,
    CTYPE_FUNCTION,
    CTYPE_OTHER /* a type that no device can hold */
} CTypeKind;

enum { CTYPE_OPEN = -1, CTYPE_VARIABLE = -2 }; /* the counts of T[] and T[n] */

typedef struct CType CType;

typedef struct Field {
    const char *name;
    CXCursor cursor;
    CType *type; /* for a reference, the type that it refers to */
    bool is_reference;
    bool is_anonymous; /* a struct or a union whose members count as its owner's */
    int64_t offset_bits;
    int width_bits; /* 0 unless it is a bit-field */
} Field;

typedef LIST(Field) Fields;

struct CType {
    CTypeKind kind;
    IrType ir;          /* number, pointer */
    int64_t size_bytes; /* negative if it is not a constant */
    int align_bytes;
    CType *element; /* pointer, complex, vector, array */
    int64_t count;  /* complex, vector, array */
    CXType source;
    CType *pointer; /* the type that points to this one, once it is needed */

    /* A record's details, which ctype_fields fills in. */
    bool is_detailed, is_union;
    /* Its fields do not describe all its bytes: a union, bit-fields, a base class. */
    bool is_opaque;
    bool has_base;
    bool is_closure; /* only debug_type() sets this */
    Fields fields;
};

/* A reference gives the type that it refers to. */
CType *ctype_of(Unit *unit, CXType type);
bool ctype_is_reference(CXType type);

CType *ctype_scalar(Unit *unit, IrScalar scalar);
CType *ctype_pointer(Unit *unit, CType *to);
CType *ctype_decayed(Unit *unit, CType *type);
const char *ctype_name(Unit *unit, const CType *type);

Field ctype_field(Unit *unit, CXCursor declaration);
Fields ctype_fields(Unit *unit, CType *record);

/* The declarations inside a class; for an instance of a template, those of the template. */
Cursors ctype_members(Unit *unit, const CType *record);

/* The best scalar type for an IR array that stores this type. */
IrType ctype_storage_element(Unit *unit, CType *type);

/* Whether a const object of this type may change, since some part of it is `mutable`. */
bool ctype_has_mutable(Unit *unit, CType *type);

/* Whether code that only reads an object can tell a copy from the original: some part of it is
 * `mutable`, or has a copy constructor or a destructor of its own. */
bool ctype_notices_copies(Unit *unit, CType *type);

bool ctype_is_closure(Unit *unit, const CType *type);
bool ctype_has_variable_length(const CType *type); /* anywhere, behind pointers too */
CType *ctype_innermost(CType *type);               /* what is left without array dimensions */

/* In layout.c. These write a type's layout in the notation of abi.h. */
const char *layout_of(Unit *unit, CType *type);
const char *layout_behind(Unit *unit, CType *pointer);

static inline bool ctype_is_scalar(const CType *type)
{
    return type->kind == CTYPE_NUMBER || type->kind == CTYPE_POINTER;
}

static inline bool ctype_is_integer(const CType *type)
{
    return type->kind == CTYPE_NUMBER && ir_is_integer(type->ir);
}

#endif

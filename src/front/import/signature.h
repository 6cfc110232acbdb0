/* A function's parameters as the source declares them, and how clang passes them.
 *
 * clang follows the host's ABI, which spreads a small struct over registers. troika's launches and
 * calls between files know only the source's parameters, so thunks in LLVM IR translate between the
 * two. They are built before bitcode_prepare(), which dissolves them. */
#ifndef TROIKA_FRONT_IMPORT_SIGNATURE_H
#define TROIKA_FRONT_IMPORT_SIGNATURE_H

#include "front/lower/lower.h"
#include "front/syntax/ctype.h"

/* ---- debug_types.c ---- */

/* The type that a node of debug information describes; NULL gives void, and a reference a pointer.
 * It belongs to l->unit, which is made here if the language's layer has none. */
CType *debug_type(Lower *l, LLVMValueRef node);

/* The debug information of a function or a global variable, or NULL. */
LLVMValueRef debug_node_of(LLVMValueRef global);

/* The sign of the integers that a type is, or is an array of, or points to. It accepts NULL. */
Sign debug_sign(const CType *type);

bool debug_is_reference(LLVMValueRef type);

/* Whether a class must be passed by its address, since copying it runs code. */
bool debug_is_passed_by_reference(LLVMValueRef type);

/* For a function's node: the types of its result and its parameters, and the names of its
 * variables, of which the parameters come first. */
LlvmValues debug_function_types(Lower *l, LLVMValueRef node);
Strings debug_variable_names(Lower *l, LLVMValueRef node);

/* The nodes that may describe a method which is only declared, and so has no node of its own. */
LlvmValues debug_method_declarations(Lower *l, LLVMValueRef function);

/* The type and the place with which a global variable is defined, and the name by which C++ can
 * refer to it from the end of the file. That name is NULL for a variable of a function, a class or
 * a template. */
typedef struct DebugVariable {
    CType *type;
    Place place;
    const char *qualified_name;
} DebugVariable;

DebugVariable debug_variable(Lower *l, LLVMValueRef global);

/* ---- signature.c ---- */

typedef enum Passing {
    PASS_AS_IS,    /* a number or a pointer, as one of LLVM's parameters */
    PASS_ADDRESS,  /* the address of a copy */
    PASS_IN_PIECES /* the bytes, as any number of LLVM's parameters */
} Passing;

typedef struct Piece {
    LLVMTypeRef type;
    int64_t offset_bytes;
} Piece;

typedef struct Parameter {
    const char *name;   /* "" if it has none, or if the function is only declared */
    LLVMValueRef debug; /* its type as it was written, with typedefs and qualifiers */
    CType *type;
    Passing passing;
    int first; /* the index of the first of LLVM's parameters that hold it */
    LIST(Piece) pieces;
} Parameter;

typedef struct Signature {
    LLVMValueRef function;
    Parameter result;
    LIST(Parameter) params; /* `this` comes first */
} Signature;

/* False if the function has no debug information, or if that does not fit LLVM's parameters. */
bool signature_of(Lower *l, LLVMValueRef function, Signature *signature);

/* Makes an `alloca` for a value of the type, at the position of the code's builder. */
LLVMValueRef signature_copy(Lower *l, const char *name, CType *type);
LLVMTypeRef signature_llvm_type(Lower *l, CType *type);
LLVMValueRef signature_address(Lower *l, LLVMValueRef base, int64_t offset_bytes);

/* Adds a function, and positions the code's builder in it. */
LLVMValueRef signature_begin_thunk(Lower *l, const char *name, LLVMTypeRef type);

/* Calls the function at the position of the code's builder. It does not copy what `byval` marks,
 * since the thunks' arguments are copies already. */
LLVMValueRef signature_call(Lower *l, LLVMValueRef function, LlvmValues args);

/* Appends the arguments that stand for a parameter whose value is at `address`, at the position of
 * the code's builder. */
void signature_pass_from(Lower *l, const Parameter *param, LLVMValueRef address, LlvmValues *args);

/* Gives a function the parameters by which other files call it, and returns the function that now
 * has its name. The address for a result that is not a scalar comes first, and each parameter that
 * is not a scalar is the address of the caller's copy. Built objects depend on that.
 * Returns NULL if the source's parameters cannot be told from LLVM's. */
LLVMValueRef signature_for_linking(Lower *l, LLVMValueRef function);

#endif

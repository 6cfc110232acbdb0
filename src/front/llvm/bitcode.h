/* Device code as clang has compiled it: one module of LLVM IR.
 *
 * clang runs without LLVM's optimiser. bitcode_prepare() then removes only the abstractions of C
 * and C++, by inlining and by splitting structs. Loops and arithmetic stay as the user wrote them,
 * since troika's own optimiser decides at launch. */
#ifndef TROIKA_FRONT_LLVM_BITCODE_H
#define TROIKA_FRONT_LLVM_BITCODE_H

#include "front/front.h"
#include "front/syntax/map.h"
#include "ir/names.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm/Config/llvm-config.h>

typedef LIST(LLVMValueRef) LlvmValues;

/* A call of this function, with an index into Bitcode.errors, stands where clang found an error.
 * Text that was meant for another compiler may have some, which count only if device code reaches
 * them. */
#define BITCODE_ERROR "__troika_error"

typedef struct BitcodeError {
    Place place; /* zeroes if it is best reported where device code reaches it */
    const char *message;
} BitcodeError;

typedef struct BitcodeHint {
    Place place; /* of the loop's keyword */
    IrLoopHints says;
} BitcodeHint;

typedef struct Bitcode {
    Arena *arena;
    const FrontInput *input;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder;
    LIST(BitcodeError) errors;
    LIST(BitcodeHint) hints;
    IrNames system_files; /* those that line markers call system headers */
    IrNames linkages;     /* of each global, before bitcode_prepare() */
    Map files;            /* the name of each DIFile */
} Bitcode;

/* ---- compile.c ---- */

/* Has clang compile preprocessed `text`, which stands in for in->text. Loop pragmas are read and
 * removed here. Close the code even if this fails. */
bool bitcode_compile(Bitcode *code, Arena *arena, const FrontInput *in, const char *text,
                     Strings more_flags, Error *err);

/* Adds the loop pragmas of another text with the same lines. */
void bitcode_read_hints(Bitcode *code, const char *text);
void bitcode_close(Bitcode *code);

/* ---- prepare.c ---- */

typedef enum Inlining {
    INLINE_NEVER,
    INLINE_IF_CHEAP, /* unless that would repeat a great deal of code */
    INLINE_ALWAYS    /* unless it is recursive */
} Inlining;

typedef struct Preparation {
    LlvmValues roots; /* the functions and variables to keep; all that they do not reach goes */
    void *context;
    Inlining (*inlining)(void *context, LLVMValueRef function);

    /* The rest may be NULL. */

    /* Whether a function that is only declared means the C library's, whatever other files define.
     * Without this callback, each does. */
    bool (*is_from_library)(void *context, LLVMValueRef function);

    /* Called for each function with a body, while it is still as clang wrote it. */
    void (*rewrite)(void *context, LLVMValueRef function);

    /* Called for each function with a body before each round of splitting structs. Returns whether
     * it changed something that a further round could use. */
    bool (*refine)(void *context, LLVMValueRef function);
} Preparation;

bool bitcode_prepare(Bitcode *code, const Preparation *how, Error *err);
bool bitcode_run_passes(Bitcode *code, const char *pipeline, Error *err);

/* Makes a function of each alias that the source declares, since the linker binds each name by
 * itself. */
void bitcode_define_aliases(Bitcode *code);

/* The function that has this name or alias, or NULL. */
LLVMValueRef bitcode_function_named(const Bitcode *code, const char *name);

/* Notes that a declared function is the program's, even if an operation of the IR has its name. */
void bitcode_mark_programs_own(LLVMValueRef function);
bool bitcode_is_programs_own(LLVMValueRef function);

/* The linkage that clang gave a function or a variable. */
LLVMLinkage bitcode_linkage(const Bitcode *code, LLVMValueRef global);

/* ---- variables.c ---- */

typedef enum Sign { SIGN_EITHER, SIGN_SIGNED, SIGN_UNSIGNED, SIGN_BOOL } Sign;

/* A call of this function keeps LLVM from dissolving the `alloca` that it is given. */
#define BITCODE_KEEP "troika.keep"

/* The result of a function with this prefix is an uninitialised value that LLVM cannot fold. */
#define BITCODE_UNDEFINED "troika.undefined."

/* Names a function's variables as the source does, and keeps those that the IR needs as
 * variables. */
void variables_mark(Bitcode *code, LLVMValueRef function);

/* Adds a call of `keeper`, whose name starts with BITCODE_KEEP. */
void variables_keep(Bitcode *code, LLVMValueRef alloca, const char *keeper);

/* Makes the value stand for a variable of the source. Its name then survives LLVM's passes. */
void variables_name(Bitcode *code, LLVMValueRef value, const char *name, Sign sign);

/* A name for any value. `sign` is what the source declared, if that is known; for a pointer or an
 * array, it is that of the elements. */
typedef struct ValueName {
    const char *name;
    bool is_from_source;
    Sign sign;
} ValueName;

ValueName variables_name_of(const Bitcode *code, LLVMValueRef value);

/* ---- cleanups.c ---- */

/* Replaces each jump through a chain of scopes' ends that run no destructor by a direct jump. */
void cleanups_bypass(Bitcode *code, LLVMValueRef function);

/* ---- chosen_loads.c ---- */

/* Turns a load from one of two addresses, as after std::min, into a choice between two loads. The
 * variables behind them then need no address. Returns whether there was any. */
bool chosen_loads_split(Bitcode *code, LLVMValueRef function);

/* ---- copies.c ---- */

/* Turns each memcpy, memmove and memset of a few bytes into loads and stores of the members that
 * lie there. Returns whether there was any. */
bool copies_split(Bitcode *code, LLVMValueRef function);

/* The scalar type that a longer one is best done in. Both of its pointers are aligned for it. */
LLVMTypeRef copies_element(Bitcode *code, LLVMValueRef call);

/* ---- packed_words.c ---- */

/* Replaces each member that is cut out of a word by the value that was put there. Returns whether
 * there was any. */
bool packed_words_split(Bitcode *code, LLVMValueRef function);

/* ---- edits.c ---- */

/* Gives the instruction's uses to `value`, and its name if that has none, and deletes it. */
void llvm_replace(LLVMValueRef instruction, LLVMValueRef value);

/* Moves an instruction and those after it to a new block, which is returned. The builder is left at
 * the end of the old block, which needs a terminator, and has the instruction's place. */
LLVMBasicBlockRef llvm_split_block(Bitcode *code, LLVMValueRef first);

void llvm_delete_unreachable(Bitcode *code, LLVMValueRef function);

/* Builds a call of a function that is declared here if need be. */
LLVMValueRef llvm_build_call(Bitcode *code, const char *name, LLVMTypeRef result,
                             LLVMValueRef *args, int count);

/* ---- extremes.c ---- */

/* A pure function with one of these prefixes is IR_MIN or IR_MAX of two floats. */
#define BITCODE_MIN "troika.min."
#define BITCODE_MAX "troika.max."

void extremes_take_by_value(Bitcode *code, LLVMValueRef function);

/* ---- indirect.c ---- */

/* Notes the slot of each virtual call, while the function is still as clang wrote it. */
void indirect_mark_virtual_calls(Bitcode *code, LLVMValueRef function);

/* Whether it sets an object's vptr or makes a virtual call, as clang wrote it. */
bool indirect_uses_vtable(LLVMValueRef instruction);

/* The functions that an instruction may call through a pointer. */
LlvmValues indirect_candidates(Bitcode *code, LLVMValueRef call);

/* Lets the host's pointers to these functions be called too. The result must be made a root. */
LLVMValueRef indirect_accept_host_pointers(Bitcode *code, LlvmValues functions);

/* A call of this function gives the host's address of the function that it is passed. */
#define BITCODE_HOST_ADDRESS "__troika_host_address"

/* Replaces each call through a pointer, and each dynamic_cast, by a choice among what the module
 * has. Returns whether there was any. */
bool indirect_resolve(Bitcode *code, const Preparation *how);

/* Whether the call is one of such a choice, and was kept from being inlined. */
bool indirect_is_candidate_call(LLVMValueRef call);

/* ---- intrinsics.c ---- */

void intrinsics_expand(Bitcode *code, LLVMValueRef function);

/* Whether `callee` is "llvm.", this name, and perhaps the types that it is overloaded on. */
bool intrinsic_is(const char *callee, const char *name);

/* ---- traps.c ---- */

/* A call of this function fails the launch, with its argument as the message. */
#define BITCODE_TRAP "troika.trap"

#define TRAP_THROW "an exception was thrown, which a device cannot catch"

bool traps_cut_paths(Bitcode *code, Error *err);

/* Ends the builder's block with a trap. */
void traps_build(Bitcode *code, const char *text);

/* Adds to `text` the first string literal that is passed to a call in the rest of the block. */
const char *traps_quoting(Arena *arena, const char *text, LLVMValueRef first);

/* ---- library.c ---- */

/* Links in the definitions of the C library's and the compilers' functions that the module calls,
 * and that are no operations of the IR. */
bool library_link(Bitcode *code, const Preparation *how, Error *err);

/* Reads one of the device library's files. A function's body is read only when it is linked. */
LLVMModuleRef library_load(Bitcode *code, const char *name, Error *err);

/* Whether the function's body came from the device library. Such a function is always inlined. */
bool library_defines(LLVMValueRef function);

/* ---- local_addresses.c ---- */

void local_addresses_sink(Bitcode *code, LLVMValueRef function);

/* ---- places.c ---- */

/* Where an instruction or a function is in the source; zeroes if that is unknown. What was inlined
 * from a system header is reported at its call. */
Place bitcode_place(Bitcode *code, LLVMValueRef value);

bool bitcode_is_in_system_header(Bitcode *code, LLVMValueRef function);

/* The name of a function or a global variable without scopes or mangling. */
const char *bitcode_source_name(const Bitcode *code, LLVMValueRef global);

/* The keyword of the loop that a branch repeats; zeroes if clang has not marked it as one. */
Place bitcode_loop_place(Bitcode *code, LLVMValueRef branch);
IrLoopHints bitcode_hints_at(const Bitcode *code, Place keyword);

/* ---- queries.c ---- */

#define FOR_FUNCTIONS(function, module)                                     \
    for (LLVMValueRef(function) = LLVMGetFirstFunction(module); (function); \
         (function) = LLVMGetNextFunction(function))

#define FOR_USES(use, value) \
    for (LLVMUseRef(use) = LLVMGetFirstUse(value); (use); (use) = LLVMGetNextUse(use))

const char *llvm_name(LLVMValueRef value);

/* These two are lists, so that the caller may change the code as it goes. */
LlvmValues llvm_instructions(Arena *arena, LLVMValueRef function);
LlvmValues llvm_users(Arena *arena, LLVMValueRef value);

/* The function that an instruction calls by name, or NULL; and that name, or "". */
LLVMValueRef llvm_callee(LLVMValueRef instruction);
const char *llvm_callee_name(LLVMValueRef instruction);

static inline LLVMValueRef llvm_function_of(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

/* The opcode of an instruction or a constant expression; 0 for any other value. */
LLVMOpcode llvm_opcode(LLVMValueRef value);

/* The `alloca` whose life an instruction starts or ends, or NULL. */
LLVMValueRef llvm_lifetime_of(LLVMValueRef instruction, bool *starts);

/* Whether the instruction only informs LLVM, and does nothing. */
bool llvm_is_remark(LLVMValueRef instruction);

/* The value that a phi takes when control comes from the block. */
LLVMValueRef llvm_incoming(LLVMValueRef phi, LLVMBasicBlockRef from);

/* The constant that leads to a successor of a switch, other than the first. */
LLVMValueRef llvm_case_value(LLVMValueRef choice, unsigned successor);

/* The pointer without its address arithmetic. */
LLVMValueRef llvm_base_of(LLVMValueRef pointer);

/* The pointer without the arithmetic that adds only constants, and the sum of those. */
LLVMValueRef llvm_constant_base(const Bitcode *code, LLVMValueRef pointer, int64_t *offset_bytes);

/* Gives a function a body that passes its arguments on to another of the same type. */
void llvm_define_as_call(Bitcode *code, LLVMValueRef function, LLVMValueRef callee);

void llvm_start_life(Bitcode *code, LLVMValueRef alloca, LLVMValueRef before);

/* The type as LLVM prints it, for the name of a function that is declared once for each type. */
const char *llvm_type_name(Arena *arena, LLVMTypeRef type);

/* The text that a constant pointer leads to, or NULL. */
const char *llvm_string(Arena *arena, LLVMValueRef pointer);

/* Among the operands of a type's node in debug information, the type that it is made from. From
 * LLVM 21 on, its size and its offset come before that. */
enum { DEBUG_BASE_TYPE = LLVM_VERSION_MAJOR >= 21 ? 5 : 3 };

/* An operand of a metadata node, or NULL. */
LLVMValueRef llvm_node_operand(LLVMValueRef node, int index);
LLVMValueRef llvm_metadata(LLVMValueRef instruction_or_global, const char *kind);

LLVMAttributeRef llvm_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name);
void llvm_add_attribute(LLVMValueRef function, const char *name);
void llvm_remove_attribute(LLVMValueRef function, const char *name);

/* Inserts, before an instruction and at its place, a call of a function that is declared here if
 * need be. LLVM may drop the call of a pure function, which touches no memory. */
LLVMValueRef llvm_call_before(Bitcode *code, LLVMValueRef instruction, const char *name,
                              LLVMTypeRef result, LLVMValueRef *args, int count, bool is_pure);

void llvm_make_pure(LLVMValueRef function);

/* Whether the call touches no memory. */
bool llvm_call_is_pure(LLVMValueRef call);

#endif

/* What the files of the OpenCL layer share. */
#ifndef TROIKA_FRONT_OPENCL_DIALECT_H
#define TROIKA_FRONT_OPENCL_DIALECT_H

#include "front/grid/grid.h"
#include "front/opencl/overloads.h"

typedef struct Opencl {
    IrNames annotations; /* by the global's name, a dot and the attribute's name */
    IrNames exports;
    Map globals;       /* the IR's global for each of LLVM's channels and variables */
    json_t *channels;  /* those used so far: [{"name", "count", "size_bytes"}...] */
    json_t *variables; /* likewise: [{"name", "size_bytes", "bytes", "addresses"}...] */
} Opencl;

static inline Opencl *opencl_of(Lower *l)
{
    return grid_of(l)->language;
}

static inline Space opencl_space_of(LLVMValueRef pointer)
{
    return (Space)LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

/* ---- dialect.c ---- */

extern const Dialect opencl_dialect;

/* Whether the dialect lowers this built-in function itself, whatever the library has. */
bool opencl_is_primitive(const Overload *overload);

/* ---- attributes.c ---- */

/* Takes the attributes that source.c has turned into annotations out of the module. */
void opencl_read_annotations(Lower *l);

/* The number in such an attribute; or -1 if there is none. */
int64_t opencl_attribute(Lower *l, LLVMValueRef global, const char *name);

GridShape opencl_shape_of(Lower *l, LLVMValueRef kernel);

/* What clGetKernelInfo gives as the kernel's attributes. */
const char *opencl_attributes_text(Lower *l, LLVMValueRef kernel);

/* ---- arguments.c ---- */

/* Gives images and samplers the types in which the runtime passes them. */
void opencl_retype_handles(Lower *l, Signature *kernel);

/* What clGetKernelArgInfo gives, as an object for each argument. */
json_t *opencl_describe_arguments(LLVMValueRef kernel);

/* For Preparation.refine. Gives the library the argument behind an image or a sampler. */
bool opencl_unwrap_handles(Bitcode *code, LLVMValueRef function);

/* For Dialect.call. The same, where a function that takes one was not inlined. */
bool opencl_handle_call(Lower *l, Call *call);

/* ---- builtins.c ---- */

bool opencl_link_builtins(Bitcode *code, Error *err);

/* ---- lanes.c ---- */

bool opencl_split_vectors(Bitcode *code, Error *err);

/* ---- spaces.c ---- */

/* For Preparation.refine. Lets loads and stores use a pointer from before its address space was
 * changed, so that a variable whose address became generic can stay out of memory. */
bool opencl_bypass_casts(Bitcode *code, LLVMValueRef function);

/* For Dialect.call: to_global, to_local, to_private and get_fence. */
bool opencl_space_call(Lower *l, Call *call);

/* ---- variables.c ---- */

/* The address of a variable that lasts as long as the program, or NULL for a plain constant. */
IrNode *opencl_program_variable(Lower *l, LLVMValueRef global);

/* Gives a variable its global, once, and lists it if this file defines it. */
void opencl_define_variable(Lower *l, LLVMValueRef global);

/* ---- channels.c, printf.c ---- */

bool opencl_is_channel(Lower *l, LLVMValueRef global);
void opencl_rewrite_channels(Lower *l, LLVMValueRef function);
bool opencl_channel_call(Lower *l, Call *call);
bool opencl_printf(Lower *l, Call *call);

#endif

/* Compiles one OpenCL file: its kernels, or what another file needs of it, with the descriptions
 * that the host can query. */
#include "front/opencl/opencl.h"

#include "base/cache.h"
#include "front/chains.h"
#include "front/opencl/dialect.h"
#include "front/opencl/source.h"

#include <string.h>

typedef struct Kernel {
    const char *name;
    GridEntry entry;
    GridShape shape;
    const char *attributes;
} Kernel;

typedef struct File {
    const FrontInput *in;
    Lower *l;
    LIST(Kernel) kernels;
    LlvmValues exports;
    Map needs_kernel;
    json_t *described, *offers; /* the first has, for each kernel, what is known of its arguments */
    json_t *imported;
} File;

/* ---- clang ---- */

/* clang declares a built-in function only if a macro says that its feature is there. */
static Strings flags_for(Arena *arena, const FrontInput *in)
{
    static const char missing[] =
        "-cl-ext=-cl_khr_subgroups,-cl_intel_subgroups,-__opencl_c_subgroups,"
        "-__opencl_c_pipes,-__opencl_c_device_enqueue";
    static const char *const common[] = {"-cl-no-stdinc",
                                         "-Xclang",
                                         "-fdeclare-opencl-builtins",
                                         "-cl-kernel-arg-info",
                                         "-fno-spell-checking",
                                         "-Xclang",
                                         missing};
    static const char *const of_later_versions[] = {"-D__opencl_c_atomic_order_seq_cst",
                                                    "-D__opencl_c_atomic_scope_device",
                                                    "-D__opencl_c_work_group_collective_functions"};
    Strings flags = {0};
    for (int i = 0; i < COUNT_OF(common); i++) LIST_PUSH(arena, flags, common[i]);
    if (front_has_flag(in, "-cl-single-precision-constant"))
        LIST_PUSH(arena, flags, "-cl-single-precision-constant");
    if (!front_has_flag(in, "-cl-std=CL2.0") && !front_has_flag(in, "-cl-std=CL3.0")) {
        LIST_PUSH(arena, flags, "-cl-std=CL1.2");
        LIST_PUSH(arena, flags, "-D__opencl_c_named_address_space_builtins");
        return flags;
    }

    /* With the features that troika has, 3.0 is 2.0 without those that troika lacks. */
    LIST_PUSH(arena, flags, "-cl-std=CL3.0");
    for (int i = 0; i < COUNT_OF(of_later_versions); i++)
        LIST_PUSH(arena, flags, of_later_versions[i]);
    return flags;
}

/* ---- Preparing ---- */

static void mark_users(File *f, LLVMValueRef value)
{
    FOR_USES (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user)) user = llvm_function_of(user);
        if (map_get(&f->needs_kernel, user)) continue;
        map_put(f->l->arena, &f->needs_kernel, user, user);
        mark_users(f, user);
    }
}

/* Finds the functions that reach local memory or a built-in function with an effect, such as a
 * barrier, a fence or an access to a channel. */
static void find_what_needs_kernel(File *f)
{
    LLVMModuleRef module = f->l->code->module;
    FOR_FUNCTIONS (function, module)
        if (LLVMIsDeclaration(function) && *llvm_name(function) == '_' &&
            !llvm_attribute(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, "memory"))
            mark_users(f, function);
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
         global = LLVMGetNextGlobal(global))
        if (opencl_space_of(global) == SPACE_LOCAL) mark_users(f, global);
}

/* The built-in functions have no debug information. */
static Inlining inlining(void *context, LLVMValueRef function)
{
    const File *f = context;
    return !debug_node_of(function) || map_get(&f->needs_kernel, function) ? INLINE_ALWAYS
                                                                           : INLINE_IF_CHEAP;
}

static bool is_from_library(void *context, LLVMValueRef function)
{
    return false;
}

static void rewrite(void *context, LLVMValueRef function)
{
    Lower *l = ((File *)context)->l;
    volatile_rewrite(l->code, function);
    total_rewrite(l->code, function);
    opencl_rewrite_channels(l, function);
}

static bool refine(void *context, LLVMValueRef function)
{
    Bitcode *code = ((File *)context)->l->code;
    bool has_changed = total_refine(code, function);
    has_changed |= opencl_unwrap_handles(code, function);
    return opencl_bypass_casts(code, function) || has_changed;
}

/* ---- What to import ---- */

static void add_kernel(File *f, LLVMValueRef function)
{
    Lower *l = f->l;
    Signature signature;
    const char *name = arena_strdup(l->arena, llvm_name(function));
    if (!signature_of(l, function, &signature))
        lower_fail(l, bitcode_place(l->code, function),
                   "troika cannot tell how the arguments of '%s' are passed; please report this",
                   name);
    opencl_retype_handles(l, &signature);
    json_array_append_new(f->described, opencl_describe_arguments(function));
    LIST_PUSH(l->arena, f->kernels,
              {name, grid_entry(l, &signature), opencl_shape_of(l, function),
               opencl_attributes_text(l, function)});
}

static bool is_offered(Lower *l, LLVMValueRef global)
{
    return !LLVMIsDeclaration(global) && !opencl_is_channel(l, global) &&
           (LLVMGetLinkage(global) == LLVMExternalLinkage ||
            LLVMGetLinkage(global) == LLVMWeakAnyLinkage);
}

/* The runtime asks for one of these only when a kernel of another file reaches it, since programs
 * include large headers of which they use little. */
static void list_offers(File *f)
{
    LLVMModuleRef module = f->l->code->module;
    FOR_FUNCTIONS (function, module)
        if (is_offered(f->l, function))
            json_array_append_new(f->offers, json_string(llvm_name(function)));
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
         global = LLVMGetNextGlobal(global))
        if (is_offered(f->l, global))
            json_array_append_new(f->offers, json_string(llvm_name(global)));
}

static LLVMValueRef as_linked(Lower *l, LLVMValueRef function)
{
    LLVMValueRef linked = signature_for_linking(l, function);
    return linked ? linked : function;
}

static void add_export(File *f, const char *name)
{
    Lower *l = f->l;
    LLVMValueRef function = LLVMGetNamedFunction(l->code->module, name);
    LLVMValueRef global =
        function ? as_linked(l, function) : LLVMGetNamedGlobal(l->code->module, name);
    if (!global) lower_fail(l, (Place){0}, "this program does not define '%s'", name);
    *ir_name_slot(&opencl_of(l)->exports, name) = global;
    LIST_PUSH(l->arena, f->exports, global);
}

static void choose_roots(Lower *l, void *context)
{
    File *f = context;
    LlvmValues functions = {0};
    FOR_FUNCTIONS (function, l->code->module) LIST_PUSH(l->arena, functions, function);
    if (!l->is_whole_program) list_offers(f);
    LIST_FOR (flag, f->in->flags)
        if (starts_with(*flag, GRID_EXPORT)) add_export(f, *flag + strlen(GRID_EXPORT));
    LIST_FOR (function, functions) {
        if (LLVMIsDeclaration(*function)) {
            if (!l->is_whole_program && debug_node_of(*function)) as_linked(l, *function);
        } else if (!f->exports.count && llvm_metadata(*function, "kernel_arg_name") &&
                   LLVMGetFunctionCallConv(*function) == LLVMSPIRKERNELCallConv) {
            add_kernel(f, *function);
        }
    }
}

/* ---- Importing ---- */

static void import_kernel(File *f, int index)
{
    const Kernel *kernel = &f->kernels.at[index];
    json_t *description = grid_kernel(f->l, &kernel->entry, kernel->name, kernel->shape);
    json_array_append_new(f->imported, description);
    json_object_set_new(description, "attributes", json_string(kernel->attributes));
    json_t *arguments = json_object_get(description, "arguments");
    for (size_t i = 0; i < json_array_size(arguments); i++)
        json_object_update(json_array_get(arguments, i),
                           json_array_get(json_array_get(f->described, (size_t)index), i));
}

static void import_roots(Lower *l, void *context)
{
    File *f = context;
    for (int i = 0; i < f->kernels.count; i++) import_kernel(f, i);
    LIST_FOR (global, f->exports) {
        if (LLVMIsAFunction(*global))
            import_function(l, *global);
        else
            opencl_define_variable(l, *global);
    }
    import_pending(l);
}

static bool check_functions(Lower *l, Error *err)
{
    LIST_FOR (each, l->functions) {
        const Function *function = *each;
        if (function->error) {
            snprintf(err->message, sizeof err->message, "%s", function->error);
            return false;
        }
        if (!function->is_defined && l->is_whole_program)
            return error_at(err, function->ir->place, "'%s' is called, but never defined",
                            function->name);
    }
    return true;
}

static bool attempt(File *f, void (*work)(Lower *l, void *context), Error *err)
{
    if (lower_attempt(f->l, work, f)) return true;
    *err = f->l->error;
    return false;
}

static bool import_file(File *f, Error *err)
{
    Lower *l = f->l;
    opencl_read_annotations(l);
    if (!attempt(f, choose_roots, err)) return false;
    Preparation how = {{0}, f, inlining, is_from_library, rewrite, refine};
    LIST_FOR (kernel, f->kernels) LIST_PUSH(l->arena, how.roots, kernel->entry.function);
    LIST_FOR (global, f->exports) LIST_PUSH(l->arena, how.roots, *global);
    if (!opencl_link_builtins(l->code, err) || !opencl_split_vectors(l->code, err)) return false;
    find_what_needs_kernel(f);
    return bitcode_prepare(l->code, &how, err) && attempt(f, import_roots, err) &&
           check_functions(l, err);
}

/* A list that is empty is left out. Takes the list. */
static void add_list(json_t *program, const char *key, json_t *list)
{
    if (json_array_size(list)) json_object_set(program, key, list);
    json_decref(list);
}

json_t *opencl_program(Arena *arena, const FrontInput *in, Error *err)
{
    OpenclSource source = opencl_read_source(arena, in->text);
    Bitcode code = {0};
    IrBuilder b = {ir_module_new(arena)};
    Opencl opencl = {{arena}, {arena}, .channels = json_array(), .variables = json_array()};
    Strings text = {&source.text, 1};
    Lower l = {arena,
               &b,
               &code,
               .dialect = &opencl_dialect,
               .dialect_state = &(Grid){&opencl},
               .is_whole_program = !front_has_flag(in, "-c")};
    l.file_tag = l.is_whole_program ? "cl" : cache_digest(arena, text);
    b.module->float_rules =
        (IrFloatRules){!source.forbids_contraction && !front_has_flag(in, "-ffp-contract=off") &&
                           !front_has_flag(in, "-cl-opt-disable"),
                       front_has_flag(in, "-cl-fast-relaxed-math") ||
                           front_has_flag(in, "-cl-unsafe-math-optimizations")};
    File f = {in, &l, .described = json_array(), .offers = json_array(), .imported = json_array()};
    bool ok = chains_check(arena, in->path, source.text, err) &&
              bitcode_compile(&code, arena, in, source.text, flags_for(arena, in), err) &&
              import_file(&f, err);
    json_t *program = ok ? grid_program(&l, json_incref(f.imported), err) : NULL;
    json_object_set_new(program, "channels", opencl.channels);
    add_list(program, "variables", opencl.variables);
    add_list(program, "offers", f.offers);
    json_decref(f.imported);
    json_decref(f.described);
    bitcode_close(&code);
    return program;
}

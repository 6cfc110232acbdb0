/* Compiles one file's device code: each kernel, each instance of a kernel template, and the
 * variables. */
#include "front/cuda/cuda.h"

#include "front/chains.h"
#include "front/cuda/linkage.h"
#include "front/syntax/prune.h"

#include <inttypes.h>
#include <string.h>

/* All that one pass over the file needs. */
typedef struct Pass {
    CudaFile file;
    Bitcode code;
    IrBuilder b;
    Grid grid;
    Lower lower;
    json_t *descriptions;
    Text errors;
} Pass;

static void keep_error(Pass *p, const char *message)
{
    if (!strstr(text_string(&p->errors), message) &&
        p->errors.length + strlen(message) + 1 < sizeof p->lower.error.message)
        text_printf(&p->errors, "%s%s", p->errors.length ? "\n" : "", message);
}

static bool attempt(Pass *p, void (*work)(Lower *l, void *context), void *context)
{
    bool ok = lower_attempt(&p->lower, work, context);
    if (!ok) keep_error(p, p->lower.error.message);
    return ok;
}

static bool has_no_errors(const Pass *p, Error *err)
{
    if (p->errors.length) {
        *err = p->lower.error;
        memcpy(err->message, text_string(&p->errors), p->errors.length + 1);
    }
    return !p->errors.length;
}

/* ---- Variables ---- */

static bool has_address(LLVMValueRef constant)
{
    if (LLVMIsAGlobalValue(constant)) return true;
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        if (has_address(LLVMGetOperand(constant, (unsigned)i))) return true;
    return false;
}

static void replace_addresses(Lower *l, const CudaVariable *variable, LLVMValueRef value,
                              uint64_t offset)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!has_address(value)) return;
    if (LLVMIsAFunction(value)) {
        text_printf(&cuda_file(l)->function_numbers,
                    "{unsigned long __troika_number=%" PRIu64
                    "ul;__builtin_memcpy((char*)__builtin_addressof(%s)+%" PRIu64
                    ",&__troika_number,8);}",
                    import_function_number(l, value), variable->source.qualified_name, offset);
        return;
    }
    if (!LLVMIsAConstantStruct(value) && !LLVMIsAConstantArray(value))
        lower_fail(l, variable->source.place,
                   "'%s' cannot start with an address in it; set that with cudaMemcpyToSymbol",
                   variable->name);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
        LLVMValueRef member = LLVMGetOperand(value, i);
        replace_addresses(l, variable, member,
                          offset +
                              (LLVMIsAConstantStruct(value)
                                   ? LLVMOffsetOfElement(l->code->layout, type, i)
                                   : i * LLVMABISizeOfType(l->code->layout, LLVMTypeOf(member))));
    }
}

/* A device variable starts as a copy of the host's bytes, in which addresses mean nothing to the
 * device. Those of functions are replaced by their numbers, and others are refused. */
static void check_first_value(Lower *l, void *context)
{
    const CudaVariable *variable = context;
    if (!LLVMIsGlobalConstant(variable->global))
        replace_addresses(l, variable, LLVMGetInitializer(variable->global), 0);
}

/* ---- Kernels ---- */

static void add_entry(Lower *l, void *context)
{
    CudaKernel *kernel = context;
    kernel->host_names = cuda_names_for_host(l, kernel);
    kernel->entry = grid_entry(l, &kernel->signature);
}

/* Overloads and instances of one name get the suffixes .2, .3 and so on. */
static const char *unique_name(const CudaFile *file, const CudaKernel *kernel)
{
    int namesakes = 0;
    for (const CudaKernel *earlier = file->kernels.at; earlier < kernel; earlier++)
        namesakes += !strcmp(earlier->name, kernel->name);
    return namesakes ? arena_printf(file->lower->arena, "%s.%d", kernel->name, namesakes + 1)
                     : kernel->name;
}

typedef struct Work {
    const CudaKernel *kernel;
    json_t *descriptions;
} Work;

static void import_kernel(Lower *l, void *context)
{
    const Work *work = context;
    const CudaKernel *kernel = work->kernel;
    GridShape shape = {.most_items = kernel->marks->most_threads};
    json_array_append_new(work->descriptions,
                          grid_kernel(l, &kernel->entry, unique_name(cuda_file(l), kernel), shape));
}

static void import_exported(Lower *l, void *function)
{
    import_function(l, function);
}

/* ---- The file ---- */

/* Gives the functions that the linker binds their common parameters, and returns those that other
 * files may call. */
static LlvmValues link_functions(CudaFile *file)
{
    Lower *l = file->lower;
    LlvmValues exported = {0};
    LIST_FOR (function, file->functions) {
        bool is_defined = !LLVMIsDeclaration(*function);
        if (is_defined && l->is_whole_program) {
            LLVMSetLinkage(*function, LLVMExternalLinkage); /* Nothing can replace a weak one. */
            continue;
        }
        LLVMValueRef linked = signature_for_linking(l, *function);
        if (!linked) cuda_marks(file, *function)->is_unlinkable = !is_defined;
        if (linked && is_defined) LIST_PUSH(l->arena, exported, linked);
    }
    return exported;
}

static bool prepare(Pass *p, LlvmValues exported, Error *err)
{
    Arena *arena = p->lower.arena;
    Preparation how = cuda_preparation(&p->file);
    LIST_FOR (kernel, p->file.kernels)
        if (attempt(p, add_entry, kernel)) LIST_PUSH(arena, how.roots, kernel->entry.function);
    LIST_FOR (variable, p->file.variables) LIST_PUSH(arena, how.roots, variable->global);
    LIST_FOR (function, exported) LIST_PUSH(arena, how.roots, *function);
    return bitcode_prepare(&p->code, &how, err);
}

/* A function that cannot be imported is an error if clang has rejected it, or if a kernel of this
 * file reaches it. Otherwise it is left as a trap, since no kernel may ever call it. */
static void report_functions(Pass *p)
{
    LLVMValueRef rejection = LLVMGetNamedFunction(p->code.module, BITCODE_ERROR);
    LlvmValues calls = rejection ? llvm_users(p->lower.arena, rejection) : (LlvmValues){0};
    LIST_FOR (call, calls) {
        const Function *function = map_get(&p->lower.function_of, llvm_function_of(*call));
        if (function && function->error) keep_error(p, function->error);
    }
    LIST_FOR (func, p->b.module->funcs) {
        Functions reached = (*func)->is_kernel ? import_reached(&p->lower, *func) : (Functions){0};
        LIST_FOR (function, reached)
            if ((*function)->error) keep_error(p, (*function)->error);
    }
}

static bool import_file(Pass *p, Error *err)
{
    Lower *l = &p->lower;
    LlvmValues exported = link_functions(&p->file);
    if (!prepare(p, exported, err)) return false;
    LIST_FOR (variable, p->file.variables) attempt(p, check_first_value, variable);
    LIST_FOR (kernel, p->file.kernels)
        if (kernel->entry.function) attempt(p, import_kernel, &(Work){kernel, p->descriptions});
    LIST_FOR (function, exported) attempt(p, import_exported, *function);
    import_pending(l);
    report_functions(p);
    if (!has_no_errors(p, err)) return false;
    p->file.program = grid_program(l, json_incref(p->descriptions), err);
    if (p->file.program) json_object_set_new(p->file.program, "warps", json_true());
    return p->file.program;
}

/* Has clang compile one of the two texts as device code. `known` is as for cuda_wrap_lambdas().
 * Close the pass even if this fails. */
static bool open_pass(Pass *p, Arena *arena, const FrontInput *in, const char *text,
                      const CudaFile *known, Error *err)
{
    *p = (Pass){.file = {&p->lower, .function_numbers.arena = arena},
                .b = {ir_module_new(arena)},
                .grid = {&p->file},
                .lower = {arena, &p->b, &p->code, NULL, &cuda_dialect, &p->grid},
                .descriptions = json_array(),
                .errors.arena = arena};
    lower_start_file(&p->lower, in);
    p->lower.is_whole_program = !front_has_flag(in, CUDA_RELOCATABLE);
    p->b.module->float_rules.approximate = front_has_flag(in, CUDA_FAST_MATH);
    Edits *edits = &p->file.source.edits;
    if (!cuda_read_source(arena, in->path, text, CUDA_DEVICE, &p->file.source, err)) return false;
    if (p->lower.is_whole_program) cuda_make_templates_static(edits);
    cuda_wrap_lambdas(&p->file.source, CUDA_DEVICE, known);
    unit_mend_library(edits);
    text = edits_apply(edits);
    if (!in->keeps_whole_library) text = prune_library(arena, text, "");
    if (!bitcode_compile(&p->code, arena, in, text, (Strings){0}, err)) return false;
    attempt(p, cuda_find_declarations, NULL);
    return has_no_errors(p, err);
}

static void close_pass(Pass *p)
{
    bitcode_close(&p->code);
    json_decref(p->descriptions);
    json_decref(p->file.program);
}

static bool agrees_with_host(const Pass *device, const FrontInput *in, const CudaSource *host,
                             Error *err)
{
    if (host->digest == device->file.source.digest) return true;
    Pass p;
    bool ok = open_pass(&p, device->lower.arena, in, host->edits.source, &device->file, err) &&
              cuda_passes_agree(&p.file, &device->file, err);
    close_pass(&p);
    return ok;
}

const char *cuda_compile(Arena *arena, const FrontInput *in, const char *host_text, Error *err)
{
    CudaSource host;
    if (!chains_check(arena, in->path, in->text, err) ||
        !cuda_read_source(arena, in->path, host_text, CUDA_HOST, &host, err))
        return NULL;
    if (!front_has_flag(in, CUDA_RELOCATABLE)) cuda_make_templates_static(&host.edits);
    Pass p;
    bool ok = open_pass(&p, arena, in, in->text, NULL, err);
    if (ok && cuda_captures_vary(&p.file)) {
        CudaFile first = p.file;
        close_pass(&p);
        ok = open_pass(&p, arena, in, in->text, &first, err);
    }
    ok = ok && agrees_with_host(&p, in, &host, err) && import_file(&p, err);
    const char *result = ok ? cuda_host_text(&p.file, &host) : NULL;
    close_pass(&p);
    if (result || in->keeps_whole_library) return result;
    FrontInput whole = *in;
    whole.keeps_whole_library = true;
    *err = (Error){0};
    return cuda_compile(arena, &whole, host_text, err);
}

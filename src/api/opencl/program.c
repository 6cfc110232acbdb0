/* Program objects. A program is built once for all devices, to IR. Its binary is the JSON that
 * ir/grid.h describes. */
#include "api/opencl/objects.h"

#include "base/file.h"
#include "base/loader/lock_loan.h"
#include "base/text.h"
#include "runtime/programs/opencl_link.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef void Notify(cl_program, void *);

static bool is_any_being_built(const cl_program *programs, cl_uint count)
{
    for (cl_uint i = 0; i < count; i++)
        if (object_is(programs[i], OBJECT_PROGRAM) && programs[i]->status == CL_BUILD_IN_PROGRESS)
            return true;
    return false;
}

static void await_builds(const cl_program *programs, cl_uint count)
{
    while (is_any_being_built(programs, count) && session_await_paused_calls()) continue;
}

bool program_is_valid(cl_program program)
{
    await_builds(&program, 1);
    return object_is(program, OBJECT_PROGRAM);
}

static void unload(cl_program program)
{
    if (program->built) command_finish_all();
    channels_close(program);
    globals_close(program);
    grid_close(program->built);
    program->built = NULL;
}

static void destroy(void *self)
{
    unload(self);
}

static cl_int check_devices(Devices allowed, cl_uint count, const cl_device_id *list)
{
    if (!count != !list) return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (!devices_hold(allowed, list[i])) return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

static cl_program program_new(cl_context context, cl_uint count, const cl_device_id *list)
{
    cl_program program = OBJECT_NEW(cl_program, OBJECT_PROGRAM, context);
    program->object.destroy = destroy;
    for (cl_uint i = 0; i < count; i++) LIST_PUSH(program->object.arena, program->devices, list[i]);
    if (!count) program->devices = context->devices;
    program->options = program->log = "";
    program->status = CL_BUILD_NONE;
    return program;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!object_is(context, OBJECT_CONTEXT)) REFUSE(CL_INVALID_CONTEXT);
    if (!count || !strings) REFUSE(CL_INVALID_VALUE);
    for (cl_uint i = 0; i < count; i++)
        if (!strings[i]) REFUSE(CL_INVALID_VALUE);
    cl_program program = program_new(context, 0, NULL);
    Text source = {.arena = program->object.arena};
    for (cl_uint i = 0; i < count; i++)
        text_append(&source, strings[i],
                    strnlen(strings[i], lengths && lengths[i] ? lengths[i] : PTRDIFF_MAX));
    program->source = text_string(&source);
    RETURN_HANDLE(program);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!object_is(context, OBJECT_CONTEXT)) REFUSE(CL_INVALID_CONTEXT);
    cl_int status = check_devices(context->devices, num_devices, device_list);
    if (status || !num_devices || !lengths || !binaries) REFUSE(status ? status : CL_INVALID_VALUE);
    for (cl_uint i = 0; i < num_devices; i++)
        if (!lengths[i] || !binaries[i]) status = CL_INVALID_VALUE;
    Error err;
    GridProgram *built =
        status
            ? NULL
            : grid_open(json_loadb((const char *)*binaries, *lengths, JSON_DISABLE_EOF_CHECK, NULL),
                        &err);
    if (!status && !built) {
        context_report(context, &err);
        status = CL_INVALID_BINARY;
    }
    for (cl_uint i = 0; binary_status && i < num_devices; i++) binary_status[i] = status;
    if (status) REFUSE(status);
    cl_program program = program_new(context, num_devices, device_list);
    program->built = built;
    RETURN_HANDLE(program);
}

/* ---- Building ---- */

static cl_program_binary_type binary_type(cl_program program)
{
    if (!program->built) return CL_PROGRAM_BINARY_TYPE_NONE;
    const char *type = json_string_value(json_object_get(program->built->json, "type"));
    return !type                      ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
           : !strcmp(type, "library") ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                      : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
}

bool program_is_executable(cl_program program)
{
    return binary_type(program) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

/* Takes ownership of the JSON. NULL marks the build as failed. */
static bool load(cl_program program, json_t *json)
{
    Error err;
    unload(program);
    program->built = json ? grid_open(json, &err) : NULL;
    if (json && !program->built) program->log = arena_strdup(program->object.arena, err.message);
    program->status = program->built ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    return program->built;
}

typedef struct FrontEndRun {
    Arena *arena;
    OpenclBuild *build;
    json_t *linked; /* a program whose sources are to be resolved, in place of the build's own */
    json_t *result;
} FrontEndRun;

static bool run_front_end(void *context, Error *err)
{
    FrontEndRun *run = context;
    if (!run->linked)
        run->result = opencl_c_build(run->arena, run->build);
    else if (opencl_link_resolve(run->arena, run->build, run->linked))
        run->result = json_incref(run->linked);
    return true;
}

/* Runs the front end with the lock released, and sets the log. Other threads that name the program
 * wait meanwhile. */
static bool compile_unlocked(cl_program program, FrontEndRun *run, Error *err)
{
    Dl_info library;
    lock_loan_offer();
    dladdr(&opencl_dispatch, &library);
    lock_loan_withdraw();
    run->build->root = file_root_of(run->arena, library.dli_fname, err);
    unload(program);
    program->status = CL_BUILD_IN_PROGRESS;
    bool has_run = run->build->root && session_run_unlocked(run_front_end, run, err);
    program->log = arena_strdup(program->object.arena, has_run ? run->build->log : err->message);
    return has_run;
}

static cl_int build_source(cl_program program, OpenclBuild build, Arena *scratch, bool is_object)
{
    Error err;
    build.name = "program.cl";
    build.source = program->source;
    build.options = text_words(scratch, program->options);
    if (is_object) LIST_PUSH(scratch, build.options, "-c");
    FrontEndRun run = {scratch, &build};
    bool has_run = compile_unlocked(program, &run, &err);
    json_t *json = run.result;
    if (json && is_object) json_object_set_new(json, "type", json_string("object"));
    if (load(program, json)) return CL_SUCCESS;
    if (!has_run && err.code == ERROR_HOST_MEMORY) return CL_OUT_OF_HOST_MEMORY;
    if (build.has_bad_option)
        return is_object ? CL_INVALID_COMPILER_OPTIONS : CL_INVALID_BUILD_OPTIONS;
    return is_object ? CL_COMPILE_PROGRAM_FAILURE : CL_BUILD_PROGRAM_FAILURE;
}

static cl_int begin_build(cl_program program, cl_uint count, const cl_device_id *list,
                          const char *options, Notify *notify, void *data)
{
    if (!program_is_valid(program)) return CL_INVALID_PROGRAM;
    cl_int status = check_devices(program->devices, count, list);
    if (status || (data && !notify)) return status ? status : CL_INVALID_VALUE;
    if (program->kernel_count) return CL_INVALID_OPERATION;
    program->options = arena_strdup(program->object.arena, options ? options : "");
    if (notify) object_call_later(program, (Callback){(void (*)(void))notify, data}, NO_STATUS);
    return CL_SUCCESS;
}

/* Links every kernel now, so that an undefined function fails the link and not a later launch. */
static bool link_kernels(cl_program program)
{
    Error err;
    LIST_FOR (kernel, program->built->kernels) {
        if (grid_link(kernel, &err)) continue;
        program->log = arena_strdup(program->object.arena, err.message);
        return load(program, NULL);
    }
    return true;
}

/* Takes the JSON. */
static bool link_executable(cl_program program, json_t *json)
{
    Error err;
    FrontEndRun run = {arena_new(), &(OpenclBuild){.log = ""}, json};
    compile_unlocked(program, &run, &err);
    arena_free(run.arena);
    json_decref(json);
    return load(program, run.result) && link_kernels(program);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, Notify *pfn_notify, void *user_data)
{
    LOCKED;
    cl_int status = begin_build(program, num_devices, device_list, options, pfn_notify, user_data);
    if (status) return status;
    if (!program->source) {
        if (!program->built) return CL_INVALID_BINARY;
        json_object_del(program->built->json, "type");
        program->status = CL_BUILD_SUCCESS;
        return CL_SUCCESS;
    }
    Arena *scratch = arena_new();
    status = build_source(program, (OpenclBuild){0}, scratch, false);
    arena_free(scratch);
    return status;
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                        const char *options, cl_uint num_input_headers,
                        const cl_program *input_headers, const char **header_include_names,
                        Notify *pfn_notify, void *user_data)
{
    LOCKED;
    if (!num_input_headers != !input_headers || !input_headers != !header_include_names)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < num_input_headers; i++)
        if (!object_is(input_headers[i], OBJECT_PROGRAM) || !input_headers[i]->source)
            return CL_INVALID_PROGRAM;
    if (object_is(program, OBJECT_PROGRAM) && !program->source) return CL_INVALID_OPERATION;
    cl_int status = begin_build(program, num_devices, device_list, options, pfn_notify, user_data);
    if (status) return status;
    Arena *scratch = arena_new();
    OpenclBuild build = {0};
    /* backwards, so that the first of two with one name wins. */
    for (cl_uint i = num_input_headers; i-- > 0;)
        LIST_PUSH(scratch, build.headers, {header_include_names[i], input_headers[i]->source});
    status = build_source(program, build, scratch, true);
    arena_free(scratch);
    return status;
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs,
                         const cl_program *input_programs, Notify *pfn_notify, void *user_data,
                         cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!object_is(context, OBJECT_CONTEXT)) REFUSE(CL_INVALID_CONTEXT);
    cl_int status = check_devices(context->devices, num_devices, device_list);
    if (status || !num_input_programs || !input_programs || (user_data && !pfn_notify))
        REFUSE(status ? status : CL_INVALID_VALUE);
    await_builds(input_programs, num_input_programs);
    for (cl_uint i = 0; i < num_input_programs; i++) {
        if (!object_is(input_programs[i], OBJECT_PROGRAM)) REFUSE(CL_INVALID_PROGRAM);
        if (!input_programs[i]->built || program_is_executable(input_programs[i]))
            REFUSE(CL_INVALID_OPERATION);
    }
    Arena *scratch = arena_new();
    bool are_known = opencl_c_links_with(text_words(scratch, options ? options : ""));
    arena_free(scratch);
    if (!are_known) REFUSE(CL_INVALID_LINKER_OPTIONS);
    cl_program program = program_new(context, num_devices, device_list);
    begin_build(program, 0, NULL, options, pfn_notify, user_data);
    json_t *json = opencl_link_new();
    for (cl_uint i = 0; i < num_input_programs; i++)
        opencl_link_add(json, input_programs[i]->built->json);
    bool is_library = strstr(program->options, "-create-library");
    if (is_library) json_object_set_new(json, "type", json_string("library"));
    bool ok = is_library ? load(program, json) : link_executable(program, json);
    return object_result(program, ok ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE, errcode_ret);
}

/* ---- Queries ---- */

static cl_int reply_binaries(cl_program program, cl_program_info name, Reply reply)
{
    char *binary = program->built ? json_dumps(program->built->json, JSON_COMPACT) : NULL;
    size_t count = (size_t)program->devices.count, sizes[count],
           size_bytes = binary ? strlen(binary) : 0;
    for (size_t i = 0; i < count; i++) sizes[i] = size_bytes;
    Reply only_size = {.size_bytes = reply.size_bytes};
    cl_int status =
        reply_bytes(name == CL_PROGRAM_BINARIES ? only_size : reply, sizes, sizeof sizes);
    char **targets = name == CL_PROGRAM_BINARIES ? reply.value : NULL;
    if (targets && reply.room_bytes < sizeof sizes) status = CL_INVALID_VALUE;
    for (size_t i = 0; targets && binary && !status && i < count; i++)
        if (targets[i]) memcpy(targets[i], binary, size_bytes);
    free(binary);
    return status;
}

static cl_int reply_kernels(cl_program program, cl_program_info name, Reply reply)
{
    if (!program_is_executable(program)) return CL_INVALID_PROGRAM_EXECUTABLE;
    if (name == CL_PROGRAM_NUM_KERNELS) return REPLY(size_t, (size_t)program->built->kernels.count);
    Text names = {.arena = program->object.arena};
    LIST_FOR (kernel, program->built->kernels)
        text_printf(&names, "%s%s", names.length ? ";" : "", kernel->name);
    return reply_text(reply, text_string(&names));
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!program_is_valid(program)) return CL_INVALID_PROGRAM;
    switch (param_name) {
    case CL_PROGRAM_REFERENCE_COUNT: return REPLY(cl_uint, program->object.references);
    case CL_PROGRAM_CONTEXT: return REPLY(cl_context, program->object.context);
    case CL_PROGRAM_NUM_DEVICES: return REPLY(cl_uint, (cl_uint)program->devices.count);
    case CL_PROGRAM_DEVICES: return REPLY_LIST(program->devices);
    case CL_PROGRAM_SOURCE: return reply_text(reply, program->source ? program->source : "");
    case CL_PROGRAM_IL: return reply_bytes(reply, NULL, 0);
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES: return reply_binaries(program, param_name, reply);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES: return reply_kernels(program, param_name, reply);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return REPLY(cl_bool, CL_FALSE);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device,
                             cl_program_build_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!program_is_valid(program)) return CL_INVALID_PROGRAM;
    if (!devices_hold(program->devices, device)) return CL_INVALID_DEVICE;
    switch (param_name) {
    case CL_PROGRAM_BUILD_STATUS: return REPLY(cl_build_status, program->status);
    case CL_PROGRAM_BUILD_OPTIONS: return reply_text(reply, program->options);
    case CL_PROGRAM_BUILD_LOG: return reply_text(reply, program->log);
    case CL_PROGRAM_BINARY_TYPE: return REPLY(cl_program_binary_type, binary_type(program));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return REPLY(size_t, globals_variable_bytes(program));
    default: return CL_INVALID_VALUE;
    }
}

// The calls of ocl.h, done with OpenCL on one device and one queue, which keeps all work in order.
//
// Device memory is shared virtual memory where the device has it, so that pointers can be computed
// and stored as in CUDA. Elsewhere it is buffers, each with a range of host addresses as its name.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "ocl.h"
#include "ptx_faults.h"

#include <CL/cl.h>
#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <vector>

struct OclProgram::State {
    const char *name, *source;
    bool stores_pointers;
    cl_program built;
    std::map<std::string, std::string> instances;
    std::map<std::string, cl_kernel> kernels;
};

struct CUevent_st {
    std::chrono::steady_clock::time_point time;
};

struct oclArray {
    char *data;
    oclChannelFormatDesc format;
    size_t row_bytes, width, height;
};

namespace
{

const size_t ALIGNMENT = 4096, SLACK_BYTES = 256; // a kernel may read a little past its array

const size_t MOST_SPARES = 16, SPARES_SHARE = 32; // together, at most this part of the memory

// NVIDIA's driver refuses a launch that takes all the local memory that it reports.
const size_t DRIVERS_LOCAL_BYTES = 256;

const cl_device_info NVIDIA_GENERATION = 0x4000; // CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV

struct Allocation {
    char *base;
    size_t size;
    oclMemoryType type;
    enum { SHARED, BUFFER, HOST, BORROWED } storage;
    cl_mem buffer;
};

struct Symbol {
    size_t size;
    void *copy;
};

struct Runtime {
    std::recursive_mutex mutex;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_device_svm_capabilities sharing;
    std::vector<OclProgram *> programs;
    std::map<const char *, Allocation> allocations;
    std::map<const void *, Symbol> symbols;
    std::deque<Allocation> spares; // freed, the oldest first
    std::set<std::string> told;
    cl_mem assert_flag;     // made when a kernel first needs it
    bool may_have_asserted; // since the flag was last read
    oclError_t fault;       // which stays, as in CUDA
};

// It is never destroyed, since the destructors of the program's own objects may need it.
Runtime &runtime()
{
    static Runtime *only = new Runtime();
    return *only;
}

thread_local oclError_t last_error;

// Programs often ignore what a call returns, so a failure is printed too.
oclError_t fail(oclError_t error, const std::string &what)
{
    fprintf(stderr, "ocl: %s\n", what.c_str());
    return last_error = error;
}

oclError_t checked(cl_int status, const std::string &doing)
{
    if (status == CL_SUCCESS) return oclSuccess;
    return fail(oclErrorLaunchFailure,
                doing + " failed with OpenCL's error " + std::to_string(status));
}

[[noreturn]] void give_up(const std::string &why)
{
    fail(oclErrorUnknown, why);
    exit(1);
}

void tell_once(const std::string &note)
{
    std::lock_guard<std::recursive_mutex> lock(runtime().mutex);
    if (runtime().told.insert(note).second) fprintf(stderr, "%s\n", note.c_str());
}

// ---- The device and its programs ----

template <class T> T device_info(cl_device_info what)
{
    T value = T();
    clGetDeviceInfo(runtime().device, what, sizeof value, &value, NULL);
    return value;
}

cl_device_id choose_device()
{
    const char *wanted = getenv("OCL_DEVICE");
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_device_type type :
         {(cl_device_type)CL_DEVICE_TYPE_GPU, (cl_device_type)CL_DEVICE_TYPE_ALL}) {
        for (cl_uint p = 0; p < std::min(platform_count, 16u); p++) {
            cl_device_id devices[16];
            cl_uint count = 0;
            char platform[256] = "", name[256] = "";
            clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
            clGetDeviceIDs(platforms[p], type, 16, devices, &count);
            for (cl_uint d = 0; d < std::min(count, 16u); d++) {
                clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
                if (!wanted || strstr(platform, wanted) || strstr(name, wanted)) return devices[d];
            }
        }
    }
    give_up(wanted ? "no device has OCL_DEVICE in its name; clinfo lists them"
                   : "there is no OpenCL device; install a driver, such as PoCL");
}

cl_int build_source(OclProgram::State &program, const std::string &options)
{
    Runtime &r = runtime();
    if (program.built) clReleaseProgram(program.built);
    program.built = clCreateProgramWithSource(r.context, 1, &program.source, NULL, NULL);
    return clBuildProgram(program.built, 1, &r.device, options.c_str(), NULL, NULL);
}

cl_int get_binary(cl_program built, std::vector<char> &binary)
{
    size_t size = 0;
    clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    binary.assign(size + 1, 0);
    char *bytes = binary.data();
    return clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
}

// NVIDIA's binaries are PTX, which may have to be made without its optimiser, or mended.
cl_int mend_binary(OclProgram::State &program, const std::string &options)
{
    Runtime &r = runtime();
    if (!device_info<cl_uint>(NVIDIA_GENERATION)) return CL_SUCCESS;
    cl_program &built = program.built;
    std::vector<char> ptx;
    cl_int status = get_binary(built, ptx);
    if (ptx_may_miscount(ptx.data())) {
        status = build_source(program, options + " -cl-opt-disable");
        if (status == CL_SUCCESS) status = get_binary(built, ptx);
    }
    if (status != CL_SUCCESS) return status;
    char *mended;
    if (!ptx_mend(ptx.data(), true, &mended)) return CL_OUT_OF_HOST_MEMORY;
    if (!mended) return status;
    const unsigned char *bytes = reinterpret_cast<unsigned char *>(mended);
    size_t size = strlen(mended) + 1;
    clReleaseProgram(built);
    built = clCreateProgramWithBinary(r.context, 1, &r.device, &size, &bytes, NULL, &status);
    free(mended);
    return built ? clBuildProgram(built, 1, &r.device, options.c_str(), NULL, NULL) : status;
}

void build(OclProgram::State &program)
{
    Runtime &r = runtime();
    if (program.stores_pointers && !r.sharing)
        give_up(std::string(program.name) + " keeps pointers in memory, which needs shared virtual "
                                            "memory; choose a device that has it with OCL_DEVICE");
    bool rounds = device_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
                  CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    std::string options = rounds ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    if (device_info<cl_uint>(NVIDIA_GENERATION) >= 6) options += " -DOCL_NVIDIA_ADDS_DOUBLES";
    if (build_source(program, options) == CL_SUCCESS && mend_binary(program, options) == CL_SUCCESS)
        return;
    size_t size = 0;
    clGetProgramBuildInfo(program.built, r.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    std::vector<char> log(size + 1);
    clGetProgramBuildInfo(program.built, r.device, CL_PROGRAM_BUILD_LOG, size, log.data(), NULL);
    give_up(std::string(program.name) + " does not build:\n" + log.data());
}

// Every call holds one of these: it starts the device, and keeps other threads out.
struct Using {
    Runtime &r = runtime();
    std::lock_guard<std::recursive_mutex> lock{r.mutex};

    Using()
    {
        if (r.queue) return;
        r.device = choose_device();
        cl_int status;
        r.context = clCreateContext(NULL, 1, &r.device, NULL, NULL, &status);
        if (r.context) r.queue = clCreateCommandQueue(r.context, r.device, 0, &status);
        if (checked(status, "starting the device")) exit(1);
        r.sharing = device_info<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES);
        for (OclProgram *program : r.programs)
            if (strstr(program->state->source, "__kernel")) build(*program->state);
    }
};

// For the calls that wait. Only kernels that can assert make it wait itself.
oclError_t kernel_fault()
{
    Runtime &r = runtime();
    cl_int has_failed = 0;
    if (r.may_have_asserted)
        clEnqueueReadBuffer(r.queue, r.assert_flag, CL_TRUE, 0, sizeof has_failed, &has_failed, 0,
                            NULL, NULL);
    r.may_have_asserted = false;
    if (has_failed) r.fault = fail(oclErrorAssert, "an assertion has failed in a kernel");
    return r.fault;
}

// ---- Memory ----

Allocation *allocation_at(const void *pointer)
{
    auto &all = runtime().allocations;
    auto after = all.upper_bound((const char *)pointer);
    if (after == all.begin()) return NULL;
    Allocation &found = (--after)->second;
    return (const char *)pointer <= found.base + found.size ? &found : NULL;
}

size_t padded_size(size_t size)
{
    return (size + SLACK_BYTES + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

// Drivers are far slower to hand out shared virtual memory than cudaMalloc is, so a program that
// allocates in a loop gets back what it has freed.
char *take_spare(size_t size)
{
    auto &spares = runtime().spares;
    for (auto each = spares.begin(); each != spares.end(); each++) {
        if (padded_size(each->size) != padded_size(size)) continue;
        char *base = each->base;
        spares.erase(each);
        return base;
    }
    return NULL;
}

void trim_spares(size_t most_count, size_t most_bytes)
{
    auto &spares = runtime().spares;
    size_t bytes = 0;
    for (const Allocation &each : spares) bytes += each.size;
    for (; spares.size() > most_count || bytes > most_bytes; spares.pop_front()) {
        bytes -= spares.front().size;
        clSVMFree(runtime().context, spares.front().base);
    }
}

char *allocate_shared(size_t size, bool is_for_host)
{
    cl_svm_mem_flags flags = CL_MEM_READ_WRITE | (is_for_host ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
    void *base = is_for_host ? NULL : take_spare(size);
    if (!base) base = clSVMAlloc(runtime().context, flags, padded_size(size), 0);
    if (base || runtime().spares.empty()) return (char *)base;
    trim_spares(0, 0);
    return allocate_shared(size, is_for_host);
}

void release_shared(const Allocation &allocation)
{
    if (allocation.type != oclMemoryTypeDevice)
        return clSVMFree(runtime().context, allocation.base);
    runtime().spares.push_back(allocation);
    trim_spares(MOST_SPARES, device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / SPARES_SHARE);
}

oclError_t allocate(void **pointer, size_t size, oclMemoryType type, bool needs_buffer = false)
{
    Using use;
    Allocation made = {NULL, size, type, Allocation::SHARED, NULL};
    size_t padded = padded_size(size);
    bool is_for_host = type != oclMemoryTypeDevice;
    if (!needs_buffer && use.r.sharing & (is_for_host ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                                                      : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)) {
        made.base = allocate_shared(size, is_for_host);
    } else {
        made.storage = is_for_host ? Allocation::HOST : Allocation::BUFFER;
        if (!is_for_host)
            made.buffer = clCreateBuffer(use.r.context, CL_MEM_READ_WRITE,
                                         needs_buffer ? size : padded, NULL, NULL);
        if (is_for_host || made.buffer) made.base = (char *)aligned_alloc(ALIGNMENT, padded);
    }
    *pointer = made.base;
    if (!made.base)
        return fail(oclErrorMemoryAllocation, "no memory for " + std::to_string(size) + " bytes");
    use.r.allocations[made.base] = made;
    return oclSuccess;
}

oclError_t release(void *pointer)
{
    Using use;
    if (!pointer) return oclSuccess;
    Allocation *found = allocation_at(pointer);
    if (!found || found->base != pointer)
        return fail(oclErrorInvalidValue, "freeing what was not allocated");
    clFinish(use.r.queue);
    if (found->buffer) clReleaseMemObject(found->buffer);
    if (found->storage == Allocation::SHARED)
        release_shared(*found);
    else if (found->storage != Allocation::BORROWED)
        free(pointer);
    use.r.allocations.erase((char *)pointer);
    return kernel_fault();
}

bool overruns(const Allocation *allocation, const void *pointer, size_t size)
{
    return allocation && size > allocation->size - ((const char *)pointer - allocation->base);
}

cl_int copy(char *to, const char *from, size_t size)
{
    cl_command_queue queue = runtime().queue;
    Allocation none = {NULL, 0, oclMemoryTypeUnregistered, Allocation::HOST, NULL};
    const Allocation &t = allocation_at(to) ? *allocation_at(to) : none,
                     &f = allocation_at(from) ? *allocation_at(from) : none;
    bool is_shared = t.storage == Allocation::SHARED || f.storage == Allocation::SHARED;
    if (t.buffer && f.buffer)
        return clEnqueueCopyBuffer(queue, f.buffer, t.buffer, from - f.base, to - t.base, size, 0,
                                   NULL, NULL);
    if (is_shared && (t.buffer || f.buffer)) {
        std::vector<char> between(size);
        cl_int status = copy(between.data(), from, size);
        return status ? status : copy(to, between.data(), size);
    }
    if (t.buffer)
        return clEnqueueWriteBuffer(queue, t.buffer, CL_TRUE, to - t.base, size, from, 0, NULL,
                                    NULL);
    if (f.buffer)
        return clEnqueueReadBuffer(queue, f.buffer, CL_TRUE, from - f.base, size, to, 0, NULL,
                                   NULL);
    bool waits = t.type != oclMemoryTypeDevice || f.type != oclMemoryTypeDevice;
    if (is_shared) return clEnqueueSVMMemcpy(queue, waits, to, from, size, 0, NULL, NULL);
    memmove(to, from, size);
    return CL_SUCCESS;
}

oclError_t fill(char *to, char byte, size_t size)
{
    cl_command_queue queue = runtime().queue;
    Allocation *found = allocation_at(to);
    if (!found || overruns(found, to, size))
        return fail(oclErrorInvalidValue, "setting memory that was not allocated");
    if (!size) return oclSuccess;
    if (found->buffer)
        return checked(clEnqueueFillBuffer(queue, found->buffer, &byte, 1, to - found->base, size,
                                           0, NULL, NULL),
                       "setting memory");
    if (found->storage == Allocation::SHARED)
        return checked(clEnqueueSVMMemFill(queue, to, &byte, 1, size, 0, NULL, NULL),
                       "setting memory");
    memset(to, byte, size);
    return oclSuccess;
}

// Its copy is a buffer, since a kernel may take it as __constant.
Symbol *symbol_at(const void *variable)
{
    auto found = runtime().symbols.find(variable);
    if (found == runtime().symbols.end()) {
        fail(oclErrorInvalidSymbol, "this is no variable of the device");
        return NULL;
    }
    Symbol &symbol = found->second;
    if (!symbol.copy && !allocate(&symbol.copy, symbol.size, oclMemoryTypeDevice, true))
        copy((char *)symbol.copy, (const char *)variable, symbol.size);
    return &symbol;
}

// ---- Launches ----

// Buffers that last for one launch. Those over the host's memory are brought up to date after it.
struct Lent {
    std::vector<cl_mem> buffers;
    std::map<const Allocation *, cl_mem> of_host;

    ~Lent()
    {
        cl_command_queue queue = runtime().queue;
        for (auto &each : of_host) {
            void *mapped = clEnqueueMapBuffer(queue, each.second, CL_TRUE, CL_MAP_READ, 0,
                                              each.first->size, 0, NULL, NULL, NULL);
            clEnqueueUnmapMemObject(queue, each.second, mapped, 0, NULL, NULL);
            clFinish(queue);
        }
        for (cl_mem buffer : buffers) clReleaseMemObject(buffer);
    }

    cl_mem keep(cl_mem buffer)
    {
        if (buffer) buffers.push_back(buffer);
        return buffer;
    }
};

cl_int allow_all_pointers(cl_kernel kernel)
{
    std::vector<void *> all;
    for (auto &each : runtime().allocations)
        if (each.second.storage == Allocation::SHARED) all.push_back(each.second.base);
    if (all.empty()) return CL_SUCCESS;
    return clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, all.size() * sizeof(void *),
                               all.data());
}

// A pointer outside all allocations, such as `slab - first`, may lead into any of them. CUDA also
// takes any pointer that is not used, so one that the driver cannot take does not fail the launch.
cl_int set_stray_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    if (runtime().sharing && clSetKernelArgSVMPointer(kernel, index, pointer) == CL_SUCCESS)
        return allow_all_pointers(kernel);
    tell_once("ocl: argument " + std::to_string(index + 1) +
              " of a kernel points outside all allocations, which this device does not allow, so "
              "it is null; if it is used, pass the allocation and an offset");
    cl_mem none = NULL;
    return clSetKernelArg(kernel, index, sizeof none, &none);
}

cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *pointer, Lent &lent)
{
    Allocation *found = allocation_at(pointer);
    if (pointer && !found) return set_stray_pointer(kernel, index, pointer);
    if (found && found->storage == Allocation::SHARED)
        return clSetKernelArgSVMPointer(kernel, index, pointer);
    cl_mem buffer = found ? found->buffer : NULL;
    cl_int status = CL_SUCCESS;
    if (found && !buffer) {
        cl_mem &own = lent.of_host[found];
        if (!own)
            own = lent.keep(clCreateBuffer(runtime().context, CL_MEM_USE_HOST_PTR, found->size,
                                           found->base, &status));
        buffer = own;
    }
    if (buffer && pointer != found->base) {
        size_t offset = (const char *)pointer - found->base;
        cl_buffer_region part = {offset, found->size - offset};
        buffer =
            lent.keep(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &status));
    }
    return status ? status : clSetKernelArg(kernel, index, sizeof buffer, &buffer);
}

cl_int set_assert_flag(cl_kernel kernel, cl_uint index)
{
    Runtime &r = runtime();
    cl_int zero = 0, status = CL_SUCCESS;
    if (!r.assert_flag)
        r.assert_flag =
            clCreateBuffer(r.context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, &status);
    r.may_have_asserted = r.assert_flag;
    return status ? status : clSetKernelArg(kernel, index, sizeof r.assert_flag, &r.assert_flag);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, const OclArgument &argument, Lent &lent)
{
    switch (argument.kind) {
    case OclArgument::VALUE: return clSetKernelArg(kernel, index, argument.size, argument.address);
    case OclArgument::LOCAL:
        return clSetKernelArg(kernel, index, std::max<size_t>(argument.size, 16), NULL);
    case OclArgument::POINTER: return set_pointer(kernel, index, argument.address, lent);
    case OclArgument::ASSERTIONS: return set_assert_flag(kernel, index);
    case OclArgument::SYMBOL: {
        Symbol *symbol = symbol_at(argument.address);
        return symbol ? set_pointer(kernel, index, symbol->copy, lent) : CL_INVALID_ARG_VALUE;
    }
    default:
        cl_mem buffer = lent.keep(clCreateBuffer(runtime().context, CL_MEM_COPY_HOST_PTR,
                                                 argument.size, (void *)argument.address, NULL));
        return clSetKernelArg(kernel, index, sizeof buffer, &buffer);
    }
}

cl_kernel kernel_named(OclProgram::State &program, const std::string &key)
{
    cl_kernel &kernel = program.kernels[key];
    if (kernel) return kernel;
    if (!program.built) build(program);
    std::string name = program.instances.count(key) ? program.instances[key] : key;
    kernel = clCreateKernel(program.built, name.c_str(), NULL);
    if (!kernel)
        give_up(std::string(program.name) + " has no kernel for " + name + "; add it there");
    return kernel;
}

size_t texel_bytes(const oclChannelFormatDesc &format)
{
    return (format.x + format.y + format.z + format.w) / 8;
}

} // namespace

OclProgram &oclAddProgram(const char *name, const char *source)
{
    runtime().programs.push_back(
        new OclProgram{new OclProgram::State{name, source, false, NULL, {}, {}}});
    return *runtime().programs.back();
}

OclProgram &OclProgram::storesPointers()
{
    state->stores_pointers = true;
    return *this;
}

OclProgram &OclProgram::instance(const std::string &key, const char *kernel)
{
    state->instances[key] = kernel;
    return *this;
}

OclProgram &OclProgram::symbol(const volatile void *variable, size_t size)
{
    runtime().symbols[(const void *)variable].size = size;
    return *this;
}

OclGrid oclWithoutRepeats(OclGrid grid, const char *axes, const char *note)
{
    unsigned *sizes[] = {&grid.group_size.x, &grid.group_size.y, &grid.group_size.z};
    for (const char *axis = axes; *axis; axis++) {
        if (*sizes[*axis - 'x'] <= 1) continue;
        *sizes[*axis - 'x'] = 1;
        tell_once(note);
    }
    return grid;
}

void oclEnqueue(OclProgram &program, const std::string &name, const OclGrid &grid,
                std::initializer_list<OclArgument> arguments)
{
    Using use;
    if (use.r.fault) return;
    const size_t local[] = {grid.group_size.x, grid.group_size.y, grid.group_size.z};
    const size_t global[] = {local[0] * grid.groups.x, local[1] * grid.groups.y,
                             local[2] * grid.groups.z};
    if (!global[0] || !global[1] || !global[2]) {
        fail(oclErrorInvalidConfiguration, name + " was not launched, since its grid is empty");
        return;
    }
    if (local[0] > 1024 || local[1] > 1024 || local[2] > 64 ||
        local[0] * local[1] * local[2] > 1024 || grid.groups.x > 0x7fffffff ||
        grid.groups.y > 65535 || grid.groups.z > 65535) {
        fail(oclErrorInvalidConfiguration,
             name + " was not launched, since its grid is more than CUDA allows");
        return;
    }
    cl_kernel kernel = kernel_named(*program.state, name);
    Lent lent;
    cl_int status = program.state->stores_pointers ? allow_all_pointers(kernel) : CL_SUCCESS;
    cl_uint index = 0;
    for (const OclArgument &argument : arguments)
        if (!status) status = set_argument(kernel, index++, argument, lent);
    if (!status)
        status = clEnqueueNDRangeKernel(use.r.queue, kernel, 3, NULL, global, local, 0, NULL, NULL);
    if (status) checked(status, "launching " + name);
}

// ---- Errors and the device ----

oclError_t oclPeekAtLastError()
{
    std::lock_guard<std::recursive_mutex> lock(runtime().mutex);
    return runtime().fault ? runtime().fault : last_error;
}
oclError_t oclGetLastError()
{
    oclError_t error = oclPeekAtLastError();
    last_error = oclSuccess;
    return error;
}

#define NAME_CASE(name, number, text) \
    case name: return #name;
#define TEXT_CASE(name, number, text) \
    case name: return text;
const char *oclGetErrorName(oclError_t error)
{
    switch (error) {
        OCL_CUDA_ERRORS(NAME_CASE)
    }
    return "unknown error";
}
const char *oclGetErrorString(oclError_t error)
{
    switch (error) {
        OCL_CUDA_ERRORS(TEXT_CASE)
    }
    return "unknown error";
}

template <class T, class U> static oclError_t answer(T *result, U value)
{
    *result = value;
    return oclSuccess;
}

oclError_t oclGetDeviceCount(int *count)
{
    return answer(count, 1);
}
oclError_t oclGetDevice(int *device)
{
    return answer(device, 0);
}
oclError_t oclChooseDevice(int *device, const oclDeviceProp *)
{
    return answer(device, 0);
}
oclError_t oclDeviceCanAccessPeer(int *can, int, int)
{
    return answer(can, 0);
}
oclError_t oclDriverGetVersion(int *version)
{
    return answer(version, OCL_CALLS_VERSION);
}
oclError_t oclRuntimeGetVersion(int *version)
{
    return answer(version, OCL_CALLS_VERSION);
}
oclError_t oclSetDevice(int device)
{
    Using use;
    return device ? fail(oclErrorInvalidDevice, "there is only device 0") : oclSuccess;
}

// OpenCL has no use for these settings, which are only kept.
static unsigned device_flags;
static size_t limits[3];
oclError_t oclSetDeviceFlags(unsigned flags)
{
    return answer(&device_flags, flags);
}
oclError_t oclGetDeviceFlags(unsigned *flags)
{
    return answer(flags, device_flags);
}
oclError_t oclDeviceSetLimit(oclLimit limit, size_t value)
{
    Using use;
    if (limit == oclLimitPrintfFifoSize &&
        value > device_info<size_t>(CL_DEVICE_PRINTF_BUFFER_SIZE))
        return fail(oclErrorUnsupportedLimit,
                    "OpenCL cannot enlarge the buffer of printf; print less in each launch");
    return answer(&limits[limit], value);
}
oclError_t oclDeviceGetLimit(size_t *value, oclLimit limit)
{
    return answer(value, limits[limit]);
}
oclError_t oclFuncSetAttribute(const void *, oclFuncAttribute, int)
{
    return oclSuccess;
}

oclError_t oclDeviceSynchronize()
{
    Using use;
    oclError_t error = checked(clFinish(use.r.queue), "waiting for the device");
    return error ? error : kernel_fault();
}
oclError_t oclDeviceReset()
{
    return oclDeviceSynchronize();
}

// What OpenCL does not tell is given as for a GPU of compute capability 7.5.
oclError_t oclGetDeviceProperties(oclDeviceProp *properties, int device)
{
    Using use;
    oclDeviceProp p = {};
    clGetDeviceInfo(use.r.device, CL_DEVICE_NAME, sizeof p.name, p.name, NULL);
    p.totalGlobalMem = p.memPitch = device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
    p.totalConstMem = device_info<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    p.sharedMemPerBlock = p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor =
        device_info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) - DRIVERS_LOCAL_BYTES;
    p.multiProcessorCount = device_info<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
    p.clockRate = device_info<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY) * 1000;
    p.l2CacheSize = device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    p.maxThreadsPerBlock =
        std::min<size_t>(device_info<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1024);
    p.maxThreadsDim[0] = p.maxThreadsDim[1] = p.maxThreadsPerMultiProcessor = p.maxThreadsPerBlock;
    p.maxThreadsDim[2] = 64;
    p.maxGridSize[0] = p.maxTexture1D = p.maxTexture1DLinear = 0x7fffffff;
    p.maxGridSize[1] = p.maxGridSize[2] = p.maxTexture2D[0] = p.maxTexture2D[1] = 65535;
    p.textureAlignment = p.texturePitchAlignment = 32;
    p.major = 7, p.minor = 5, p.warpSize = 32, p.maxBlocksPerMultiProcessor = 16;
    p.regsPerBlock = p.regsPerMultiprocessor = 65536;
    p.deviceOverlap = p.asyncEngineCount = p.canMapHostMemory = p.unifiedAddressing =
        p.managedMemory = 1;
    *properties = p;
    return oclSetDevice(device);
}

#define ATTRIBUTE_CASE(name, number, property) \
    case name: return answer(value, p.property);
oclError_t oclDeviceGetAttribute(int *value, oclDeviceAttr attribute, int device)
{
    oclDeviceProp p;
    if (oclError_t error = oclGetDeviceProperties(&p, device)) return error;
    switch (attribute) {
        OCL_CUDA_ATTRIBUTES(ATTRIBUTE_CASE)
    }
    return fail(oclErrorInvalidValue, "there is no such attribute");
}

oclError_t oclFuncGetAttributes(oclFuncAttributes *attributes, const void *)
{
    *attributes = oclFuncAttributes();
    return oclDeviceGetAttribute(&attributes->maxThreadsPerBlock, oclDevAttrMaxThreadsPerBlock, 0);
}

oclError_t oclOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *, int threads,
                                                        size_t)
{
    return answer(blocks, std::max(1024 / std::max(threads, 1), 1));
}

// ---- Memory ----

oclError_t oclMalloc(void **pointer, size_t size)
{
    return allocate(pointer, size, oclMemoryTypeDevice);
}
oclError_t oclMallocManaged(void **pointer, size_t size, unsigned)
{
    return allocate(pointer, size, oclMemoryTypeManaged);
}
oclError_t oclHostAlloc(void **pointer, size_t size, unsigned)
{
    return allocate(pointer, size, oclMemoryTypeHost);
}
oclError_t oclFree(void *pointer)
{
    return release(pointer);
}
oclError_t oclFreeHost(void *pointer)
{
    return release(pointer);
}
oclError_t oclHostUnregister(void *pointer)
{
    return release(pointer);
}
oclError_t oclHostGetDevicePointer(void **pointer, void *host, unsigned)
{
    return answer(pointer, host);
}

oclError_t oclHostRegister(void *pointer, size_t size, unsigned)
{
    Using().r.allocations[(char *)pointer] = {(char *)pointer, size, oclMemoryTypeHost,
                                              Allocation::BORROWED, NULL};
    return oclSuccess;
}

oclError_t oclMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    *pitch = (width + 511) / 512 * 512;
    return oclMalloc(pointer, *pitch * height);
}

oclError_t oclMalloc3D(oclPitchedPtr *pointer, oclExtent extent)
{
    *pointer = make_oclPitchedPtr(NULL, 0, extent.width, extent.height);
    return oclMallocPitch(&pointer->ptr, &pointer->pitch, extent.width,
                          extent.height * extent.depth);
}

oclError_t oclPointerGetAttributes(oclPointerAttributes *attributes, const void *pointer)
{
    Using use;
    oclMemoryType type =
        allocation_at(pointer) ? allocation_at(pointer)->type : oclMemoryTypeUnregistered;
    *attributes = {type, 0, type ? (void *)pointer : NULL,
                   type != oclMemoryTypeDevice ? (void *)pointer : NULL};
    return oclSuccess;
}

oclError_t oclMemGetInfo(size_t *free, size_t *total)
{
    Using use;
    *free = *total = device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
    for (auto &each : use.r.allocations) *free -= std::min(*free, each.second.size);
    return oclSuccess;
}

oclError_t oclMemcpyAsync(void *to, const void *from, size_t size, oclMemcpyKind, oclStream_t)
{
    Using use;
    if (oclError_t fault = kernel_fault()) return fault;
    if (!size) return oclSuccess;
    if (!to || !from || overruns(allocation_at(to), to, size) ||
        overruns(allocation_at(from), from, size))
        return fail(oclErrorInvalidValue,
                    "a copy of " + std::to_string(size) + " bytes leaves its allocation");
    return checked(copy((char *)to, (const char *)from, size), "a copy");
}

oclError_t oclMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, oclMemcpyKind kind, oclStream_t)
{
    if (to_pitch == width && from_pitch == width) return oclMemcpy(to, from, width * height, kind);
    oclError_t error = oclSuccess;
    for (size_t y = 0; y < height && !error; y++)
        error =
            oclMemcpy((char *)to + y * to_pitch, (const char *)from + y * from_pitch, width, kind);
    return error;
}

static char *slice(const oclPitchedPtr &memory, const oclPos &start, size_t z)
{
    return (char *)memory.ptr + ((start.z + z) * memory.ysize + start.y) * memory.pitch + start.x;
}

oclError_t oclMemcpy3DAsync(const oclMemcpy3DParms *c, oclStream_t)
{
    if (c->srcArray || c->dstArray)
        return fail(oclErrorNotSupported, "arrays have two dimensions at most");
    oclError_t error = oclSuccess;
    for (size_t z = 0; z < c->extent.depth && !error; z++)
        error = oclMemcpy2D(slice(c->dstPtr, c->dstPos, z), c->dstPtr.pitch,
                            slice(c->srcPtr, c->srcPos, z), c->srcPtr.pitch, c->extent.width,
                            c->extent.height, c->kind);
    return error;
}

oclError_t oclMemset3DAsync(oclPitchedPtr to, int byte, oclExtent extent, oclStream_t)
{
    Using use;
    oclError_t error = oclSuccess;
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height && !error; y++)
            error = fill(slice(to, make_oclPos(0, y, 0), z), (char)byte, extent.width);
    return error;
}

oclError_t oclGetSymbolAddress(void **pointer, const void *variable)
{
    Using use;
    Symbol *symbol = symbol_at(variable);
    return symbol ? answer(pointer, symbol->copy) : oclErrorInvalidSymbol;
}

oclError_t oclGetSymbolSize(size_t *size, const void *variable)
{
    Using use;
    Symbol *symbol = symbol_at(variable);
    return symbol ? answer(size, symbol->size) : oclErrorInvalidSymbol;
}

oclError_t oclMemcpyToSymbolAsync(const void *variable, const void *from, size_t size,
                                  size_t offset, oclMemcpyKind kind, oclStream_t)
{
    void *to;
    oclError_t error = oclGetSymbolAddress(&to, variable);
    return error ? error : oclMemcpy((char *)to + offset, from, size, kind);
}

oclError_t oclMemcpyFromSymbolAsync(void *to, const void *variable, size_t size, size_t offset,
                                    oclMemcpyKind kind, oclStream_t)
{
    void *from;
    oclError_t error = oclGetSymbolAddress(&from, variable);
    return error ? error : oclMemcpy(to, (char *)from + offset, size, kind);
}

// ---- Streams, which are all the one queue, and events ----

oclError_t oclStreamCreateWithFlags(oclStream_t *stream, unsigned flags)
{
    return answer(stream, (oclStream_t)(size_t)(16 + flags));
}
oclError_t oclStreamGetFlags(oclStream_t stream, unsigned *flags)
{
    return answer(flags, (size_t)stream >= 16 ? (size_t)stream - 16 : 0);
}
oclError_t oclStreamDestroy(oclStream_t)
{
    return oclSuccess;
}
oclError_t oclStreamSynchronize(oclStream_t)
{
    return oclDeviceSynchronize();
}
oclError_t oclStreamWaitEvent(oclStream_t, oclEvent_t, unsigned)
{
    return oclSuccess;
}

oclError_t oclStreamAddCallback(oclStream_t stream, oclStreamCallback_t callback, void *data,
                                unsigned)
{
    callback(stream, oclDeviceSynchronize(), data);
    return oclSuccess;
}

oclError_t oclLaunchHostFunc(oclStream_t, oclHostFn_t function, void *data)
{
    oclError_t error = oclDeviceSynchronize();
    if (!error) function(data);
    return error;
}

oclError_t oclEventCreateWithFlags(oclEvent_t *event, unsigned)
{
    return answer(event, new CUevent_st());
}
oclError_t oclEventSynchronize(oclEvent_t)
{
    return Using().r.fault;
}
oclError_t oclEventDestroy(oclEvent_t event)
{
    delete event;
    return oclSuccess;
}

oclError_t oclEventRecord(oclEvent_t event, oclStream_t)
{
    oclError_t error = oclDeviceSynchronize();
    event->time = std::chrono::steady_clock::now();
    return error;
}

oclError_t oclEventElapsedTime(float *milliseconds, oclEvent_t start, oclEvent_t end)
{
    return answer(milliseconds,
                  std::chrono::duration<float, std::milli>(end->time - start->time).count());
}

// ---- Textures, which kernels read with ordinary loads ----

oclError_t oclMallocArray(oclArray_t *array, const oclChannelFormatDesc *format, size_t width,
                          size_t height, unsigned)
{
    *array = new oclArray{NULL, *format, width * texel_bytes(*format), width,
                          std::max<size_t>(height, 1)};
    return oclMalloc(&(*array)->data, (*array)->row_bytes * (*array)->height);
}

oclError_t oclFreeArray(oclArray_t array)
{
    oclError_t error = oclFree(array ? array->data : NULL);
    delete array;
    return error;
}

oclError_t oclGetChannelDesc(oclChannelFormatDesc *format, oclArray_const_t array)
{
    return answer(format, array->format);
}

oclError_t oclMemcpy2DToArray(oclArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                              size_t width, size_t height, oclMemcpyKind kind)
{
    return oclMemcpy2D(to->data + y * to->row_bytes + x, to->row_bytes, from, pitch, width, height,
                       kind);
}

oclError_t oclMemcpy2DFromArray(void *to, size_t pitch, oclArray_const_t from, size_t x, size_t y,
                                size_t width, size_t height, oclMemcpyKind kind)
{
    return oclMemcpy2D(to, pitch, from->data + y * from->row_bytes + x, from->row_bytes, width,
                       height, kind);
}

oclError_t oclMemcpyToArray(oclArray_t to, size_t x, size_t y, const void *from, size_t size,
                            oclMemcpyKind kind)
{
    return oclMemcpy(to->data + y * to->row_bytes + x, from, size, kind);
}

oclError_t oclMemcpyFromArray(void *to, oclArray_const_t from, size_t x, size_t y, size_t size,
                              oclMemcpyKind kind)
{
    return oclMemcpy(to, from->data + y * from->row_bytes + x, size, kind);
}

// Whichever kind it is, as rows of texels.
static oclArray rows_of(const oclResourceDesc &resource)
{
    const auto &linear = resource.res.linear;
    const auto &pitched = resource.res.pitch2D;
    if (resource.resType == oclResourceTypeArray) return *resource.res.array.array;
    if (resource.resType == oclResourceTypePitch2D)
        return {(char *)pitched.devPtr, pitched.desc, pitched.pitchInBytes, pitched.width,
                pitched.height};
    const Allocation *found = allocation_at(linear.devPtr);
    size_t size = found ? std::min<size_t>(linear.sizeInBytes,
                                           found->base + found->size - (char *)linear.devPtr)
                        : 0;
    return {(char *)linear.devPtr, linear.desc, size, size / texel_bytes(linear.desc), 1};
}

oclError_t oclCreateTextureObject(oclTextureObject_t *texture, const oclResourceDesc *resource,
                                  const oclTextureDesc *reading, const void *)
{
    Using use;
    oclArray rows = rows_of(*resource);
    OclTexture made = {
        (unsigned char *)rows.data, (long)rows.row_bytes, {(int)rows.width, (int)rows.height}};
    for (int d = 0; d < 2; d++) {
        oclTextureAddressMode mode = reading->addressMode[d];
        bool repeats = mode == oclAddressModeWrap || mode == oclAddressModeMirror;
        made.address_mode[d] = repeats && !reading->normalizedCoords ? oclAddressModeClamp : mode;
    }
    if (rows.height == 1) made.address_mode[1] = oclAddressModeClamp;
    made.channel_bytes = rows.format.x / 8;
    made.channels = texel_bytes(rows.format) / made.channel_bytes;
    made.kind = rows.format.f;
    made.is_filtered = reading->filterMode == oclFilterModeLinear;
    made.has_unit_coordinates = reading->normalizedCoords;
    made.has_unit_values = reading->readMode == oclReadModeNormalizedFloat;
    std::copy(reading->borderColor, reading->borderColor + 4, made.border);
    oclError_t error = oclMalloc((void **)texture, sizeof made);
    return error ? error : oclMemcpy((void *)*texture, &made, sizeof made, oclMemcpyHostToDevice);
}

oclError_t oclDestroyTextureObject(oclTextureObject_t texture)
{
    return oclFree((void *)texture);
}

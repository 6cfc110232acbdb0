/* The objects of the OpenCL platform. All of them are used under the session's lock. */
#ifndef TROIKA_API_OPENCL_OBJECTS_H
#define TROIKA_API_OPENCL_OBJECTS_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

#include "api/session.h"
#include "runtime/programs/large_arguments.h"

#include <CL/cl_icd.h>

/* The handles' structs have the tags that the standard's header gives them. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

typedef enum ObjectKind {
    OBJECT_PLATFORM = 0x74726f00,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_MEMORY,
    OBJECT_SAMPLER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_EVENT
} ObjectKind;

/* One of the program's callbacks, of any of OpenCL's types. */
typedef struct Callback {
    void (*function)(void);
    void *data;
    cl_int status; /* which an event must reach for it to be called */
} Callback;

typedef struct Object {
    const cl_icd_dispatch *dispatch; /* first, for the loader */
    ObjectKind kind;
    cl_uint references;
    Arena *arena;
    cl_context context;          /* referenced by the object; NULL in a context itself */
    void (*destroy)(void *self); /* or NULL */
    LIST(Callback) callbacks;    /* for an event's changes of status, or else for destruction */
} Object;

typedef LIST(cl_device_id) Devices;

/* A list of properties as the program gave it, with its final 0; empty if it gave none. */
typedef LIST(cl_properties) Properties;

struct _cl_platform_id {
    Object object;
};

struct _cl_device_id {
    Object object;
    const char *name; /* as in TROIKA_DEVICE */
    cl_device_type type;
    Queue *queue; /* once it has been opened */
    bool is_broken;
};

struct _cl_context {
    Object object;
    Devices devices;
    Properties properties;
    void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *);
    void *notify_data;
};

struct _cl_command_queue {
    Object object;
    cl_device_id device;
    cl_command_queue_properties flags;
    Properties properties;
};

/* A three-dimensional block of bytes in a buffer or on the host: its start and its pitches. */
typedef struct Box {
    cl_mem memory; /* or NULL */
    char *host;
    size_t offset, row_bytes, slice_bytes;
} Box;

typedef struct Mapped {
    Box device, host;
    size_t region[3];
    bool writes;
    void *staging; /* a copy that unmapping frees, or NULL */
} Mapped;

struct _cl_mem {
    Object object;
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t size_bytes;
    void *host; /* the pointer given with CL_MEM_USE_HOST_PTR */
    Properties properties;
    LIST(Mapped) maps;

    /* A sub-buffer, and an image over a buffer, are a part of their parent. */
    cl_mem parent;
    size_t offset;

    /* An object without a parent has its data on one device, the one that used it last. */
    Queue *home;
    Buffer *buffer;

    GridImage image; /* without its address */
    size_t host_row_bytes, host_slice_bytes;
};

struct _cl_sampler {
    Object object;
    cl_bool is_normalised;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    Properties properties;
};

/* A variable, or an array of channels, on one device. */
typedef struct ProgramGlobal {
    const char *name;
    Queue *queue;
    Buffer *buffer;
    size_t ring_bytes; /* of one channel, in case this is an array of them */
} ProgramGlobal;

typedef struct JoinedKernel JoinedKernel;

struct _cl_program {
    Object object;
    Devices devices;
    const char *source; /* NULL if it came as a binary */
    const char *options, *log;
    cl_build_status status;
    GridProgram *built; /* or NULL */
    int kernel_count;   /* how many cl_kernels of it exist */
    LIST(ProgramGlobal) globals;
    LIST(JoinedKernel *) joined_kernels;
};

typedef enum ArgumentKind {
    ARGUMENT_VALUE,
    ARGUMENT_BUFFER,
    ARGUMENT_LOCAL,
    ARGUMENT_IMAGE,
    ARGUMENT_SAMPLER
} ArgumentKind;

typedef struct KernelArgument {
    ArgumentKind kind;
    bool is_set;
    cl_mem memory;
    void *bytes;
    size_t size_bytes;
} KernelArgument;

struct _cl_kernel {
    Object object;
    cl_program program;
    GridKernel *grid;
    int argument_count;
    KernelArgument *arguments;
};

typedef bool CommandWork(cl_event command, Error *err);

struct _cl_event {
    Object object;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    cl_int status;
    cl_ulong times_ns[CL_QUEUED + 1]; /* when each status was reached */
    Cost cost;

    CommandWork *work; /* or NULL */
    void *details;
    bool uses_channels; /* a kernel with channels, which runs when the program waits */
    LIST(cl_event) awaited;
    LIST(void *) held; /* objects kept alive until the device has the work */
    uint64_t round;    /* in which it was handed over (see OpenclState); 0 until then */
    cl_event next;
};

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

extern const cl_icd_dispatch opencl_dispatch;

/* All that the adapter keeps from one call to the next. It needs the session's lock. */
typedef struct OpenclState {
    struct _cl_platform_id platform;
    Devices devices;
    cl_event pending; /* the commands that their devices do not have yet, in order */

    /* The commands that are handed to their devices between two waits for all devices form a
     * *round*. If such a wait fails, all commands of its round count as failed. */
    uint64_t this_round;
    LIST(uint64_t) failed_rounds;
} OpenclState;

extern OpenclState opencl_state;

/* ---- object.c ---- */

/* One call into the adapter. */
typedef struct Entry {
    jmp_buf escape;
    jmp_buf *outer_escape;
    int outer_depth;
} Entry;

/* Starts an entry point, and holds the lock until the function returns. Callbacks that have become
 * due are called then. If the session is lost (see session_escape_to), the function fails at once.
 * LOCKED_TO_CREATE is for functions that return a handle. */
#define LOCKED_OR(failure)                                \
    __attribute__((cleanup(object_unlock))) Entry entry_; \
    if (setjmp(entry_.escape)) failure;                   \
    if (!object_lock(&entry_)) failure
#define LOCKED LOCKED_OR(return CL_OUT_OF_HOST_MEMORY)
#define LOCKED_TO_CREATE LOCKED_OR(REFUSE(CL_OUT_OF_HOST_MEMORY))
#ifndef __clang__
#pragma GCC diagnostic ignored \
    "-Wclobbered" /* after an escape, no variable that has changed is read */
#endif
bool object_lock(Entry *entry);
void object_unlock(const Entry *entry);

#define OBJECT_NEW(Handle, kind, context) ((Handle)object_new(sizeof *(Handle)NULL, kind, context))
void *object_new(size_t size_bytes, ObjectKind kind, cl_context context);
bool object_is(const void *handle, ObjectKind kind);
void *object_hold(void *handle);
void object_drop(void *handle); /* accepts NULL */

/* object_call_later queues a callback until the lock is released. It is then called with the
 * handle, the status unless that is NO_STATUS, and its data. */
enum { NO_STATUS = INT32_MIN };
void object_call_later(void *handle, Callback callback, cl_int status);
void object_call_now(void); /* runs them now; call it before this thread sleeps */

Properties object_properties(Arena *arena, const void *list_or_null);

/* For functions that return a handle. */
void *object_result(void *handle, cl_int status, cl_int *out_or_null);
#define REFUSE(status) return object_result(NULL, status, errcode_ret)
#define RETURN_HANDLE(handle) return object_result(handle, CL_SUCCESS, errcode_ret)

/* Where a clGet...Info function puts its answer. */
typedef struct Reply {
    size_t room_bytes;
    void *value;
    size_t *size_bytes;
} Reply;

cl_int reply_bytes(Reply reply, const void *bytes, size_t size_bytes);
cl_int reply_text(Reply reply, const char *text);
#define REPLY(Type, value) reply_bytes(reply, (const void *)&(Type){value}, sizeof(Type))
#define REPLY_LIST(list) \
    reply_bytes(reply, (const void *)(list).at, (size_t)(list).count * sizeof *(list).at)

/* ---- platform.c, context.c ---- */

enum { MOST_ITEMS = 1024, LOCAL_BYTES = 48 << 10, BASE_ALIGN_BYTES = 128 };
enum { IMAGE_MOST_WIDTH = 16384, IMAGE_MOST_DEPTH = 2048, IMAGE_MOST_TEXELS = 1 << 27 };

cl_platform_id platform_handle(void);
cl_int platform_devices(cl_device_type type, Arena *arena, Devices *out);
Queue *device_queue(cl_device_id device); /* NULL, with a message, if it cannot be opened */
size_t device_most_items(cl_device_id device);
cl_ulong device_most_allocation(cl_device_id device);
Devices platform_all_devices(void);

bool devices_hold(Devices devices, cl_device_id device);

/* Tells the user and the context's callback, since an error code cannot say where and why. */
void context_report(cl_context context, const Error *err);

/* ---- command.c ---- */

/* What every clEnqueue function is given. */
typedef struct Order {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint awaited_count;
    const cl_event *awaited;
    cl_event *event;
    bool blocks;
} Order;

#define EVENT_PARAMS \
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event
#define ORDER(type, blocks)                                                          \
    (Order)                                                                          \
    {                                                                                \
        command_queue, type, num_events_in_wait_list, event_wait_list, event, blocks \
    }

cl_int command_validate(const Order *order);
cl_event command_new(const Order *order, CommandWork *work, size_t details_bytes);
void command_hold(cl_event command, void *handle);
cl_int command_submit(const Order *order, cl_event command);

/* Returns once the event has ended, or once the queue has nothing left to do. */
void command_await(cl_event event_or_null, cl_command_queue queue_or_null);
void command_advance(void);    /* starts whatever can start */
void command_finish_all(void); /* waits for all work that has started */
void command_set_status(cl_event event, cl_int status);
cl_int command_status(cl_event event); /* waits for its device first, if it has started */
cl_int command_poll(cl_event event);   /* the same, after running kernels with channels */

/* ---- memory.c, image.c, transfer.c ---- */

enum { FPGA_BANK_FLAGS = 0xf << 16 }; /* the bits by which FPGA SDK programs choose a memory bank */

cl_mem memory_new(cl_context context, cl_mem_object_type type, cl_mem_flags flags,
                  size_t size_bytes);
cl_int memory_check_flags(cl_mem_flags flags, const void *host);
cl_int memory_inherit_flags(cl_mem_flags *flags, cl_mem parent);
cl_int memory_fill(cl_mem memory, Box from, const size_t *region); /* sets the initial contents */

static inline cl_mem memory_root(cl_mem memory)
{
    return memory->parent ? memory_root(memory->parent) : memory;
}

/* Moves the data to that device if it is elsewhere. 0 on failure. */
DevPtr memory_address(cl_mem memory, Queue *queue, Error *err);

static inline bool memory_is_image(cl_mem memory)
{
    return object_is(memory, OBJECT_MEMORY) && memory->type != CL_MEM_OBJECT_BUFFER;
}

static inline bool memory_is_buffer(cl_mem memory)
{
    return object_is(memory, OBJECT_MEMORY) && memory->type == CL_MEM_OBJECT_BUFFER;
}

/* Converts an origin and a region in texels to a Box and a region in `bytes`. The layers of an
 * image array become slices. */
cl_int image_box(cl_mem image, const size_t *origin, const size_t *region, Box *box, size_t *bytes);
void image_encode(cl_mem image, const void *colour, void *texel);

bool transfer_box(Queue *queue, Box to, Box from, const size_t *region, Error *err);
cl_int transfer_check(const Order *order, cl_mem memory, bool is_image, cl_mem_flags forbidden);
#define HOST_MAY_NOT_READ (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_MAY_NOT_WRITE (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)

/* ---- program.c, kernel.c, launch.c, channels.c ---- */

/* As object_is, but first waits while another thread builds the program. */
bool program_is_valid(cl_program program);
bool program_is_executable(cl_program program);
KernelArgument *kernel_copy_arguments(Arena *arena, cl_kernel kernel);

/* The details of a command that runs a kernel. */
typedef struct KernelRun {
    cl_program program;
    GridCall call;
    KernelArgument *arguments;
    Buffer *state; /* the coroutine's state, for a kernel with channels */
    LargeArguments large;
} KernelRun;

/* Brings the buffers to the device, and puts their addresses into the call. The caller must call
 * large_arguments_release after the launch, even if this fails. */
bool launch_prepare(cl_event command, Error *err);

bool channels_are_used(const GridKernel *linked);

/* Runs the kernels in turns for as long as any can go on, and sets the status of those that end. */
bool channels_run(cl_event *commands, int count); /* false after ERROR_NEEDS_CODE */

/* Fails all the commands, with a message that says which kernel waits for which. */
void channels_report_deadlock(cl_event *commands, int count);
void channels_close(cl_program program);

/* ---- globals.c ---- */

DevPtr globals_address(void *program, Queue *queue, const char *name,
                       Error *err); /* for a GridCall */
size_t globals_variable_bytes(cl_program program);
void globals_close(cl_program program);
Buffer *globals_zeroed_buffer(Queue *queue, size_t size_bytes, Error *err);

#endif

/* What the host code that `troika cc` writes calls in libtroika.
 *
 * This text is pasted into source that is already preprocessed, so it holds no directive, not even
 * a guard, and is valid in every version of C and, inside extern "C", of C++. Built programs depend
 * on it: a change other than a new function or flag takes a new TROIKA_ABI_VERSION.
 *
 * No function here fails: an error is printed and ends the program. Any thread may call them.
 *
 * A layout tells the check what some memory holds. It is text, without spaces except as shown:
 *     bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 long_double ptr      a scalar
 *     x12                               so many bytes, compared as they are: a union, bit-fields
 *     [8]f32   [][8]f32                 an array; the first extent may be left open
 *     {24 n@0:i32 z@8:[2]f64}           a struct: its size, then each member's offset and layout
 * Rows of variable length are written as one open dimension, and a complex number as a struct. */

enum { TROIKA_ABI_VERSION = 1 };

/* Device numbers. Others are the user's own, from a device clause. As a rule the program sees one
 * device, number 0, and the host as number 1. */
enum {
    TROIKA_HOST = -1, /* also for an if clause that is false */
    TROIKA_INVALID_DEVICE = -4,
    TROIKA_DEFAULT_DEVICE = -1000
};

/* ---- Files ---- */

enum {
    TROIKA_GLOBAL_LINK = 1,     /* on the device only while a map clause puts it there */
    TROIKA_GLOBAL_CONSTANT = 2, /* the host never changes it */
    TROIKA_GLOBAL_WEAK = 4,     /* another file's definition may have displaced it */
    TROIKA_GLOBAL_STATIC = 8 /* of a function: the host's code has a copy of its own, elsewhere */
};

/* A `declare target` variable that this file defines. The device's copy starts with the value that
 * the variable has when the file is registered. */
typedef struct TroikaGlobal {
    const char *symbol; /* in the IR */
    const char *name;
    const char *layout;
    void *address;
    unsigned long size_bytes;
    unsigned flags;
} TroikaGlobal;

enum {
    TROIKA_UNIFIED_MEMORY = 1, /* requires unified_shared_memory */
    TROIKA_HAS_VARIANTS = 2    /* some of its code differs between the host and a device */
};

/* One source file. Its IR is parsed, and linked with that of the others, at a first launch. */
typedef struct TroikaModule {
    int abi_version;
    unsigned flags;
    const char *file;
    const char *ir; /* or null */
    int global_count;
    const TroikaGlobal *globals;
    void *state; /* libtroika's; starts as null */
} TroikaModule;

/* Call these from a constructor and a destructor of the file. A construct that runs before the
 * constructor registers its module itself, and registering twice does nothing. */
void troika_register(TroikaModule *module);
void troika_unregister(TroikaModule *module);

enum {
    TROIKA_SYMBOL_DEFINED = 1, /* the file has a definition, on the host and in the IR */
    TROIKA_SYMBOL_LIBRARY = 2  /* the IR's body serves only if the host calls the C library's */
};

/* A function that the IR defines or calls, or a variable of another file that it uses. */
typedef struct TroikaSymbol {
    const char *symbol;          /* in the IR */
    const void *address;         /* that the host's linkers have bound the name to, or null */
    const void *weak_definition; /* the file's own, if that is weak */
    unsigned flags;
} TroikaSymbol;

/* Call this before troika_register. What has no such row is found by its name. */
void troika_register_symbols(TroikaModule *module, const TroikaSymbol *symbols, int count);

/* A file of a user's core, which the driver embeds. */
typedef struct TroikaSource {
    const char *name;
    const char *bytes;
    unsigned long size_bytes;
} TroikaSource;

void troika_register_sources(int abi_version, const TroikaSource *sources, int count);

/* ---- The items of a construct ---- */

typedef enum TroikaKind {
    /* The storage [begin, begin + size_bytes) is mapped or updated. As a parameter it is the device
     * address that corresponds to `base`. With size 0 nothing is mapped and `begin` is only looked
     * up, after the other items are mapped: that is a pointer which no clause names. If it is not
     * found, `base` is passed as it is. */
    TROIKA_MAP,
    TROIKA_VALUE,         /* a firstprivate scalar: `base` points at it; it has the IR's type */
    TROIKA_COPY,          /* other firstprivate data: passes the address of a copy of the storage */
    TROIKA_DEVICE_POINTER /* is_device_ptr, has_device_addr: passes `base` */
} TroikaKind;

enum {
    TROIKA_TO = 1, /* neither TO nor FROM: alloc or release */
    TROIKA_FROM = 2,
    TROIKA_DELETE = 4,
    TROIKA_ALWAYS = 8,
    TROIKA_PRESENT = 16,
    TROIKA_IMPLICIT = 32, /* no clause names it: if a part is mapped already, that part is used */
    TROIKA_MEMBER = 64,   /* members of one struct have its address as `base`, and stay together */
    TROIKA_PARAMETER = 128, /* such items, in order, are the kernel's parameters */
    TROIKA_AWAITED = 256,   /* the region sets this unnamed scalar's copy; the host reads it next */
    TROIKA_REDUCED = 512,   /* and the region sets it by a reduction */
    TROIKA_UNREAD = 1024    /* a variable that comes back, though the host does not read it next */
};

/* What is known about an item when it is compiled. Their order does not matter to the mapping. */
typedef struct TroikaItem {
    const char *name;   /* of what `base` points at, without a section: "a", "s", "p->in" */
    const char *layout; /* of the same: "[]f32" for a pointer to float */
    TroikaKind kind;
    unsigned flags;
    unsigned align_bytes; /* that its type needs */
} TroikaItem;

/* What is known when it runs. For map(s.in[2:n]) this is s.in, &s.in[2], n * sizeof *s.in, &s.in;
 * for map(x) it is &x, &x, sizeof x, 0. */
typedef struct TroikaData {
    void *base;
    void *begin;
    unsigned long size_bytes;

    /* Null, or where the pointer whose value is `base` is stored. If that place is mapped too, the
     * device's copy of it is attached to the section; for an implicit item, only if this construct
     * has brought that place to the device. */
    void *pointer;
} TroikaData;

/* ---- Constructs ---- */

typedef struct TroikaConstruct {
    TroikaModule *module;
    const char *file;
    int line, column;
    int item_count;
    const TroikaItem *items;
} TroikaConstruct;

/* Each takes one TroikaData for each item. `target data` is an enter, which returns the device
 * number to use from then on, and an exit with the same construct and data. */
int troika_enter_data(const TroikaConstruct *construct, int device, const TroikaData *data);
void troika_exit_data(const TroikaConstruct *construct, int device, const TroikaData *data);
void troika_update(const TroikaConstruct *construct, int device, const TroikaData *data);

/* A construct with more items than it counts: rows behind pointers, the parts of a mapper, or the
 * pieces of a strided update. Each is added with the number of its description, which stands in
 * the construct's table after those that it counts. A region enters and exits such a list around
 * its launch. */
typedef struct TroikaList {
    TroikaConstruct construct;
    const TroikaData *data;
} TroikaList;

TroikaList *troika_list_new(const TroikaConstruct *construct, const TroikaData *data);
void troika_list_add(TroikaList *list, int item, void *base, void *begin, unsigned long size_bytes,
                     void *pointer);
void troika_list_free(TroikaList *list);

/* Called before the construct if the host compiler knows that an item's object ends after
 * `room_bytes`, which is less than its size. */
void troika_overrun(const TroikaConstruct *construct, int item, unsigned long size_bytes,
                    unsigned long room_bytes);

/* For use_device_ptr and use_device_addr. What is not mapped is returned as it is. */
void *troika_device_address(int device, const void *host);

/* What the environment and omp_set_num_teams or omp_set_teams_thread_limit allow; 0 for no limit.
 */
int troika_most_teams(void);
int troika_most_team_threads(void);

enum {
    TROIKA_CHECK = 1,       /* the check clause */
    TROIKA_CORE = 2,        /* module(NAME), implements(NAME): a user's core stands in for it */
    TROIKA_SYNTHESIZE = 4,  /* use(hrw) without a core, synthesize(NAME) */
    TROIKA_NO_REFERENCE = 8 /* the host's copy may give other results, so the check runs the IR */
};

/* A target region: a static variable that is not const. */
typedef struct TroikaRegion {
    TroikaConstruct construct;
    unsigned flags;
    const char *function; /* that holds it, for reports */

    /* Kernels of the module, with the same parameters. The second, if not null, runs instead when
     * the first, once linked, reaches a group or item number or count, or a barrier. */
    const char *kernel, *exact_kernel;

    /* A core's twin need not be device code. `kernel` is null then, and `refusal` is the error to
     * print if a device needs it. Every variable that a port may bind to is a parameter. */
    const char *hardware; /* NAME, or null */
    const char *refusal;

    /* Null, or the user's judge of one output, whose count is in elements; returns 0 to reject. */
    int (*compare)(const char *name, const void *got, const void *expected, unsigned long count);

    void *state; /* libtroika's; starts as null */
} TroikaRegion;

/* Maps, runs, waits and unmaps. The call holds the host's copy of the region:
 *
 *     for (void **p = troika_target(&region, device, data); p; p = troika_next(p)) { ... }
 *
 * That copy runs if the number is the host's, if offloading is disabled, and as the reference of
 * the check. p[i] points at the value of the kernel's parameter i, a scalar or an address, and the
 * copy reaches the region's variables in no other way. It runs in order on one thread, without
 * contraction, and accumulates reductions of float in double and of double in long double.
 *
 * The check runs it in a child process, where output is muted and `declare target` variables hold
 * the device's values, so it may call the user's functions as they are. */
void **troika_target(TroikaRegion *region, int device, const TroikaData *data);
void **troika_next(void **parameters);

#pragma GCC visibility push(default)
enum { TROIKA_ABI_VERSION = 1 };
enum {
    TROIKA_HOST = -1,
    TROIKA_DEFAULT_DEVICE = -1000
};
enum {
    TROIKA_GLOBAL_LINK = 1,
    TROIKA_GLOBAL_CONSTANT = 2
};
typedef struct TroikaGlobal {
    const char *symbol;
    const char *name;
    const char *layout;
    void *address;
    unsigned long size_bytes;
    unsigned flags;
} TroikaGlobal;
enum { TROIKA_UNIFIED_MEMORY = 1 };
typedef struct TroikaModule {
    int abi_version;
    unsigned flags;
    const char *file;
    const char *ir;
    int global_count;
    const TroikaGlobal *globals;
    void *state;
} TroikaModule;
void troika_register(TroikaModule *module);
void troika_unregister(TroikaModule *module);
typedef struct TroikaSource {
    const char *name;
    const char *bytes;
    unsigned long size_bytes;
} TroikaSource;
void troika_register_sources(int abi_version, const TroikaSource *sources, int count);
typedef enum TroikaKind {
    TROIKA_MAP,
    TROIKA_VALUE,
    TROIKA_COPY,
    TROIKA_DEVICE_POINTER
} TroikaKind;
enum {
    TROIKA_TO = 1,
    TROIKA_FROM = 2,
    TROIKA_DELETE = 4,
    TROIKA_ALWAYS = 8,
    TROIKA_PRESENT = 16,
    TROIKA_IMPLICIT = 32,
    TROIKA_MEMBER = 64,
    TROIKA_PARAMETER = 128,
    TROIKA_AWAITED = 256,
    TROIKA_REDUCED = 512
};
typedef struct TroikaItem {
    const char *name;
    const char *layout;
    TroikaKind kind;
    unsigned flags;
    unsigned align_bytes;
} TroikaItem;
typedef struct TroikaData {
    void *base;
    void *begin;
    unsigned long size_bytes;
    void *pointer;
} TroikaData;
typedef struct TroikaConstruct {
    TroikaModule *module;
    const char *file;
    int line, column;
    int item_count;
    const TroikaItem *items;
} TroikaConstruct;
int troika_enter_data(const TroikaConstruct *construct, int device, const TroikaData *data);
void troika_exit_data(const TroikaConstruct *construct, int device, const TroikaData *data);
void troika_update(const TroikaConstruct *construct, int device, const TroikaData *data);
typedef struct TroikaList {
    TroikaConstruct construct;
    const TroikaData *data;
} TroikaList;
TroikaList *troika_list_new(const TroikaConstruct *construct, const TroikaData *data);
void troika_list_add(TroikaList *list, int item, void *base, void *begin, unsigned long size_bytes,
                     void *pointer);
void troika_list_free(TroikaList *list);
void *troika_device_address(int device, const void *host);
enum {
    TROIKA_CHECK = 1,
    TROIKA_CORE = 2,
    TROIKA_SYNTHESIZE = 4,
    TROIKA_NO_REFERENCE = 8
};
typedef struct TroikaRegion {
    TroikaConstruct construct;
    unsigned flags;
    const char *function;
    const char *kernel, *exact_kernel;
    const char *hardware;
    const char *refusal;
    int (*compare)(const char *name, const void *got, const void *expected, unsigned long count);
    void *state;
} TroikaRegion;
void **troika_target(TroikaRegion *region, int device, const TroikaData *data);
void **troika_next(void **parameters);static TroikaRegion*__troika_construct7(int);static TroikaRegion*__troika_construct6(int);static TroikaRegion*__troika_construct5(int);static TroikaRegion*__troika_construct4(int);static TroikaRegion*__troika_construct3(int);static TroikaRegion*__troika_construct2(int);
#pragma GCC visibility pop
int printf(const char *format, ...);
enum { N = 100 };
typedef struct Series {
    int count;
    double *values;
} Series;
int offset = 7;
static int shifted(int x)
{
    return x + offset;
}
static int wrong;
static void expect(const char *what, double got, double wanted)
{
    if (got != wanted) wrong += printf("%s is %g, not %g\n", what, got, wanted);
}
static void data_and_globals(void)
{
    int a[N], total = 0;
{{int __troika_device2=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance2=0;TroikaData __troika_data2[]={{(void*)&(a),(void*)&(a),(unsigned long)(sizeof(a)),(void*)0},};__troika_device2=troika_enter_data(&__troika_construct2(__troika_instance2)->construct,__troika_device2,__troika_data2);
    {
{{int __troika_device3=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance3=0;typedef char __troika_clang_and_the_host_compiler_differ_on_the_size_of_a[sizeof((a))==400?1:-1];TroikaData __troika_data3[]={{(void*)&(a),(void*)&(a),(unsigned long)(sizeof(a)),(void*)0},};{void**__troika_parameters=troika_target(__troika_construct3(__troika_instance3),__troika_device3,__troika_data3);for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){{__typeof__(a)*__troika_v0=(__typeof__(a)*)*(void**)__troika_parameters[0];
        for (int i = 0; i < N; i++) (*__troika_v0)[i] = shifted(i);
}}}}}
        offset = 1;
{{int __troika_device4=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance4=0;TroikaData __troika_data4[]={{(void*)&(offset),(void*)&(offset),(unsigned long)(sizeof(offset)),(void*)0},};troika_update(&__troika_construct4(__troika_instance4)->construct,__troika_device4,__troika_data4);}}
{{int __troika_device5=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance5=0;typedef char __troika_clang_and_the_host_compiler_differ_on_the_size_of_total[sizeof((total))==4?1:-1];typedef char __troika_clang_and_the_host_compiler_differ_on_the_size_of_a[sizeof((a))==400?1:-1];TroikaData __troika_data5[]={{(void*)&(total),(void*)&(total),(unsigned long)(sizeof(total)),(void*)0},{(void*)&(a),(void*)&(a),(unsigned long)(sizeof(a)),(void*)0},};{void**__troika_parameters=troika_target(__troika_construct5(__troika_instance5),__troika_device5,__troika_data5);for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){{__typeof__(total)*__troika_v0=(__typeof__(total)*)*(void**)__troika_parameters[0];{__typeof__(a)*__troika_v1=(__typeof__(a)*)*(void**)__troika_parameters[1];{__typeof__((*__troika_v0))*__troika_v2=(__typeof__((*__troika_v0))*)&(*__troika_v0);{__typeof__((*__troika_v0)) total=0;
        for (int i = 0; i < N; i++) total += shifted((*__troika_v1)[i]);
*__troika_v2+=total;}}}}}}}}
    }
troika_exit_data(&__troika_construct2(__troika_instance2)->construct,__troika_device2,__troika_data2);}}
    expect("the last element", a[N - 1], N + 6);
    expect("the total", total, 5750);
}
static void members_and_rows(void)
{
    double values[4] = {1, 2, 3, 4}, first[2] = {10, 20}, second[2] = {30, 40};
    double *rows[2] = {first, second}, weights[2] = {0.5, 2};
    Series s = {4, values};
{{int __troika_device6=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance6=0;typedef char __troika_clang_and_the_host_compiler_differ_on_the_size_of_s[sizeof((s))==16?1:-1];typedef char __troika_clang_and_the_host_compiler_differ_on_the_size_of_rows[sizeof((rows))==16?1:-1];typedef char __troika_clang_and_the_host_compiler_differ_on_the_size_of_weights[sizeof((weights))==16?1:-1];TroikaData __troika_data6[]={{(void*)&(s),(void*)&(s),(unsigned long)(sizeof(s)),(void*)0},{(void*)(s.values),(void*)&(s.values)[0],(unsigned long)((long)(4)*sizeof((s.values)[0])),(void*)&(s.values)},{(void*)&(rows),(void*)&(rows)[0],(unsigned long)((long)(2)*sizeof((rows)[0])),(void*)0},{(void*)&(weights),(void*)&(weights),(unsigned long)(sizeof(weights)),(void*)0},{(void*)*(void**)((char*)&(s)+8),(void*)*(void**)((char*)&(s)+8),(unsigned long)(0),(void*)((char*)&(s)+8)},};TroikaList*__troika_list6=troika_list_new(&__troika_construct6(__troika_instance6)->construct,__troika_data6);if(__troika_instance6==0){{long __troika_i0;for(__troika_i0=0;__troika_i0<(long)(2);__troika_i0++)troika_list_add(__troika_list6,5,(void*)((rows)[(0)+__troika_i0*(1)]),(void*)&((rows)[(0)+__troika_i0*(1)])[0],(unsigned long)((long)(2)*sizeof(((rows)[(0)+__troika_i0*(1)])[0])),(void*)&((rows)[(0)+__troika_i0*(1)]));}}__troika_device6=troika_enter_data(&__troika_list6->construct,__troika_device6,__troika_list6->data);{void**__troika_parameters=troika_target(__troika_construct6(__troika_instance6),__troika_device6,__troika_data6);for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){{__typeof__(s)*__troika_v0=(__typeof__(s)*)*(void**)__troika_parameters[0];{__typeof__(rows)*__troika_v1=(__typeof__(rows)*)*(void**)__troika_parameters[1];{__typeof__(weights)*__troika_v2=(__typeof__(weights)*)*(void**)__troika_parameters[2];
    for (int i = 0; i < (*__troika_v0).count; i++) (*__troika_v0).values[i] += (*__troika_v1)[i / 2][i % 2] * (*__troika_v2)[i % 2];
}}}}}troika_exit_data(&__troika_list6->construct,__troika_device6,__troika_list6->data);troika_list_free(__troika_list6);}}
    expect("the first value", values[0], 6);
    expect("the last value", values[3], 84);
}
static void atomics(void)
{
    unsigned counts[4] = {0};
{{int __troika_device7=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance7=0;typedef char __troika_clang_and_the_host_compiler_differ_on_the_size_of_counts[sizeof((counts))==16?1:-1];TroikaData __troika_data7[]={{(void*)&(counts),(void*)&(counts),(unsigned long)(sizeof(counts)),(void*)0},};{void**__troika_parameters=troika_target(__troika_construct7(__troika_instance7),__troika_device7,__troika_data7);for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){{__typeof__(counts)*__troika_v0=(__typeof__(counts)*)*(void**)__troika_parameters[0];
    for (long i = N; i > 0; i -= 3) {
#pragma omp atomic
        (*__troika_v0)[i % 4]++;
    }
}}}}}
    expect("the count of multiples of 4", counts[0], 9);
}
int main(void)
{
    data_and_globals();
    members_and_rows();
    atomics();
    printf("%s\n", wrong ? "wrong" : "right");
    return wrong != 0;
}
static const TroikaGlobal __troika_globals[]={{"offset","offset","i32",(void*)&offset,sizeof offset,0},
{0}};
static TroikaModule __troika_module={TROIKA_ABI_VERSION,0,"regions.c",
"troika-ir 1\nallow contract\nglobal offset: ptr<i32>\n\nkernel data_and_globals_line33(a: ptr<i32>) at \"regions.c\":33:1 {\n    parallel for i: i32 in 0 .. 100 at 34:9 {\n        let result = call shifted(i) at 34:44\n        a[i64(i)] = result at 34:37\n    }\n}\n\nfunc shifted(x: i32) -> i32 at \"regions.c\":15:12 {\n    return (x + offset[])@17:12 at 17:5\n}\n\nkernel data_and_globals_line37(total: ptr<i32>, a: ptr<i32>) at \"regions.c\":37:1 {\n    var total'2: i32 = 0\n    parallel for i: i32 in 0 .. 100 reduce(add total'2) at 38:9 {\n        let result = call shifted(a@38:54[i64(i)@38:54]) at 38:46\n        total'2 = total'2 + result at 38:37\n    }\n    total[] = total[] + total'2\n}\n\nkernel members_and_rows_line49(s: ptr<i32>, rows: ptr<ptr>, weights: ptr<f64>) at \"regions.c\":49:1 {\n    var i: i32 = 0 at 50:10\n    block break at 50:5 {\n        loop {\n            if !(i < s[, align 8]) at 50:21 {\n                exit break\n            }\n            s[1]:ptr[i64(i)]:f64 = s[1]:ptr[i64(i)]:f64 + (rows[i64((i / 2)@50:59)][i64((i % 2)@50:66)]:f64 * weights@50:75[i64((i % 2)@50:83)@50:75])@50:54 at 50:39\n            i = i + 1 at 50:34\n        }\n    }\n}\n\nkernel atomics_line58(counts: ptr<u32>) at \"regions.c\":58:1 {\n    parallel for trip in 0 .. 34 at 59:5 {\n        let i = 100 + trip * -3\n        atomic old = counts[(i % 4)@61:16] -> old + 1 at 61:9\n    }\n}\n",
1,__troika_globals};
__attribute__((constructor))static void __troika_load(void){troika_register(&__troika_module);}
__attribute__((destructor))static void __troika_unload(void){troika_unregister(&__troika_module);}
static TroikaRegion*__troika_construct7(int instance){{static const TroikaItem items[]={{"counts","[4]u32",(TroikaKind)0,131,4},{0}};static TroikaRegion region={{&__troika_module,"regions.c",58,1,1,items},0,"atomics","atomics_line58",0,0,0};return &region;}
}
static TroikaRegion*__troika_construct6(int instance){{static const TroikaItem items[]={{"s","{16 count@0:i32 values@8:ptr}",(TroikaKind)0,131,8},{"s.values","[]f64",(TroikaKind)0,3,8},{"rows","[2]ptr",(TroikaKind)0,128,8},{"weights","[2]f64",(TroikaKind)2,128,8},{"s.values","[]f64",(TroikaKind)0,32,8},{"rows","[]f64",(TroikaKind)0,1,8},{0}};static TroikaRegion region={{&__troika_module,"regions.c",49,1,5,items},0,"members_and_rows","members_and_rows_line49",0,0,0};return &region;}
}
static TroikaRegion*__troika_construct5(int instance){{static const TroikaItem items[]={{"total","i32",(TroikaKind)0,131,4},{"a","[100]i32",(TroikaKind)0,163,4},{0}};static TroikaRegion region={{&__troika_module,"regions.c",37,1,2,items},0,"data_and_globals","data_and_globals_line37",0,0,0};return &region;}
}
static TroikaRegion*__troika_construct4(int instance){{static const TroikaItem items[]={{"offset","i32",(TroikaKind)0,1,4},{0}};static TroikaRegion region={{&__troika_module,"regions.c",36,1,1,items},0,"data_and_globals",0,0,0,0};return &region;}
}
static TroikaRegion*__troika_construct3(int instance){{static const TroikaItem items[]={{"a","[100]i32",(TroikaKind)0,163,4},{0}};static TroikaRegion region={{&__troika_module,"regions.c",33,1,1,items},0,"data_and_globals","data_and_globals_line33",0,0,0};return &region;}
}
static TroikaRegion*__troika_construct2(int instance){{static const TroikaItem items[]={{"a","[100]i32",(TroikaKind)0,2,4},{0}};static TroikaRegion region={{&__troika_module,"regions.c",31,1,1,items},0,"data_and_globals",0,0,0,0};return &region;}
}

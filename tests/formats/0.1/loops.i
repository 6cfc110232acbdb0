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
void **troika_next(void **parameters);static TroikaRegion*__troika_construct4(int);static TroikaRegion*__troika_construct3(int);static TroikaRegion*__troika_construct2(int);static TroikaRegion*__troika_construct1(int);static TroikaRegion*__troika_construct0(int);
#pragma GCC visibility pop
int printf(const char *format, ...);
enum { N = 96, LENGTH = 4096, STEPS = 6 };
static float a[N][N], b[N][N], c[N][N];
static int u[LENGTH], v[LENGTH];
static int product(void)
{
    for (int i = 0; i < N * N; i++) a[i / N][i % N] = i % 3, b[i / N][i % N] = i % 7;
{{int __troika_device0=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance0=0;TroikaData __troika_data0[]={{(void*)&(a),(void*)&(a),(unsigned long)(sizeof(a)),(void*)0},{(void*)&(b),(void*)&(b),(unsigned long)(sizeof(b)),(void*)0},{(void*)&(c),(void*)&(c),(unsigned long)(sizeof(c)),(void*)0},};{void**__troika_parameters=troika_target(__troika_construct0(__troika_instance0),__troika_device0,__troika_data0);for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){{__typeof__(a)*__troika_v0=(__typeof__(a)*)*(void**)__troika_parameters[0];{__typeof__(b)*__troika_v1=(__typeof__(b)*)*(void**)__troika_parameters[1];{__typeof__(c)*__troika_v2=(__typeof__(c)*)*(void**)__troika_parameters[2];
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++) (*__troika_v2)[i][j] += (*__troika_v0)[i][k] * (*__troika_v1)[k][j];
}}}}}}}
    int wrong = 0;
    for (int i = 0; i < N * N; i++) {
        for (int k = 0; k < N; k++) c[i / N][i % N] -= a[i / N][k] * b[k][i % N];
        wrong += c[i / N][i % N] != 0;
    }
    return wrong;
}
static int sweeps(void)
{
    u[100] = 1;
{{int __troika_device1=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance1=0;TroikaData __troika_data1[]={{(void*)&(u),(void*)&(u),(unsigned long)(sizeof(u)),(void*)0},{(void*)&(v),(void*)&(v),(unsigned long)(sizeof(v)),(void*)0},};__troika_device1=troika_enter_data(&__troika_construct1(__troika_instance1)->construct,__troika_device1,__troika_data1);
    for (int step = 0; step < STEPS; step++) {
{{int __troika_device2=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance2=0;TroikaData __troika_data2[]={{(void*)&(v),(void*)&(v),(unsigned long)(sizeof(v)),(void*)0},{(void*)&(u),(void*)&(u),(unsigned long)(sizeof(u)),(void*)0},};{void**__troika_parameters=troika_target(__troika_construct2(__troika_instance2),__troika_device2,__troika_data2);for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){{__typeof__(v)*__troika_v0=(__typeof__(v)*)*(void**)__troika_parameters[0];{__typeof__(u)*__troika_v1=(__typeof__(u)*)*(void**)__troika_parameters[1];
        for (int i = 1; i < LENGTH; i++) (*__troika_v0)[i] = (*__troika_v1)[i - 1] + (*__troika_v1)[i];
}}}}}}
{{int __troika_device3=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance3=0;TroikaData __troika_data3[]={{(void*)&(u),(void*)&(u),(unsigned long)(sizeof(u)),(void*)0},{(void*)&(v),(void*)&(v),(unsigned long)(sizeof(v)),(void*)0},};{void**__troika_parameters=troika_target(__troika_construct3(__troika_instance3),__troika_device3,__troika_data3);for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){{__typeof__(u)*__troika_v0=(__typeof__(u)*)*(void**)__troika_parameters[0];{__typeof__(v)*__troika_v1=(__typeof__(v)*)*(void**)__troika_parameters[1];
        for (int i = 1; i < LENGTH; i++) (*__troika_v0)[i] = (*__troika_v1)[i - 1] + (*__troika_v1)[i];
}}}}}}
    }
troika_exit_data(&__troika_construct1(__troika_instance1)->construct,__troika_device1,__troika_data1);}}
    return u[100] != 1 || u[106] != 924 || u[113] != 0;
}
static int ramp_with_a_name_of_some_length(void)
{
{{int __troika_device4=(int)(TROIKA_DEFAULT_DEVICE),__troika_instance4=0;TroikaData __troika_data4[]={{(void*)&(u),(void*)&(u)[0],(unsigned long)((long)(16)*sizeof((u)[0])),(void*)0},};{void**__troika_parameters=troika_target(__troika_construct4(__troika_instance4),__troika_device4,__troika_data4);for(;__troika_parameters;__troika_parameters=troika_next(__troika_parameters)){{__typeof__(u)*__troika_v0=(__typeof__(u)*)*(void**)__troika_parameters[0];
    for (int i = 0; i < 16; i++) (*__troika_v0)[i] = 3 * i;
}}}}}
    return u[1] != 3 || u[15] != 45;
}
int main(int argc, char **argv)
{
    char choice = *argv[1];
    int wrong = choice == 'p' ? product()
                : choice == 's' ? sweeps()
                                : ramp_with_a_name_of_some_length();
    printf("%s\n", wrong ? "wrong" : "right");
    return wrong != 0;
}
static const TroikaGlobal __troika_globals[]={{0}};
static TroikaModule __troika_module={TROIKA_ABI_VERSION,0,"loops.c",
"troika-ir 1\nallow contract\n\nkernel product_line12(a: ptr, b: ptr, c: ptr) at \"loops.c\":12:1 {\n    parallel for i: i32 in 0 .. 96 at 13:5 {\n        parallel for j: i32 in 0 .. 96 at 14:9 {\n            var k: i32 = 0 at 15:18\n            block break at 15:13 {\n                loop {\n                    if !(k < 96) at 15:29 {\n                        exit break\n                    }\n                    index(c, i64(i), 384)[i64(j)]:f32 = index(c, i64(i), 384)[i64(j)]:f32 + (index(a, i64(i), 384)[i64(k)]:f32 * index(b, i64(k), 384)@15:62[i64(j)@15:62]:f32)@15:52 at 15:41\n                    k = k + 1 at 15:36\n                }\n            }\n        }\n    }\n}\n\nkernel sweeps_line30(v: ptr<i32>, u: ptr<i32>) at \"loops.c\":30:1 {\n    parallel for i: i32 in 1 .. 4096 at 31:9 {\n        v[i64(i)] = (u[i64((i - 1)@31:51)] + u@31:60[i64(i)@31:60])@31:49 at 31:42\n    }\n}\n\nkernel sweeps_line32(u: ptr<i32>, v: ptr<i32>) at \"loops.c\":32:1 {\n    parallel for i: i32 in 1 .. 4096 at 33:9 {\n        u[i64(i)] = (v[i64((i - 1)@33:51)] + v@33:60[i64(i)@33:60])@33:49 at 33:42\n    }\n}\n\nkernel ramp_with_a_name_of_some_length_line40(u: ptr<i32>) at \"loops.c\":40:1 {\n    parallel for i: i32 in 0 .. 16 at 41:5 {\n        u[i64(i)] = (3 * i)@41:41 at 41:34\n    }\n}\n",
0,__troika_globals};
__attribute__((constructor))static void __troika_load(void){troika_register(&__troika_module);}
__attribute__((destructor))static void __troika_unload(void){troika_unregister(&__troika_module);}
static TroikaRegion*__troika_construct4(int instance){{static const TroikaItem items[]={{"u","[4096]i32",(TroikaKind)0,130,4},{0}};static TroikaRegion region={{&__troika_module,"loops.c",40,1,1,items},0,"ramp_with_a_name_of_some_length","ramp_with_a_name_of_some_length_line40",0,0,0};return &region;}
}
static TroikaRegion*__troika_construct3(int instance){{static const TroikaItem items[]={{"u","[4096]i32",(TroikaKind)0,163,4},{"v","[4096]i32",(TroikaKind)0,163,4},{0}};static TroikaRegion region={{&__troika_module,"loops.c",32,1,2,items},0,"sweeps","sweeps_line32",0,0,0};return &region;}
}
static TroikaRegion*__troika_construct2(int instance){{static const TroikaItem items[]={{"v","[4096]i32",(TroikaKind)0,163,4},{"u","[4096]i32",(TroikaKind)0,163,4},{0}};static TroikaRegion region={{&__troika_module,"loops.c",30,1,2,items},0,"sweeps","sweeps_line30",0,0,0};return &region;}
}
static TroikaRegion*__troika_construct1(int instance){{static const TroikaItem items[]={{"u","[4096]i32",(TroikaKind)0,3,4},{"v","[4096]i32",(TroikaKind)0,3,4},{0}};static TroikaRegion region={{&__troika_module,"loops.c",28,1,2,items},0,"sweeps",0,0,0,0};return &region;}
}
static TroikaRegion*__troika_construct0(int instance){{static const TroikaItem items[]={{"a","[96][96]f32",(TroikaKind)0,129,4},{"b","[96][96]f32",(TroikaKind)0,129,4},{"c","[96][96]f32",(TroikaKind)0,131,4},{0}};static TroikaRegion region={{&__troika_module,"loops.c",12,1,3,items},0,"product","product_line12",0,0,0};return &region;}
}

/* Included ahead of the text that clang compiles for a device, in which calls of these functions
 * stand for OpenMP's directives. src/front/openmp/mark/mark.h describes that text. */
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
bool __troika_piece(int directive, int kind, int index);
#else
_Bool __troika_piece(int directive, int kind, int index);
#endif

void __troika_region(int directive);
int __troika_refuse(int refusal);

/* A parameter of the kernel. The last is called through a cast that gives it the right result. */
__attribute__((const)) void *__troika_address(int parameter);
__attribute__((const)) long long __troika_length(int parameter);
void __troika_parameter(int parameter);

/* What the lowering supplies to a piece. */
__attribute__((const)) long long __troika_given(int which);
__attribute__((const)) void *__troika_given_address(int which);

/* Each of these starts with the three arguments of __troika_kind. */
void __troika_number(int, int, int, ...);
void __troika_place_atomic(int, int, int, const volatile void *location, const volatile void *own);
void __troika_place_reduction(int, int, int, int is_declared, const volatile void *original,
                              const volatile void *copy, long long offset_bytes, long long count);

/* Stands for the address of an array, once the parts of it that are reduced into are private. */
void *__troika_reduced_array(int first_reduction, const volatile void *array);

#ifdef __cplusplus
}

/* Storage for an object that a declared reduction's initialiser constructs. */
template <class _Type> union __troika_storage {
    _Type value;
    __attribute__((nodebug)) __troika_storage()
    {
    }
    __attribute__((nodebug)) ~__troika_storage()
    {
    }
};

struct __troika_here {
};

__attribute__((nodebug)) inline void *operator new(__typeof__(sizeof 0), __troika_here, void *place)
{
    return place;
}

/* Lets an array be copied as a whole. */
template <class _Type> struct __troika_box {
    _Type value;
};

template <class _Type> _Type __troika_decayed(_Type);
#endif

/* The classes of gcc's __builtin_classify_type are 1 to 4 for integers, 8 for floats and 9 for
 * complex numbers. */
#define __troika_is_integer(x) (__builtin_classify_type(x) < 5)
#define __troika_is_number(x) (__troika_is_integer(x) || __builtin_classify_type(x) == 8)
#define __troika_if __builtin_choose_expr
#define __troika_like(x, number) ((__typeof__(__troika_if(__troika_is_number(x), x, 0)))(number))

/* The class, the size, and whether it has a sign (1) and too few digits to hold 257 (2). */
#define __troika_kind(x)                               \
    __builtin_classify_type(x), (int)sizeof(x),        \
        (__troika_like(x, -1) < __troika_like(x, 0)) + \
            2 * (__troika_like(x, 257) == __troika_like(x, 256))

/* The object if it is a number that the IR has no type for, and otherwise some int. */
#define __troika_if_large(x)                                                                     \
    __troika_if(__builtin_classify_type(x) == 9 || (__troika_is_integer(x) && sizeof(x) > 8), x, \
                *(int *)&(x))

/* What rewritten C++ needs: above all, the means to tell apart the instances of a template, each of
 * which has its own kernel. */
#pragma GCC system_header

/* C++98 needs the space in `> >`. */
// clang-format off

/* ---- Keys: calls whose types identify a template's arguments ---- */

template <class... _Type> struct __troika_type {
};
template <class _Type, _Type _Value> struct __troika_value;
template <template <class...> class _Template> struct __troika_template;

template <class... _Type> __troika_type<_Type...> *__troika_key()
{
    return 0;
}

template <template <class...> class _Template>
__troika_type<__troika_template<_Template> > *__troika_key()
{
    return 0;
}

#if __cplusplus >= 201703L
#define __troika_any auto
#else
#define __troika_any long
#endif

template <__troika_any _Value, __troika_any... _More>
__troika_type<__troika_value<__decltype(_Value), _Value>,
              __troika_value<__decltype(_More), _More>...> *
__troika_key()
{
    return 0;
}

#undef __troika_any

/* ---- The id of a type; see src/front/openmp/host/type_ids.c ---- */

template <class _Type> struct __troika_tag;
template <long _Shape, class... _Type> struct __troika_parts {
};
template <class _Parts> struct __troika_hash;

/* The rewritten text has an overload of this for each shape. */
void __troika_split(...);

template <class _Type, class _Parts = __decltype(__troika_split((__troika_tag<_Type> *)0, 0))>
struct __troika_id : __troika_hash<_Parts> {
};

template <unsigned long long _First, unsigned long long _Rest> struct __troika_mix {
    static const unsigned long long product =
        (_First ^ _Rest * 0x9e3779b97f4a7c15ULL) * 0xbf58476d1ce4e5b9ULL;
    static const unsigned long long value = product ^ product >> 31;
};

template <long _Shape> struct __troika_hash<__troika_parts<_Shape> > {
    static const unsigned long long value = _Shape;
};

template <long _Shape, class _First, class... _Rest>
struct __troika_hash<__troika_parts<_Shape, _First, _Rest...> >
    : __troika_mix<__troika_id<_First>::value,
                   __troika_hash<__troika_parts<_Shape, _Rest...> >::value> {
};

#if __cplusplus >= 201103L
/* A template argument whose type need not be named, since that may be a private enumeration. */
template <unsigned long long _Bits> struct __troika_integer {
    template <class _Type> constexpr operator _Type() const
    {
        return static_cast<_Type>(_Bits);
    }
};

/* No overload can name a closure or a local type. Instead, its own function instantiates
 * __troika_bind, which defines the friend that is declared here. */
template <class _Type> struct __troika_local {
    friend constexpr unsigned long long __troika_bound(__troika_local);
};

template <class _Type, class _Parts> struct __troika_bind {
    friend constexpr unsigned long long __troika_bound(__troika_local<_Type>)
    {
        return __troika_hash<_Parts>::value;
    }
};

template <class _Parts, class _Lambda, int = sizeof(__troika_bind<_Lambda, _Parts>)>
static constexpr _Lambda __troika_mark(_Lambda __f)
{
    return static_cast<_Lambda &&>(__f);
}

template <class _Type, unsigned long long _Id = __troika_bound(__troika_local<_Type>())>
constexpr unsigned long long __troika_id_if_bound(int)
{
    return _Id;
}

template <class _Type> constexpr unsigned long long __troika_id_if_bound(...)
{
    return 0;
}

template <class _Type> struct __troika_id<_Type, void> {
    static const unsigned long long value = __troika_id_if_bound<_Type>(0);
};
#endif

/* ---- Instances ---- */

/* The rewritten text ends with a specialisation for each instance that has a kernel. */
template <int _Construct, unsigned long long _Id, class... _Variable> struct __troika_instance {
#if __cplusplus >= 201103L
    static_assert(_Construct < 0,
                  "the host compiler makes an instance of this device construct that clang, which "
                  "compiles device code, does not, so it has no kernel; instantiate the template "
                  "explicitly, or call it from code that does not depend on the compiler or on a "
                  "variant for the host");
    enum { number };
#endif
};

/* Compilers instantiate this at the end of the file, after those specialisations. */
template <int _Construct, class _Keys, class... _Variable> static inline int __troika_instance_of()
{
    return __troika_instance<_Construct, __troika_hash<_Keys>::value, _Variable...>::number;
}

/* ---- Range-based loops, which become counted ones ---- */

#if __cplusplus >= 201103L
template <class _Type, unsigned long _Count> _Type *__troika_begin(_Type (&__range)[_Count], int)
{
    return __range;
}

template <class _Type, unsigned long _Count> _Type *__troika_end(_Type (&__range)[_Count], int)
{
    return __range + _Count;
}

template <class _Range> auto __troika_begin(_Range &__range, int) -> decltype(__range.begin())
{
    return __range.begin();
}

template <class _Range> auto __troika_end(_Range &__range, int) -> decltype(__range.end())
{
    return __range.end();
}

template <class _Range> auto __troika_begin(_Range &__range, long) -> decltype(begin(__range))
{
    return begin(__range);
}

template <class _Range> auto __troika_end(_Range &__range, long) -> decltype(end(__range))
{
    return end(__range);
}

template <class _Range> long __troika_length(_Range &&__range)
{
    return __troika_end(__range, 0) - __troika_begin(__range, 0);
}
#endif

/* ---- The host's copy of a region ---- */

/* Moves the counter of a shared loop, and says whether that took it out of its type. */
template <class _Type>
bool __troika_step(_Type &__counter, unsigned long long __amount, bool __rises)
{
    __amount &= ~0ULL >> (64 - 8 * sizeof __counter);
    return __rises ? __builtin_add_overflow(__counter, __amount, &__counter)
                   : __builtin_sub_overflow(__counter, __amount, &__counter);
}

template <class _Type>
bool __troika_step(_Type *&__counter, unsigned long long __amount, bool __rises)
{
    __counter += static_cast<long long>(__rises ? __amount : -__amount);
    return false;
}

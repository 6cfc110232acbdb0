/* How rewritten C++ tells the instances of a template apart, each of which has its own kernel. */
#pragma GCC system_header

/* One object for each list of arguments. A closure's type has no name to compare with, so its
 * object is marked with the lambda's place instead. */
template <class... _Type> struct __troika_type {
    long lambda;
    static __troika_type self;
};
template <class... _Type> __troika_type<_Type...> __troika_type<_Type...>::self;

template <long place, class _Lambda> _Lambda __troika_mark(_Lambda f)
{
    __troika_type<_Lambda>::self.lambda = __troika_type<const _Lambda>::self.lambda = place;
    __troika_type<_Lambda &>::self.lambda = __troika_type<const _Lambda &>::self.lambda = place;
    return f;
}

template <class... _Type> __troika_type<_Type...> *__troika_key()
{
    return &__troika_type<_Type...>::self;
}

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

template <class _Type, _Type _Value> struct __troika_value;

#if __cplusplus >= 201703L
#define __troika_any auto
#else
#define __troika_any long
#endif

template <__troika_any... _Value> struct __troika_values;

template <__troika_any _Value, __troika_any... _More>
__troika_type<__troika_values<_Value, _More...>> *__troika_key()
{
    return &__troika_type<__troika_values<_Value, _More...>>::self;
}

#undef __troika_any

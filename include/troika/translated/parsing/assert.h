/* For the translator's parser alone: an assertion is a call, so that its condition is translated.
 */
#include_next <assert.h>

#if defined __cplusplus && !defined TROIKA_PARSED_ASSERT
#define TROIKA_PARSED_ASSERT
#undef assert
extern "C++" template <class T> constexpr void assert(const T &)
{
}
#elif defined __cplusplus
#undef assert
#endif

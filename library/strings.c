/* The functions of <string.h> and <strings.h>. memcpy, memmove and memset are LLVM's intrinsics. */
#include <stddef.h>
#include <stdint.h>

typedef unsigned char Byte;

int memcmp(const void *a, const void *b, size_t n)
{
    for (long i = 0; i < (long)n; i++) {
        int difference = ((const Byte *)a)[i] - ((const Byte *)b)[i];
        if (difference) return difference;
    }
    return 0;
}

int bcmp(const void *a, const void *b, size_t n)
{
    return memcmp(a, b, n);
}

void *memchr(const void *s, int byte, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (((const Byte *)s)[i] == (Byte)byte) return (Byte *)s + i;
    return NULL;
}

size_t strnlen(const char *s, size_t most)
{
    size_t n = 0;
    while (n < most && s[n]) n++;
    return n;
}

size_t strlen(const char *s)
{
    size_t n = 0;
    while (s[n]) n++;
    return n;
}

int strncmp(const char *a, const char *b, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (a[i] != b[i] || !a[i]) return (Byte)a[i] - (Byte)b[i];
    return 0;
}

int strcmp(const char *a, const char *b)
{
    return strncmp(a, b, SIZE_MAX);
}

char *strcpy(char *to, const char *from)
{
    return __builtin_memcpy(to, from, strlen(from) + 1);
}

char *strncpy(char *to, const char *from, size_t n)
{
    size_t length = strnlen(from, n);
    __builtin_memset(to + length, 0, n - length);
    return __builtin_memcpy(to, from, length);
}

char *strncat(char *to, const char *from, size_t n)
{
    char *end = to + strlen(to);
    size_t length = strnlen(from, n);
    __builtin_memcpy(end, from, length);
    end[length] = 0;
    return to;
}

char *strcat(char *to, const char *from)
{
    return strncat(to, from, SIZE_MAX);
}

char *strchr(const char *s, int c)
{
    return memchr(s, c, strlen(s) + 1);
}

char *strrchr(const char *s, int c)
{
    for (long i = (long)strlen(s); i >= 0; i--)
        if (s[i] == (char)c) return (char *)s + i;
    return NULL;
}

char *strstr(const char *s, const char *part)
{
    for (size_t n = strlen(part); strncmp(s, part, n) != 0; s++)
        if (!*s) return NULL;
    return (char *)s;
}

int ffs(int x)
{
    return __builtin_ffs(x);
}

int ffsl(long x)
{
    return __builtin_ffsl(x);
}

int ffsll(long long x)
{
    return __builtin_ffsll(x);
}

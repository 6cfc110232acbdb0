/* What the unordered containers and std::hash need from libstdc++. */
#include <stdbool.h>
#include <stddef.h>

typedef struct Policy {
    float most_load;
    size_t next_resize; /* the number of elements that the buckets are enough for */
} Policy;

typedef struct Advice {
    bool should_rehash;
    size_t bucket_count;
} Advice;

size_t
next_bucket_count(Policy *policy,
                  size_t least) __asm__("_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm");
Advice advise(Policy *policy, size_t buckets, size_t elements,
              size_t added) __asm__("_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm");
size_t hash_bytes(const unsigned char *bytes, size_t length,
                  size_t seed) __asm__("_ZSt11_Hash_bytesPKvmm");

static bool is_prime(size_t n)
{
    for (size_t factor = 2; factor * factor <= n; factor++)
        if (n % factor == 0) return false;
    return true;
}

static size_t capacity(const Policy *policy, size_t buckets)
{
    return (size_t)((double)buckets * policy->most_load);
}

/* The host's library picks from fewer primes, so a table may iterate in another order there. */
size_t next_bucket_count(Policy *policy, size_t least)
{
    if (!least) return 1;
    size_t count = least < 2 ? 2 : least;
    while (!is_prime(count)) count++;
    policy->next_resize = capacity(policy, count);
    return count;
}

Advice advise(Policy *policy, size_t buckets, size_t elements, size_t added)
{
    enum { FIRST_CAPACITY = 11 };
    size_t total = elements + added;
    if (total <= policy->next_resize) return (Advice){false, 0};
    if (!policy->next_resize && total < FIRST_CAPACITY) total = FIRST_CAPACITY;
    size_t needed = (size_t)((double)total / policy->most_load) + 1;
    if (needed > buckets)
        return (Advice){true,
                        next_bucket_count(policy, needed > 2 * buckets ? needed : 2 * buckets)};
    policy->next_resize = capacity(policy, buckets);
    return (Advice){false, 0};
}

static size_t mixed(size_t x)
{
    return x ^ x >> 47;
}

static size_t little_endian(const unsigned char *bytes, size_t count)
{
    size_t word = 0;
    while (count--) word = word << 8 | bytes[count];
    return word;
}

/* MurmurHash64A, as on the host, so that a string has one hash everywhere. */
size_t hash_bytes(const unsigned char *bytes, size_t length, size_t seed)
{
    const size_t factor = (size_t)0xc6a4a7935bd1e995;
    size_t hash = seed ^ length * factor;
    for (; length >= 8; length -= 8, bytes += 8)
        hash = (hash ^ mixed(little_endian(bytes, 8) * factor) * factor) * factor;
    if (length) hash = (hash ^ little_endian(bytes, length)) * factor;
    return mixed(mixed(hash) * factor);
}

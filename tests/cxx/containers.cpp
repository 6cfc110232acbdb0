/* The standard library's containers, on the device's heap. */
#include "../same.h"

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

static uint64_t sorted_vector(int seed)
{
    std::vector<int> numbers;
    for (int i = 0; i < seed; i++) numbers.push_back(int(mix(seed, i) % 100));
    std::sort(numbers.begin(), numbers.end());
    uint64_t hash = 0;
    for (int number : numbers) hash = mix(hash, number);
    return hash;
}

static uint64_t strings(int seed)
{
    std::string text = "number " + std::to_string(seed);
    text.append(seed % 30, 'x');
    return mix(std::hash<std::string>()(text), text.find('7'));
}

static uint64_t maps(int seed)
{
    std::map<int, int> ordered;
    std::unordered_map<int, int> counts;
    for (int i = 0; i < seed; i++) {
        int key = int(mix(seed, i) % 24);
        if (++counts[key] % 2)
            ordered[key] = i;
        else
            ordered.erase(key);
    }
    uint64_t hash = counts.size();
    for (auto at = ordered.rbegin(); at != ordered.rend(); ++at)
        hash = mix(hash, at->first + at->second);
    return hash;
}

static uint64_t lists(int seed)
{
    std::list<std::unique_ptr<int>> list, other;
    for (int i = 0; i < seed % 9; i++) (i % 3 ? list : other).push_back(std::make_unique<int>(i));
    list.swap(other);
    list.splice(list.begin(), other);
    list.reverse();
    uint64_t hash = 0;
    for (const auto &number : list) hash = mix(hash, *number);
    return hash;
}

static long shared(int seed)
{
    auto first = std::make_shared<int>(seed), second = first;
    return *second + first.use_count();
}

int main()
{
    EXPECT_SAME(sorted_vector);
    EXPECT_SAME(strings);
    EXPECT_SAME(maps);
    EXPECT_SAME(lists);
    EXPECT_SAME(shared);
}

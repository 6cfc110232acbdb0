// Managed, pinned and registered memory is the same to host and kernels on every device, whatever
// its words mean and wherever its addresses are kept.
#include "../cuda/expect.h"

#include <atomic>
#include <stdint.h>
#include <string.h>
#include <thread>
#include <unistd.h>

template <class T> T *managed(int count)
{
    T *made;
    OK(cudaMallocManaged(&made, count * sizeof(T)));
    return made;
}

__global__ void shift_keys(const uint64_t *keys, uint64_t key, uint64_t *out)
{
    out[threadIdx.x] = (threadIdx.x ? keys[threadIdx.x] : key) >> 4;
}

void addresses_as_numbers()
{
    uint64_t *keys = managed<uint64_t>(4), *out = managed<uint64_t>(4);
    for (int i = 0; i < 4; i++) keys[i] = (uintptr_t)&out[i];
    shift_keys<<<1, 4>>>(keys, keys[0], out);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < 4; i++) EXPECT(out[i] == (uintptr_t)&out[i] >> 4);
}

struct Node {
    Node *next;
    uintptr_t neighbours; // the exclusive or of both their addresses
    int value;
};

__global__ void link_up(Node *nodes, int n)
{
    int i = threadIdx.x;
    Node *before = i ? &nodes[i - 1] : nullptr, *after = i + 1 < n ? &nodes[i + 1] : nullptr;
    nodes[i] = {after, (uintptr_t)before ^ (uintptr_t)after, i};
}

__global__ void walk(Node *first, Node *last, int *sums)
{
    for (Node *at = first; at != last && at->next && at->next->value; at = at->next)
        sums[0] += at->next->value;
    for (uintptr_t at = (uintptr_t)last, from = 0; at;) {
        uintptr_t next = ((Node *)at)->neighbours ^ from;
        sums[1] += ((Node *)at)->value++;
        from = at, at = next;
    }
}

void links()
{
    const int n = 8;
    Node *nodes = managed<Node>(n);
    int *sums = managed<int>(2);
    sums[0] = sums[1] = 0;
    link_up<<<1, n>>>(nodes, n);
    walk<<<1, 1>>>(nodes, &nodes[n - 1], sums);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i + 1 < n; i++) EXPECT(nodes[i].next == &nodes[i + 1] && nodes[i].value == i + 1);
    EXPECT(nodes[1].neighbours == ((uintptr_t)&nodes[0] ^ (uintptr_t)&nodes[2]));
    EXPECT(sums[0] == 28 && sums[1] == 28);
}

struct View {
    int *begin, *end;
    union {
        int *counter;
        long bits;
    };
};

__managed__ int variable[4] = {1, 2, 3, 4};
__managed__ int *variable_pointer;
__device__ int *device_pointer;

__global__ void add_through(int *const *table, View view)
{
    __shared__ int *reversed[5];
    int t = threadIdx.x;
    reversed[4 - t] = table[t];
    __syncthreads();
    reversed[t][1] += 10;
    atomicAdd(view.counter, view.end - view.begin);
    if (t) return;
    *device_pointer += variable[0];
    view.end[-1] = 77;
    variable_pointer = &variable[3];
}

void pointers_kept_anywhere()
{
    static int registered[2][2];
    int *pinned, *shared = managed<int>(4);
    OK(cudaMallocHost(&pinned, 4 * sizeof(int)));
    OK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped));
    memset(pinned, 0, 4 * sizeof(int)), memset(shared, 0, 4 * sizeof(int));
    Array<int> own(2);
    Array<int *> table({shared, pinned, registered[1], own.data, &variable[1]});
    int *target = &pinned[2];
    OK(cudaMemcpyToSymbol(device_pointer, &target, sizeof target));
    add_through<<<1, 5>>>(table.data, View{shared + 1, shared + 4, {registered[0]}});
    OK(cudaDeviceSynchronize());
    EXPECT(shared[1] == 10 && pinned[1] == 10 && registered[1][1] == 10 && own.read()[1] == 10);
    EXPECT(variable[2] == 13 && variable_pointer == &variable[3]);
    EXPECT(registered[0][0] == 15 && pinned[2] == 1 && shared[3] == 77);
    OK(cudaHostUnregister(registered));
    OK(cudaFreeHost(pinned));
}

__global__ void fill(int *whole, int first) { whole[first + threadIdx.x] = first; }

__managed__ int never_named[8];

void variable_by_its_address()
{
    fill<<<1, 4>>>(never_named, 4);
    OK(cudaDeviceSynchronize());
    EXPECT(never_named[3] == 0 && never_named[7] == 4);
}

void slabs_by_global_numbers()
{
    const int n = 4096;
    int *slabs[3];
    for (int *&slab : slabs) slab = managed<int>(n);
    for (int s = 0; s < 3; s++) fill<<<1, 8>>>(slabs[s] - (s + 1) * n, (s + 1) * n);
    OK(cudaDeviceSynchronize());
    for (int s = 0; s < 3; s++) EXPECT(slabs[s][7] == (s + 1) * n);
}

__global__ void bump_listed(int *whole, const int *list) { whole[list[threadIdx.x]]++; }
__global__ void bump_stored(int *const *whole, const int *list) { (*whole)[list[threadIdx.x]]++; }

void slabs_by_listed_numbers()
{
    const int n = 1024, first = 1 << 20;
    int *slab = managed<int>(n), *list = managed<int>(2), **stored = managed<int *>(1), *on_device;
    list[0] = first, list[1] = first + n - 1;
    slab[0] = slab[n - 1] = 0;
    *stored = slab - first;
    bump_listed<<<1, 2>>>(slab - first, list);
    bump_stored<<<1, 2>>>(stored, list);
    OK(cudaDeviceSynchronize());
    EXPECT(slab[0] == 2 && slab[n - 1] == 2);

    OK(cudaMalloc(&on_device, n * sizeof(int)));
    OK(cudaMemcpy(on_device, slab, n * sizeof(int), cudaMemcpyHostToDevice));
    *stored = on_device - first;
    bump_stored<<<1, 2>>>(stored, list);
    OK(cudaMemcpy(slab, on_device, n * sizeof(int), cudaMemcpyDeviceToHost));
    EXPECT(slab[0] == 3 && slab[n - 1] == 3);
}

__global__ void dawdle(unsigned *x)
{
    for (int i = 0; i < 200000; i++) *x = *x * *x + i;
}

// The host may use managed memory as soon as a plain copy into it returns, however busy the
// device was.
void copies_of_managed_memory_are_waited_for()
{
    int *x = managed<int>(1), *seven;
    unsigned *busy;
    OK(cudaMalloc(&seven, sizeof(int)));
    OK(cudaMalloc(&busy, sizeof(unsigned)));
    OK(cudaMemset(busy, 0, sizeof(unsigned)));
    *x = 7;
    OK(cudaMemcpy(seven, x, sizeof(int), cudaMemcpyDefault));
    *x = 1;
    dawdle<<<1, 1>>>(busy);
    OK(cudaMemcpy(x, seven, sizeof(int), cudaMemcpyDefault));
    EXPECT(*x == 7);
}

__global__ void fetch(cudaTextureObject_t texture, int *out) { *out = tex1Dfetch<int>(texture, 2); }

void texture_of_managed_memory()
{
    int *texels = managed<int>(4), *out = managed<int>(1);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {texels, cudaCreateChannelDesc<int>(), 4 * sizeof(int)};
    cudaTextureDesc reading = {};
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &reading, nullptr));
    texels[2] = 42;
    fetch<<<1, 1>>>(texture, out);
    OK(cudaDeviceSynchronize());
    EXPECT(*out == 42);
}

__global__ void bump_even(unsigned char *bytes) { bytes[2 * threadIdx.x]++; }

// The host's thread has the odd bytes, and writes them for as long as the kernels run.
void host_writes_meanwhile()
{
    const int n = 64, launches = 40;
    unsigned char *bytes;
    OK(cudaHostAlloc(&bytes, 2 * n, cudaHostAllocMapped));
    memset(bytes, 0, 2 * n);
    std::atomic<bool> is_done{false};
    unsigned char rounds = 0;
    std::thread writer([&] {
        for (; !is_done; rounds++, std::this_thread::yield())
            for (int i = 0; i < n; i++) __atomic_fetch_add(&bytes[2 * i + 1], 1, __ATOMIC_RELAXED);
    });
    for (int i = 0; i < launches; i++) bump_even<<<1, n>>>(bytes);
    OK(cudaDeviceSynchronize());
    is_done = true;
    writer.join();
    for (int i = 0; i < n; i++) EXPECT(bytes[2 * i] == launches && bytes[2 * i + 1] == rounds);
}

__global__ void say(const char *const *words, const char *word)
{
    printf("%*s%% %s %p\n", 3, *words, word, word);
}

void strings_and_addresses_in_print()
{
    char *word = strcpy(managed<char>(4), "all"), **words = managed<char *>(1);
    *words = strcpy(managed<char>(4), "100");
    FILE *file = tmpfile();
    int out = dup(1);
    dup2(fileno(file), 1);
    say<<<1, 1>>>(words, word);
    OK(cudaDeviceSynchronize());
    fflush(stdout), dup2(out, 1), rewind(file);
    void *printed = nullptr;
    EXPECT(fscanf(file, "100%% all %p", &printed) == 1 && printed == word);
    fclose(file);
}

__global__ void give_up(int *reason)
{
    *reason = 42;
    __threadfence_system();
    __trap();
}

void last_words()
{
    int *reason;
    OK(cudaMallocHost(&reason, sizeof *reason));
    *reason = 0;
    give_up<<<1, 1>>>(reason);
    EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchFailure && *reason == 42);
}

// Hardware takes long to build, so it runs only a few. The check reports a trap.
int main(int argc, char **argv)
{
    const char *part = argc > 1 ? argv[1] : "";
    if (!strcmp(part, "unchecked")) {
        last_words();
        return 0;
    }
    links();
    pointers_kept_anywhere();
    if (!strcmp(part, "few")) return 0;
    addresses_as_numbers();
    variable_by_its_address();
    slabs_by_global_numbers();
    slabs_by_listed_numbers();
    copies_of_managed_memory_are_waited_for();
    host_writes_meanwhile();
    texture_of_managed_memory();
    strings_and_addresses_in_print();
}

// Pointers in allocations that are no argument of the kernel, so that nothing gives their types.
#include "expect.h"

struct Node {
    int value;
    Node *next;
};

__global__ void reverse(Node **head)
{
    Node *done = NULL;
    for (Node *node = *head, *next; node; node = next) {
        next = node->next;
        node->next = done;
        done = node;
    }
    *head = done;
}

__global__ void digits(Node *const *head, int *out)
{
    *out = 0;
    for (const Node *node = *head; node; node = node->next) *out = 10 * *out + node->value;
}

int main()
{
    Array<Node> last({Node{3, NULL}}), middle({Node{2, last.data}}), first({Node{1, middle.data}});
    Array<Node *> head(std::vector<Node *>{first.data});
    Array<int> out(1);
    digits<<<1, 1>>>(head.data, out.data);
    EXPECT(out.read()[0] == 123);
    reverse<<<1, 1>>>(head.data);
    digits<<<1, 1>>>(head.data, out.data);
    EXPECT(out.read()[0] == 321);
}

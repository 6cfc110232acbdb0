/* The links of std::list, whose code libstdc++ keeps out of its headers. A list is a ring. */

typedef struct Node {
    struct Node *next, *previous;
} Node;

#define MEMBER(name) __asm__("_ZNSt8__detail15_List_node_base" name)

void hook(Node *node, Node *position) MEMBER("7_M_hookEPS0_");
void unhook(Node *node) MEMBER("9_M_unhookEv");
void transfer(Node *position, Node *first, Node *end) MEMBER("11_M_transferEPS0_S1_");
void reverse(Node *header) MEMBER("10_M_reverseEv");
void swap(Node *a, Node *b) MEMBER("4swapERS0_S1_");

static void join(Node *before, Node *after)
{
    before->next = after;
    after->previous = before;
}

void hook(Node *node, Node *position)
{
    join(position->previous, node);
    join(node, position);
}

void unhook(Node *node)
{
    join(node->previous, node->next);
}

void transfer(Node *position, Node *first, Node *end)
{
    if (position == end) return;
    Node *last = end->previous;
    join(first->previous, end);
    join(position->previous, first);
    join(last, position);
}

void reverse(Node *header)
{
    Node *node = header;
    do {
        Node *next = node->next;
        node->next = node->previous;
        node->previous = next;
        node = next;
    } while (node != header);
}

/* Gives `header` the nodes that `old`, a copy of the header at `from`, leads to. */
static void adopt(Node *header, Node old, const Node *from)
{
    join(header, old.next == from ? header : old.next);
    join(old.next == from ? header : old.previous, header);
}

void swap(Node *a, Node *b)
{
    Node old_a = *a, old_b = *b;
    adopt(a, old_b, b);
    adopt(b, old_a, a);
}

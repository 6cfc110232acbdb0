/* The red-black trees of std::map and std::set, whose code libstdc++ keeps out of its headers.
 *
 * A tree has a red header node. Its parent is the root, and its children are the first and the last
 * node. The root's parent is the header. */
#include <stdbool.h>
#include <stddef.h>

typedef enum Colour { RED, BLACK } Colour;

enum { LEFT, RIGHT };

typedef struct Node {
    Colour colour;
    struct Node *parent, *child[2];
} Node;

Node *next(Node *node) __asm__("_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base");
Node *next_const(Node *node) __asm__("_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base");
Node *previous(Node *node) __asm__("_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base");
Node *previous_const(Node *node) __asm__("_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base");
void insert(bool is_left, Node *node, Node *parent, Node *header) __asm__(
    "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
Node *erase(Node *node,
            Node *header) __asm__("_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");

static bool is_red(const Node *node)
{
    return node && node->colour == RED;
}

static bool is_header(const Node *node)
{
    return is_red(node) && node->parent->parent == node;
}

static Node *outermost(Node *node, int side)
{
    while (node->child[side]) node = node->child[side];
    return node;
}

/* Beyond either end lies the header. */
static Node *neighbour(Node *node, int side)
{
    if (node->child[side]) return outermost(node->child[side], !side);
    while (!is_header(node->parent) && node == node->parent->child[side]) node = node->parent;
    return node->parent;
}

Node *next(Node *node)
{
    return neighbour(node, RIGHT);
}

Node *next_const(Node *node)
{
    return next(node);
}

Node *previous(Node *node)
{
    return is_header(node) ? node->child[RIGHT] : neighbour(node, LEFT);
}

Node *previous_const(Node *node)
{
    return previous(node);
}

/* Hangs `other`, which may be NULL, where `node` hangs. */
static void replace(Node *node, Node *other, Node *header)
{
    Node *parent = node->parent;
    if (parent == header)
        header->parent = other;
    else
        parent->child[node == parent->child[RIGHT]] = other;
    if (other) other->parent = parent;
}

static void attach(Node *parent, int side, Node *child)
{
    parent->child[side] = child;
    if (child) child->parent = parent;
}

/* Moves the node down to that side. */
static void rotate(Node *node, int side, Node *header)
{
    Node *riser = node->child[!side];
    attach(node, !side, riser->child[side]);
    replace(node, riser, header);
    attach(riser, side, node);
}

void insert(bool is_left, Node *node, Node *parent, Node *header)
{
    *node = (Node){RED, parent, {NULL, NULL}};
    if (parent == header) {
        header->parent = header->child[LEFT] = header->child[RIGHT] = node;
    } else {
        parent->child[!is_left] = node;
        if (parent == header->child[!is_left]) header->child[!is_left] = node;
    }
    while (node != header->parent && is_red(node->parent)) {
        Node *grandparent = node->parent->parent;
        int side = node->parent == grandparent->child[RIGHT];
        Node *uncle = grandparent->child[!side];
        grandparent->colour = RED;
        if (is_red(uncle)) {
            node->parent->colour = uncle->colour = BLACK;
            node = grandparent;
            continue;
        }
        if (node == node->parent->child[!side]) rotate(node->parent, side, header);
        grandparent->child[side]->colour = BLACK;
        rotate(grandparent, !side, header);
        break;
    }
    header->parent->colour = BLACK;
}

/* The paths through `node`, which may be NULL, are one black node short. */
static void restore_height(Node *node, Node *parent, Node *header)
{
    while (parent != header && !is_red(node)) {
        int side = node != parent->child[LEFT];
        if (is_red(parent->child[!side])) {
            parent->child[!side]->colour = BLACK;
            parent->colour = RED;
            rotate(parent, side, header);
        }
        Node *sibling = parent->child[!side];
        if (!is_red(sibling->child[LEFT]) && !is_red(sibling->child[RIGHT])) {
            sibling->colour = RED;
            node = parent;
            parent = node->parent;
            continue;
        }
        if (!is_red(sibling->child[!side])) {
            rotate(sibling, !side, header);
            sibling = parent->child[!side];
        }
        sibling->colour = parent->colour;
        parent->colour = sibling->child[!side]->colour = BLACK;
        rotate(parent, side, header);
        return;
    }
    if (node) node->colour = BLACK;
}

Node *erase(Node *node, Node *header)
{
    for (int side = LEFT; side <= RIGHT; side++)
        if (node == header->child[side]) header->child[side] = neighbour(node, !side);

    /* A node with two children is replaced by the next one, so the gap is where that one was. */
    Node *gap = node->child[LEFT] && node->child[RIGHT] ? next(node) : node;
    Node *heir = gap->child[!gap->child[LEFT]], *parent = gap->parent == node ? gap : gap->parent;
    Colour lost = gap->colour;
    replace(gap, heir, header);
    if (gap != node) {
        replace(node, gap, header);
        attach(gap, LEFT, node->child[LEFT]);
        attach(gap, RIGHT, node->child[RIGHT]);
        gap->colour = node->colour;
    }
    if (lost == BLACK) restore_height(heir, parent, header);
    return node;
}

/* Keeps blocks of 24 to 192 bytes with holes between them. Arguments: the blocks, how often to
 * inspect them, and their shape:
 *
 *     0  a list, in the order of their allocation
 *     1  a random graph: a tree in a shuffled order, and from each block a pointer to any other */
#include <string.h>

#include <valgrind/heapscope.h>

#include "workload.h"

struct node {
    struct node* left;
    struct node* right;
    struct node* other;
};

struct node* root;

static struct node* allocate_list(long count) {
    struct node* list = NULL;
    void** holes = NULL;
    for (long left = count; left > 0; --left) {
        const size_t bytes = sizeof *list + next_random() % 169;
        struct node* added = memset(malloc(bytes), 1, bytes);
        *added = (struct node){list, NULL, NULL};
        list = added;
        if (left % 16 == 0) {
            void** hole = malloc(bytes);
            *hole = holes;
            holes = hole;
        }
    }
    while (holes != NULL) {
        void** next = *holes;
        free(holes);
        holes = next;
    }
    return list;
}

static struct node* tangle(struct node* list, size_t count) {
    struct node** all = calloc(2 * count + 1, sizeof(void*));
    for (size_t i = 0; i < count; ++i, list = list->left) {
        const size_t place = next_random() % (i + 1);
        all[i] = all[place];
        all[place] = list;
    }
    for (size_t i = 0; i < count; ++i) {
        *all[i] = (struct node){all[2 * i + 1], all[2 * i + 2], all[next_random() % count]};
    }
    struct node* top = all[0];
    /* Freeing it would hide the inspection's memory below an earlier peak. */
    KEEP(memset(all, 0, count * sizeof(void*)), 0);
    return top;
}

int main(int argc, char** argv) {
    const long count = argument(argc, argv, 1);
    root = allocate_list(count);
    if (argument(argc, argv, 3) == 1) {
        root = tangle(root, (size_t)count);
    }
    for (long left = argument(argc, argv, 2); left > 0; --left) {
        VALGRIND_INSPECT_HEAP;
    }
    return 0;
}

/* Has its own malloc, which maps and unmaps under a lock, and starts threads meanwhile. */
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

enum { header_words = 2, header_bytes = header_words * sizeof(size_t) };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_done;

void* malloc(size_t bytes) {
    pthread_mutex_lock(&lock);
    size_t* header = mmap(NULL, header_bytes + bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_mutex_unlock(&lock);
    *header = bytes;
    return header + header_words;
}

void free(void* block) {
    if (block != NULL) {
        size_t* header = (size_t*)block - header_words;
        pthread_mutex_lock(&lock);
        munmap(header, header_bytes + *header);
        pthread_mutex_unlock(&lock);
    }
}

void* calloc(size_t count, size_t each) {
    return malloc(count * each);
}

void* realloc(void* old, size_t bytes) {
    void* block = malloc(bytes);
    if (old != NULL) {
        const size_t old_bytes = ((size_t*)old)[-header_words];
        memcpy(block, old, old_bytes < bytes ? old_bytes : bytes);
        free(old);
    }
    return block;
}

static void* churn(void* forever) {
    do {
        free(malloc(100));
    } while (forever != NULL && !is_done);
    return NULL;
}

int main(void) {
    pthread_t busy;
    pthread_create(&busy, NULL, churn, &busy);
    for (int i = 0; i < 300; ++i) {
        pthread_t brief;
        pthread_create(&brief, NULL, churn, NULL);
        pthread_join(brief, NULL);
    }
    is_done = 1;
    return pthread_join(busy, NULL);
}

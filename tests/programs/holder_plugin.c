/* A library that keeps what it is given. Define PREFIX for variables of other names. */
#ifndef PREFIX
#define PREFIX plugin
#endif
#define JOIN(prefix, name) prefix##_##name
#define WITH(prefix, name) JOIN(prefix, name)
#define NAMED(name) WITH(PREFIX, name)

/* Most of it lies beyond the pages of the file. */
void* NAMED(exported)[2048];
static void* volatile NAMED(private) = (void*)1;
__thread void* NAMED(scratch);

void hold(void* exported, void* private) {
    NAMED(exported)[2047] = exported;
    NAMED(private) = private;
}

void hold_for_thread(void* block) {
    NAMED(scratch) = block;
}

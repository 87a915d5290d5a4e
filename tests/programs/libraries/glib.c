#include <glib.h>

#include "steps.h"

static void set_up(void) {}

static void step(void) {
    void* volatile block = g_malloc(48); /* FAULT */
    if (!forgets) {
        g_free(block);
    }
}

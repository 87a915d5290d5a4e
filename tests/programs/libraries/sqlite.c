#include <sqlite3.h>
#include <stddef.h>

#include "steps.h"

static sqlite3* database;

static void set_up(void) {
    sqlite3_open(":memory:", &database);
    sqlite3_exec(database, "CREATE TABLE t (a); INSERT INTO t VALUES (1)", NULL, NULL, NULL);
}

static void step(void) {
    sqlite3_stmt* query;
    sqlite3_prepare_v2(database, "SELECT a FROM t", -1, &query, NULL); /* FAULT */
    sqlite3_step(query);
    sqlite3_reset(query);
    if (!forgets) {
        sqlite3_finalize(query);
    }
}

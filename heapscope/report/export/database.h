// As much of SQLite as writing a new file needs. Failures throw `Error`.
#pragma once

#include <memory>

#include "heapscope/report/export/timeline.h"

struct sqlite3;
struct sqlite3_stmt;

namespace heapscope::report::exports {

class Database {
public:
    /// An empty `path` keeps it in memory. `shown_path` is for messages.
    Database(const std::string& path, std::string shown_path);

    void execute(const char* statements);
    /// Every row of a table must have the same names in the same order.
    void insert(std::string_view table, const std::vector<NamedCell>& row);
    /// The bytes of the file.
    std::string serialize();

private:
    struct Closer {
        void operator()(sqlite3* connection) const;
        void operator()(sqlite3_stmt* statement) const;
    };

    sqlite3_stmt* inserter(std::string_view table, const std::vector<NamedCell>& row);
    void check(int status) const;

    std::string shown_path_;
    std::unique_ptr<sqlite3, Closer> connection_;
    std::map<std::string, std::unique_ptr<sqlite3_stmt, Closer>, std::less<>> inserters_;
};

}  // namespace heapscope::report::exports

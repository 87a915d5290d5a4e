#include "heapscope/report/export/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "heapscope/profile/error.h"
#include "heapscope/report/text.h"

namespace heapscope::report::exports {
namespace {

int bind(sqlite3_stmt* statement, int position, const Cell& cell) {
    if (const auto* number = std::get_if<std::int64_t>(&cell)) {
        return sqlite3_bind_int64(statement, position, *number);
    }
    if (const auto* raw = std::get_if<std::string_view>(&cell)) {
        const std::string text = plain(*raw);
        return sqlite3_bind_text64(statement, position, text.data(), text.size(), SQLITE_TRANSIENT,
                                   SQLITE_UTF8);
    }
    return sqlite3_bind_null(statement, position);
}

}  // namespace

void Database::Closer::operator()(sqlite3* connection) const {
    sqlite3_close(connection);
}

void Database::Closer::operator()(sqlite3_stmt* statement) const {
    sqlite3_finalize(statement);
}

Database::Database(const std::string& path, std::string shown_path)
    : shown_path_(std::move(shown_path)) {
    // A relative path that begins with `file:` would be taken for a URI.
    const std::string name = path.empty() ? ":memory:" : path.starts_with('/') ? path : "./" + path;
    // No other process knows of the file yet, and many cluster file systems cannot lock.
    const char* without_locks = "unix-none";
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(name.c_str(), &opened, SQLITE_OPEN_READWRITE, without_locks);
    connection_.reset(opened);
    check(status);
    execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536");
}

void Database::execute(const char* statements) {
    check(sqlite3_exec(connection_.get(), statements, nullptr, nullptr, nullptr));
}

void Database::insert(std::string_view table, const std::vector<NamedCell>& row) {
    sqlite3_stmt* statement = inserter(table, row);
    int position = 0;
    for (const NamedCell& named : row) {
        check(bind(statement, ++position, named.cell));
    }
    check(sqlite3_step(statement));
    check(sqlite3_reset(statement));
}

std::string Database::serialize() {
    sqlite3_int64 size = 0;
    const std::unique_ptr<unsigned char, void (*)(void*)> bytes(
        sqlite3_serialize(connection_.get(), "main", &size, 0), sqlite3_free);
    if (!bytes) {
        throw std::bad_alloc();
    }
    return {reinterpret_cast<const char*>(bytes.get()), static_cast<std::size_t>(size)};
}

sqlite3_stmt* Database::inserter(std::string_view table, const std::vector<NamedCell>& row) {
    if (const auto known = inserters_.find(table); known != inserters_.end()) {
        return known->second.get();
    }
    std::string names;
    std::string marks;
    for (const NamedCell& named : row) {
        names.append(names.empty() ? "" : ", ").append(named.name);
        marks.append(marks.empty() ? "?" : ", ?");
    }
    const std::string sql = fmt::format("INSERT INTO {} ({}) VALUES ({})", table, names, marks);
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
    inserters_[std::string(table)].reset(statement);
    return statement;
}

void Database::check(int status) const {
    if (status != SQLITE_OK && status != SQLITE_DONE) {
        throw Error(
            fmt::format("cannot write {}: {}", shown_path_, sqlite3_errmsg(connection_.get())));
    }
}

}  // namespace heapscope::report::exports

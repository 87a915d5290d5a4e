#include "heapscope/tool/debug_info/line_table.h"

namespace heapscope::tool::debug_info {
namespace {

enum class Content : std::uint64_t { path = 1, directory_index = 2 };

}  // namespace

LineTable::LineTable(const Unit& unit, SourceMap& map)
    : unit_(unit), map_(map), cursor_(unit.file->lines, unit.line_table.number), program_(cursor_) {
    if (program_.version() == 5) {
        read_paths(folders_);
        read_paths(files_);
    } else {
        read_paths_before_version_5(folders_, false);
        read_paths_before_version_5(files_, true);
    }
}

void LineTable::read_paths(Vector<Path>& paths) {
    struct Column {
        Content content;
        std::uint64_t form;
    };
    Vector<Column> columns;
    for (unsigned left = cursor_.byte(); left > 0; --left) {
        columns.push_back({Content{cursor_.uleb128()}, cursor_.uleb128()});
    }
    for (std::uint64_t left = cursor_.uleb128(); left > 0 && !cursor_.failed(); --left) {
        Path& path = paths.push_back({});
        for (const Column& column : columns) {
            const Value value =
                read_value(cursor_, column.form, {program_.version(), program_.offset_bytes()});
            if (column.content == Content::path) {
                path.name = value;
            } else if (column.content == Content::directory_index) {
                path.folder = value.number;
            }
        }
        if (!path.name || path.name.kind == Value::Kind::constant ||
            path.name.kind == Value::Kind::block) {
            cursor_.fail();
        }
    }
}

void LineTable::read_paths_before_version_5(Vector<Path>& paths, bool are_files) {
    // These lists are numbered from 1.
    paths.push_back({});
    for (;;) {
        Path path{{Value::Kind::string_in_place, cursor_.position()}};
        if (cursor_.byte() == 0) {
            return;
        }
        while (cursor_.byte() != 0) {
        }
        if (are_files) {
            path.folder = cursor_.uleb128();
            // The file's time and size.
            cursor_.uleb128();
            cursor_.uleb128();
        }
        paths.push_back(path);
    }
}

/// A relative path is joined to the compiler's folder even where it repeats it, as the core's
/// reader does, so that a line has one name in Massif's files and in all profiles.
TextBuffer LineTable::folder(std::uint64_t number) const {
    TextBuffer path;
    if (number < folders_.size()) {
        path = unit_.text(folders_[static_cast<std::size_t>(number)].name, unit_.file->lines);
    }
    if (path.view().starts_with('/')) {
        return path;
    }
    TextBuffer base = unit_.text(unit_.folder, unit_.file->info);
    base << (base.empty() || path.empty() ? "" : "/") << path;
    return base;
}

FileId LineTable::file(std::uint64_t number) {
    if (number >= files_.size()) {
        return FileId::unknown;
    }
    Path& path = files_[static_cast<std::size_t>(number)];
    if (path.id == FileId::unknown && path.name) {
        path.id = map_.add_file(folder(path.folder).view(),
                                unit_.text(path.name, unit_.file->lines).view());
    }
    return path.id;
}

TextBuffer LineTable::path(std::uint64_t number) const {
    if (number >= files_.size() || !files_[static_cast<std::size_t>(number)].name) {
        return {};
    }
    const Path& file = files_[static_cast<std::size_t>(number)];
    return join_path(folder(file.folder).view(), unit_.text(file.name, unit_.file->lines).view());
}

bool LineTable::add_lines() {
    return program_.run([&](std::uint64_t address) { return map_.is_code(address); },
                        [&](const dwarf::Row& row, std::uint64_t end) {
                            map_.add_line({row.address, end}, file(row.file), row.line);
                        });
}

}  // namespace heapscope::tool::debug_info

#include "heapscope/recorder/mappings/mappings.h"

namespace heapscope::recorder {
namespace {

using format::Counter;

std::int64_t bytes_in(AddressRange range) {
    return static_cast<std::int64_t>(range.size());
}

}  // namespace

format::Counters* Mappings::count(const Mapping& mapping, std::int64_t bytes, std::int64_t blocks) {
    const SiteId site = mapping.mapper.site;
    if (!mapping.belongs_to_program() ||
        (mapping.is_accessible ? site == SiteId::ignored : mapping.is_preexisting)) {
        return nullptr;
    }
    has_changes_.store(true, std::memory_order_relaxed);
    if (!mapping.is_accessible) {
        reserved_bytes_ += bytes;
        return nullptr;
    }
    MappingChange& change = changes_[std::uint64_t{index_of(mapping.kind)} << 32 | index_of(site)];
    change.site = site;
    change.kind = mapping.kind;
    change.counters[Counter::live_bytes] += bytes;
    change.counters[Counter::live_blocks] += blocks;
    return &change.counters;
}

void Mappings::map(AddressRange range, Mapping mapping) {
    if (range.empty()) {
        return;
    }
    unmap(range);
    mapping.version = ++version_;
    mapping.is_preexisting = false;
    table_.insert(range, mapping);
    if (format::Counters* counters = count(mapping, bytes_in(range), 1)) {
        (*counters)[Counter::allocated_bytes] += bytes_in(range);
        ++(*counters)[Counter::allocated_blocks];
    }
}

void Mappings::unmap(AddressRange range, std::uint64_t version) {
    const auto count_cut = [&](const Table::Entry& entry, AddressRange cut) {
        const int pieces_left =
            (entry.range.begin < cut.begin ? 1 : 0) + (cut.end < entry.range.end ? 1 : 0);
        count(entry.value, -bytes_in(cut), pieces_left - 1);
    };
    table_.for_each_in(range, [&](const Table::Entry& entry) {
        if (entry.value.version <= version) {
            table_.erase(entry.range.within(range), count_cut);
        }
    });
}

void Mappings::protect(AddressRange range, bool is_accessible, Mapper mapper) {
    table_.for_each_in(range, [&](const Table::Entry& entry) {
        if (entry.value.belongs_to_program() && entry.value.is_accessible != is_accessible) {
            map(entry.range.within(range), {entry.value.kind, is_accessible, mapper});
        }
    });
}

void Mappings::remap(AddressRange from, AddressRange to, const std::optional<Mapping>& moved,
                     std::uint64_t version) {
    if (to.begin == from.begin && to.end <= from.end) {
        unmap({to.end, from.end}, version);
        return;
    }
    unmap(from, version);
    moved ? map(to, *moved) : unmap(to);
}

void Mappings::give_to_allocator(std::uintptr_t address) {
    if (const auto entry = table_.at(address); entry && entry->value.kind == MappingKind::mapping) {
        map(entry->range, {MappingKind::allocator});
    }
}

void Mappings::add_preexisting(AddressRange range, MappingKind kind, bool is_accessible) {
    const SiteId site = kind == MappingKind::unclaimed ? SiteId::ignored : SiteId::unrecorded;
    const Mapping mapping{kind, is_accessible, {site}, 0, true};
    while (const std::optional<Table::Entry> next = table_.first_in(range)) {
        table_.insert({range.begin, next->range.begin}, mapping);
        range.begin = next->range.end;
    }
    table_.insert(range, mapping);
    has_preexisting_.store(true, std::memory_order_relaxed);
}

void Mappings::claim(AddressRange range) {
    table_.for_each_in(range, [&](const Table::Entry& entry) {
        if (entry.value.kind == MappingKind::unclaimed) {
            const AddressRange part = entry.range.within(range);
            table_.erase(part);
            add_preexisting(part, MappingKind::mapping, entry.value.is_accessible);
        }
    });
}

void Mappings::claim_reserved(AddressRange range) {
    table_.for_each_in(range, [&](const Table::Entry& entry) {
        if (!entry.value.is_accessible) {
            claim(entry.range.within(range));
        }
    });
}

std::optional<MappingKind> Mappings::kind_to_commit(AddressRange range) const {
    std::optional<MappingKind> kind;
    table_.for_each_in(range, [&](const Table::Entry& entry) {
        if (entry.value.belongs_to_program() && !entry.value.is_accessible) {
            kind = entry.value.kind;
        }
    });
    return kind;
}

std::optional<Mapping> Mappings::at(std::uintptr_t address) const {
    const std::optional<Table::Entry> entry = table_.at(address);
    return entry ? std::optional(entry->value) : std::nullopt;
}

void Mappings::move_changes_to(Vector<MappingChange>& changes) {
    for (const auto& [key, change] : changes_) {
        changes.push_back(change);
    }
    changes_.clear();
    has_changes_.store(false, std::memory_order_relaxed);
}

void Mappings::inherit_all() {
    changes_.clear();
    reserved_bytes_ = 0;
    table_.for_each([&](const Table::Entry& entry) {
        if (!entry.value.is_preexisting) {
            count(entry.value, bytes_in(entry.range), 1);
        }
    });
}

}  // namespace heapscope::recorder

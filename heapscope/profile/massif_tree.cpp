#include "heapscope/profile/massif_tree.h"

#include <charconv>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/profile/limits.h"

namespace heapscope::profile {
namespace {

constexpr std::size_t none = std::string_view::npos;

struct Label {
    std::uint64_t address = 0;
    std::string_view function;
    std::string_view file;
    std::uint32_t line = 0;
    std::string_view object;
};

/// The position of the bracket that the last character closes.
std::size_t opening_bracket(std::string_view text) {
    int nesting = 0;
    for (std::size_t i = text.size(); text.ends_with(')') && i-- > 0;) {
        nesting += static_cast<int>(text[i] == ')') - static_cast<int>(text[i] == '(');
        if (nesting == 0) {
            return i;
        }
    }
    return none;
}

/// `0x4005: f(int) (a.cpp:7)`, `0x4005: f (in /lib/b.so)` or `0x4005: ???`.
Label parse_label(std::string_view text) {
    Label label;
    if (consume(text, "0x")) {
        const std::string_view digits = take_until(text, ':');
        std::from_chars(digits.data(), digits.data() + digits.size(), label.address, 16);
        consume(text, " ");
    }
    const std::size_t open = opening_bracket(text);
    if (open != none && open > 0 && text[open - 1] == ' ') {
        std::string_view place = text.substr(open + 1, text.size() - open - 2);
        const std::size_t colon = place.rfind(':');
        if (consume(place, "in ") || consume(place, "within ")) {
            label.object = place;
            text = text.substr(0, open - 1);
        } else if (const auto line = parse_count(place.substr(colon + 1)); line && colon != none) {
            label.file = place.substr(0, colon);
            label.line = static_cast<std::uint32_t>(*line);
            text = text.substr(0, open - 1);
        }
    }
    label.function = text == "???" ? "" : text;
    return label;
}

/// `in 3 places, all below massif's threshold (1.00%)`
bool is_merged_node(std::string_view label) {
    return label.starts_with("in ") && label.find("threshold") != none;
}

}  // namespace

bool MassifTree::is_whole_leaf(std::string_view line) {
    if (!consume(line, "n0: ")) {
        return false;
    }
    take_until(line, ' ');
    const Label label = parse_label(line);
    return !label.file.empty() || !label.object.empty() || line.ends_with("%)") ||
           line.ends_with(", etc.") || line.ends_with(": ???");
}

const char* MassifTree::add_node(std::int64_t children, std::int64_t bytes,
                                 std::string_view label) {
    if (open_.empty()) {
        open_.push_back({0, children, bytes});
    } else {
        OpenNode& parent = open_.back();
        if (bytes > parent.bytes_left) {
            return "a node's children hold more bytes than it does";
        }
        if (open_.size() > limits::stack_depth) {
            static_assert(limits::stack_depth == 10'000);
            return "the tree is deeper than the limit of 10000 levels";
        }
        if (paths_.size() > limits::table_entries) {
            return "the trees pass the limit on distinct nodes";
        }
        parent.bytes_left -= bytes;
        --parent.children_left;
        if (children == 0 && is_merged_node(label)) {
            charge(bytes, true);
        } else {
            open_.push_back({next_child(parent, label), children, bytes});
        }
    }
    while (!open_.empty() && open_.back().children_left == 0) {
        charge(open_.back().bytes_left, false);
        open_.pop_back();
    }
    return nullptr;
}

std::vector<SiteChange> MassifTree::take_changes() {
    std::vector<SiteChange> changes;
    for (const std::vector<SiteId>* sites : {&charged_before_, &charged_}) {
        for (const SiteId site : *sites) {
            Counters now;
            now[Counter::live_bytes] = bytes_[index_of(site)];
            Counters& before = profile_.latest[index_of(site)];
            if (now != before) {
                changes.push_back({site, now - before});
                before = now;
            }
        }
    }
    for (const SiteId site : charged_) {
        bytes_[index_of(site)] = 0;
    }
    charged_before_.swap(charged_);
    charged_.clear();
    return changes;
}

FrameId MassifTree::frame_of(std::string_view label) {
    if (const auto known = frames_.find(label); known != frames_.end()) {
        return known->second;
    }
    const Label parts = parse_label(label);
    const Location location{string_of(parts.function), string_of(parts.file), parts.line};
    profile_.frames.push_back({parts.address, string_of(parts.object)});
    return frames_[labels_.emplace_back(label)] = profile_.locations.add({&location, 1});
}

StringId MassifTree::string_of(std::string_view text) {
    if (text.empty()) {
        return {};
    }
    if (const auto known = strings_.find(text); known != strings_.end()) {
        return known->second;
    }
    const auto id = static_cast<StringId>(profile_.strings.size());
    return strings_[profile_.strings.emplace_back(text)] = id;
}

std::uint32_t MassifTree::path_of(std::uint32_t parent, FrameId frame) {
    const auto [entry, is_new] = path_ids_.try_emplace(
        std::uint64_t{parent} << 32 | index_of(frame), static_cast<std::uint32_t>(paths_.size()));
    if (is_new) {
        paths_.push_back({frame});
    }
    return entry->second;
}

std::uint32_t MassifTree::next_child(OpenNode& parent, std::string_view label) {
    const auto expected = [&]() -> std::uint32_t& {
        return parent.last_child == 0 ? paths_[parent.path].first_child
                                      : paths_[parent.last_child].next_sibling;
    };
    // Try the previous tree's node first. That takes one comparison, while a look-up would hash the
    // label and miss the cache twice.
    std::uint32_t child = expected();
    if (child == 0 || labels_[index_of(paths_[child].frame)] != label) {
        child = path_of(parent.path, frame_of(label));
        expected() = child;
    }
    return parent.last_child = child;
}

void MassifTree::charge(std::int64_t bytes, bool below_threshold) {
    if (bytes == 0) {
        return;
    }
    Path& path = paths_[open_.back().path];
    std::optional<SiteId>& site = below_threshold ? path.merged_site : path.site;
    if (!site) {
        std::vector<FrameId> stack;
        for (const OpenNode& node : std::span(open_).subspan(1)) {
            stack.push_back(paths_[node.path].frame);
        }
        site = static_cast<SiteId>(profile_.sites.size());
        profile_.sites.push_back(
            {.stack = profile_.stacks.add(stack), .below_threshold = below_threshold});
        profile_.latest.emplace_back();
        bytes_.push_back(0);
    }
    bytes_[index_of(*site)] += bytes;
    charged_.push_back(*site);
}

}  // namespace heapscope::profile

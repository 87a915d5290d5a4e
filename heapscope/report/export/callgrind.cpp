#include "heapscope/report/export/callgrind.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "config.h"
#include "heapscope/analysis/numbering.h"
#include "heapscope/report/ranking.h"

namespace heapscope::report::exports {
namespace {

using analysis::Numbering;
using profile::Counter;
using profile::Counters;

/// Costs cannot be negative, so a difference keeps what rose and what fell apart.
struct Cost {
    Counters up;
    Counters down;

    void add(const Counters& change) {
        for (std::size_t i = 0; i < Counters::size; ++i) {
            (change.values[i] > 0 ? up : down).values[i] += std::abs(change.values[i]);
        }
    }
};

struct Event {
    std::string name;
    std::string description;
    Counter counter;
    Counters Cost::*side;
};

/// The chosen metric comes first, because readers sort by the first event.
std::vector<Event> events_of(const StackView& view) {
    constexpr std::array names{"Bytes", "Blocks", "AllocatedBytes", "Allocations", "Temporary"};
    std::vector<Event> events;
    for (std::size_t i = 0; i < (view.only_bytes ? 1 : names.size()); ++i) {
        const auto counter = static_cast<Counter>(i);
        const std::string name = names[i];
        const std::string title = metric_title(counter, view.kind);
        if (view.is_difference) {
            events.push_back({name + "Up", title + ", rise", counter, &Cost::up});
            events.push_back({name + "Down", title + ", fall", counter, &Cost::down});
        } else {
            events.push_back({name, title, counter, &Cost::up});
        }
    }
    std::stable_partition(events.begin(), events.end(),
                          [&](const Event& event) { return event.counter == view.query.metric; });
    return events;
}

struct Call {
    Cost cost;
    std::int64_t allocations = 0;
};

struct Function {
    std::string name;
    std::string file;
    std::string object;
    std::map<std::uint32_t, Cost> own_by_line;
    std::map<std::pair<std::uint32_t, std::size_t>, Call> calls_by_line_and_callee;
};

/// Callgrind's viewers compute a function's inclusive cost as the sum of the calls to it. To make
/// that equal `top`'s figure, an artificial function 0 calls every outermost frame, and a recursive
/// call has no cost.
class CallGraph {
public:
    explicit CallGraph(const StackView& view) : view_(view) {
        functions_.push_back({.name = "(all stacks)"});
        Numbering<std::array<std::string, 3>> numbers;
        for (const analysis::Place& place : view.table.places()) {
            const std::string name = view.function_of(place);
            const auto [number, is_new] = numbers.add({name, place.file, place.object});
            if (is_new) {
                functions_.push_back({name, place.file, place.object});
            }
            function_of_place_.push_back(number + 1);
        }
        last_entered_by_.resize(functions_.size());
        for (const analysis::StackTable::Entry& entry : view.table.entries()) {
            add(entry);
        }
    }

    const std::vector<Function>& functions() const { return functions_; }
    const Cost& total() const { return total_; }

private:
    void add(const analysis::StackTable::Entry& entry) {
        const Counters change = entry.counters - entry.before;
        if (change == Counters{}) {
            return;
        }
        const auto places = view_.places_of(entry.stack);
        std::size_t caller = 0;
        std::uint32_t line = 0;
        for (auto place = places.rbegin(); place != places.rend(); ++place) {
            const std::size_t callee = function_of_place_[profile::index_of(*place)];
            Call& call = functions_[caller].calls_by_line_and_callee[{line, callee}];
            if (std::exchange(last_entered_by_[callee], &entry) != &entry) {
                call.cost.add(change);
                call.allocations += std::abs(change[Counter::allocated_blocks]);
            }
            caller = callee;
            line = view_.table.place(*place).line;
        }
        functions_[caller].own_by_line[line].add(change);
        total_.add(change);
    }

    const StackView& view_;
    std::vector<Function> functions_;
    std::vector<std::size_t> function_of_place_;
    std::vector<const analysis::StackTable::Entry*> last_entered_by_;
    Cost total_;
};

/// `(7) name` the first time, and `(7)` after that.
class Names {
public:
    std::string operator()(const std::string& name) {
        const auto [number, is_new] = numbers_.add(name);
        if (!is_new) {
            return fmt::format("({})", number + 1);
        }
        std::string text = name.empty() ? "???" : plain(name);
        // Readers skip blanks before a name.
        if (text.front() == ' ') {
            text.replace(0, 1, "\\x20");
        }
        return fmt::format("({}) {}", number + 1, text);
    }

private:
    Numbering<std::string> numbers_;
};

class CallgrindWriter {
public:
    explicit CallgrindWriter(const StackView& view)
        : view_(view), events_(events_of(view)), graph_(view) {}

    std::string write() && {
        write_header();
        for (const Function& function : graph_.functions()) {
            if (!function.own_by_line.empty() || !function.calls_by_line_and_callee.empty()) {
                write_function(function);
            }
        }
        write_cost("\ntotals:", graph_.total());
        return std::move(out_);
    }

private:
    void write_header() {
        out_ += fmt::format("# callgrind format\nversion: 1\ncreator: heapscope {}\ncmd: {}\n",
                            PACKAGE_VERSION, plain(view_.title));
        std::string names;
        for (const Event& event : events_) {
            out_ += fmt::format("event: {} : {}\n", event.name, event.description);
            names += " " + event.name;
        }
        out_ += fmt::format("positions: line\nevents:{}\n", names);
        write_cost("summary:", graph_.total());
    }

    void write_function(const Function& function) {
        out_ += fmt::format("\nob={}\nfl={}\nfn={}\n", objects_(function.object),
                            files_(function.file), names_(function.name));
        for (const auto& [line, cost] : function.own_by_line) {
            write_cost(std::to_string(line), cost);
        }
        for (const auto& [key, call] : function.calls_by_line_and_callee) {
            const Function& callee = graph_.functions()[key.second];
            if (callee.object != function.object) {
                out_ += fmt::format("cob={}\n", objects_(callee.object));
            }
            if (callee.file != function.file) {
                out_ += fmt::format("cfi={}\n", files_(callee.file));
            }
            // After `calls=0`, callgrind_annotate would charge the cost to the caller itself.
            out_ += fmt::format("cfn={}\ncalls={} 0\n", names_(callee.name),
                                std::max<std::int64_t>(call.allocations, 1));
            write_cost(std::to_string(key.first), call.cost);
        }
    }

    void write_cost(std::string_view label, const Cost& cost) {
        out_ += label;
        for (const Event& event : events_) {
            out_ += fmt::format(" {}", (cost.*event.side)[event.counter]);
        }
        out_ += '\n';
    }

    const StackView& view_;
    std::vector<Event> events_;
    CallGraph graph_;
    Names objects_;
    Names files_;
    Names names_;
    std::string out_;
};

}  // namespace

std::string to_callgrind(const StackView& view) {
    return CallgrindWriter(view).write();
}

}  // namespace heapscope::report::exports

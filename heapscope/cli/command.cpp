#include "heapscope/cli/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"

namespace heapscope::cli {

using Arity = Options::Option::Arity;

Registration::Registration(CommandInfo command_info, std::unique_ptr<Command> (*factory)()) noexcept
    : info(command_info), make_command(factory), next(std::exchange(first, this)) {}

void Options::flag(Text names, bool& target, Text help) {
    options_.push_back({names, "", help, Arity::flag, [&target](Text) { target = true; }});
}

void Options::custom(Text names, Text value_name, Text help, std::function<void(Text)> take) {
    options_.push_back({names, value_name, help, Arity::one, std::move(take)});
}

void Options::text(Text names, std::string& target, Text value_name, Text help) {
    custom(names, value_name, help, [&target](Text value) { target = value; });
}

void Options::text(Text names, std::optional<std::string>& target, Text value_name, Text help) {
    custom(names, value_name, help, [&target](Text value) { target = value; });
}

void Options::repeated(Text names, Text value_name, Text help, std::function<void(Text)> take) {
    options_.push_back({names, value_name, help, Arity::many, std::move(take)});
}

void Options::texts(Text names, std::vector<std::string>& target, Text value_name, Text help) {
    repeated(names, value_name, help, [&target](Text value) { target.push_back(value); });
}

void Options::choice(Text names, std::string& target, const std::vector<std::string>& choices,
                     Text help) {
    choice(names, choices, help, [&target, choices](std::size_t i) { target = choices[i]; });
}

void Options::choice(Text names, const std::vector<std::string>& choices, Text help,
                     std::function<void(std::size_t)> take) {
    std::string list;
    for (const std::string& word : choices) {
        list += (list.empty() ? "" : "|") + word;
    }
    custom(names, list, help, [take = std::move(take), choices, list](Text value) {
        const auto found = std::find(choices.begin(), choices.end(), value);
        if (found == choices.end()) {
            throw Error(fmt::format("'{}' is not one of {}", value, list));
        }
        take(found - choices.begin());
    });
}

void Options::number(Text names, std::size_t& target, std::size_t least, std::size_t most,
                     Text help) {
    custom(names, "N", help, [&target, least, most](Text value) {
        const auto parsed = parse_count(value);
        if (!parsed || *parsed < least || *parsed > most) {
            throw Error(
                fmt::format("'{}' is not a whole number from {} to {}", value, least, most));
        }
        target = *parsed;
    });
}

void Options::numbers(Text names, std::vector<std::int64_t>& target, Text help) {
    const auto take = [&target](Text value) {
        std::string_view rest = value;
        do {
            const auto parsed = parse_count(take_until(rest, ','));
            if (!parsed) {
                throw Error(fmt::format("'{}' is not a whole number, or a list like 0,3", value));
            }
            target.push_back(static_cast<std::int64_t>(*parsed));
        } while (!rest.empty());
    };
    repeated(names, "N", help, take);
}

void Options::size(Text names, std::optional<std::int64_t>& target, Text help) {
    custom(names, "SIZE", help, [&target](Text value) {
        target = parse_size(value);
        if (!target) {
            throw Error(fmt::format("'{}' is not a size, such as 512, 64K or 1.5GiB", value));
        }
    });
}

}  // namespace heapscope::cli

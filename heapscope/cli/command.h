// A command is one file that registers itself:
//
//     class Top : public Command { ... };
//     const Registration registration({"top", "What it does", "heapscope top --at last"},
//     make<Top>);
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "heapscope/profile/error.h"

namespace heapscope::cli {

inline constexpr int exit_fine = 0;
inline constexpr int exit_over_budget = 1;
inline constexpr int exit_unusable = 2;

/// What a command accepts. `names` is like `-o,--output`; a name without dashes is a positional
/// argument. A target keeps its value if the option is not given.
class Options {
public:
    using Text = const std::string&;

    struct Option {
        enum class Arity : std::uint8_t { flag, one, many };

        std::string names;
        std::string value_name;
        std::string help;
        Arity arity;
        /// Called for each value. May throw `Error`, to which the option's name is added.
        std::function<void(Text)> take;
        /// Otherwise an empty value is refused, as it is most often a variable that is not set.
        bool may_be_empty = false;
    };

    void flag(Text names, bool& target, Text help);
    void text(Text names, std::string& target, Text value_name, Text help);
    void text(Text names, std::optional<std::string>& target, Text value_name, Text help);
    /// May be given again and again.
    void texts(Text names, std::vector<std::string>& target, Text value_name, Text help);
    void choice(Text names, std::string& target, const std::vector<std::string>& choices,
                Text help);
    /// `take` gets the position among `choices`.
    void choice(Text names, const std::vector<std::string>& choices, Text help,
                std::function<void(std::size_t)> take);
    void number(Text names, std::size_t& target, std::size_t least, std::size_t most, Text help);
    /// May be given again and again, and as `1,2,3`.
    void numbers(Text names, std::vector<std::int64_t>& target, Text help);
    /// `512`, `1.5K`, `64MiB`
    void size(Text names, std::optional<std::int64_t>& target, Text help);
    /// For any other kind of value.
    void custom(Text names, Text value_name, Text help, std::function<void(Text)> take);
    /// The same for an option that may be given again and again.
    void repeated(Text names, Text value_name, Text help, std::function<void(Text)> take);

    /// Lets the option that was added last take `''`.
    void allow_empty() { options_.back().may_be_empty = true; }

    /// Adds a function to call after the command has run, such as a warning about an unused
    /// pattern.
    void afterwards(std::function<void()> remark) { remarks_.push_back(std::move(remark)); }

    const std::vector<Option>& all() const { return options_; }
    const std::vector<std::function<void()>>& remarks() const { return remarks_; }

private:
    std::vector<Option> options_;
    std::vector<std::function<void()>> remarks_;
};

class Command {
public:
    virtual ~Command() = default;
    virtual void declare(Options& options) = 0;
    /// Returns the exit status. Throws `Error` for unusable input or arguments.
    virtual int run() = 0;
};

template <typename Kind>
std::unique_ptr<Command> make() {
    return std::make_unique<Kind>();
}

struct CommandInfo {
    const char* name;
    const char* summary;
    const char* examples;  ///< a line for each
};

/// Define one at namespace scope to add a command.
struct Registration {
    Registration(CommandInfo command_info, std::unique_ptr<Command> (*factory)()) noexcept;

    static inline const Registration* first = nullptr;

    CommandInfo info;
    std::unique_ptr<Command> (*make_command)();
    const Registration* next;
};

/// Parses the command line and runs the command. Returns the exit status.
int dispatch(int argc, char** argv);

}  // namespace heapscope::cli

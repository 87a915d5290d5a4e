#include "heapscope/base/units.h"

#include <array>
#include <limits>

#include "heapscope/base/text.h"

namespace heapscope {
namespace {

constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();

struct Quantity {
    std::string_view number;
    std::string_view unit;
};

Quantity split_unit(std::string_view text) {
    const std::string_view number = first_chars(text, text.find_first_not_of("0123456789."));
    std::string_view unit = without_first(text, number.size());
    consume(unit, " ");
    return {number, unit};
}

bool equals_in_any_case(std::string_view text, std::string_view lower_case) {
    return std::equal(text.begin(), text.end(), lower_case.begin(), lower_case.end(),
                      [](char a, char b) { return a == b || a + ('a' - 'A') == b; });
}

}  // namespace

std::optional<std::uint64_t> parse_count(std::string_view text) {
    if (text.empty()) {
        return std::nullopt;
    }
    std::uint64_t value = 0;
    for (const char c : text) {
        const auto digit = static_cast<std::uint64_t>(c - '0');
        if (digit > 9 || value > (largest - digit) / 10) {
            return std::nullopt;
        }
        value = value * 10 + digit;
    }
    return value;
}

std::optional<std::uint64_t> parse_scaled(std::string_view text, std::uint64_t scale) {
    std::string_view fraction = text;
    const std::string_view digits = take_until(fraction, '.');
    const auto whole = parse_count(digits.empty() && !fraction.empty() ? "0" : digits);
    if (!whole || *whole > largest / scale) {
        return std::nullopt;
    }
    std::uint64_t part = 0;
    for (auto c = fraction.rbegin(); c != fraction.rend(); ++c) {
        const auto digit = static_cast<std::uint64_t>(*c - '0');
        if (digit > 9) {
            return std::nullopt;
        }
        part = (part + digit * scale) / 10;
    }
    const std::uint64_t value = *whole * scale + part;
    return value <= largest ? std::optional{value} : std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
    auto [number, unit] = split_unit(text);
    std::uint64_t scale = 1;
    constexpr std::string_view prefixes = "kKmMgGtTpP";
    if (const std::size_t prefix = unit.empty() ? prefixes.size() : prefixes.find(unit[0]);
        prefix < prefixes.size()) {
        scale <<= 10 * (prefix / 2 + 1);
        unit.remove_prefix(equals_in_any_case(without_first(unit, 1), "ib") ? 2 : 1);
    }
    if (!unit.empty() && !equals_in_any_case(unit, "b")) {
        return std::nullopt;
    }
    return parse_scaled(number, scale);
}

std::optional<std::uint64_t> parse_duration_us(std::string_view text) {
    struct Unit {
        std::string_view name;
        std::uint64_t microseconds;
    };
    constexpr std::uint64_t second = 1'000'000;
    static constexpr std::array<Unit, 7> units{{{"ms", second / 1000},
                                                {"", second},
                                                {"s", second},
                                                {"m", 60 * second},
                                                {"min", 60 * second},
                                                {"h", 3600 * second},
                                                {"d", 86400 * second}}};
    const Quantity quantity = split_unit(text);
    for (const Unit& unit : units) {
        if (equals_in_any_case(quantity.unit, unit.name)) {
            return parse_scaled(quantity.number, unit.microseconds);
        }
    }
    return std::nullopt;
}

}  // namespace heapscope

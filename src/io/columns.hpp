#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/error.hpp"

namespace yoke::io {

/// The columns, from 0 and in the order asked for, that `choices` pick from a table that is `width` wide. A choice is
/// one of `names` (in any letter case, where that is unique), a number from 1, or a range such as "2-5" or "2-".
/// No choices pick all. Throws InputError, naming `file`, for a column that it lacks.
std::vector<int> choose_columns(std::span<const std::string> choices, std::span<const std::string> names, int width,
                                const std::string& file);

/// The same for a choice of exactly one.
int choose_column(std::string_view choice, std::span<const std::string> names, int width, const std::string& file);

/// `column` counts from 0.
UsageError chosen_twice(int column);

constexpr int left_out = -1;

/// For each of `width` columns, its place among `chosen`, or `left_out`.
std::vector<int> places_of(std::span<const int> chosen, int width);

/// Ascending columns from 0, as a user would choose them: "1-3,5".
std::string column_ranges(std::span<const int> columns);

}  // namespace yoke::io

#pragma once

// Profiles in words.

#include <string>
#include <string_view>

#include "yoke/profile.hpp"

namespace yoke::profile {

std::string_view name_of(Profile::Activity activity);

/// From Profile::Job::functor: the functor's class, or the function that holds its lambda, without any scope.
std::string functor_name(const std::string& mangled);

/// Three digits and a prefix, such as "1.25 M" or, with the unit "B/s", "48 GB/s".
std::string amount(double number, std::string_view unit = "");
/// Such as "3.2 ms".
std::string duration(double seconds);
/// Such as "85%".
std::string percent(double fraction);
/// Such as "1 pass" or "20 passes".
std::string counted(std::int64_t count, std::string_view one, std::string_view many);

}  // namespace yoke::profile

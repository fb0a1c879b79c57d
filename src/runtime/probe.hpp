#pragma once

#include "runtime/crew.hpp"

namespace yoke {

/// Adds the functor's counts to the profile of a job that has ended. Once its kind has run for long enough, also maps
/// `specimen` again, into scratch memory, on fewer and fewer of each device's units. Host code is never run again.
void measure_for_profile(Runtime& runtime, const Stage& stage, Crew& crew, const Split& specimen, int number,
                         Profile::Job& job);

}  // namespace yoke

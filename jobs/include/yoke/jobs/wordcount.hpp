#pragma once

#include <cstdint>
#include <limits>

#include "yoke/dataset.hpp"

namespace yoke {

using WordCount = KeyValue<Text, std::int64_t>;

/// The `top` most frequent words, most frequent first and ties by their bytes. Words are split at ASCII white space.
Dataset<WordCount> wordcount(const Dataset<Text>& text, std::int64_t top = std::numeric_limits<std::int64_t>::max());

}  // namespace yoke

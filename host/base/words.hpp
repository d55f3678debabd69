#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace saddlefield {

/// The candidate that `word` most likely misspells, if any is close.
std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& candidates);

}  // namespace saddlefield

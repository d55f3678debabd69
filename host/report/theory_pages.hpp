#pragma once

#include <filesystem>
#include <string>

#include "io/value.hpp"
#include "report/draw/page.hpp"

namespace saddlefield::report {

/// The folder's `<command>.json`, or null if it has none.
io::Value stored_result(const std::filesystem::path& folder, const std::string& command);

/// These draw the JSON of the commands of the same name.
draw::Page quadratic_page(const io::Value& result);
draw::Page certify_page(const io::Value& result);

}  // namespace saddlefield::report

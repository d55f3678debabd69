#pragma once

#include <filesystem>

namespace saddlefield {

/// Draws `report.html` and its SVG figures in `folder`, from that folder's files alone: the results
/// of a run, a flow, a coupling or a sweep, finished or not. Returns the page's path.
/// Throws InputError when the folder holds no results.
std::filesystem::path write_report(const std::filesystem::path& folder);

}  // namespace saddlefield

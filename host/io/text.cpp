#include "io/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "saddlefield/error.hpp"

namespace saddlefield::io {

std::string_view file_text(std::string_view bytes, const std::string& name) {
  if (bytes.find('\0') != std::string_view::npos) {
    throw InputError(fmt::format(
        "{} is not UTF-8 text: it has zero bytes, as UTF-16 (\"Unicode\") text and .xlsx, .mat "
        "or .npz files do.\nSave it as UTF-8 text or, for an array, as NPY.",
        name));
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  return bytes;
}

std::string_view take_line(std::string_view& text) {
  // Two vectorised searches beat one plain loop. The window keeps them linear in a file of CRs.
  constexpr std::size_t kWindow = 256;
  std::size_t size = 0;
  for (std::size_t found = kWindow; found == kWindow; size += found) {
    std::string_view window = text.substr(size, kWindow);
    window = window.substr(0, window.find('\n'));
    found = std::min(window.find('\r'), window.size());
  }
  const std::string_view line = text.substr(0, size);
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string_view trimmed(std::string_view text) {
  if (!text.empty() && text.front() > ' ' && text.back() > ' ' &&
      ((text.front() | text.back()) & 0x80) == 0)
    return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\xC2\xA0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::size_t size = std::min(text.size(), kLongest);
  // A cut must not fall inside a character.
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  std::string start(text.substr(0, size));
  std::replace_if(
      start.begin(), start.end(), [](unsigned char c) { return c < ' '; }, ' ');
  // The JSON writer replaces bytes that are not UTF-8.
  using Json = nlohmann::json;
  start = Json::parse(Json(start).dump(-1, ' ', false, Json::error_handler_t::replace))
              .get<std::string>();
  return size < text.size() ? start + "..." : start;
}

std::string shape_text(std::span<const std::size_t> shape) {
  return fmt::format("({})", fmt::join(shape, ", "));
}

}  // namespace saddlefield::io

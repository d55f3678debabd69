#pragma once

#include <span>
#include <string>
#include <string_view>

namespace saddlefield::io {

/// The text of a UTF-8 file, less its byte order mark. Throws InputError for UTF-16 or binary data.
std::string_view file_text(std::string_view bytes, const std::string& name);

/// Takes the first line off `text`, whether it ends in LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

/// Less the spaces, tabs and no-break spaces at both ends.
std::string_view trimmed(std::string_view text);

/// For messages: the start of `text`, without control characters.
std::string excerpt(std::string_view text);

/// "(3, 2)".
std::string shape_text(std::span<const std::size_t> shape);

}  // namespace saddlefield::io

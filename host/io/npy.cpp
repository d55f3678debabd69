#include "io/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "io/durable_file.hpp"
#include "io/limits.hpp"
#include "io/text.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

static_assert(std::endian::native == std::endian::little);

[[noreturn]] void fail_npy(const std::string& name, std::string_view fault) {
  throw InputError(fmt::format("{} {}", name, fault));
}

/// IEEE half precision, which the compiler need not have.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double size = std::ldexp(exponent == 0 ? fraction * 2 : fraction + 1024, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    return (bits >> 15) != 0 ? -size : size;
  }
};

template <class Stored>
void widen(const char* bytes, bool big_endian, std::span<double> values) {
  for (double& value : values) {
    std::array<char, sizeof(Stored)> word{};
    std::memcpy(word.data(), bytes, word.size());
    if (big_endian) std::reverse(word.begin(), word.end());
    value = static_cast<double>(std::bit_cast<Stored>(word));
    bytes += word.size();
  }
}

struct NpyType {
  std::string_view code;
  void (*read)(const char*, bool, std::span<double>);
};

constexpr std::array<NpyType, 12> kNpyTypes{{{"f8", widen<double>},
                                             {"f4", widen<float>},
                                             {"f2", widen<Half>},
                                             {"i8", widen<std::int64_t>},
                                             {"i4", widen<std::int32_t>},
                                             {"i2", widen<std::int16_t>},
                                             {"i1", widen<std::int8_t>},
                                             {"u8", widen<std::uint64_t>},
                                             {"u4", widen<std::uint32_t>},
                                             {"u2", widen<std::uint16_t>},
                                             {"u1", widen<std::uint8_t>},
                                             {"b1", widen<std::uint8_t>}}};

/// Takes the header's dictionary off `bytes`, leaving the data.
std::string_view take_npy_header(std::string_view& bytes, const std::string& name) {
  if (!bytes.starts_with(kNpyMagic)) {
    fail_npy(name, "is not an NPY file. Save one array with numpy.save, or name a CSV file .csv.");
  }
  constexpr std::size_t kLengthAt = 8;
  if (bytes.size() < kLengthAt + 4) fail_npy(name, "is cut short. Save it again.");
  const int version = static_cast<unsigned char>(bytes[kNpyMagic.size()]);
  if (version < 1 || version > 3) {
    fail_npy(name, fmt::format("is of NPY version {}; versions 1 to 3 are read.", version));
  }
  const std::size_t width = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, bytes.data() + kLengthAt, width);
  bytes.remove_prefix(kLengthAt + width);
  if (length > bytes.size()) fail_npy(name, "is cut short in its header. Save it again.");
  const std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return header;
}

/// The header from the start of `key`'s value on.
std::string_view npy_entry(std::string_view header, std::string_view key, const std::string& name) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) {
    fail_npy(name, fmt::format("is damaged: its header has no '{}'.", key));
  }
  return trimmed(header.substr(colon + 1));
}

std::vector<std::size_t> npy_shape(std::string_view entry, const std::string& name) {
  const std::size_t close = entry.find(')');
  if (!entry.starts_with('(') || close == std::string_view::npos) {
    fail_npy(name, "is damaged: its shape is not a tuple.");
  }
  std::vector<std::size_t> shape;
  for (entry = trimmed(entry.substr(1, close - 1)); !entry.empty();) {
    const std::size_t comma = std::min(entry.find(','), entry.size());
    std::string_view digits = trimmed(entry.substr(0, comma));
    if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2 wrote long integers so.
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), shape.emplace_back());
    if (error != std::errc{} || end != digits.end()) {
      fail_npy(name, fmt::format("is damaged: its shape has the size '{}'.", excerpt(digits)));
    }
    if (shape.size() > kMostAxes) {
      fail_npy(name, fmt::format("has too many axes: the limit is {}.", kMostAxes));
    }
    entry = trimmed(entry.substr(std::min(comma + 1, entry.size())));
  }
  return shape;
}

std::vector<double> from_fortran_order(const Array& array) {
  const std::vector<std::size_t>& shape = array.shape;
  std::vector<std::size_t> strides(shape.size(), 1);
  for (std::size_t k = shape.size() - 1; k > 0; --k) strides[k - 1] = strides[k] * shape[k];
  std::vector<double> values(array.values.size());
  std::vector<std::size_t> index(shape.size());
  std::size_t at = 0;
  for (const double value : array.values) {
    values[at] = value;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      at += strides[k];
      if (++index[k] < shape[k]) break;
      at -= strides[k] * shape[k];
      index[k] = 0;
    }
  }
  return values;
}

}  // namespace

std::optional<std::size_t> element_count(std::span<const std::size_t> shape, std::size_t most) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  std::size_t count = 1;
  for (const std::size_t size : shape) {
    if (size > most / count) return std::nullopt;
    count *= size;
  }
  return count <= most ? std::optional(count) : std::nullopt;
}

Array parse_npy(std::string_view bytes, const std::string& name) {
  const std::string_view header = take_npy_header(bytes, name);
  // A quote, the byte order, two characters of type and a quote.
  const std::string_view descr = npy_entry(header, "descr", name);
  const auto* const type = std::find_if(kNpyTypes.begin(), kNpyTypes.end(), [&](const NpyType& t) {
    return descr.size() > 4 && descr[4] == descr[0] && descr.substr(2, 2) == t.code &&
           std::string_view("<>|=").find(descr[1]) != std::string_view::npos;
  });
  if (type == kNpyTypes.end()) {
    fail_npy(name, fmt::format("holds the type {}, not plain real numbers. Save "
                               "array.astype(float).",
                               excerpt(descr.substr(0, descr.find(',')))));
  }
  const std::string_view order = npy_entry(header, "fortran_order", name);
  if (!order.starts_with("True") && !order.starts_with("False")) {
    fail_npy(name, "is damaged: its fortran_order is neither True nor False.");
  }
  Array array{npy_shape(npy_entry(header, "shape", name), name), {}};
  const auto width = static_cast<std::size_t>(type->code[1] - '0');
  const std::optional<std::size_t> count = element_count(array.shape, bytes.size() / width);
  if (!count || *count * width != bytes.size()) {
    fail_npy(name, fmt::format("claims the shape {}, but holds {} values. Save it again, as one "
                               "array.",
                               shape_text(array.shape), bytes.size() / width));
  }
  array.values.resize(*count);
  type->read(bytes.data(), descr[1] == '>', array.values);
  if (order.starts_with("True") && array.shape.size() > 1) array.values = from_fortran_order(array);
  return array;
}

void write_npy(const std::filesystem::path& path, std::span<const std::size_t> shape,
               std::span<const double> values) {
  std::string header = fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}{}), }}",
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The format asks for the data to start at a multiple of 64 bytes.
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPreamble = 10;
  header.append(kAlignment - 1 - (kPreamble + header.size()) % kAlignment, ' ');
  header += '\n';
  const std::array<char, 4> version_and_length{1, 0, static_cast<char>(header.size() & 255),
                                               static_cast<char>(header.size() >> 8)};
  const std::array<std::string_view, 4> pieces{
      kNpyMagic, {version_and_length.data(), version_and_length.size()}, header, bytes_of(values)};
  write_pieces(path, pieces);
}

}  // namespace saddlefield::io

#include "io/checkpoint.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "io/arrays.hpp"
#include "io/durable_file.hpp"
#include "io/npy.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield::io {
namespace {

constexpr std::string_view kCheckpointMagic = "SADDLECK";
constexpr std::uint64_t kCheckpointVersion = 1;
constexpr std::size_t kWord = sizeof(std::uint64_t);
/// In the header, an array is a table with this key alone, whose value is the shape. No key of a
/// document is empty.
constexpr const char* kArrayKey = "";

std::string word_bytes(std::uint64_t word) {
  return {reinterpret_cast<const char*>(&word), sizeof word};
}

std::uint64_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data() + offset, kWord);
  return word;
}

/// Rebuilds a table or list from its changed children.
template <class Change>
Value map_children(const Value& value, const Change& change) {
  if (value.members().empty() && value.items().empty()) return value;
  Value result;
  for (const auto& [name, member] : value.members()) result.add(name, change(member));
  for (const Value& item : value.items()) result.push_back(change(item));
  return result;
}

Value take_out_arrays(const Value& value, std::vector<std::string_view>& data) {
  if (value.kind() != Value::Kind::kArray) {
    return map_children(value, [&](const Value& child) { return take_out_arrays(child, data); });
  }
  data.push_back(bytes_of(value.array().values));
  const std::vector<std::size_t>& shape = value.array().shape;
  return Value::table({{kArrayKey, Value::list({shape.begin(), shape.end()})}});
}

[[noreturn]] void fail_checkpoint(const std::string& name, std::string_view fault) {
  throw InputError(fmt::format(
      "{} is damaged: {}.\nRestore it from a copy, or remove it to resume from the first step.",
      name, fault));
}

Value put_back_arrays(const Value& value, std::string_view& data, const std::string& name) {
  if (value[kArrayKey].kind() != Value::Kind::kList) {
    return map_children(value,
                        [&](const Value& child) { return put_back_arrays(child, data, name); });
  }
  Array array;
  for (const Value& size : value[kArrayKey].items()) {
    array.shape.push_back(static_cast<std::size_t>(size.integer()));
  }
  const std::optional<std::size_t> count = element_count(array.shape, data.size() / sizeof(double));
  if (!count) fail_checkpoint(name, "an array claims more values than the file holds");
  array.values.resize(*count);
  std::copy_n(data.data(), *count * sizeof(double), reinterpret_cast<char*>(array.values.data()));
  data.remove_prefix(*count * sizeof(double));
  return Value(std::move(array));
}

}  // namespace

void write_checkpoint(const std::filesystem::path& path, const Value& contents) {
  std::vector<std::string_view> pieces(2);
  const std::string header = to_json(take_out_arrays(contents, pieces), -1);
  const std::string preamble =
      std::string(kCheckpointMagic) + word_bytes(kCheckpointVersion) + word_bytes(header.size());
  pieces[0] = preamble;
  pieces[1] = header;
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  XXH3_64bits_reset(hash.get());
  for (const std::string_view piece : pieces) {
    XXH3_64bits_update(hash.get(), piece.data(), piece.size());
  }
  const std::string checksum = word_bytes(XXH3_64bits_digest(hash.get()));
  pieces.push_back(checksum);
  write_pieces(path, pieces);
  sync_folder(path.parent_path());
}

Value parse_checkpoint(std::string_view bytes, const std::string& name) {
  if (bytes.size() < 4 * kWord) fail_checkpoint(name, "it is empty or cut short");
  if (!bytes.starts_with(kCheckpointMagic)) fail_checkpoint(name, "it does not start as one");
  const std::uint64_t checksum = word_at(bytes, bytes.size() - kWord);
  bytes.remove_suffix(kWord);
  if (XXH3_64bits(bytes.data(), bytes.size()) != checksum) {
    fail_checkpoint(name, "its checksum is wrong, so it was cut short or changed");
  }
  if (const std::uint64_t version = word_at(bytes, kWord); version != kCheckpointVersion) {
    throw InputError(
        fmt::format("{} is of version {}, and this saddlefield reads version {}. Use a "
                    "later one.",
                    name, version, kCheckpointVersion));
  }
  const std::uint64_t header_size = word_at(bytes, 2 * kWord);
  bytes.remove_prefix(3 * kWord);
  if (header_size > bytes.size()) fail_checkpoint(name, "its header is longer than the file");
  const Value header = parse_json(bytes.substr(0, header_size), {name, {}});
  bytes.remove_prefix(header_size);
  Value contents = put_back_arrays(header, bytes, name);
  if (!bytes.empty()) fail_checkpoint(name, "it holds more values than its arrays claim");
  return contents;
}

Value read_checkpoint(const std::filesystem::path& path) {
  return parse_checkpoint(read_input(path, UINT64_MAX), path.string());
}

}  // namespace saddlefield::io

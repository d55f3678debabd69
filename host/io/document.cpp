#include "saddlefield/document.hpp"

#include <fmt/format.h>

#include "io/arrays.hpp"
#include "io/experiment_file.hpp"
#include "io/key_path.hpp"
#include "io/limits.hpp"
#include "io/npy.hpp"
#include "io/text.hpp"
#include "saddlefield/error.hpp"

namespace saddlefield {

Document::Document() : Document(io::Value::table()) {}

Document::Document(io::Value root) : root_(std::make_shared<const io::Value>(std::move(root))) {}

Document Document::from_file(const std::filesystem::path& path) {
  const std::string bytes = io::read_input(path, io::kMostDocumentBytes);
  const io::Origin origin{path.string(), path.parent_path()};
  if (path.extension() != ".json") return Document(io::parse_toml(bytes, origin));
  io::Value root = io::parse_json(io::file_text(bytes, origin.place), origin);
  // A run.json stands for the experiment that it records.
  return Document(root["format"].is_null() ? root : root["experiment"]);
}

Document Document::from_toml(std::string_view text, const std::filesystem::path& folder) {
  return Document(io::parse_toml(text, {"", folder}));
}

Document Document::from_json(std::string_view text, const std::filesystem::path& folder) {
  return Document(io::parse_json(text, {"", folder}));
}

void Document::set(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("--set {} has no value. Write key=value, as in dynamics.eta=2.",
                                 io::excerpt(assignment)));
  }
  io::Value root = *root_;
  io::assign(root, io::split_key(assignment.substr(0, equals)),
             io::parse_toml_value(io::trimmed(assignment.substr(equals + 1)), {"--set", {}}));
  *this = Document(std::move(root));
}

void Document::set_array(std::string_view key, Array array) {
  if (io::element_count(array.shape, array.values.size()) != array.values.size()) {
    throw InputError(fmt::format("{} has the shape {} but {} values.", key,
                                 io::shape_text(array.shape), array.values.size()));
  }
  io::Value root = *root_;
  io::assign(root, io::split_key(key), io::Value(std::move(array)));
  *this = Document(std::move(root));
}

Experiment Document::experiment() const { return io::read_experiment(*root_); }

}  // namespace saddlefield

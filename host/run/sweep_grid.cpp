#include "run/sweep_grid.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/attachments.hpp"
#include "io/field.hpp"
#include "io/limits.hpp"

namespace saddlefield::run {
namespace {

using Kind = io::Value::Kind;

bool is_range(const io::Value& value) { return !value["from"].is_null() || !value["to"].is_null(); }

/// A key may be quoted whole, "dynamics.eta", or spelled through nested tables.
void collect_axes(const io::Field& field, const io::KeyPath& path, std::vector<SweepAxis>& axes) {
  const io::Value& value = field.value();
  if (value.kind() == Kind::kTable && !is_range(value)) {
    for (const std::string& name : field.names()) {
      io::KeyPath longer = path;
      for (std::string& part : io::split_key(name)) longer.push_back(std::move(part));
      collect_axes(field[name], longer, axes);
    }
    return;
  }
  SweepAxis axis{fmt::format("{}", fmt::join(path, ".")), path};
  if (value.kind() == Kind::kList) {
    axis.labels = value.items();
  } else if (value.kind() == Kind::kTable || value.kind() == Kind::kArray) {
    const auto origin = std::make_shared<const io::Origin>(value.origin());
    for (const double number : field.numbers()) axis.labels.emplace_back(number).set_origin(origin);
  }
  if (axis.labels.empty()) {
    field.fail("must be a list of values, or a range such as { from = 1, to = 10, count = 20 }.");
  }
  if (std::any_of(axes.begin(), axes.end(), [&](const SweepAxis& a) { return a.path == path; })) {
    field.fail("is swept twice. Keep one list.");
  }
  axes.push_back(std::move(axis));
}

std::size_t find_axis(const io::Field& field, const std::vector<SweepAxis>& axes) {
  std::vector<std::string> keys;
  keys.reserve(axes.size());
  for (const SweepAxis& axis : axes) keys.push_back(axis.key);
  return field.choice(keys);
}

}  // namespace

SweepGrid::SweepGrid(const io::Value& document) : document_(document) {
  const io::Field top(document);
  for (const std::string& name : top.names()) {
    if (name != "sweep") document_.at(name) = io::embed_files(top[name]);
  }
  read_table();
  for (SweepAxis& axis : axes_) {
    for (const io::Value& label : axis.labels) {
      io::Value alone;
      io::assign(alone, axis.path, label);
      axis.values.push_back(io::find_value(io::embed_files(io::Field(alone)), axis.path));
    }
  }
}

SweepGrid::SweepGrid(const io::Value& document, const io::Value& saved_values)
    : document_(document) {
  read_table();
  for (SweepAxis& axis : axes_) {
    axis.values = saved_values[axis.key].items();
    if (axis.values.size() != axis.labels.size()) axis.values = axis.labels;
  }
}

void SweepGrid::read_table() {
  const io::Field table = io::Field(document_)["sweep"];
  const std::vector<std::string> settings{"mode", "warm_start", "bisect", "tolerance", "keep"};
  for (const std::string& name : table.names()) {
    if (std::count(settings.begin(), settings.end(), name) > 0) continue;
    const io::Value& value = table.value()[name];
    if (name.find('.') == std::string::npos && value.kind() != Kind::kList &&
        value.kind() != Kind::kTable) {
      const io::Value alone = io::Value::table({{name, value}});
      table.with(alone).allow_only(settings);
    }
    collect_axes(table[name], io::split_key(name), axes_);
  }
  if (axes_.empty()) table.fail(R"(has no keys. Add [sweep] with "dynamics.eta" = [0.1, 1, 10].)");
  for (const SweepAxis& axis : axes_) {
    size_ *= axis.labels.size();
    if (size_ > io::kMostSweepPoints) {
      table.fail(fmt::format("has too many points: the limit is {}.", io::kMostSweepPoints));
    }
  }
  if (table["mode"].present() && table["mode"].choice({"particles", "flow"}) == 1) command = "flow";
  keep = table["keep"].present() && table["keep"].flag();
  if (table["tolerance"].present()) tolerance = table["tolerance"].positive();
  warm = table["warm_start"].present();
  bisect = table["bisect"].present();
  if (!warm && !bisect) return;

  const io::Field chosen = table[warm ? "warm_start" : "bisect"];
  along = find_axis(chosen, axes_);
  const SweepAxis& axis = axes_[*along];
  if (bisect && find_axis(table["bisect"], axes_) != along) {
    table["bisect"].fail("must name the same key as warm_start.");
  }
  if (warm && (axis.path[0] == "x" || axis.path[0] == "y")) {
    chosen.fail("cannot be a key of a player: each run starts from the particles of the last.");
  }
  if (bisect && !std::all_of(axis.labels.begin(), axis.labels.end(),
                             [](const io::Value& label) { return label.is_number(); })) {
    table["bisect"].fail("must name a key whose values are plain numbers.");
  }
}

io::Value SweepGrid::save() const {
  io::Value values;
  for (const SweepAxis& axis : axes_) values.add(axis.key, io::Value::list(axis.values));
  return io::Value::table({{"command", "sweep"}, {"experiment", document_}, {"state", values}});
}

SweepPoint SweepGrid::point(std::size_t index) const {
  SweepPoint point{fmt::format("{:04}", index)};
  std::size_t stride = size_;
  for (const SweepAxis& axis : axes_) {
    stride /= axis.values.size();
    point.labels.push_back(axis.labels[index / stride % axis.values.size()]);
    point.values.push_back(axis.values[index / stride % axis.values.size()]);
  }
  return point;
}

SweepPoint SweepGrid::point(std::size_t line, std::size_t position) const {
  std::size_t stride = 1;
  for (std::size_t k = along.value_or(axes_.size()) + 1; k < axes_.size(); ++k) {
    stride *= axes_[k].values.size();
  }
  return point((line / stride * line_length() + position) * stride + line % stride);
}

io::Value SweepGrid::document_at(const SweepPoint& point) const {
  io::Value root;
  for (const auto& [name, value] : document_.members()) {
    if (name != "sweep") root.add(name, value);
  }
  root.set_origin(std::make_shared<const io::Origin>(document_.origin()));
  for (std::size_t k = 0; k < axes_.size(); ++k) io::assign(root, axes_[k].path, point.values[k]);
  return root;
}

}  // namespace saddlefield::run

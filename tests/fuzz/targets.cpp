#include "fuzz/targets.hpp"

#include <xxhash.h>

#include <stdexcept>

#include "formula/game.hpp"
#include "io/checkpoint.hpp"
#include "io/csv.hpp"
#include "io/npy.hpp"
#include "saddlefield/error.hpp"
#include "support/games.hpp"

namespace saddlefield::fuzz {
namespace {

using namespace std::string_literals;

void check_shape(const Array& array) {
  if (io::element_count(array.shape, SIZE_MAX) != array.values.size()) {
    throw std::logic_error("the shape does not fit the values");
  }
}

/// The first line is the payoff, and the rest the body of a function V(u).
void read_formula(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\n'), bytes.size());
  Experiment experiment = games::experiment(std::string(bytes.substr(0, end)), games::space(2));
  experiment.define["V(u)"] = end < bytes.size() ? std::string(bytes.substr(end + 1)) : "u";
  experiment.params = {
      {"a", games::number(2)}, {"c", {{3}, {1, 2, 3}}}, {"P", {{2, 2}, {1, 2, 3, 4}}}};
  const formula::Game game(experiment);
  const std::vector<double> point{0.3, -0.7};
  std::ignore = game.values(point, point);
  std::ignore = game.gradients(Side::kX, point, point);
  std::ignore = game.quadratic();
}

void read_npy(std::string_view bytes) { check_shape(io::parse_npy(bytes, "a.npy")); }
void read_csv(std::string_view bytes) { check_shape(io::parse_csv(bytes, "a.csv")); }

/// The right checksum is added, or no change would get past it.
void read_checkpoint(std::string_view bytes) {
  const std::uint64_t checksum = XXH3_64bits(bytes.data(), bytes.size());
  std::string file(bytes);
  file.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  io::parse_checkpoint(file, "checkpoint.bin");
}

std::string npy_seed(const std::string& header, std::size_t data_bytes) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header +
         std::string(data_bytes, '\1');
}

std::string checkpoint_seed(const std::string& header, std::size_t data_bytes) {
  return "SADDLECK\1\0\0\0\0\0\0\0"s + static_cast<char>(header.size()) + std::string(7, '\0') +
         header + std::string(data_bytes, '\1');
}

}  // namespace

std::span<const Target> targets() {
  static const std::vector<Target> kTargets{
      {"formula",
       read_formula,
       {"x @ P @ y + a*sqnorm(x - y)/2 - V(y[1])\nu^4 - u**2",
        "sum(c[k]*cos(k*(x[0] - y[0])) for k in range(1, 3)) + max(norm(x), 1e-3)",
        "mean(softplus(x*y)) \u2212 tanh(dot(x, y))*P[0, 1]*pi"}},
      {"npy",
       read_npy,
       {npy_seed("{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }\n", 16),
        npy_seed("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3, 1), }\n", 12)}},
      {"csv",
       read_csv,
       {"x,y\n1.5,-2\n3e4,\"4\"\n", "\xEF\xBB\xBFtitle\r\n0,5;\u22121\r\n;\r\n2;3,25\r\n",
        "# note\n 1\t2\n3 4D0\n", ",0,1\n0,0.5,1.5\n"}},
      {"checkpoint",
       read_checkpoint,
       {checkpoint_seed(R"({"step":3,"state":{"x":{"":[2,1]},"t":[{"":[]},"a",1.5,null]}})", 24)}},
  };
  return kTargets;
}

}  // namespace saddlefield::fuzz

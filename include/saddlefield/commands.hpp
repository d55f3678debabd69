#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "saddlefield/data.hpp"
#include "saddlefield/document.hpp"

/// The program's commands as functions. They print nothing, and fail by the classes of error.hpp.
namespace saddlefield::commands {

struct Progress {
  std::string_view unit;  ///< What is counted: "steps" or "points".
  double done = 0;
  double total = 0;
};

/// The callbacks may be empty. They run on the calling thread, some twenty times a second at most.
struct Options {
  /// The folder for results. Empty: nothing is written, and the result is in memory alone.
  std::filesystem::path output;
  /// Overwrites a folder that holds results.
  bool force = false;
  /// False leaves a run's `Result::arrays` empty, to save their memory.
  bool arrays = true;
  /// Shares a run or a sweep among the ranks of an initialised MPI_COMM_WORLD. Every rank makes the
  /// same call; rank 0 alone gets a result. If one rank throws, the caller must end the others.
  bool across_ranks = false;
  std::function<void(const Progress&)> progress;
  /// Receives remarks, such as why a column is absent.
  std::function<void(std::string_view)> message;
  /// Once it returns true, the command saves its work and throws Interrupted.
  std::function<bool()> cancelled;
};

struct NamedArray {
  std::string name;
  Array array;
};

struct Result {
  std::string json;  ///< One JSON object.
  std::string text;  ///< The same for a reader; it ends in a newline.
  /// Named as the folder's files are, less the extension: "x", "equilibrium/x_density". The
  /// columns of a table follow in their order: "diagnostics/step", "diagnostics/time".
  std::vector<NamedArray> arrays;
};

/// Simulates the particles. The JSON is that of run.json.
Result run(const Document& document, const Options& options = {});
/// Continues the run, flow, coupling or sweep in `folder`. Each override is "key=value".
Result resume(const std::filesystem::path& folder, const std::vector<std::string>& overrides = {},
              const Options& options = {});
/// Explains the method, cost and memory without running.
Result plan(const Document& document, const Options& options = {});
/// Solves the regularised equilibrium and its linear stability.
Result equilibrium(const Document& document, const Options& options = {});
/// Solves the equation of infinitely many particles.
Result flow(const Document& document, const Options& options = {});
/// Runs two coupled copies of the particles.
Result couple(const Document& document, const Options& options = {});
/// Runs the product of the lists in the document's `sweep` table.
Result sweep(const Document& document, const Options& options = {});
/// Analyses the quadratic game of the top-level Q, P, R and eta.
Result quadratic(const Document& document, const Options& options = {});
/// Certifies contraction from the top-level constants.
Result certify(const Document& document, const Options& options = {});
/// Redraws report.html in `folder`.
Result report(const std::filesystem::path& folder, const Options& options = {});
/// Lists the keys of the experiment file, with their defaults.
Result keys();
/// Says which devices, compilers and cache this machine has.
Result info();

/// An NPY or CSV file, or the array that it would hold.
using ArraySource = std::variant<std::filesystem::path, Array>;

struct DistanceRequest {
  ArraySource a, b;  ///< Shape (n, dim) or (n).
  std::optional<ArraySource> weights_a, weights_b;
  std::string domain = "euclidean";
  std::string period = "2*pi";  ///< On a torus: a number or a constant formula.
};

/// Compares two clouds.
Result distance(const DistanceRequest& request, const Options& options = {});

}  // namespace saddlefield::commands

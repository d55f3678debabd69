#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saddlefield/commands.hpp"

namespace saddlefield::cli {

struct Command;

/// The command line.
struct Arguments {
  /// Null if the line asked for `help` alone.
  const Command* command = nullptr;
  std::string help;
  std::string input;  ///< The file or the folder.
  std::string output;
  std::vector<std::string> overrides;
  bool json = false;
  bool force = false;
  bool quiet = false;
  /// For `distance`; the first cloud is `input`.
  std::string second, weights_a, weights_b, domain = "euclidean", period = "2*pi";
};

struct Command {
  enum class Input : std::uint8_t { kNone, kFile, kFolder, kClouds };
  enum class Output : std::uint8_t { kNone, kOptional, kRequired };

  const char* name;
  const char* summary;
  Input input;
  Output output;
  /// Whether a signal makes it save its work, rather than end at once.
  bool resumable;
  commands::Result (*perform)(const Arguments&, const commands::Options&);
};

std::span<const Command> command_table();

/// Throws InputError.
Arguments parse_arguments(int argc, char** argv);

}  // namespace saddlefield::cli

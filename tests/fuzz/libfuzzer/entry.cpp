// libFuzzer's entry points. SADDLEFIELD_FUZZ_TARGET names the target, and its seeds are written to
// the corpus folder, which is the first argument.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fuzz/targets.hpp"
#include "saddlefield/error.hpp"

namespace {

const saddlefield::fuzz::Target& chosen_target() {
  const char* const name = std::getenv("SADDLEFIELD_FUZZ_TARGET");
  for (const saddlefield::fuzz::Target& target : saddlefield::fuzz::targets()) {
    if (name != nullptr && target.name == name) return target;
  }
  throw saddlefield::Error("SADDLEFIELD_FUZZ_TARGET must be formula, npy, csv or checkpoint.");
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  if (*argc < 2 || !std::filesystem::is_directory((*argv)[1])) return 0;
  int index = 0;
  for (const std::string& seed : chosen_target().seeds) {
    std::ofstream(std::filesystem::path((*argv)[1]) / ("seed" + std::to_string(index++))) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const saddlefield::fuzz::Target& target = chosen_target();
  try {
    target.read({reinterpret_cast<const char*>(data), size});
  } catch (const saddlefield::InputError&) {
    return 0;
  }
  return 0;
}

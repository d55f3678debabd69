#include "io/value.hpp"
#include "saddlefield/commands.hpp"
#include "saddlefield/report.hpp"

namespace saddlefield::commands {

Result report(const std::filesystem::path& folder, const Options& /*options*/) {
  // Every file is replaced atomically, so a run that is still going can be drawn without its lock.
  const std::string page = write_report(folder).string();
  return {io::to_json(io::Value::table({{"command", "report"}, {"report", page}})),
          "Wrote " + page + "\n"};
}

}  // namespace saddlefield::commands

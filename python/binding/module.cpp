// saddlefield._core: the public C++ API, as the Python package calls it. _core.pyi has the types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include "arrays.hpp"
#include "caller.hpp"
#include "saddlefield/commands.hpp"
#include "saddlefield/error.hpp"
#include "shared_simulation.hpp"

namespace saddlefield::python {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;
using CloudSource = std::variant<NumpyInput, Path>;
using NumpyState = std::map<std::string, NumpyInput>;

/// Messages quote files and their names, which need not be UTF-8.
nb::object to_text(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* type, const Error& error) {
    const nb::object classes = nb::module_::import_("saddlefield.errors");
    PyErr_SetObject(nb::getattr(classes, type).ptr(), to_text(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const NumericalError& error) {
    raise("NumericalError", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

nb::tuple to_python(commands::Result result) {
  const nb::dict arrays;
  for (auto& [name, array] : result.arrays) arrays[to_text(name)] = to_numpy(std::move(array));
  return nb::make_tuple(result.json, to_text(result.text), arrays);
}

commands::ArraySource to_source(const CloudSource& source) {
  if (const Path* path = std::get_if<Path>(&source)) return *path;
  return from_numpy(std::get<NumpyInput>(source));
}

void bind_document(nb::module_& module) {
  nb::class_<Document>(module, "Document")
      .def_static("from_file", &Document::from_file)
      .def_static("from_json", [](std::string_view text) { return Document::from_json(text); })
      .def("set", &Document::set)
      .def("set_array", [](Document& document, std::string_view key, const NumpyInput& array) {
        document.set_array(key, from_numpy(array));
      });
}

void bind_commands(nb::module_& module) {
  using commands::Options;
  nb::class_<Caller>(module, "Caller").def(nb::init<Path, bool, nb::callable, nb::callable>());

  for (const auto& [name, function] : {std::pair{"run", &commands::run},
                                       {"plan", &commands::plan},
                                       {"equilibrium", &commands::equilibrium},
                                       {"flow", &commands::flow},
                                       {"couple", &commands::couple},
                                       {"sweep", &commands::sweep},
                                       {"quadratic", &commands::quadratic},
                                       {"certify", &commands::certify}}) {
    module.def(name, [command = function](Caller& caller, const Document& document) {
      return to_python(caller.call([&](const Options& how) { return command(document, how); }));
    });
  }
  module.def("resume", [](Caller& caller, const Path& folder, const std::vector<std::string>& set) {
    return to_python(
        caller.call([&](const Options& how) { return commands::resume(folder, set, how); }));
  });
  module.def("report", [](Caller& caller, const Path& folder) {
    return to_python(
        caller.call([&](const Options& how) { return commands::report(folder, how); }));
  });
  module.def("keys", [] { return to_python(commands::keys()); });
  module.def("info", [] { return to_python(commands::info()); });
  module.def("distance", [](Caller& caller, const std::map<std::string, CloudSource>& arrays,
                            const std::string& domain, const std::string& period) {
    commands::DistanceRequest request{.a = to_source(arrays.at("a")),
                                      .b = to_source(arrays.at("b")),
                                      .domain = domain,
                                      .period = period};
    if (arrays.contains("weights_a")) request.weights_a = to_source(arrays.at("weights_a"));
    if (arrays.contains("weights_b")) request.weights_b = to_source(arrays.at("weights_b"));
    return to_python(
        caller.call([&](const Options& how) { return commands::distance(request, how); }));
  });
}

void construct(SharedSimulation* place, const Document& document, const NumpyState& given) {
  SimulationState state;
  for (const auto& [name, array] : given) state[name] = from_numpy(array);
  const nb::gil_scoped_release unlocked;
  const Experiment experiment = document.experiment();
  new (place) SharedSimulation(
      state.empty() ? Simulation(experiment) : Simulation(experiment, state), experiment.observe);
}

/// A figure of the first replica.
template <auto kMethod>
auto number(SharedSimulation& shared) {
  return shared.with([](Simulation& simulation) { return (simulation.*kMethod)(0); });
}

nb::tuple cloud(SharedSimulation& shared, Side side, std::size_t replica) {
  Cloud cloud = shared.with([&](Simulation& held) { return held.cloud(side, replica); });
  const std::size_t weighted = cloud.weights.size();
  return nb::make_tuple(to_numpy({{cloud.size(), cloud.dim}, std::move(cloud.coordinates)}),
                        to_numpy({{weighted}, std::move(cloud.weights)}));
}

nb::dict observables(SharedSimulation& shared, std::size_t replica) {
  const auto means = shared.with([&](Simulation& held) { return held.observables(replica); });
  nb::dict named;
  for (std::size_t i = 0; i < means.size(); ++i)
    named[to_text(shared.observed()[i].name)] = means[i];
  return named;
}

nb::dict save(SharedSimulation& shared) {
  nb::dict arrays;
  for (auto& [name, array] : shared.with([](Simulation& held) { return held.save(); })) {
    arrays[to_text(name)] = to_numpy(std::move(array));
  }
  return arrays;
}

void bind_simulation(nb::module_& module) {
  nb::enum_<Side>(module, "Side").value("x", Side::kX).value("y", Side::kY);
  nb::class_<SharedSimulation>(module, "Simulation")
      .def("__init__", construct)
      .def("advance", &SharedSimulation::advance)
      .def("step", number<&Simulation::step>)
      .def("time", number<&Simulation::time>)
      .def("dt", number<&Simulation::dt>)
      .def("total_steps", number<&Simulation::total_steps>)
      .def("replicas",
           [](SharedSimulation& shared) {
             return shared.with([](Simulation& held) { return held.replicas(); });
           })
      .def("drift",
           [](SharedSimulation& shared, Side side, std::size_t replica) {
             return to_numpy(
                 shared.with([&](Simulation& held) { return held.drift(side, replica); }));
           })
      .def("cloud", cloud)
      .def("observables", observables)
      .def("save", save);
}

}  // namespace
}  // namespace saddlefield::python

NB_MODULE(_core, module) {
  using namespace saddlefield::python;
  nanobind::register_exception_translator(raise_in_python);
  bind_document(module);
  bind_commands(module);
  bind_simulation(module);
  module.attr("version") = SADDLEFIELD_VERSION;
  module.def("end_threads", [] { omp_pause_resource_all(omp_pause_soft); });
}

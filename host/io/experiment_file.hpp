#pragma once

#include <string>

#include "io/value.hpp"
#include "saddlefield/experiment.hpp"

namespace saddlefield::io {

/// Checks every key of a document, and reads its data files.
Experiment read_experiment(const Value& root);

/// The document that gives `experiment` with no default left unsaid, and arrays in place of files.
/// What `source` holds for other commands, such as its [couple] table, is carried over.
Value describe_experiment(const Experiment& experiment, const Value& source = {});

/// For each key its `default` and `meaning`, in Markdown. The keys of [y] are those of [x].
Value key_reference();

}  // namespace saddlefield::io

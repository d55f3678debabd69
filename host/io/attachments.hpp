#pragma once

#include <functional>
#include <string>

#include "io/field.hpp"

/// Moving arrays between a document and the files that it names.
namespace saddlefield::io {

/// The field's value, with every data file that it names read in.
Value embed_files(const Field& field);

/// `document` with each large array replaced by the name of a file: "data/input.params.P.npy".
/// `store` receives the array and that name, less its extension.
Value detach_arrays(const Value& document,
                    const std::function<void(const std::string&, const Array&)>& store);

}  // namespace saddlefield::io

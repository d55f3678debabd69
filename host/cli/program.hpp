#pragma once

namespace saddlefield::cli {

/// The saddlefield program. Returns its exit status: 0 done, 2 bad input, 3 numerical failure,
/// 130 interrupted after a checkpoint, 1 anything else.
int main(int argc, char** argv);

}  // namespace saddlefield::cli

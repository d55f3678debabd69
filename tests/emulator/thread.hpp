#pragma once

namespace saddlefield::emulator {

/// What a thread waits for.
enum class Meeting : unsigned char { kShuffle, kWarp, kBlock, kEnd };

/// The running thread, as the emulator shows it to a module.
struct Thread {
  struct Index {
    unsigned x;
    unsigned y;
  };
  Index in_block;
  Index block;
  /// Waits for the other threads. A shuffle gives the `value` of the lane `source`.
  unsigned long long (*meet)(Meeting meeting, unsigned long long value, int source);
};

}  // namespace saddlefield::emulator

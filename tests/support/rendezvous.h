#pragma once

#include <atomic>
#include <thread>

namespace gpuline::test {

/// Holds threads until all have come. On Windows, GCC 12's std::latch now and then misses its wake-up.
class Rendezvous {
 public:
  explicit Rendezvous(int threads) : missing_(threads) {}

  void arriveAndWait() {
    --missing_;
    while (missing_ > 0) std::this_thread::yield();
  }

 private:
  std::atomic<int> missing_;
};

}  // namespace gpuline::test

#ifndef WEFT_SIMULATOR_EXECUTE_LANES_H
#define WEFT_SIMULATOR_EXECUTE_LANES_H

#include "Value.h"

#include <vector>

namespace weft::simulator {

/// One register, for every thread of a workgroup. Nearly all are wholly
/// defined, and steps then look only at `bits`.
class Lanes {
public:
  explicit Lanes(uint32_t threads) : bits(threads) {}

  bool isDefined() const { return !mayBeUndefined; }
  /// For a step that is about to replace every lane that matters.
  void markDefined() { mayBeUndefined = false; }

  uint32_t getUndefined(uint32_t thread) const {
    return mayBeUndefined ? undefined[thread] : 0;
  }
  Value get(uint32_t thread) const {
    if (!getUndefined(thread))
      return {bits[thread]};
    return {bits[thread], undefined[thread], origins[thread]};
  }

  void set(uint32_t thread, const Value &value) {
    bits[thread] = value.bits;
    if (value.undefined && !mayBeUndefined) {
      undefined.assign(bits.size(), 0);
      origins.resize(bits.size());
      mayBeUndefined = true;
    }
    if (mayBeUndefined) {
      undefined[thread] = value.undefined;
      origins[thread] = value.origin;
    }
  }

  void copyFrom(const Lanes &other) {
    bits = other.bits;
    mayBeUndefined = other.mayBeUndefined;
    if (mayBeUndefined) {
      undefined = other.undefined;
      origins = other.origins;
    }
  }

  /// Returns to the quick path if the undefined lanes have been overwritten.
  void recheck() {
    uint32_t any = 0;
    if (mayBeUndefined)
      for (uint32_t mask : undefined)
        any |= mask;
    mayBeUndefined = any;
  }

  std::vector<uint32_t> bits;

private:
  bool mayBeUndefined = false;
  std::vector<uint32_t> undefined;
  std::vector<Origin> origins;
};

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_EXECUTE_LANES_H

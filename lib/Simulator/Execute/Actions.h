// What steps do. Each takes the indices of its address, if it has one, as its
// first operands.

#ifndef WEFT_SIMULATOR_EXECUTE_ACTIONS_H
#define WEFT_SIMULATOR_EXECUTE_ACTIONS_H

#include "Handover.h"
#include "Kernel.h"

namespace weft::simulator {

struct Operation;

/// In bytes for an array, and in registers for a variable.
struct Address {
  struct Term {
    uint64_t stride;
    /// Zero for an array whose size is that of its buffer.
    uint32_t count;
  };

  uint64_t offset = 0;
  std::vector<Term> terms;
};

struct Place {
  uint32_t array;
  Address address;
  uint32_t scalarBytes;
};

struct Barrier {
  /// Otherwise, for each subgroup apart.
  bool waitsForWorkgroup, ordersWorkgroup;
  bool ordersShared, ordersBuffers;
  Semantics semantics;
};

/// A shape and a layout. A lane holds `elements[i * subgroupSize + lane]` in
/// its i-th register, and several lanes may hold the same element.
struct Fragment {
  struct Element {
    uint32_t row, column;
  };

  uint32_t rows, columns;
  std::vector<Element> elements;
};

struct FragmentPlace {
  Place place;
  Fragment fragment;
  /// What the operand for the stride counts in.
  uint64_t strideUnit;
  bool isColumnMajor;
};

/// `a * b + c`, in f32 or in words.
struct Multiplication {
  Fragment a, b, c;
  bool isFloat;
};

// Definedness.cpp
Action compute(const Operation &operation);

// Variables.cpp
void copy(Workgroup &workgroup, const Step &step);
/// A copy for the active threads alone.
void assign(Workgroup &workgroup, const Step &step);
/// The variable is the remaining operands, or the results.
Action extractAt(Address address);
Action insertAt(Address address);

// Accesses.cpp
Action loadFrom(Place place);
Action storeTo(Place place);
Action loadAtomically(Place place, Semantics semantics);
Action updateAtomically(Place place, const Operation &update,
                        Semantics semantics);

// Collectives.cpp
Action waitAt(Barrier barrier);
/// A barrier of memory alone, which each thread passes by itself.
Action fence(Semantics semantics);
/// The last operand is the lane to read, or what to flip in the own lane.
Action shuffle(bool isXor);
/// Combines the truth values of each subgroup.
Action vote(const Operation &combine);

// Fragments.cpp. The stride follows the indices.
Action loadFragment(FragmentPlace place);
Action storeFragment(FragmentPlace place);
Action multiply(Multiplication product);

} // namespace weft::simulator

#endif // WEFT_SIMULATOR_EXECUTE_ACTIONS_H

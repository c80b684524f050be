// The matrix units.

#include "Execute/Arithmetic.h"
#include "Execute/Workgroup.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace weft::simulator {

/// Calls `visit(lanes, thread, element)` for all that one subgroup holds of a
/// fragment.
template <typename Visit>
static void forEachElement(Workgroup &workgroup, const Fragment &fragment,
                           std::span<const Register> registers, uint32_t first,
                           Visit visit) {
  uint32_t size = workgroup.getSubgroupSize();
  const Fragment::Element *element = fragment.elements.data();
  for (Register each : registers) {
    Lanes &lanes = workgroup[each];
    for (uint32_t lane = 0; lane < size; ++lane)
      visit(lanes, first + lane, *element++);
  }
}

/// Checks each subgroup's access, and calls `visit(lanes, thread, byte)` for
/// its elements. Any lane may be the one that accesses an element.
template <typename Visit>
static void access(Workgroup &workgroup, const Step &step,
                   const FragmentPlace &where, AccessKind kind,
                   std::span<const Register> registers, Visit visit) {
  const char *operation =
      kind == AccessKind::Read ? "a fragment's load" : "a fragment's store";
  const auto &[place, fragment, strideUnit, isColumnMajor] = where;
  std::span<const uint32_t> subgroups = workgroup.getActiveSubgroups(operation);
  std::span<const uint64_t> starts =
      workgroup.locate(place.address, step, place.array);
  size_t indices = place.address.terms.size();
  const std::vector<uint32_t> &strides = workgroup[step.operands[indices]].bits;
  uint64_t size = place.scalarBytes,
           lines = isColumnMajor ? fragment.columns : fragment.rows,
           lineBytes = fragment.rows * fragment.columns / lines * size;

  for (uint32_t first : subgroups) {
    Accessor by = Accessor::subgroupOf(first);
    uint64_t start = starts[first], stride = strides[first] * strideUnit;
    for (uint32_t thread = first; thread < first + workgroup.getSubgroupSize();
         ++thread) {
      if (Value index = workgroup.findUndefined(step, indices + 1, thread);
          index.undefined)
        workgroup.reportUndefined(index, "an address", thread);
      if (starts[thread] != start || strides[thread] != strides[first])
        workgroup.report(fault::kDivergence,
                         concat("the lanes of ", workgroup.describe(by),
                                " give different addresses to ", operation));
    }
    // Vulkan asks for this much.
    uint64_t alignment =
        std::min(std::bit_floor(lineBytes), format::kVectorBytes);
    if (start % alignment || stride % alignment)
      workgroup.report(
          fault::kMisaligned,
          concat(operation, " at byte ", start, " of ",
                 workgroup.describeArray(place.array), " has lines ", stride,
                 " bytes apart, and both must be multiples of ", alignment));
    for (uint64_t line = 0; line < lines; ++line)
      workgroup.touch(place.array, start + line * stride, lineBytes, kind, by);
    uint64_t rowBytes = isColumnMajor ? size : stride,
             columnBytes = isColumnMajor ? stride : size;
    forEachElement(workgroup, fragment, registers, first,
                   [&](Lanes &lanes, uint32_t thread, Fragment::Element at) {
                     visit(lanes, thread,
                           start + at.row * rowBytes + at.column * columnBytes);
                   });
  }
}

Action loadFragment(FragmentPlace where) {
  return [where = std::move(where)](Workgroup &workgroup, const Step &step) {
    for (Register result : step.results)
      workgroup[result].markDefined();
    uint32_t array = where.place.array, size = where.place.scalarBytes;
    access(workgroup, step, where, AccessKind::Read, step.results,
           [&](Lanes &lanes, uint32_t thread, uint64_t byte) {
             lanes.set(thread, workgroup.load(array, byte, size,
                                              Accessor::subgroupOf(thread)));
           });
  };
}

Action storeFragment(FragmentPlace where) {
  return [where = std::move(where)](Workgroup &workgroup, const Step &step) {
    uint32_t array = where.place.array, size = where.place.scalarBytes;
    access(
        workgroup, step, where, AccessKind::Write,
        std::span(step.operands).subspan(where.place.address.terms.size() + 1),
        [&](Lanes &lanes, uint32_t thread, uint64_t byte) {
          workgroup.write(array, byte, size, lanes.get(thread));
        });
  };
}

namespace {

/// A subgroup's fragment in one piece.
template <typename T>
struct Matrix {
  Matrix(const Fragment &fragment, std::span<const Register> registers)
      : fragment(fragment), registers(registers),
        numbers(size_t{fragment.rows} * fragment.columns) {}

  size_t locate(Fragment::Element at) const {
    return at.row * fragment.columns + at.column;
  }

  void gather(Workgroup &workgroup, uint32_t first, bool withDefinedness) {
    values.resize(withDefinedness ? numbers.size() : 0);
    forEachElement(workgroup, fragment, registers, first,
                   [&](Lanes &lanes, uint32_t thread, Fragment::Element at) {
                     numbers[locate(at)] = std::bit_cast<T>(lanes.bits[thread]);
                     if (withDefinedness)
                       values[locate(at)] = lanes.get(thread);
                   });
  }

  const Fragment &fragment;
  std::span<const Register> registers;
  std::vector<T> numbers;
  std::vector<Value> values;
};

} // namespace

/// Follows definedness through the sums term by term, where there is need.
template <typename T>
static void trace(const Matrix<T> &a, const Matrix<T> &b, Matrix<T> &c) {
  constexpr bool isFloat = std::is_floating_point_v<T>;
  uint32_t m = c.fragment.rows, n = c.fragment.columns, k = a.fragment.columns;
  std::vector<bool> undefinedRows(m), undefinedColumns(n), nanRows(m),
      nanColumns(n);
  for (uint32_t term = 0; term < k; ++term) {
    for (uint32_t row = 0; row < m; ++row) {
      const Value &value = a.values[row * k + term];
      undefinedRows[row] = undefinedRows[row] || value.undefined;
      nanRows[row] = nanRows[row] || isDefinedNaN(value);
    }
    for (uint32_t column = 0; column < n; ++column) {
      const Value &value = b.values[term * n + column];
      undefinedColumns[column] = undefinedColumns[column] || value.undefined;
      nanColumns[column] = nanColumns[column] || isDefinedNaN(value);
    }
  }
  for (uint32_t row = 0; row < m; ++row)
    for (uint32_t column = 0; column < n; ++column) {
      Value &sum = c.values[row * n + column];
      if (isFloat &&
          (nanRows[row] || nanColumns[column] || isDefinedNaN(sum))) {
        sum.undefined = 0;
        continue;
      }
      bool isAtRisk = undefinedRows[row] || undefinedColumns[column];
      for (uint32_t term = 0; isAtRisk && !sum.undefined && term < k; ++term) {
        const Value &x = a.values[row * k + term],
                    &y = b.values[term * n + column];
        // A float that is undefined may be infinite, so zero does not cancel
        // it.
        if (isFloat || (!isDefinedZero(x) && !isDefinedZero(y)))
          sum = x.undefined ? x : y;
      }
      sum.undefined = sum.undefined ? kAllBits : 0;
    }
}

template <typename T>
static void multiplyAs(Workgroup &workgroup, const Step &step,
                       const Multiplication &product) {
  std::span<const uint32_t> subgroups =
      workgroup.getActiveSubgroups("a product of fragments");
  std::span<const Register> operands = step.operands;
  auto take = [&](const Fragment &fragment) {
    size_t count = fragment.elements.size() / workgroup.getSubgroupSize();
    return Matrix<T>(
        fragment,
        std::exchange(operands, operands.subspan(count)).first(count));
  };
  Matrix<T> a = take(product.a), b = take(product.b), c = take(product.c);
  bool isDefined = std::ranges::all_of(step.operands, [&](Register operand) {
    return workgroup[operand].isDefined();
  });
  for (Register result : step.results)
    workgroup[result].markDefined();

  size_t m = product.c.rows, n = product.c.columns, k = product.a.columns;
  for (uint32_t first : subgroups) {
    for (Matrix<T> *matrix : {&a, &b, &c})
      matrix->gather(workgroup, first, !isDefined);
    for (size_t term = 0; term < k; ++term)
      for (size_t row = 0; row < m; ++row) {
        T factor = a.numbers[row * k + term];
        const T *__restrict others = &b.numbers[term * n];
        T *__restrict sums = &c.numbers[row * n];
        for (size_t column = 0; column < n; ++column)
          sums[column] += factor * others[column];
      }
    if (!isDefined)
      trace(a, b, c);
    forEachElement(workgroup, product.c, step.results, first,
                   [&](Lanes &lanes, uint32_t thread, Fragment::Element at) {
                     Value value = isDefined ? Value() : c.values[c.locate(at)];
                     value.bits =
                         std::bit_cast<uint32_t>(c.numbers[c.locate(at)]);
                     lanes.set(thread, value);
                   });
  }
}

Action multiply(Multiplication product) {
  return
      [product = std::move(product)](Workgroup &workgroup, const Step &step) {
        (product.isFloat ? multiplyAs<float>
                         : multiplyAs<uint32_t>)(workgroup, step, product);
      };
}

} // namespace weft::simulator

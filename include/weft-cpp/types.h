// What operators are described with. Include weft-cpp/graph.h.

#ifndef WEFT_CPP_TYPES_H
#define WEFT_CPP_TYPES_H

#include "weft-cpp/extent.h"

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::graph {

enum class ElementType { F32, F16, Bool, U8, I8, U16, I16, U32, I32, I64 };

/// Where a compiled graph keeps a tensor.
enum class Memory {
  /// The graph has not been compiled with it.
  Unknown = WEFT_MEMORY_UNKNOWN,
  /// The caller's: an input or an output.
  User = WEFT_MEMORY_USER,
  /// Between kernels, in the arena.
  Auxiliary = WEFT_MEMORY_AUXILIARY,
  /// Nowhere: it is inside a kernel, or not needed.
  Virtual = WEFT_MEMORY_VIRTUAL,
  /// Among the weights, or folded into them.
  Constant = WEFT_MEMORY_CONSTANT
};

using Shape = std::vector<int64_t>;

struct Size2d {
  int64_t height = 0, width = 0;
};

struct Padding2d {
  int64_t top = 0, bottom = 0, left = 0, right = 0;
};

/// A number that stands for an element. An integer keeps all its bits.
class Literal {
public:
  template <typename Number,
            typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Literal(Number number) : real(static_cast<double>(number)) {
    if constexpr (std::is_integral_v<Number>)
      if (number <= 0 || static_cast<uint64_t>(number) <= INT64_MAX)
        exact = static_cast<int64_t>(number);
  }

  operator double() const { return real; }
  std::optional<int64_t> integer() const { return exact; }

private:
  double real;
  std::optional<int64_t> exact;
};

namespace detail {
inline constexpr const char *kTypeNames[] = {
    "f32", "f16", "i1", "ui8", "i8", "ui16", "i16", "ui32", "i32", "i64"};

inline const char *spell(ElementType type) {
  return kTypeNames[static_cast<int>(type)];
}
} // namespace detail

/// A value in a graph, valid as long as the graph. It is empty, and false, if
/// making it failed.
class Tensor {
public:
  Tensor() = default;
  explicit Tensor(weft_value *value) : value(value) {}

  explicit operator bool() const { return value; }
  weft_value *handle() const { return value; }

  Extent extent(size_t axis) const {
    return Extent::make(weft_value_extent, value, axis);
  }

  /// Has a negative number for each extent that varies.
  Shape shape() const {
    const int64_t *extents = weft_value_shape(value);
    return {extents, extents + weft_value_rank(value)};
  }

  ElementType elementType() const {
    std::string name = weft_value_element_type(value);
    for (int type = 0; type <= static_cast<int>(ElementType::I64); ++type)
      if (name == detail::kTypeNames[type])
        return static_cast<ElementType>(type);
    return ElementType::F32;
  }

  Memory memory() const {
    return static_cast<Memory>(weft_value_memory(value));
  }

private:
  weft_value *value = nullptr;
};

/// An operator with its operands and attributes, as the functions in `op` make
/// it. It is not yet part of a graph.
class Operator {
public:
  /// The members of this class are internal.
  Operator(const char *name, const std::vector<Tensor> &tensors) : name(name) {
    for (Tensor tensor : tensors)
      operands.push_back(tensor.handle());
  }

  void set(const char *key, int64_t value) {
    add(key, WEFT_ATTRIBUTE_INT).value.integer = value;
  }
  void set(const char *key, bool value) {
    add(key, WEFT_ATTRIBUTE_BOOL).value.integer = value;
  }
  void set(const char *key, double value) {
    add(key, WEFT_ATTRIBUTE_FLOAT).value.real = value;
  }
  void set(const char *key, Literal value) {
    if (std::optional<int64_t> exact = value.integer())
      set(key, *exact);
    else
      set(key, static_cast<double>(value));
  }
  void set(const char *key, ElementType type) {
    add(key, WEFT_ATTRIBUTE_ELEMENT_TYPE).value.text = detail::spell(type);
  }
  void set(const char *key, const std::vector<int64_t> &list) {
    add(key, WEFT_ATTRIBUTE_INTS).count = list.size();
    integers.insert(integers.end(), list.begin(), list.end());
  }
  void set(const char *key, const Extents &list) {
    add(key, WEFT_ATTRIBUTE_EXTENTS).count = list.size();
    for (const Extent &extent : list)
      handles.push_back(extents.emplace_back(extent).handle());
  }
  void set(const char *key, Size2d size) {
    set(key, Shape{size.height, size.width});
  }
  void set(const char *key, Padding2d pad) {
    set(key, Shape{pad.top, pad.bottom, pad.left, pad.right});
  }
  template <typename Enum>
  auto set(const char *key, Enum value) -> decltype(void(spell(value))) {
    add(key, WEFT_ATTRIBUTE_ENUM).value.text = spell(value);
  }
  template <typename T>
  void set(const char *key, const std::optional<T> &value) {
    if (value)
      set(key, *value);
  }

private:
  friend class Graph;

  weft_attribute &add(const char *key, int32_t kind) {
    return attributes.emplace_back(weft_attribute{key, kind, 0, {}});
  }

  /// They point into this object.
  std::vector<weft_attribute> listAttributes() const {
    std::vector<weft_attribute> list = attributes;
    const int64_t *next = integers.data();
    const weft_extent *const *handle = handles.data();
    for (weft_attribute &attribute : list)
      if (attribute.kind == WEFT_ATTRIBUTE_INTS)
        attribute.value.integers = std::exchange(next, next + attribute.count);
      else if (attribute.kind == WEFT_ATTRIBUTE_EXTENTS)
        attribute.value.extents =
            std::exchange(handle, handle + attribute.count);
    return list;
  }

  const char *name;
  std::vector<weft_value *> operands;
  std::vector<weft_attribute> attributes;
  std::vector<int64_t> integers;
  Extents extents;
  std::vector<const weft_extent *> handles;
};

} // namespace weft::graph

#endif // WEFT_CPP_TYPES_H

#include "Format/Expressions.h"

namespace weft::runtime {

using enum format::Operation;

static void checkTable(const ProgramFile &file) {
  checkAlignment(file->expressions());
  size_t dims = sizeOf(file->dims()) + sizeOf(file->counts());
  for (uint32_t id = 0; id < sizeOf(file->expressions()); ++id) {
    const format::Expression &entry = *file->expressions()->Get(id);
    if (entry.operation() > MAX)
      malformed("expression ", id, " has an unknown operation");
    if (entry.operation() == Dimension && uint64_t(entry.value()) >= dims)
      malformed("expression ", id, " is dimension ", entry.value(), " of ",
                dims);
    if (entry.operation() != Constant && entry.operation() != Dimension &&
        std::max(entry.lhs(), entry.rhs()) >= id)
      malformed("expression ", id, " uses one that does not precede it");
  }
}

static void checkDim(const ProgramFile &file, const format::Dim &dim) {
  if (dim.min() < 1 || dim.min() > dim.typical() || dim.typical() > dim.max() ||
      dim.max() > INT32_MAX || dim.multiple() < 1 || !dim.step())
    malformed("dimension '", dim.name()->str(), "' has an impossible range");
  if (dim.input() >= file->inputs()->size() ||
      dim.axis() >= sizeOf(file->inputs()->Get(dim.input())->axes()))
    malformed("dimension '", dim.name()->str(),
              "' comes from an axis that does not exist or does not vary");
}

static void checkCounts(const ProgramFile &file) {
  size_t counts = sizeOf(file->counts()), outputs = file->outputs()->size();
  if (counts > outputs)
    malformed("it has ", counts, " counts, but only ", outputs, " outputs");
  for (uint32_t i = 0; i < counts; ++i) {
    const format::Count &count = *file->counts()->Get(i);
    const format::Tensor &output = *file->outputs()->Get(outputs - counts + i);
    if (count.max() < 0 || output.type() != format::ElementType::I32 ||
        output.shape()->size())
      malformed("the count '", count.name()->str(), "' is no scalar i32");
  }
}

namespace {

struct References {
  void check(uint32_t id) const {
    if (id >= count)
      malformed("it uses expression ", id, " of ", count);
  }
  void check(const flatbuffers::Vector<uint32_t> *ids) const {
    for (uint32_t id : elementsOf(ids))
      check(id);
  }
  void check(const format::Groups &groups) const {
    check(std::max({groups.x(), groups.y(), groups.z()}));
  }
  void check(const format::Tensor &tensor) const;
  void checkAlternative(const format::Dispatch &dispatch,
                        const format::Alternative &other,
                        uint32_t number) const;
  void check(const format::Dispatch &dispatch, uint32_t number) const;

  const ProgramFile &file;
  uint32_t count = sizeOf(file->expressions());
};

} // namespace

void References::check(const format::Tensor &tensor) const {
  size_t rank = tensor.shape()->size();
  if ((tensor.axes() && tensor.axes()->size() != rank) ||
      (tensor.region_expressions() &&
       tensor.region_expressions()->size() != 2 * rank))
    malformed("the expressions of '", tensor.name()->str(),
              "' have the wrong rank");
  for (const format::Axis *axis : elementsOf(tensor.axes()))
    check(std::max(axis->expression(), axis->counted().value_or(0)));
  check(tensor.region_expressions());
}

void References::checkAlternative(const format::Dispatch &dispatch,
                                  const format::Alternative &other,
                                  uint32_t number) const {
  auto getInterface = [&](uint32_t index) {
    const format::Kernel &kernel = *file->kernels()->Get(index);
    return std::pair(kernel.binding_count(), kernel.parameter_words());
  };
  if (other.kernel() >= file->kernels()->size() || dispatch.indirect() ||
      getInterface(other.kernel()) != getInterface(dispatch.kernel()))
    malformed("dispatch ", number, " cannot run kernel ", other.kernel(),
              " in the place of its own");
  check(other.groups());
  check(other.condition());
}

void References::check(const format::Dispatch &dispatch,
                       uint32_t number) const {
  uint64_t words =
      sizeOf(dispatch.parameters()) + 2 * uint64_t{sizeOf(dispatch.divisors())};
  uint32_t taken = file->kernels()->Get(dispatch.kernel())->parameter_words();
  if (words != taken)
    malformed("dispatch ", number, " gives ", words,
              " words of parameters to a kernel that takes ", taken);
  check(dispatch.parameters());
  check(dispatch.divisors());
  for (const format::Alternative *other : elementsOf(dispatch.alternatives()))
    checkAlternative(dispatch, *other, number);
  if (!file->expressions())
    return;
  const format::Groups *groups = dispatch.group_expressions();
  if (!groups || sizeOf(dispatch.ranges()) != dispatch.bindings()->size())
    malformed("dispatch ", number, " lacks expressions");
  check(*groups);
  for (const format::Range *range : elementsOf(dispatch.ranges()))
    check(std::max(range->offset(), range->size()));
}

void checkExpressions(const ProgramFile &file) {
  checkTable(file);
  for (const format::Dim *dim : elementsOf(file->dims()))
    checkDim(file, *dim);
  checkCounts(file);
  References references{file};
  for (const auto *tensors : {file->inputs(), file->outputs()})
    for (const format::Tensor *tensor : *tensors)
      references.check(*tensor);
  for (const format::Tensor *state : elementsOf(file->states()))
    if (state->axes() || state->region_expressions())
      malformed("the state '", state->name()->str(), "' has no fixed shape");
  for (const format::Requirement *each : elementsOf(file->requirements()))
    references.check(std::max(each->lhs(), each->rhs()));
  for (uint32_t i = 0; i < file->dispatches()->size(); ++i)
    references.check(*file->dispatches()->Get(i), i);
  if (file->expressions())
    references.check(file->arena_expression());
}

/// False if it overflows.
static bool apply(format::Operation operation, int64_t lhs, int64_t rhs,
                  int64_t &result) {
  switch (operation) {
  case Add:
    return !__builtin_add_overflow(lhs, rhs, &result);
  case Multiply:
    return !__builtin_mul_overflow(lhs, rhs, &result);
  case FloorDiv:
    rhs = std::max<int64_t>(rhs, 1);
    result = lhs / rhs - (lhs % rhs < 0 ? 1 : 0);
    return true;
  default:
    result = operation == Min ? std::min(lhs, rhs) : std::max(lhs, rhs);
    return true;
  }
}

std::optional<std::vector<int64_t>>
evaluateExpressions(const ProgramFile &file, std::span<const int64_t> dims) {
  std::vector<int64_t> values(sizeOf(file->expressions()));
  for (uint32_t id = 0; id < values.size(); ++id) {
    const format::Expression &entry = *file->expressions()->Get(id);
    if (entry.operation() == Constant)
      values[id] = entry.value();
    else if (entry.operation() == Dimension)
      values[id] = entry.value() < std::ssize(dims) ? dims[entry.value()] : 0;
    else if (!apply(entry.operation(), values[entry.lhs()], values[entry.rhs()],
                    values[id]))
      return std::nullopt;
  }
  return values;
}

} // namespace weft::runtime

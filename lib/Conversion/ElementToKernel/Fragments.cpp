// The shader's instructions for the matrix units.

#include "Shader.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;

namespace weft {

/// A barrier orders only the accesses that are marked as shared between
/// threads.
static spirv::MemoryAccessAttr getFragmentAccess(const Array &array) {
  return array.kind == Array::Kind::Shared
             ? spirv::MemoryAccessAttr::get(
                   array.element.getContext(),
                   spirv::MemoryAccess::NonPrivatePointer)
             : nullptr;
}

Type Shader::getFragmentType(FragmentUse use, int64_t rows, int64_t columns,
                             Type operand) {
  using Use = spirv::CooperativeMatrixUseKHR;
  bool ofBytes = operand && operand.isInteger();
  if (ofBytes)
    features.insert(feature::kInt8);
  if (use == FragmentUse::Accumulator)
    return spirv::CooperativeMatrixType::get(
        ofBytes ? Type(builder.getI32Type()) : builder.getF32Type(), rows,
        columns, spirv::Scope::Subgroup, Use::MatrixAcc);
  return spirv::CooperativeMatrixType::get(
      ofBytes ? Type(builder.getI8Type()) : builder.getF16Type(), rows, columns,
      spirv::Scope::Subgroup,
      use == FragmentUse::Lhs ? Use::MatrixA : Use::MatrixB);
}

Value Shader::zeroFragment(Type type) {
  return emit<spirv::CompositeConstructOp>(
      type, constant(builder.getZeroAttr(
                cast<spirv::CooperativeMatrixType>(type).getElementType())));
}

Value Shader::loadFragment(Type type, const Array &array, Value index,
                           int64_t stride, bool columnMajor) {
  using Layout = spirv::CooperativeMatrixLayoutKHR;
  auto load = spirv::KHRCooperativeMatrixLoadOp::create(
      builder, loc, type, getPointer(array, index),
      columnMajor ? Layout::ColumnMajor : Layout::RowMajor, integer(stride),
      getFragmentAccess(array), IntegerAttr());
  if (array.kind == Array::Kind::ReadOnly) {
    auto shape = cast<spirv::CooperativeMatrixType>(type);
    int64_t bytes = int64_t{shape.getRows()} * shape.getColumns() *
                    shape.getElementType().getIntOrFloatBitWidth() / 8;
    safeLoads[load] = std::max<int64_t>(
        bytes / 4 / target.subgroupSize / (stride ? 1 : 2), 1);
  }
  return load;
}

void Shader::storeFragment(Value fragment, const Array &array, Value index,
                           int64_t stride) {
  spirv::KHRCooperativeMatrixStoreOp::create(
      builder, loc, getPointer(array, index), fragment,
      spirv::CooperativeMatrixLayoutKHR::RowMajor, integer(stride),
      getFragmentAccess(array), IntegerAttr());
}

Value Shader::multiplyAdd(Value lhs, Value rhs, Value sum, bool isUnsigned) {
  auto left = cast<spirv::CooperativeMatrixType>(lhs.getType()),
       result = cast<spirv::CooperativeMatrixType>(sum.getType());
  auto getElements = [&](spirv::CooperativeMatrixType type) -> Type {
    Type element = type.getElementType();
    return isUnsigned
               ? builder.getIntegerType(element.getIntOrFloatBitWidth(), false)
               : element;
  };
  multiplications.insert(
      lastMultiplication = builder.getFunctionType(
          RankedTensorType::get(
              {result.getRows(), result.getColumns(), left.getColumns()},
              getElements(left)),
          getElements(result)));
  auto op =
      spirv::KHRCooperativeMatrixMulAddOp::create(builder, loc, lhs, rhs, sum);
  using enum spirv::CooperativeMatrixOperandsKHR;
  if (left.getElementType().isInteger() && !isUnsigned)
    op.setMatrixOperands(ASigned | BSigned | CSigned | ResultSigned);
  return op;
}

Type Shader::changeElements(Type fragment, Type element) {
  auto type = cast<spirv::CooperativeMatrixType>(fragment);
  return spirv::CooperativeMatrixType::get(element, type.getRows(),
                                           type.getColumns(), type.getScope(),
                                           type.getUse());
}

Value Shader::convertFragment(Value fragment, Type element) {
  Type type = changeElements(fragment.getType(), element);
  if (type == fragment.getType())
    return fragment;
  if (element.isF16())
    features.insert(feature::kRoundFloat16);
  // A device has fragments only of the types that it can multiply.
  multiplications.insert(builder.getFunctionType(lastMultiplication.getInputs(),
                                                 builder.getF16Type()));
  return emit<spirv::FConvertOp>(type, fragment);
}

// Only the driver knows how many elements of a fragment each lane holds.
Values Shader::mapFragments(ArrayRef<Value> fragments,
                            function_ref<Values(Values)> function) {
  Type type = fragments[0].getType(), f32 = builder.getF32Type();
  Values inputs, outputs;
  for (Value fragment : fragments) {
    inputs.push_back(declareVariable(type));
    spirv::StoreOp::create(builder, loc, inputs.back(), fragment);
  }
  Value length = spirv::KHRCooperativeMatrixLengthOp::create(
      builder, loc, builder.getI32Type(), type);
  auto shape = cast<spirv::CooperativeMatrixType>(type);
  int64_t most = int64_t{shape.getRows()} * shape.getColumns();
  repeat(length, most, Unrolling::Always, nullptr, [&](Value place) {
    auto getElement = [&](Value variable) {
      return emit<spirv::AccessChainOp>(
          spirv::PointerType::get(f32, spirv::StorageClass::Function),
          {variable, place});
    };
    for (Value result :
         function(llvm::map_to_vector(inputs, [&](Value input) -> Value {
           return spirv::LoadOp::create(builder, loc, getElement(input));
         }))) {
      outputs.push_back(declareVariable(type));
      spirv::StoreOp::create(builder, loc, getElement(outputs.back()), result);
    }
  });
  return llvm::map_to_vector(outputs, [&](Value output) -> Value {
    return spirv::LoadOp::create(builder, loc, output);
  });
}

} // namespace weft

#include "weft/Dialect/Kernel/Builder.h"
#include "weft/Dialect/Program/Status.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace weft {

using namespace kernel;

KernelBuilder::KernelBuilder(FuncOp function)
    : ImplicitLocOpBuilder(atBlockEnd(function.getLoc(), function.getBody())),
      function(function) {}

void KernelBuilder::moveTo(Operation *op) {
  setInsertionPoint(op);
  setLoc(op->getLoc());
}

bool KernelBuilder::isVisible(Value value) const {
  return value &&
         value.getParentRegion()->isAncestor(getInsertionBlock()->getParent());
}

Value KernelBuilder::constant(TypedAttr value) {
  Value &made = constants[value];
  if (!made) {
    auto entry = atBlockBegin(function.getLoc(), function.getBody());
    made = arith::ConstantOp::create(entry, value);
  }
  return made;
}

Value KernelBuilder::integer(int64_t value) {
  return constant(getI32IntegerAttr(static_cast<int32_t>(value)));
}

Value KernelBuilder::integer(const Extent &value) {
  if (value.isConstant())
    return integer(value.getConstant());
  return reuse(extents, value, [&] {
    auto entry = atBlockBegin(function.getLoc(), function.getBody());
    return ExtentOp::create(entry, getI32Type(), Shape{value});
  });
}

DivisorOp KernelBuilder::divisor(const Extent &value) {
  DivisorOp &made = divisors[value];
  if (!made) {
    auto entry = atBlockBegin(function.getLoc(), function.getBody());
    made = DivisorOp::create(entry, getI32Type(), getI32Type(), Shape{value});
  }
  return made;
}

Value KernelBuilder::real(float value) {
  return constant(getF32FloatAttr(value));
}

ImplicitLocOpBuilder KernelBuilder::atDeclarations() {
  Block *body = function.getBody();
  return {function.getLoc(), body, llvm::find_if_not(*body, [](Operation &op) {
            return isa<arith::ConstantOp, ExtentOp, DivisorOp, IdOp, BufferOp,
                       SharedOp>(op);
          })};
}

Value KernelBuilder::id(Id kind) {
  return reuse(ids, kind, [&] {
    auto entry = atDeclarations();
    return IdOp::create(entry, kind);
  });
}

Value KernelBuilder::buffer(unsigned binding, bool readOnly) {
  return reuse(buffers, binding, [&] {
    auto entry = atDeclarations();
    return BufferOp::create(entry, binding, readOnly);
  });
}

Value KernelBuilder::declareShared(Type element, int64_t count) {
  auto entry = atDeclarations();
  return SharedOp::create(entry, count, element);
}

Value KernelBuilder::scratch(Type element, int64_t count) {
  SharedOp &array = scratches[element];
  if (!array)
    array = declareShared(element, count).getDefiningOp<SharedOp>();
  array.setCount(std::max<uint64_t>(array.getCount(), count));
  return array;
}

Type KernelBuilder::getWordsType(int64_t count) {
  Type word = getI32Type();
  return count == 1 ? word : VectorType::get(count, word);
}

static bool equals(Value value, int64_t number) {
  auto literal = value.getDefiningOp<arith::ConstantIntOp>();
  return literal && literal.value() == number;
}

Value KernelBuilder::apply(IntOp op, Value lhs, Value rhs) {
  using enum IntOp;
  if ((llvm::is_contained({Add, Or, ShiftLeft, ShiftRight}, op) &&
       equals(rhs, 0)) ||
      (op == Mul && equals(rhs, 1)))
    return lhs;
  if ((op == Add || op == Or) && equals(lhs, 0))
    return rhs;
  auto compare = [&](arith::CmpIPredicate predicate) {
    return arith::CmpIOp::create(*this, predicate, lhs, rhs);
  };
  switch (op) {
  case Add:
    return arith::AddIOp::create(*this, lhs, rhs);
  case Sub:
    return arith::SubIOp::create(*this, lhs, rhs);
  case Mul:
    return arith::MulIOp::create(*this, lhs, rhs);
  case MulHigh:
    return arith::MulUIExtendedOp::create(*this, lhs, rhs).getHigh();
  case UDiv:
    return arith::DivUIOp::create(*this, lhs, rhs);
  case SMin:
    return arith::MinSIOp::create(*this, lhs, rhs);
  case UMin:
    return arith::MinUIOp::create(*this, lhs, rhs);
  case UMax:
    return arith::MaxUIOp::create(*this, lhs, rhs);
  case And:
    return arith::AndIOp::create(*this, lhs, rhs);
  case Or:
    return arith::OrIOp::create(*this, lhs, rhs);
  case Xor:
    return arith::XOrIOp::create(*this, lhs, rhs);
  case ShiftLeft:
    return arith::ShLIOp::create(*this, lhs, rhs);
  case ShiftRight:
    return arith::ShRUIOp::create(*this, lhs, rhs);
  case ShiftRightSigned:
    return arith::ShRSIOp::create(*this, lhs, rhs);
  case ULess:
    return compare(arith::CmpIPredicate::ult);
  case SLess:
    return compare(arith::CmpIPredicate::slt);
  case Equal:
    return compare(arith::CmpIPredicate::eq);
  case NotEqual:
    return compare(arith::CmpIPredicate::ne);
  }
  llvm_unreachable("unknown integer operation");
}

Value KernelBuilder::apply(IntOp op, Value lhs, const Extent &rhs) {
  return apply(op, lhs, integer(rhs));
}

Value KernelBuilder::apply(FloatOp op, Value lhs, Value rhs) {
  constexpr auto kContracts = arith::FastMathFlags::contract;
  switch (op) {
  case FloatOp::Add:
    return arith::AddFOp::create(*this, lhs, rhs, kContracts);
  case FloatOp::Sub:
    return arith::SubFOp::create(*this, lhs, rhs, kContracts);
  case FloatOp::Mul:
    return arith::MulFOp::create(*this, lhs, rhs, kContracts);
  case FloatOp::Div:
    return arith::DivFOp::create(*this, lhs, rhs);
  case FloatOp::MaxNum:
    return arith::MaxNumFOp::create(*this, lhs, rhs);
  }
  llvm_unreachable("unknown float operation");
}

Value KernelBuilder::exp2(Value value) {
  return math::Exp2Op::create(*this, value);
}

Value KernelBuilder::findTopBit(Value word) {
  return apply(IntOp::Sub, integer(31),
               math::CountLeadingZerosOp::create(*this, word));
}

Value KernelBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  if (!condition || ifTrue == ifFalse)
    return ifTrue;
  return arith::SelectOp::create(*this, condition, ifTrue, ifFalse);
}

Value KernelBuilder::bitcast(Value value, Type type) {
  if (auto earlier = value.getDefiningOp<arith::BitcastOp>())
    value = earlier.getIn();
  if (value.getType() == type)
    return value;
  return arith::BitcastOp::create(*this, type, value);
}

Value KernelBuilder::extract(Value vector, int64_t position) {
  if (!isa<VectorType>(vector.getType()))
    return vector;
  if (auto parts = vector.getDefiningOp<vector::FromElementsOp>())
    return parts.getOperand(position);
  return vector::ExtractOp::create(*this, vector, position);
}

Value KernelBuilder::construct(ArrayRef<Value> parts) {
  if (parts.size() == 1)
    return parts[0];
  // A vector that is only taken apart and put together again is copied whole.
  auto getSource = [&](size_t position) -> Value {
    auto part = parts[position].getDefiningOp<vector::ExtractOp>();
    return part && std::cmp_equal(part.getStaticPosition()[0], position)
               ? part.getSource()
               : Value();
  };
  Type type = VectorType::get(std::ssize(parts), parts[0].getType());
  if (Value source = getSource(0);
      source && source.getType() == type &&
      llvm::all_of(llvm::seq(parts.size()), [&](size_t position) {
        return getSource(position) == source;
      }))
    return source;
  return vector::FromElementsOp::create(*this, type, parts);
}

Value KernelBuilder::joinWords(Value low, Value high) {
  auto widen = [&](Value word) {
    return arith::ExtUIOp::create(*this, getI64Type(), word);
  };
  Value top =
      apply(IntOp::ShiftLeft, widen(high), constant(getI64IntegerAttr(32)));
  return apply(IntOp::Or, top, widen(low));
}

Values KernelBuilder::splitWords(Value wide) {
  Value high =
      apply(IntOp::ShiftRightSigned, wide, constant(getI64IntegerAttr(32)));
  return {arith::TruncIOp::create(*this, getI32Type(), wide),
          arith::TruncIOp::create(*this, getI32Type(), high)};
}

Values KernelBuilder::loop(const Extent &count, ArrayRef<Value> initial,
                           LoopBody body, ArrayRef<NamedAttribute> attributes) {
  if (count.isConstant() && count.isAtMost(1) && attributes.empty())
    return count == 1 ? body(integer(0), Values(initial)) : Values(initial);
  return loop(integer(count), count.getBounds().max, initial, body, attributes);
}

Values KernelBuilder::loop(Value count, int64_t bound, ArrayRef<Value> initial,
                           LoopBody body, ArrayRef<NamedAttribute> attributes) {
  Value first = integer(0), step = integer(1);
  auto loop =
      scf::ForOp::create(*this, first, count, step, initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  loop->setDiscardableAttrs(attributes);
  if (!count.getDefiningOp<arith::ConstantOp>())
    loop->setAttr(kMaxTripsAttr, getI64IntegerAttr(bound));
  InsertionGuard outside(*this);
  setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(
      *this, body(loop.getInductionVar(), Values(loop.getRegionIterArgs())));
  return loop.getResults();
}

Values KernelBuilder::loopWhile(const Extent &count, ArrayRef<Value> initial,
                                LoopBody body, LoopTest proceeds) {
  Values state = {integer(0)};
  state.append(initial.begin(), initial.end());
  auto loop = scf::WhileOp::create(*this, ValueRange(state).getTypes(), state,
                                   nullptr, nullptr);
  loop->setAttr(kMaxTripsAttr, getI64IntegerAttr(count.getBounds().max));
  InsertionGuard outside(*this);

  setInsertionPointToEnd(loop.getBeforeBody());
  ValueRange before = loop.getBeforeArguments();
  Value isDue = apply(IntOp::ULess, before[0], count);
  isDue = apply(IntOp::And, isDue, proceeds(before[0], before.drop_front()));
  scf::ConditionOp::create(*this, isDue, before);

  setInsertionPointToEnd(loop.getAfterBody());
  ValueRange after = loop.getAfterArguments();
  state = body(after[0], after.drop_front());
  state.insert(state.begin(), apply(IntOp::Add, after[0], 1));
  scf::YieldOp::create(*this, state);
  return loop.getResults().drop_front();
}

void KernelBuilder::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard outside(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
}

/// Builds the body first, since the operation's types follow from it. Values
/// around it are visible meanwhile, as it stands in an empty operation.
template <typename Op, typename GetTypes>
static Values
buildAround(KernelBuilder &builder, ValueRange operands, TypeRange arguments,
            function_ref<Values(Values)> body, GetTypes getTypes) {
  auto draft = Op::create(builder, TypeRange(), operands);
  Block *block = builder.createBlock(
      &draft.getRegion(), {}, arguments,
      SmallVector<Location>(arguments.size(), builder.getLoc()));
  Values yielded = body(Values(block->getArguments()));
  YieldOp::create(builder, yielded);
  builder.setInsertionPointAfter(draft);
  auto op = Op::create(builder, getTypes(yielded), operands);
  op.getRegion().takeBody(draft.getRegion());
  draft.erase();
  return op.getResults();
}

Values KernelBuilder::fetch(function_ref<Values()> body) {
  return buildAround<FetchOp>(
      *this, {}, {}, [&](const Values &) { return body(); },
      [](ValueRange yielded) { return TypeRange(yielded); });
}

void KernelBuilder::prefetch(std::optional<Step> step,
                             function_ref<void()> body) {
  Block *block = getInsertionBlock();
  Block::iterator end = getInsertionPoint();
  Operation *before = end == block->begin() ? nullptr : &*std::prev(end);
  body();
  Values loads;
  for (Operation &op : llvm::make_range(
           before ? std::next(before->getIterator()) : block->begin(), end))
    if (isReadOnlyLoad(&op))
      loads.push_back(op.getResult(0));
  if (!loads.empty())
    PrefetchOp::create(*this, loads,
                       step ? StepAttr::get(context, *step) : nullptr);
}

Value KernelBuilder::load(Value memory, Value index, Type type) {
  if (!type)
    type = memory.getDefiningOp<SharedOp>().getElement();
  return LoadOp::create(*this, type, memory, index);
}

void KernelBuilder::store(Value memory, Value index, Value value) {
  StoreOp::create(*this, value, memory, index);
}

void KernelBuilder::atomic(AtomicKind kind, Value memory, Value index,
                           Value value) {
  AtomicOp::create(*this, kind, value, memory, index);
}

void KernelBuilder::report(unsigned binding, Value fault) {
  when(apply(IntOp::NotEqual, fault, status::kNoFault), [&] {
    atomic(AtomicKind::UMin, buffer(binding, /*readOnly=*/false), integer(0),
           fault);
  });
}

void KernelBuilder::barrier(bool justSubgroup) {
  BarrierOp::create(*this, justSubgroup ? Scope::Subgroup : Scope::Workgroup);
}

Value KernelBuilder::shuffleXor(Value value, int64_t mask) {
  return ShuffleXorOp::create(*this, value, mask);
}

FragmentType KernelBuilder::getFragmentType(FragmentUse use, int64_t rows,
                                            int64_t columns, Type operand) {
  bool ofBytes = operand && operand.isInteger();
  Type element = ofBytes ? Type(getI8Type()) : getF16Type();
  if (use == FragmentUse::Accumulator)
    element = ofBytes ? Type(getI32Type()) : getF32Type();
  return FragmentType::get(context, use, rows, columns, element);
}

Value KernelBuilder::loadFragment(Type type, Value memory, Value index,
                                  int64_t stride, bool columnMajor) {
  return FragmentLoadOp::create(*this, type, memory, index, stride,
                                columnMajor);
}

void KernelBuilder::storeFragment(Value fragment, Value memory, Value index,
                                  int64_t stride) {
  FragmentStoreOp::create(*this, fragment, memory, index, stride);
}

Values KernelBuilder::splitFragment(Value fragment) {
  auto type = cast<FragmentType>(fragment.getType());
  SmallVector<Type> sums(type.getRows() * type.getColumns() / getSubgroupSize(),
                         type.getElementType());
  return FragmentSplitOp::create(*this, sums, fragment).getResults();
}

Value KernelBuilder::convertFragment(Value fragment, Type element) {
  Type type = cast<FragmentType>(fragment.getType()).withElements(element);
  if (type == fragment.getType())
    return fragment;
  return FragmentConvertOp::create(*this, type, fragment);
}

Values KernelBuilder::mapFragments(ArrayRef<Value> fragments,
                                   function_ref<Values(Values)> body) {
  auto type = cast<FragmentType>(fragments[0].getType());
  return buildAround<FragmentMapOp>(
      *this, fragments,
      SmallVector<Type>(fragments.size(), type.getElementType()), body,
      [&](ValueRange yielded) {
        return SmallVector<Type>(yielded.size(), type);
      });
}

} // namespace weft

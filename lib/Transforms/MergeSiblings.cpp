#include "Graph.h"
#include "weft/Transforms/Passes.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace weft {
#define GEN_PASS_DEF_MERGESIBLINGS
#include "weft/Transforms/Passes.h.inc"
} // namespace weft

namespace weft::transforms {
namespace {

/// Slices of so many channels are whole 16-byte vectors of f16.
constexpr int64_t kChannelMultiple = 8;
constexpr size_t kMaxBranchLength = 12;
/// Keeps a merged result of the typical size, and its weights, within every
/// target's buffers.
constexpr int64_t kMaxElements = int64_t{1} << 24;

/// A product, and the elementwise operators that need only it and constants.
/// Only the last has other users.
using Branch = SmallVector<Operation *, 4>;

Value getEnd(const Branch &branch) { return branch.back()->getResult(0); }

int64_t getChannels(const Branch &branch) {
  return getTensorType(getEnd(branch)).getShape().back();
}

class SiblingSearch {
public:
  explicit SiblingSearch(func::FuncOp function) : foldable(function) {}

  /// Empty unless merging `product` would cost its users nothing.
  Branch findBranch(Operation *product) {
    if (!isMergeable(product))
      return {};
    SetVector<Operation *> members;
    members.insert(product);
    for (size_t next = 0; next < members.size(); ++next)
      for (Operation *user : members[next]->getUsers())
        if (members.size() < kMaxBranchLength && extends(user, members))
          members.insert(user);
    auto isMember = [&](Operation *op) { return members.contains(op); };
    for (Operation *op : llvm::drop_end(members))
      if (!llvm::all_of(op->getUsers(), isMember))
        return {};
    if (hasEpilogue(members.back()->getResult(0)))
      return {};
    return {members.begin(), members.end()};
  }

  /// Equal for branches that differ only in their constants and channels.
  Attribute describe(const Branch &branch) {
    Builder b(branch.front());
    SmallVector<Attribute> facts;
    for (Operation *op : branch) {
      facts.append({op->getName().getIdentifier(), op->getAttrDictionary()});
      for (Value operand : op->getOperands()) {
        facts.push_back(TypeAttr::get(getTensorType(operand).getElementType()));
        const auto *source = llvm::find(branch, operand.getDefiningOp());
        facts.push_back(b.getIndexAttr(source - branch.begin()));
      }
    }
    if (auto conv = dyn_cast<Conv2DOp>(branch.front()))
      facts.push_back(b.getDenseI64ArrayAttr(conv.getWindow().size));
    return b.getArrayAttr(facts);
  }

  FoldableValues foldable;

private:
  bool isMergeable(Operation *op) {
    auto conv = dyn_cast<Conv2DOp>(op);
    auto matmul = dyn_cast<MatmulOp>(op);
    if (!(conv && conv.getGroups() == 1 && isContraction(op)) &&
        !(matmul && matmul.getRhs().getType().getRank() == 2))
      return false;
    Value result = op->getResult(0);
    return !isEmpty(result) &&
           shapeOf(result).back().isMultipleOf(kChannelMultiple) &&
           !foldable.contains(op->getOperand(0)) &&
           llvm::all_of(op->getOperands().drop_front(),
                        [&](Value value) { return foldable.contains(value); });
  }

  bool extends(Operation *op, const SetVector<Operation *> &members) {
    if (!op->hasTrait<trait::Pointwise>() || !isOperator(op))
      return false;
    // Merged constants are broadcast, which another dialect may not allow.
    bool takesConstants = isNamedOperator(op);
    return shapeOf(op->getResult(0)) == shapeOf(members[0]->getResult(0)) &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             RankedTensorType type = getTensorType(operand);
             return members.contains(operand.getDefiningOp()) ||
                    (takesConstants && foldable.contains(operand) &&
                     (type.getRank() == 0 ||
                      type.getNumElements() == type.getShape().back()));
           });
  }

  /// Whether the kernel that makes `value` would also write an output, or
  /// combine it with another tensor. A slice of it could do neither.
  bool hasEpilogue(Value value) {
    SmallVector<Operation *> users(value.getUsers());
    for (size_t next = 0; next < users.size(); ++next) {
      Operation *user = users[next];
      bool isPointwise = user->hasTrait<trait::Pointwise>();
      auto varies = [&](Value operand) { return !foldable.contains(operand); };
      if (next > kMaxBranchLength || isa<func::ReturnOp>(user) ||
          (isPointwise && llvm::count_if(user->getOperands(), varies) > 1))
        return true;
      if (isPointwise || isa<ReshapeOp, TransposeOp>(user))
        llvm::append_range(users, user->getUsers());
    }
    return false;
  }
};

/// The constant operand `number` of step `step`, for all branches' channels.
Value joinConstants(ImplicitLocOpBuilder &b, ArrayRef<Branch> branches,
                    size_t step, unsigned number) {
  auto parts = llvm::map_to_vector(branches, [&](const Branch &branch) {
    return branch[step]->getOperand(number);
  });
  if (step == 0)
    return ConcatOp::create(b, parts, isa<MatmulOp>(branches[0][0]) ? 1 : 0);
  if (llvm::all_equal(parts) && getTensorType(parts[0]).getNumElements() == 1)
    return parts[0];
  for (auto [part, branch] : llvm::zip_equal(parts, branches)) {
    int64_t count = getTensorType(part).getNumElements();
    part = BroadcastOp::create(b, ReshapeOp::create(b, part, ArrayRef(count)),
                               ArrayRef<int64_t>{getChannels(branch)});
  }
  return ConcatOp::create(b, parts, 0);
}

void merge(ArrayRef<Branch> branches) {
  const Branch &first = branches.front();
  ImplicitLocOpBuilder b(first[0]->getLoc(), first[0]);
  Shape shape = shapeOf(getEnd(first));
  shape.back() = llvm::sum_of(llvm::map_range(branches, getChannels));

  DenseMap<Value, Value> merged = {
      {first[0]->getOperand(0), first[0]->getOperand(0)}};
  for (size_t step : llvm::seq(first.size())) {
    b.setLoc(
        b.getFusedLoc(llvm::map_to_vector(branches, [&](const Branch &branch) {
          return branch[step]->getLoc();
        })));
    SmallVector<Value> operands;
    for (auto [number, operand] : llvm::enumerate(first[step]->getOperands()))
      operands.push_back(merged.contains(operand)
                             ? merged.at(operand)
                             : joinConstants(b, branches, step, number));
    Operation *op = b.clone(*first[step]);
    op->setLoc(b.getLoc());
    op->setOperands(operands);
    Value result = merged[first[step]->getResult(0)] = op->getResult(0);
    setShape(result, shape);
  }

  Shape start(shape.size());
  auto steps = b.getDenseI64ArrayAttr(SmallVector<int64_t>(shape.size(), 1));
  for (const Branch &branch : branches) {
    shape.back() = getChannels(branch);
    Value end = getEnd(branch);
    end.replaceAllUsesWith(SliceOp::create(
        b, end.getLoc(), merged.at(getEnd(first)), getExtentsAttr(b, start),
        getExtentsAttr(b, shape), steps));
    start.back() += shape.back();
  }
}

struct Siblings {
  SmallVector<Branch, 2> branches;
  int64_t elements = 0;
};

struct MergeSiblings : impl::MergeSiblingsBase<MergeSiblings> {
  void runOnOperation() override {
    if (!getOperation().getBody().hasOneBlock())
      return;
    SiblingSearch search(getOperation());
    SmallVector<Operation *> operators = getOperators(getOperation());
    std::vector<Siblings> groups;
    DenseMap<std::pair<Value, Attribute>, size_t> open;
    for (Operation *op : operators) {
      Branch branch = search.findBranch(op);
      if (branch.empty())
        continue;
      int64_t elements =
          std::max(countElements(op->getResult(0)).getTypical(),
                   countElements(op->getOperand(1)).getTypical());
      auto [group, isNew] =
          open.try_emplace({op->getOperand(0), search.describe(branch)});
      if (isNew || groups[group->second].elements + elements > kMaxElements) {
        group->second = groups.size();
        groups.emplace_back();
      }
      groups[group->second].branches.push_back(branch);
      groups[group->second].elements += elements;
    }
    llvm::erase_if(groups,
                   [](Siblings &group) { return group.branches.size() == 1; });
    if (groups.empty())
      return;

    // A merged product stands where the first stood, and needs all weights.
    Block &body = getOperation().front();
    for (Operation *op : llvm::reverse(operators))
      if (search.foldable.contains(op->getResult(0)))
        op->moveBefore(&body, body.begin());
    for (const Siblings &group : groups)
      merge(group.branches);
    eraseUnusedOperators(getOperation());
  }
};

} // namespace
} // namespace weft::transforms

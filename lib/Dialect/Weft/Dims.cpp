#include "weft/Dialect/Weft/Dims.h"

#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;

namespace weft {

/// Unlike a dictionary, the list is not kept by the context.
static NamedAttrList listAttributes(Operation *op) {
  NamedAttrList attributes(op->getRawDictionaryAttrs());
  if (op->getPropertiesStorageSize())
    op->getName().populateInherentAttrs(op, attributes);
  return attributes;
}

static SmallVector<Value> listValues(Operation *op) {
  SmallVector<Value> values(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(values, block.getArguments());
  return values;
}

bool hasVaryingExtents(Operation *op) {
  auto varies = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && !shaped.hasStaticShape();
  };
  return llvm::any_of(op->getResultTypes(), varies) ||
         llvm::any_of(listAttributes(op), [](NamedAttribute attribute) {
           return isa<ShapeAttr>(attribute.getValue());
         });
}

SmallVector<Dim> findDims(Operation *root) {
  SmallVector<Dim> dims;
  AttrTypeWalker walker;
  walker.addWalk([&](ShapeAttr shape) {
    for (const Extent &extent : shape.getExtents())
      extent.collectDims(dims);
  });
  walker.addWalk([&](RequirementAttr required) {
    required.getValue().lhs.collectDims(dims);
    required.getValue().rhs.collectDims(dims);
  });
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (Value value : listValues(op))
      walker.walk(value.getType());
    for (NamedAttribute attribute : listAttributes(op))
      walker.walk(attribute.getValue());
  });
  return dims;
}

void replaceDims(Operation *root, DimReplacement replacement) {
  root->walk([&](Operation *op) {
    for (Value value : listValues(op))
      value.setType(substitute(value.getType(), replacement));
    for (NamedAttribute attribute : listAttributes(op))
      op->setAttr(attribute.getName(),
                  substitute(attribute.getValue(), replacement));
  });
}

std::string describeOperator(Operation *op) {
  std::string text;
  llvm::raw_string_ostream out(text);
  auto node = op->getLoc()->findInstanceOf<NameLoc>();
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (node && !node.getName().empty())
    out << "node '" << node.getName().getValue() << "': ";
  else if (place && place.getLine())
    out << "line " << place.getLine() << ": ";
  out << "'" << op->getName() << "' op ";
  return text;
}

} // namespace weft

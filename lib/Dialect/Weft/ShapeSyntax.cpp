// The text of extents, and of the attributes that hold them.

#include "weft/Dialect/Weft/Shapes.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace weft {
namespace {

class ExtentParser {
public:
  explicit ExtentParser(AsmParser &parser) : parser(parser) {}

  ParseResult parseSum(Extent &sum) {
    if (parseProduct(sum))
      return failure();
    while (true) {
      bool adds = succeeded(parser.parseOptionalPlus());
      if (!adds && failed(parser.parseOptionalMinus()))
        return success();
      Extent term;
      if (parseProduct(term))
        return failure();
      sum += adds ? term : -term;
      if (checkSize(sum))
        return failure();
    }
  }

private:
  ParseResult parseProduct(Extent &product) {
    if (parseFactor(product))
      return failure();
    while (true) {
      StringRef word;
      if (failed(parser.parseOptionalStar()) &&
          failed(parser.parseOptionalKeyword(&word,
                                             {"floordiv", "ceildiv", "mod"})))
        return success();
      Extent other;
      if (parseFactor(other))
        return failure();
      if (word.empty()) {
        // Checked first, since the product itself could overflow.
        if (checkBounds(product.getBounds() * other.getBounds(), product,
                        other))
          return failure();
        product *= other;
      } else if (other.getBounds().max < 1 || other.getTypical() < 0) {
        return fail("expects a positive divisor");
      } else {
        product = word == "mod"       ? product.mod(other)
                  : word == "ceildiv" ? product.ceilDiv(other)
                                      : product.floorDiv(other);
      }
      if (checkSize(product))
        return failure();
    }
  }

  ParseResult parseFactor(Extent &factor) {
    llvm::SaveAndRestore nested(depth, depth + 1);
    if (depth > kMaxDepth)
      return fail("nests an extent too deeply");
    if (succeeded(parser.parseOptionalMinus())) {
      ParseResult result = parseFactor(factor);
      factor = -factor;
      return result;
    }
    if (succeeded(parser.parseOptionalLParen()))
      return failure(parseSum(factor) || parser.parseRParen());
    if (StringRef word;
        succeeded(parser.parseOptionalKeyword(&word, {"min", "max"}))) {
      Extent a, b;
      if (parser.parseLParen() || parseSum(a) || parser.parseComma() ||
          parseSum(b) || parser.parseRParen())
        return failure();
      factor = word == "min" ? a.min(b) : a.max(b);
      return success();
    }
    int64_t number = 0;
    if (OptionalParseResult found = parser.parseOptionalDecimalInteger(number);
        found.has_value()) {
      factor = number;
      return *found;
    }
    DimAttr dim;
    if (parser.parseAttribute(dim))
      return failure();
    factor = Extent(dim.getValue());
    return success();
  }

  ParseResult checkBounds(Bounds bounds, const Extent &a, const Extent &b) {
    constexpr int64_t kLimit = int64_t{1} << 60;
    if (a.isConstant() && b.isConstant() &&
        (bounds.min < -kLimit || bounds.max > kLimit))
      return fail("has a number that is too large for an extent");
    return success();
  }

  ParseResult checkSize(const Extent &extent) {
    if (extent.getTerms().size() > kMaxTerms)
      return fail("has an extent with too many terms");
    return checkBounds(extent.getBounds(), extent, extent);
  }

  ParseResult fail(StringRef message) {
    return parser.emitError(parser.getCurrentLocation(), message);
  }

  static constexpr int kMaxDepth = 256;
  static constexpr size_t kMaxTerms = 256;

  AsmParser &parser;
  int depth = 0;
};

} // namespace

static ParseResult parseExtent(AsmParser &parser, Extent &extent) {
  return ExtentParser(parser).parseSum(extent);
}

static void printExtent(AsmPrinter &printer, MLIRContext *context,
                        const Extent &extent) {
  extent.print(printer.getStream(), [&](const Dim &dim) {
    printer.printAttribute(DimAttr::get(context, dim));
  });
}

static ParseResult parseExtents(AsmParser &parser, Shape &extents) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parseExtent(parser, extents.emplace_back());
  });
}

static void printExtents(AsmPrinter &printer, MLIRContext *context,
                         ShapeRef extents) {
  printer << '[';
  llvm::interleaveComma(extents, printer, [&](const Extent &extent) {
    printExtent(printer, context, extent);
  });
  printer << ']';
}

Attribute ExtentsAttr::parse(AsmParser &parser, Type) {
  Shape extents;
  if (parseExtents(parser, extents))
    return {};
  return get(parser.getContext(), extents);
}

void ExtentsAttr::print(AsmPrinter &printer) const {
  printExtents(printer, getContext(), getExtents());
}

Attribute ShapeAttr::parse(AsmParser &parser, Type) {
  Shape extents;
  if (parser.parseLess() || parser.parseCommaSeparatedList([&] {
        return parseExtent(parser, extents.emplace_back());
      }) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), extents);
}

void ShapeAttr::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(getExtents(), printer, [&](const Extent &extent) {
    printExtent(printer, getContext(), extent);
  });
  printer << '>';
}

Attribute DimAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  Dim dim;
  if (parser.parseLess() || parser.parseString(&dim.name) ||
      parser.parseKeyword("from") || parser.parseInteger(dim.min) ||
      parser.parseKeyword("to") || parser.parseInteger(dim.max))
    return {};
  if (succeeded(parser.parseOptionalKeyword("multiple")) &&
      parser.parseInteger(dim.multiple))
    return {};
  dim.typical = Dim::chooseTypical(dim.min, dim.max, dim.multiple);
  if ((succeeded(parser.parseOptionalKeyword("typical")) &&
       parser.parseInteger(dim.typical)) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<DimAttr>(loc, parser.getContext(), dim);
}

void DimAttr::print(AsmPrinter &printer) const {
  Dim dim = getValue();
  printer << '<';
  printer.printString(dim.name);
  printer << " from " << dim.min << " to " << dim.max;
  if (dim.multiple != 1)
    printer << " multiple " << dim.multiple;
  printer << " typical " << dim.typical << '>';
}

OpAsmAliasResult DimAttr::getAlias(raw_ostream &out) const {
  // An alias with a dot would name a dialect.
  for (char letter : getValue().name)
    out << (llvm::isAlnum(letter) ? letter : '_');
  return OpAsmAliasResult::FinalAlias;
}

Attribute RequirementAttr::parse(AsmParser &parser, Type) {
  Requirement value;
  StringAttr message;
  StringRef relation;
  if (parser.parseLess() || parseExtent(parser, value.lhs) ||
      parser.parseKeyword(&relation))
    return {};
  if (relation != "equals" && relation != "at_least") {
    parser.emitError(parser.getCurrentLocation(),
                     "expected 'equals' or 'at_least'");
    return {};
  }
  value.isEquality = relation == "equals";
  if (parseExtent(parser, value.rhs) || parser.parseComma() ||
      parser.parseAttribute(message) || parser.parseGreater())
    return {};
  return get(parser.getContext(), value, message);
}

void RequirementAttr::print(AsmPrinter &printer) const {
  Requirement value = getValue();
  printer << '<';
  printExtent(printer, getContext(), value.lhs);
  printer << (value.isEquality ? " equals " : " at_least ");
  printExtent(printer, getContext(), value.rhs);
  printer << ", " << getMessage() << '>';
}

} // namespace weft

#include "weft/Dialect/ElementBuilder.h"
#include "weft/Dialect/Operators.h"

#include <numeric>

using namespace mlir;

namespace weft {
namespace {

/// Output pixel `o` lies at `(o * scale + offset) / unit` in the input. The
/// unit is even, so that a half is a whole number of its parts.
class Sampling {
public:
  Sampling(ElementBuilder &b, ResizeOp op, int axis) : b(b) {
    int64_t from = op.getInput().getType().getDimSize(axis + 1);
    int64_t to = op.getSize()[axis], pixels = to;
    if (std::optional<ArrayRef<int64_t>> step = op.getStep()) {
      from = (*step)[2 * axis];
      to = (*step)[2 * axis + 1];
    } else if (op.getCoordinates() == ResizeCoordinates::AlignCorners &&
               to > 1) {
      --from;
      --to;
    }
    int64_t common = std::gcd(from, to);
    scale = 2 * from / common;
    unit = 2 * to / common;
    if (op.getCoordinates() == ResizeCoordinates::HalfPixel)
      offset = (scale - unit) / 2;
    if (op.getMethod() == ResizeMethod::Nearest)
      offset += getBias(op.getNearest());
    if ((pixels + 1) * scale + 2 * unit > INT32_MAX)
      tabulate(pixels);
  }

  /// The input pixel at or before the position, or the nearest one.
  Coord locate(Coord pixel) const {
    if (wholes)
      return b.coord(b.read(wholes, pixel));
    return (pixel * scale + offset).floorDiv(unit);
  }

  Scalar interpolate(Coord pixel, function_ref<Scalar(Coord)> read) const {
    Scalar fraction =
        fractions ? b.read(fractions, pixel)
                  : b.position((pixel * scale + offset) % unit).toFloat() *
                        (1 / static_cast<double>(unit));
    Coord first = locate(pixel);
    Scalar low = read(first);
    return low + (read(first + 1) - low) * fraction;
  }

private:
  int64_t getBias(NearestRounding rule) const {
    if (rule == NearestRounding::Floor || rule == NearestRounding::Ceil)
      return rule == NearestRounding::Ceil ? unit - 1 : 0;
    return rule == NearestRounding::HalfUp ? unit / 2 : unit / 2 - 1;
  }

  /// Where the arithmetic would overflow a kernel's 32 bits, it is done here.
  void tabulate(int64_t pixels) {
    std::vector<int32_t> whole;
    std::vector<float> fraction;
    for (int64_t pixel : llvm::seq(pixels)) {
      int64_t position = pixel * scale + offset;
      whole.push_back(static_cast<int32_t>(std::min<int64_t>(
          llvm::divideFloorSigned(position, unit), INT32_MAX - 1)));
      fraction.push_back(static_cast<float>(llvm::mod(position, unit)) /
                         static_cast<float>(unit));
    }
    wholes = b.table(ArrayRef(whole), b.getI32Type());
    fractions = b.table(ArrayRef(fraction), b.getF32Type());
  }

  ElementBuilder &b;
  int64_t scale, offset = 0, unit;
  Value wholes, fractions;
};

} // namespace

Value ResizeOp::buildElements(ElementBuilder &b) {
  Sampling rows(b, *this, 0), columns(b, *this, 1);
  return b.compute([&](Coords at) {
    auto pixel = [&](Coord y, Coord x) {
      return b.read(getInput(), {at[0], y, x, at[3]}, Outside::Clamp);
    };
    if (getMethod() == ResizeMethod::Nearest) {
      Coord y = rows.locate(at[1]);
      return pixel(y, columns.locate(at[2]));
    }
    return rows.interpolate(at[1], [&](Coord y) {
      return columns.interpolate(at[2], [&](Coord x) { return pixel(y, x); });
    });
  });
}

} // namespace weft

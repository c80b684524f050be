#include "Compute.h"

namespace weft::reference {
namespace {

/// Pixels, by their number, with their weights.
using Blend = std::vector<std::pair<int64_t, double>>;

/// The pixels of one more axis, of `extent`, within each of `outer`.
Blend cross(const Blend &outer, const Blend &inner, int64_t extent) {
  Blend both;
  for (auto [row, share] : outer)
    for (auto [column, weight] : inner)
      both.emplace_back(row * extent + column, share * weight);
  return both;
}

double weigh(Interpolation interpolation, double distance) {
  if (interpolation != Interpolation::Cubic)
    return interpolation == Interpolation::Linear ? 1 - distance : 1;
  double a = -0.75, square = distance * distance, cube = square * distance;
  return distance <= 1 ? (a + 2) * cube - (a + 3) * square + 1
                       : a * (cube - 5 * square + 8 * distance - 4);
}

std::optional<int64_t> findPixel(GridSampleOp op, int64_t at, int64_t extent) {
  if (op.getPadding() != GridPadding::Reflection)
    return applyBorder(op.getPadding() == GridPadding::Zeros
                           ? Border::Constant
                           : Border::Replicate,
                       at, extent);
  if (op.getAlignCorners())
    return applyBorder(Border::Reflect101, at, extent);
  int64_t phase = llvm::mod(at, 2 * extent);
  return phase < extent ? phase : 2 * extent - 1 - phase;
}

Blend blendOnGrid(GridSampleOp op, float coordinate, int64_t extent) {
  auto length = static_cast<float>(extent);
  float at = op.getAlignCorners() ? (coordinate + 1) / 2 * (length - 1)
                                  : ((coordinate + 1) * length - 1) / 2;
  at = std::fmin(std::fmax(at, -0x1p22F), 0x1p22F);

  Interpolation interpolation = op.getInterpolation();
  int64_t first = std::lrint(at), last = first;
  if (interpolation != Interpolation::Nearest) {
    int64_t reach = interpolation == Interpolation::Cubic ? 2 : 1;
    last = std::lrint(std::floor(at)) + reach;
    first = last + 1 - 2 * reach;
  }
  Blend blend;
  for (int64_t tap = first; tap <= last; ++tap)
    if (std::optional<int64_t> pixel = findPixel(op, tap, extent))
      blend.emplace_back(
          *pixel,
          weigh(interpolation, std::abs(static_cast<double>(tap) - at)));
  return blend;
}

/// A bin's samples along one axis.
struct Samples {
  double count = 0;
  std::vector<Blend> inside;
};

Samples sampleBin(RoiAlignOp op, double from, double to, int axis,
                  int64_t bin) {
  auto scale = static_cast<float>(op.getSpatialScale());
  float shift = op.getHalfPixel() ? 0.5 : 0;
  float low = static_cast<float>(from) * scale - shift;
  float length = static_cast<float>(to) * scale - shift - low;
  if (!op.getHalfPixel())
    length = std::max(length, 1.0F);
  double width = length / static_cast<double>(op.getSize()[axis]);
  int64_t extent = op.getInput().getType().getDimSize(axis + 1);
  auto end = static_cast<double>(extent);

  Samples samples;
  samples.count = op.getSamplingRatio() > 0
                      ? static_cast<double>(op.getSamplingRatio())
                      : std::fmin(std::fmax(std::ceil(width), 0), 0x1p22);
  for (int i = 0; i < samples.count; ++i) {
    double at =
        low + (static_cast<double>(bin) + (i + 0.5) / samples.count) * width;
    if (!(at >= -1 && at <= end))
      continue;
    double whole = 0, part = std::modf(std::clamp(at, 0.0, end - 1), &whole);
    int64_t pixel = std::lrint(whole);
    samples.inside.push_back(
        {{pixel, 1 - part}, {std::min(pixel + 1, extent - 1), part}});
  }
  return samples;
}

} // namespace

void compute(GridSampleOp op, Operands in, Tensor &out) {
  Shape extents = in[0].getShape().drop_front().drop_back();
  int64_t axes = std::ssize(extents), channels = out.getShape().back();
  int64_t points = out.size() / channels;
  for (int64_t point = 0; point < points; ++point) {
    Blend blend = {{point / (points / out.getShape()[0]), 1}};
    for (int64_t axis = 0; axis < axes; ++axis) {
      auto coordinate =
          static_cast<float>(in[1].getReal((point + 1) * axes - 1 - axis));
      blend = cross(blend, blendOnGrid(op, coordinate, extents[axis]),
                    extents[axis]);
    }
    for (int64_t c = 0; c < channels; ++c) {
      double sum = blend.empty() ? 0.0 : -0.0; // A lone pixel keeps its sign.
      for (auto [pixel, weight] : blend)
        sum += weight * in[0].getReal(pixel * channels + c);
      out.setReal(point * channels + c, sum);
    }
  }
}

void compute(RoiAlignOp op, Operands in, Tensor &out) {
  Images source(in[0].getShape()), result(out.getShape());
  bool averages = op.getPooling() == PoolingKind::Avg;
  Blend blend;
  double count = 0;
  bool allInside = false;
  result.forEach([&](int64_t region, int64_t y, int64_t x, int64_t c) {
    if (c == 0) {
      auto edge = [&](int64_t side) {
        return in[1].getReal(4 * region + side);
      };
      Samples rows = sampleBin(op, edge(1), edge(3), 0, y);
      Samples columns = sampleBin(op, edge(0), edge(2), 1, x);
      blend.clear();
      for (const Blend &row : rows.inside)
        for (const Blend &column : columns.inside)
          llvm::append_range(blend, cross(row, column, source.width));
      count = std::max(rows.count * columns.count, 1.0);
      allInside = count == static_cast<double>(rows.inside.size() *
                                               columns.inside.size());
    }
    int64_t image =
        std::clamp<int64_t>(in[2].getInteger(region), 0, source.count - 1);
    double sum = 0, greatest = allInside ? -HUGE_VAL : 0;
    for (auto [pixel, weight] : blend) {
      double term = weight * in[0].getReal(source.at(image, 0, pixel, c));
      sum += term;
      greatest = maximum(greatest, term);
    }
    out.setReal(result.at(region, y, x, c), averages ? sum / count : greatest);
  });
}

} // namespace weft::reference

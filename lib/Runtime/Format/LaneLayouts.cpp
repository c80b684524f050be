#include "Format/LaneLayouts.h"

namespace weft::runtime {

uint32_t locateSlot(const LaneSteps &steps, uint32_t slot) {
  uint32_t offset = 0;
  for (size_t bit = 0; bit < steps.size(); ++bit)
    offset += slot >> bit & 1 ? steps[bit] : 0;
  return offset;
}

bool isPermutation(const LaneSteps &steps, uint64_t size) {
  LaneSteps sorted = steps;
  std::ranges::sort(sorted);
  uint64_t next = 1;
  for (uint32_t step : sorted) {
    if (step != next)
      return false;
    next *= 2;
  }
  return next == size && size <= UINT32_MAX;
}

std::vector<LaneLayouts> readLaneLayouts(const ProgramFile &file) {
  std::vector<LaneLayouts> all;
  for (const format::LaneLayouts *each : elementsOf(file->lane_layouts()))
    all.push_back({*each->shape(),
                   each->subgroup_size(),
                   {elementsOf(each->lhs()), elementsOf(each->rhs()),
                    elementsOf(each->accumulator())}});
  return all;
}

void checkLaneLayouts(const ProgramFile &file) {
  std::vector<LaneLayouts> all = readLaneLayouts(file);
  for (const LaneLayouts &layouts : all) {
    if (std::ranges::none_of(elementsOf(file->matrix_shapes()),
                             [&](const format::MatrixShape *shape) {
                               return isSame(*shape, layouts.shape);
                             }))
      malformed("it has lane layouts for a matrix shape that it does not use");
    std::string name = getName(layouts.shape);
    if (findLaneLayouts(all, layouts.shape) != &layouts)
      malformed("it has two sets of lane layouts for ", name);
    for (Use use : kUses) {
      FragmentType type(layouts.shape, use);
      if (!isPermutation(layouts.steps[use],
                         uint64_t{type.rows} * type.columns))
        malformed("a lane layout for ", name,
                  " does not place each element once");
      if (!std::has_single_bit(layouts.subgroupSize) ||
          layouts.subgroupSize > type.getSize())
        malformed("the fragments of ", name, " cannot be divided among ",
                  layouts.subgroupSize, " lanes");
    }
  }
}

const LaneLayouts *findLaneLayouts(std::span<const LaneLayouts> all,
                                   const format::MatrixShape &shape) {
  auto found = std::ranges::find_if(
      all, [&](const LaneLayouts &each) { return isSame(each.shape, shape); });
  return found == all.end() ? nullptr : &*found;
}

Json describe(const format::MatrixShape &shape,
              std::span<const LaneLayouts> known) {
  Json entry =
      Json::object({{"m", shape.m()},
                    {"n", shape.n()},
                    {"k", shape.k()},
                    {"operand", getTraits(shape.operand()).name},
                    {"accumulator", getTraits(shape.accumulator()).name}});
  if (const LaneLayouts *layouts = findLaneLayouts(known, shape))
    entry.add("lanes",
              Json::object({{"lhs", Json::array(layouts->steps[kLhs])},
                            {"rhs", Json::array(layouts->steps[kRhs])},
                            {"accumulator",
                             Json::array(layouts->steps[kAccumulator])}}));
  return entry;
}

} // namespace weft::runtime

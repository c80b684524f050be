#include "Vulkan/LaneProbe.h"

#include "Vulkan/Allocation.h"
#include "Vulkan/Commands.h"
#include "Vulkan/LaneKernel.h"
#include "Vulkan/Pipeline.h"
#include "Vulkan/Process.h"

#include <cstring>
#include <random>

namespace weft::runtime {

using format::ElementType;

/// Every type holds the numbers of this many bits, and sums of their products
/// are exact.
constexpr uint32_t kDigitBits = 7, kMaxSide = 1 << kDigitBits;
/// Two workgroups get the low and the high digits of each element's number,
/// which tell any two apart. The third gets noise, for the product's sake.
constexpr uint32_t kGroups = 3;

/// The choice of Target::findMatrixShape.
static const format::MatrixShape *
findShape(const Adapter &adapter, ElementType operand, ElementType sum) {
  auto getVolume = [](const format::MatrixShape &shape) {
    return uint64_t{shape.m()} * shape.n() * shape.k();
  };
  const format::MatrixShape *best = nullptr;
  for (const format::MatrixShape &shape : adapter.matrixShapes)
    if (shape.operand() == operand && shape.accumulator() == sum &&
        std::ranges::all_of(std::array{shape.m(), shape.n(), shape.k()},
                            [](uint32_t side) {
                              return side >= 8 && std::has_single_bit(side);
                            }) &&
        (!best || getVolume(shape) > getVolume(*best)))
      best = &shape;
  return best;
}

static bool canMeasure(const Adapter &adapter,
                       const format::MatrixShape &shape) {
  return (shape.operand() == ElementType::F16 ||
          adapter.features.arithmetic.shaderInt8) &&
         std::ranges::all_of(kUses, [&](Use use) {
           FragmentType type(shape, use);
           return std::max(type.rows, type.columns) <= kMaxSide &&
                  type.getSize() >= adapter.subgroups.preferredSize;
         });
}

/// The bits of a small whole number.
static uint32_t encode(uint32_t number, ElementType type) {
  auto single = std::bit_cast<uint32_t>(float(number));
  if (type == ElementType::F16)
    return number ? (single >> 13) - ((127 - 15) << 10) : 0;
  return type == ElementType::F32 ? single : number;
}

namespace {

class Probe {
public:
  explicit Probe(const Device &device);

  std::vector<LaneLayouts> measure();

private:
  void plan(const format::MatrixShape &shape);
  void fill(const LaneTrial &trial);
  std::optional<Pipeline> build() const;
  void run(const Pipeline &pipeline);
  LaneSteps readSteps(const LaneTrial &trial, Use use) const;
  bool agrees(const LaneTrial &trial, const LaneLayouts &layouts,
              uint32_t group) const;

  /// What a workgroup finds at an offset of any matrix, and in a slot of any
  /// list.
  uint32_t getNumber(uint32_t group, uint32_t index) const {
    return group < 2 ? (index >> group * kDigitBits) % kMaxSide : noise[index];
  }
  size_t locate(uint32_t group, uint32_t place) const {
    return size_t{group} * groupWords + place;
  }

  const Device &device;
  uint32_t subgroupSize, groupWords = 0;
  std::vector<LaneTrial> trials;
  std::vector<uint32_t> noise, words;
};

} // namespace

Probe::Probe(const Device &device)
    : device(device),
      subgroupSize(device.getAdapter().subgroups.preferredSize) {
  using enum ElementType;
  const Adapter &adapter = device.getAdapter();
  for (auto [operand, sum] : {std::pair(F16, F32), {I8, I32}, {U8, U32}})
    if (const format::MatrixShape *shape = findShape(adapter, operand, sum);
        shape && canMeasure(adapter, *shape))
      plan(*shape);

  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed)
  noise.resize(groupWords);
  std::ranges::generate(noise, [&] { return random() % kMaxSide; });
  // No result is all ones, so one that is never written cannot pass.
  words.assign(locate(kGroups, 0), UINT32_MAX);
  for (const LaneTrial &trial : trials)
    fill(trial);
}

void Probe::plan(const format::MatrixShape &shape) {
  auto reserve = [&](Use use) {
    return std::exchange(groupWords,
                         groupWords + FragmentType(shape, use).getSize());
  };
  LaneTrial &trial = trials.emplace_back(LaneTrial{.shape = shape});
  for (Use use : kUses)
    trial.places[use] = {reserve(use), reserve(use), reserve(use), reserve(use),
                         reserve(use)};
  trial.product = reserve(kAccumulator);
}

void Probe::fill(const LaneTrial &trial) {
  for (uint32_t group = 0; group < kGroups; ++group)
    for (Use use : kUses) {
      FragmentType type(trial.shape, use);
      const LaneTrial::Places &places = trial.places[use];
      size_t bytes = getTraits(type.element).bytes;
      auto *matrix =
          reinterpret_cast<std::byte *>(&words[locate(group, places.loaded)]);
      for (uint32_t i = 0; i < type.getSize(); ++i) {
        uint32_t bits = encode(getNumber(group, i), type.element);
        std::memcpy(matrix + i * bytes, &bits, bytes);
        words[locate(group, places.inserted + i)] = getNumber(group, i);
      }
    }
}

std::optional<Pipeline> Probe::build() const {
  flatbuffers::FlatBufferBuilder builder;
  auto name = builder.CreateString("lane_layouts");
  auto code = builder.CreateVector(
      assembleLaneKernel(trials, subgroupSize, groupWords));
  format::KernelBuilder kernel(builder);
  kernel.add_name(name);
  kernel.add_spirv(code);
  kernel.add_binding_count(1);
  kernel.add_threads(subgroupSize);
  kernel.add_subgroup_size(subgroupSize);
  builder.Finish(kernel.Finish());
  try {
    return Pipeline::create(
        device,
        *flatbuffers::GetRoot<format::Kernel>(builder.GetBufferPointer()),
        VK_NULL_HANDLE);
  } catch (const Error &error) {
    device.remark(concat("no lane layouts are known: ", error.what()));
    return std::nullopt;
  }
}

void Probe::run(const Pipeline &pipeline) {
  constexpr std::string_view kAction = "measure lane layouts";
  std::span bytes = std::as_writable_bytes(std::span(words));
  Allocation buffer(device, bytes.size(), Allocation::Place::Host);
  buffer.store(bytes.data(), bytes.size());

  VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  Owned<VkDescriptorPool> pool = device.create(
      device.vkCreateDescriptorPool, device.vkDestroyDescriptorPool,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
       .maxSets = 1,
       .poolSizeCount = 1,
       .pPoolSizes = &size},
      kAction);
  VkDescriptorSetLayout layout = pipeline.setLayout.get();
  VkDescriptorSetAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = pool.get(),
      .descriptorSetCount = 1,
      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(device.vkAllocateDescriptorSets(device.get(), &info, &set), kAction);
  VkDescriptorBufferInfo range{buffer.get(), 0, bytes.size()};
  VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                             .dstSet = set,
                             .descriptorCount = 1,
                             .descriptorType = size.type,
                             .pBufferInfo = &range};
  device.vkUpdateDescriptorSets(device.get(), 1, &write, 0, nullptr);

  CommandBuffer commands(device);
  Encoder encoder = commands.begin();
  device.vkCmdBindPipeline(encoder.handle, VK_PIPELINE_BIND_POINT_COMPUTE,
                           pipeline.handle.get());
  device.vkCmdBindDescriptorSets(encoder.handle, VK_PIPELINE_BIND_POINT_COMPUTE,
                                 pipeline.layout.get(), 0, 1, &set, 0, nullptr);
  device.vkCmdDispatch(encoder.handle, kGroups, 1, 1);
  encoder.barrier(kKernelWrite,
                  {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT});
  commands.end();
  Submission submission(device);
  submission.start(commands);
  submission.wait();
  buffer.load(bytes.data(), bytes.size());
}

/// A guess, from the slots whose numbers have one bit.
LaneSteps Probe::readSteps(const LaneTrial &trial, Use use) const {
  LaneSteps steps;
  for (uint32_t slot = 1; slot < FragmentType(trial.shape, use).getSize();
       slot *= 2) {
    uint32_t place = trial.places[use].extracted + slot;
    steps.push_back(words[locate(0, place)] +
                    (words[locate(1, place)] << kDigitBits));
  }
  return steps;
}

/// Whether all that a workgroup wrote is as the layouts predict.
bool Probe::agrees(const LaneTrial &trial, const LaneLayouts &layouts,
                   uint32_t group) const {
  const uint32_t *own = &words[locate(group, 0)];
  std::array<std::vector<uint32_t>, kUses.size()> inserted;
  for (Use use : kUses) {
    FragmentType type(trial.shape, use);
    const LaneTrial::Places &places = trial.places[use];
    if (!isPermutation(layouts.steps[use], type.getSize()) ||
        std::count(own + places.lengths, own + places.lengths + subgroupSize,
                   type.getSize() / subgroupSize) != int64_t{subgroupSize})
      return false;
    size_t bytes = getTraits(type.element).bytes;
    const auto *matrix =
        reinterpret_cast<const std::byte *>(own + places.stored);
    inserted[use].resize(type.getSize());
    for (uint32_t slot = 0; slot < type.getSize(); ++slot) {
      uint32_t offset = locateSlot(layouts.steps[use], slot), stored = 0;
      std::memcpy(&stored, matrix + offset * bytes, bytes);
      inserted[use][offset] = getNumber(group, slot);
      if (own[places.extracted + slot] != getNumber(group, offset) ||
          stored != encode(inserted[use][offset], type.element))
        return false;
    }
  }

  uint32_t n = trial.shape.n(), k = trial.shape.k();
  for (uint32_t slot = 0; slot < trial.shape.m() * n; ++slot) {
    uint32_t offset = locateSlot(layouts.steps[kAccumulator], slot),
             sum = inserted[kAccumulator][offset];
    for (uint32_t term = 0; term < k; ++term) {
      uint32_t left = offset / n * k + term, right = term * n + offset % n;
      sum += inserted[kLhs][left] * getNumber(group, right) +
             getNumber(group, left) * inserted[kRhs][right];
    }
    if (own[trial.product + slot] != sum)
      return false;
  }
  return true;
}

std::vector<LaneLayouts> Probe::measure() {
  std::optional<Pipeline> pipeline = trials.empty() ? std::nullopt : build();
  if (!pipeline)
    return {};
  run(*pipeline);
  watchExitAfter(Milestone::Probe);

  std::vector<LaneLayouts> found;
  for (const LaneTrial &trial : trials) {
    LaneLayouts layouts{trial.shape, subgroupSize};
    for (Use use : kUses)
      layouts.steps[use] = readSteps(trial, use);
    bool holds = true;
    for (uint32_t group = 0; group < kGroups; ++group)
      holds &= agrees(trial, layouts, group);
    if (holds)
      found.push_back(std::move(layouts));
  }
  return found;
}

std::vector<LaneLayouts> measureLaneLayouts(const Device &device) {
  if (!device.getAdapter().mayHaveLaneLayouts)
    return {};
  return Probe(device).measure();
}

} // namespace weft::runtime

#include "CAPI/Tensors.h"
#include "Format/Error.h"
#include "Format/Files.h"
#include "Program.h"
#include "Runner.h"

namespace weft::runtime {
namespace {

template <typename Pointer, typename Arrays>
std::vector<Pointer> pointTo(Arrays &arrays) {
  std::vector<Pointer> places(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i)
    places[i] = arrays[i].data.data();
  return places;
}

class SimulatorRunner : public Runner {
public:
  explicit SimulatorRunner(const std::string &path)
      : path(path), bytes(readFile(path)), program(load(0)),
        variants(describeVariants(program.getFile())) {}

  std::vector<Tensors> getVariantInputs() const override {
    std::vector<Tensors> inputs(variants.size());
    std::ranges::transform(variants, inputs.begin(), &Signature::inputs);
    return inputs;
  }
  size_t getOutputCount() const override {
    return variants[selected].outputs.size();
  }
  void select(size_t variant) override {
    program = load(variant);
    selected = variant;
  }

  Tensors setInputShapes(const int64_t *const *shapes) override {
    variants[selected].setSizes(
        std::make_shared<const Sizes>(program.getFile(), shapes));
    return variants[selected].outputs;
  }

  void run(const std::vector<Array> &inputs,
           std::vector<Array> &outputs) override {
    std::vector<Array> states;
    for (const format::Tensor *state :
         elementsOf(program.getFile()->states())) {
      std::string &data = states.emplace_back().data;
      if (state->initial())
        data.assign(state->initial()->begin(), state->initial()->end());
      data.resize(getByteSize(*state));
    }
    program.run(
        *variants[selected].getSizes(), pointTo<const void *>(inputs).data(),
        pointTo<void *>(outputs).data(), pointTo<void *>(states).data());
  }

  size_t getCountOutputs() const override {
    return sizeOf(program.getFile()->counts());
  }
  void applyCounts(const int32_t *counts,
                   int64_t *const *shapes) const override {
    variants[selected].getSizes()->applyCounts(counts, shapes);
  }

private:
  simulator::Program load(size_t variant) const {
    try {
      return {std::as_bytes(std::span(bytes)), variant};
    } catch (const Error &error) {
      fail("'", path, "': ", error.what());
    }
  }

  std::string path, bytes;
  simulator::Program program;
  std::vector<Signature> variants;
  size_t selected = 0;
};

} // namespace

std::unique_ptr<Runner> loadOnSimulator(const Options &options) {
  return std::make_unique<SimulatorRunner>(options.program);
}

} // namespace weft::runtime

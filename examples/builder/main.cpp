// What a framework's delegate does: asks about each operator, adds it, and
// compiles. Then it runs the program, and prints the result.

#include <weft-c/runtime.h>
#include <weft-cpp/graph.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>

using namespace weft::graph;

static void check(weft_error *error) {
  if (error) {
    std::fprintf(stderr, "%s\n", weft_error_message(error));
    std::exit(1);
  }
}

static Tensor delegate(Graph &graph, const Operator &op, const char *node) {
  if (Status support = graph.supports(op); !support) {
    std::printf("%s stays with the framework: %s\n", node,
                support.reason().c_str());
    return {};
  }
  Status fusion = graph.fuses(op);
  std::printf("%s: %s\n", node, fusion ? "fuses" : fusion.reason().c_str());
  return graph.add(op, node);
}

static std::vector<float> run(const std::vector<char> &file,
                              const std::vector<float> &input) {
  weft_device *device;
  weft_program *program;
  weft_execution *execution;
  check(weft_device_open(nullptr, &device));
  check(weft_program_load(device, file.data(), file.size(), nullptr, &program));
  check(weft_execution_create(program, &execution));
  std::vector<float> output(weft_program_output(program, 0)->bytes /
                            sizeof(float));
  const void *inputs[] = {input.data()};
  void *outputs[] = {output.data()};
  check(weft_execution_call(execution, inputs, outputs));
  weft_execution_destroy(execution);
  weft_program_destroy(program);
  weft_device_destroy(device);
  return output;
}

int main() {
  Graph graph(Options{"baseline"});
  Tensor image = graph.input("image", ElementType::F32, {1, 8, 8, 1});
  Tensor filter = graph.constant({3, 3, 2}, std::vector<float>(18, 0.125F));
  Tensor offsets = graph.constant({2}, {0, -30});

  auto window = DepthwiseConv2dAttributes()
                    .stride({2, 2})
                    .pad({1, 1, 1, 1})
                    .depthMultiplier(2);
  Tensor sums =
      delegate(graph, op::depthwiseConv2d(image, filter, window), "depthwise");
  Tensor shifted = delegate(graph, op::add(sums, offsets), "add");
  Tensor clamped = delegate(graph, op::clamp(shifted, {0, 50}), "clamp");
  auto pool = Pool2dAttributes(PoolingKind::Max, {2, 2}).stride({2, 2});
  Tensor pooled = delegate(graph, op::pool2d(clamped, pool), "pool");
  delegate(graph, op::pool2d(pooled, pool.size({9, 9})), "wide pool");
  graph.output("features", pooled);

  std::vector<char> program;
  if (Status status = graph.compile(program); !status) {
    std::fprintf(stderr, "%s\n", status.reason().c_str());
    return 1;
  }
  std::printf("memory:");
  for (Tensor tensor : {image, filter, sums, shifted, pooled}) {
    const char *kinds[] = {"unknown", "user", "auxiliary", "virtual",
                           "constant"};
    std::printf(" %s", kinds[static_cast<int>(tensor.memory())]);
  }

  std::vector<float> pixels(64);
  std::iota(pixels.begin(), pixels.end(), 0.0F);
  std::printf("\nfeatures:");
  for (float feature : run(program, pixels))
    std::printf(" %g", feature);
  std::printf("\n");
}

// Moves tensors of many sizes, from both kinds of memory, through the program
// of transfers.mlir.
//   weft-transfer-client PROGRAM

#include "Errors.h"

#include <algorithm>
#include <array>
#include <future>
#include <vector>

/// Two tensors of this many words take several chunks, and end inside one.
constexpr int64_t kMaxCount = 1500001;
/// A word lies before each tensor and after it, which must not change.
constexpr int64_t kStride = kMaxCount + 2;
constexpr int32_t kUntouched = -7;

static weft_device *device;
static weft_program *program;

namespace {

/// An execution, with room for its four tensors in both kinds of memory.
struct Caller {
  Caller() : ordinary(4 * kStride) {
    ok(weft_execution_create(program, &execution));
    ok(weft_pinned_memory_create(device, 4 * kStride * sizeof(int32_t),
                                 &memory));
    pinned = static_cast<int32_t *>(weft_pinned_memory_data(memory));
  }
  ~Caller() {
    weft_pinned_memory_destroy(memory);
    weft_execution_destroy(execution);
  }

  /// Each bit of `kinds` says whether one tensor is pinned.
  void fill(int64_t size, unsigned kinds) {
    count = size;
    ++step;
    for (int i = 0; i < 4; ++i) {
      tensors[i] =
          (kinds >> i & 1 ? pinned : ordinary.data()) + i * kStride + 1;
      std::fill_n(tensors[i] - 1, count + 2, kUntouched);
    }
    for (int32_t i = 0; i < count; ++i) {
      tensors[0][i] = 3 * i + step;
      tensors[1][i] = i;
    }
    std::array<const int64_t *, 2> shapes = {&count, &count};
    ok(weft_execution_set_input_shapes(execution, shapes.data()));
  }

  void start(decltype(weft_execution_call) function) {
    std::array<const void *, 2> inputs = {tensors[0], tensors[1]};
    std::array<void *, 2> outputs = {tensors[2], tensors[3]};
    ok(function(execution, inputs.data(), outputs.data()));
  }

  int countWrong() const {
    int wrong = 0;
    for (int32_t i = 0; i < count; ++i)
      wrong += tensors[2][i] != 4 * i + step || tensors[3][i] != 2 * i + step;
    for (const int32_t *tensor : tensors)
      wrong += tensor[-1] != kUntouched || tensor[count] != kUntouched;
    return wrong;
  }

  int call(int64_t size, unsigned kinds) {
    fill(size, kinds);
    start(weft_execution_call);
    return countWrong();
  }

  weft_execution *execution = nullptr;
  weft_pinned_memory *memory = nullptr;
  int32_t *pinned;
  std::vector<int32_t> ordinary;
  std::array<int32_t *, 4> tensors{};
  int64_t count = 0;
  int32_t step = 0;
};

} // namespace

static void report(const char *label, int64_t wrong) {
  printf("%s: %lld wrong\n", label, (long long)wrong);
}

/// Sizes rise and fall, and the same one comes with other pointers.
template <typename Body>
static int addUp(Body countWrong) {
  int wrong = 0;
  for (int64_t size : {int64_t{1}, int64_t{1} << 20, kMaxCount, int64_t{70001}})
    for (unsigned kinds : {0b0000, 0b0110, 0b1001, 0b1111})
      wrong += countWrong(size, kinds);
  return wrong;
}

static int returnEarly(Caller &caller, int64_t size, unsigned kinds) {
  caller.fill(size, kinds);
  caller.start(weft_execution_submit_call);
  std::fill_n(caller.tensors[0], size, 0);
  ok(weft_execution_wait(caller.execution));
  return caller.countWrong();
}

static int callInPlace(Caller &caller, unsigned kinds) {
  caller.fill(kMaxCount, kinds);
  caller.tensors[2] = caller.tensors[1];
  caller.tensors[3] = caller.tensors[0];
  caller.start(weft_execution_call);
  return caller.countWrong();
}

static int passThroughBuffer(Caller &caller, int64_t size, unsigned kinds) {
  caller.fill(size, kinds);
  size_t bytes = size * sizeof(int32_t);
  weft_buffer *buffer = nullptr;
  ok(weft_buffer_create(device, bytes + 3, &buffer));
  ok(weft_buffer_write(buffer, 3, caller.tensors[0], bytes));
  ok(weft_buffer_read(buffer, 3, caller.tensors[2], bytes));
  weft_buffer_destroy(buffer);
  return !std::equal(caller.tensors[0] - 1, caller.tensors[0] + size + 1,
                     caller.tensors[2] - 1);
}

/// The second call must not write its input while the reader still needs it.
static int shareInput(Caller &owner) {
  Caller reader;
  owner.call(kMaxCount, 0);
  reader.fill(kMaxCount, 0);
  reader.step = owner.step;
  for (int i = 0; i < 2; ++i)
    ok(weft_execution_bind_input(reader.execution, i,
                                 weft_execution_input(owner.execution, i)));
  owner.fill(kMaxCount, 0);
  ok(weft_execution_submit(reader.execution));
  owner.start(weft_execution_call);
  ok(weft_execution_wait(reader.execution));
  for (int i = 0; i < 2; ++i)
    ok(weft_buffer_read(weft_execution_output(reader.execution, i), 0,
                        reader.tensors[2 + i], kMaxCount * sizeof(int32_t)));
  return owner.countWrong() + reader.countWrong();
}

static int callInThreads() {
  std::array<std::future<int>, 3> threads;
  for (int32_t first = 0; std::future<int> &thread : threads)
    thread = std::async(std::launch::async, [step = first += 100] {
      Caller caller;
      caller.step = step;
      return caller.call(kMaxCount, 0) + caller.call(70001, 0) +
             returnEarly(caller, kMaxCount, 0b0110);
    });
  int wrong = 0;
  for (std::future<int> &thread : threads)
    wrong += thread.get();
  return wrong;
}

/// The ordinary outputs are gone by then, so nothing may write them.
static int destroyInFlight() {
  Caller caller;
  caller.fill(kMaxCount, 0);
  caller.start(weft_execution_submit_call);
  weft_execution_destroy(caller.execution);
  caller.execution = nullptr;
  return caller.tensors[2][0] != kUntouched;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  ok(weft_device_open(nullptr, &device));
  ok(weft_program_load_file(device, argv[1], nullptr, &program));
  {
    Caller caller;
    report("new pinned memory",
           4 * kStride -
               std::count(caller.pinned, caller.pinned + 4 * kStride, 0));
    report("all pinned", caller.call(1 << 18, 0b1111));
    report("calls", addUp([&](auto... how) { return caller.call(how...); }));
    report("calls that return early",
           addUp([&](auto... how) { return returnEarly(caller, how...); }));
    report("in place", callInPlace(caller, 0) + callInPlace(caller, 0b0001));
    report("buffers", addUp([&](auto... how) {
             return passThroughBuffer(caller, how...);
           }));
    report("an input that another run reads", shareInput(caller));
    report("threads", callInThreads());
    report("destroyed in flight", destroyInFlight());

    weft_pinned_memory *unused = nullptr;
    refused(weft_pinned_memory_create(device, UINT64_MAX, &unused));
    std::array<void *, 2> halves = {caller.pinned, nullptr};
    refused(weft_execution_submit_call(caller.execution, halves.data(),
                                       halves.data()));
  }
  weft_program_destroy(program);
  weft_device_destroy(device);
  return 0;
}

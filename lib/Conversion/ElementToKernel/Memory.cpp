#include "Memory.h"
#include "weft/Dialect/Weft/Counts.h"
#include "weft/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/MapVector.h"

#include <numeric>

using namespace mlir;

namespace weft {

using kernel::countBytes;
using kernel::kWordBytes;

constexpr int64_t kVectorBytes = 16, kUnknownLane = -1;

Index Buffer::locate(ArrayRef<Index> point) const {
  Point inside(point);
  for (auto [coordinate, start] : llvm::zip(inside, origin))
    coordinate = coordinate - start;
  return linearize(inside, shape);
}

SmallVector<Index> Buffer::locateAll(ArrayRef<Point> points) const {
  return llvm::map_to_vector(points,
                             [&](const Point &at) { return locate(at); });
}

Value Memory::getMemory(const Buffer &buffer, bool reads) {
  return buffer.isShared() ? buffer.shared
                           : builder.buffer(buffer.slot.binding, reads);
}

int64_t Memory::getAccessBytes(const Buffer &buffer, int64_t bytes) {
  if (!buffer.isShared())
    return bytes;
  int64_t declared =
      countBytes(buffer.shared.getDefiningOp<kernel::SharedOp>().getElement());
  return bytes >= declared ? declared : kWordBytes;
}

Value Memory::loadWords(const Buffer &buffer, const Index &byte,
                        int64_t bytes) {
  int64_t width = getAccessBytes(buffer, bytes);
  if (width < bytes) {
    Values words;
    for (int64_t part : llvm::seq(bytes / width)) {
      Value piece = loadWords(buffer, byte + part * width, width);
      for (int64_t word : llvm::seq(width / kWordBytes))
        words.push_back(builder.extract(piece, word));
    }
    return builder.construct(words);
  }
  Index index = byte.floorDiv(bytes);
  Extent count = buffer.bytes.floorDiv(bytes);
  int64_t first = buffer.slot.byteOffset / bytes;
  // A negative index is a large unsigned one, so one minimum bounds both ends.
  // Under a count of zero, the span of an index says nothing.
  Span span = index.getSpan();
  Value place =
      span.within(count) && !dependsOnCounts(span.min) &&
              !dependsOnCounts(span.max)
          ? indexer.compute(index + first)
          : builder.apply(
                IntOp::Add,
                builder.apply(IntOp::UMin, indexer.compute(index), count - 1),
                first);
  return builder.load(getMemory(buffer, /*reads=*/true), place,
                      builder.getWordsType(bytes / kWordBytes));
}

void Memory::storeWords(const Buffer &buffer, const Index &byte, Value words) {
  int64_t bytes = countBytes(words.getType());
  int64_t width = getAccessBytes(buffer, bytes), each = width / kWordBytes;
  for (int64_t part : llvm::seq(bytes / width)) {
    Values piece;
    for (int64_t word : llvm::seq(each))
      piece.push_back(builder.extract(words, part * each + word));
    Value place = indexer.compute(byte.floorDiv(width) + part);
    builder.store(getMemory(buffer, /*reads=*/false), place,
                  builder.construct(piece));
  }
}

Value Memory::loadFragment(const Buffer &buffer, Type type, const Index &offset,
                           int64_t stride, bool columnMajor) {
  Type element = buffer.type.getElementType();
  int64_t perVector = kVectorBytes / getByteWidth(element);
  Value place = indexer.compute(offset.floorDiv(perVector) +
                                buffer.slot.byteOffset / kVectorBytes);
  return builder.loadFragment(
      cast<kernel::FragmentType>(type).withElements(element),
      getMemory(buffer, /*reads=*/true), place, stride / perVector,
      columnMajor);
}

void Memory::storeFragment(const Buffer &buffer, Value fragment,
                           const Index &offset, int64_t stride) {
  Type element = buffer.type.getElementType();
  int64_t perAccess =
      getAccessBytes(buffer, kVectorBytes) / getByteWidth(element);
  fragment = builder.convertFragment(fragment, element);
  Value place = indexer.compute(offset.floorDiv(perAccess));
  builder.storeFragment(fragment, getMemory(buffer, /*reads=*/false), place,
                        stride / perAccess);
}

Value Memory::unpack(Value word, Type element, const Index &lane) {
  return builder.reuse(
      unpacked,
      {word, element, indexer.compute(lane * getByteWidth(element) * 8)},
      [&] { return widen(word, element, lane); });
}

Value Memory::widen(Value word, Type element, const Index &lane) {
  int64_t bits = getByteWidth(element) * 8;
  if (bits == 32)
    return builder.bitcast(word, element.isF32() ? element : word.getType());

  auto shifted = [&] {
    return builder.apply(IntOp::ShiftRight, word, indexer.compute(lane * bits));
  };
  Value value;
  if (element.isF16()) {
    Value pair = lane.isConstant() ? word : shifted();
    value = builder.reuse(unpacked, {pair, element, Value()}, [&] {
      return kernel::UnpackHalvesOp::create(builder, pair).getLow();
    });
    if (lane == 1)
      value = value.getDefiningOp<kernel::UnpackHalvesOp>().getHigh();
  } else if (element.isUnsignedInteger() || element.isInteger(1)) {
    value = builder.apply(IntOp::And, shifted(), (1 << bits) - 1);
    if (element.isInteger(1))
      return builder.apply(IntOp::NotEqual, value, 0);
  } else {
    Value top = builder.apply(IntOp::ShiftLeft, word,
                              indexer.compute(lane * -bits + (32 - bits)));
    value = builder.apply(IntOp::ShiftRightSigned, top, 32 - bits);
  }
  origins[value] = {word, element,
                    lane.isConstant() ? lane.getConstant() : kUnknownLane};
  return value;
}

/// How far `byte` lies into the widest block that it is known to lie in. None
/// if not even its place in a word is known.
static std::optional<int64_t> findPlaceInBlock(const Index &byte) {
  int64_t block = std::gcd(byte.getAlignment(), kVectorBytes);
  if (block < kWordBytes)
    return std::nullopt;
  return llvm::mod(byte.getConstant(), block);
}

void Memory::loadBlocks(const Buffer &buffer, ArrayRef<Index> offsets) {
  std::map<Index, SmallVector<int64_t>> blocks;
  for (const Index &offset : offsets) {
    Index byte = offset * getByteWidth(buffer.type.getElementType());
    if (std::optional<int64_t> place = findPlaceInBlock(byte))
      blocks[byte - *place].push_back(*place);
  }
  for (auto &[start, bytes] : blocks)
    loadBlock(buffer, start, bytes);
}

void Memory::prefetch(const Buffer &buffer, ArrayRef<Index> offsets) {
  for (const Index &offset : offsets)
    if (Index byte = offset * getByteWidth(buffer.type.getElementType());
        !findPlaceInBlock(byte) && !buffer.isShared())
      loadWordAround(buffer, byte);
  loadBlocks(buffer, offsets);
}

Values Memory::load(const Buffer &buffer, ArrayRef<Index> offsets) {
  loadBlocks(buffer, offsets);
  Type element = buffer.type.getElementType();
  int64_t size = getByteWidth(element);
  return llvm::map_to_vector(offsets, [&](const Index &offset) {
    Index byte = offset * size;
    std::optional<int64_t> place = findPlaceInBlock(byte);
    if (!place)
      return unpack(loadWordAround(buffer, byte), element,
                    offset.mod(kWordBytes / size));
    Value word = findWord(buffer, byte - *place % kWordBytes);
    return size > kWordBytes
               ? builder.joinWords(word, findWord(buffer, byte + kWordBytes))
               : unpack(word, element, *place % kWordBytes / size);
  });
}

Value &Memory::findWord(const Buffer &buffer, const Index &byte) {
  return loaded[{buffer.shared.getAsOpaquePointer(), buffer.slot.binding,
                 buffer.slot.byteOffset, byte}];
}

Value Memory::loadWordAround(const Buffer &buffer, const Index &byte) {
  Value &word = findWord(buffer, byte);
  if (!builder.isVisible(word))
    word = loadWords(buffer, byte, kWordBytes);
  return word;
}

void Memory::loadBlock(const Buffer &buffer, const Index &start,
                       ArrayRef<int64_t> bytes) {
  int64_t size = getByteWidth(buffer.type.getElementType());
  int64_t first = kVectorBytes, last = -1;
  for (int64_t byte : bytes)
    if (!builder.isVisible(
            findWord(buffer, start + byte / kWordBytes * kWordBytes))) {
      first = std::min(first, byte);
      last = std::max(last, byte + size - 1);
    }
  if (first > last)
    return;
  int64_t width = kWordBytes;
  while (first / width != last / width)
    width *= 2;
  first = first / width * width;
  Value words = loadWords(buffer, start + first, width);
  for (int64_t word : llvm::seq(width / kWordBytes))
    findWord(buffer, start + first + word * kWordBytes) =
        builder.extract(words, word);
}

Value Memory::select(Value condition, Value ifTrue, Value ifFalse) {
  Origin origin = origins.lookup(ifTrue);
  if (condition && origin.word && origin.element.isF16() &&
      origin.lane != kUnknownLane && ifFalse == builder.real(0))
    return unpack(choose(condition, origin.word, builder.integer(0)),
                  origin.element, origin.lane);
  return choose(condition, ifTrue, ifFalse);
}

Value Memory::choose(Value condition, Value ifTrue, Value ifFalse) {
  return builder.reuse(chosen, {condition, ifTrue, ifFalse}, [&] {
    return builder.select(condition, ifTrue, ifFalse);
  });
}

Value Memory::roundToHalf(Value value) {
  Type f16 = builder.getF16Type();
  if (origins.lookup(value).element == f16)
    return value;
  Value rounded = kernel::RoundToHalfOp::create(builder, value);
  origins[rounded] = {Value(), f16, kUnknownLane};
  beforeRounding[rounded] = value;
  return rounded;
}

/// Lanes that `values` does not reach are zero.
Value Memory::packWord(ArrayRef<Value> values, Type element) {
  int64_t bits = getByteWidth(element) * 8;
  if (bits == 32)
    return builder.bitcast(values[0], builder.getI32Type());

  Value source = origins.lookup(values[0]).word;
  if (std::ssize(values) * bits == 32 &&
      llvm::all_of(llvm::enumerate(values), [&](auto lane) {
        Origin origin = origins.lookup(lane.value());
        return origin.word == source && origin.element == element &&
               std::cmp_equal(origin.lane, lane.index());
      }))
    return source;

  // One choice for all lanes, as a border makes, is one choice between words.
  Values ifTrue, ifFalse;
  auto first = values[0].getDefiningOp<arith::SelectOp>();
  for (Value value : values)
    if (auto choice = value.getDefiningOp<arith::SelectOp>();
        choice && first && choice.getCondition() == first.getCondition()) {
      ifTrue.push_back(choice.getTrueValue());
      ifFalse.push_back(choice.getFalseValue());
    }
  if (values.size() > 1 && ifTrue.size() == values.size()) {
    Value word = packWord(ifTrue, element);
    return builder.select(first.getCondition(), word,
                          packWord(ifFalse, element));
  }

  if (element.isF16()) {
    Value zero = builder.real(0);
    Value high = values.size() > 1 ? values[1] : zero;
    if (values[0] == zero && high == zero)
      return builder.integer(0);
    return kernel::PackHalvesOp::create(
        builder, beforeRounding.lookup_or(values[0], values[0]),
        beforeRounding.lookup_or(high, high));
  }
  Value word;
  for (auto [lane, value] : llvm::enumerate(values)) {
    Value field = value;
    // Later lanes replace the sign bits of earlier ones.
    if (element.isSignlessInteger() && !element.isInteger(1) &&
        std::ssize(values) * bits == 32) {
      word = word ? kernel::InsertBitsOp::create(
                        builder, word, value, static_cast<int64_t>(lane) * bits,
                        bits)
                  : value;
      continue;
    }
    if (element.isInteger(1))
      field = builder.select(value, builder.integer(1), builder.integer(0));
    else if (!element.isUnsignedInteger())
      field = builder.apply(IntOp::And, value, (1 << bits) - 1);
    field = builder.apply(IntOp::ShiftLeft, field,
                          static_cast<int64_t>(lane) * bits);
    word = word ? builder.apply(IntOp::Or, word, field) : field;
  }
  return word;
}

Value Memory::pack(ArrayRef<Value> values, Type element) {
  Values words;
  if (element.isInteger(64)) {
    for (Value value : values)
      words.append(builder.splitWords(value));
    return builder.construct(words);
  }
  size_t lanes = kWordBytes / getByteWidth(element);
  for (size_t first = 0; first < values.size(); first += lanes)
    words.push_back(packWord(values.slice(first, lanes), element));
  return builder.construct(words);
}

/// Schedules give a thread whole words wherever the layout lets them. Here
/// other threads own the rest of the word.
void Memory::storeNarrow(const Buffer &buffer, const Index &byte, Value value) {
  Type element = buffer.type.getElementType();
  int64_t size = getByteWidth(element);
  Value field = arith::TruncIOp::create(
      builder, builder.getIntegerType(size * 8), packWord(value, element));
  Value place = indexer.compute(byte.floorDiv(size));
  builder.store(getMemory(buffer, /*reads=*/false), place, field);
}

/// Stores `values`, keyed by their distance in bytes from `base`.
void Memory::storeRun(const Buffer &buffer, const Index &base,
                      const std::map<int64_t, Value> &values) {
  Type element = buffer.type.getElementType();
  int64_t size = getByteWidth(element);
  int64_t widest = std::gcd(base.getAlignment(), kVectorBytes);
  for (auto next = values.begin(); next != values.end();) {
    int64_t start = next->first;
    Values run;
    for (auto it = next;
         it != values.end() && it->first == start + std::ssize(run) * size;
         ++it)
      run.push_back(it->second);
    int64_t bytes = std::gcd(widest, start);
    while (bytes > std::ssize(run) * size)
      bytes /= 2;

    if (bytes < kWordBytes) {
      storeNarrow(buffer, base + start, next++->second);
      continue;
    }
    storeWords(buffer, base + start,
               pack(ArrayRef(run).take_front(bytes / size), element));
    std::advance(next, bytes / size);
  }
}

void Memory::store(const Buffer &buffer, ArrayRef<Index> offsets,
                   ArrayRef<Value> values, ArrayRef<Value> guards) {
  if (buffer.isStatus) {
    for (auto [fault, guard] : llvm::zip_equal(values, guards))
      builder.when(guard, [&] { builder.report(buffer.slot.binding, fault); });
    return;
  }
  int64_t size = getByteWidth(buffer.type.getElementType());
  llvm::MapVector<Value, std::map<Index, std::map<int64_t, Value>>> runs;
  for (auto [offset, value, guard] : llvm::zip_equal(offsets, values, guards))
    runs[guard][offset.getVariablePart() * size][offset.getConstant() * size] =
        value;
  for (auto &guarded : runs)
    builder.when(guarded.first, [&] {
      for (auto &[base, run] : guarded.second)
        storeRun(buffer, base, run);
    });
}

} // namespace weft

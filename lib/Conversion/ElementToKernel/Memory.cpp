#include "Memory.h"
#include "weft/Support/Constants.h"

#include "llvm/ADT/MapVector.h"

#include <numeric>

using namespace mlir;

namespace weft {

constexpr int64_t kWord = 4, kWidest = 16, kUnknownLane = -1;

static int64_t countWords(Type words) {
  auto vector = dyn_cast<VectorType>(words);
  return vector ? vector.getNumElements() : 1;
}

Index Buffer::locate(ArrayRef<Index> point) const {
  Point inside(point);
  for (auto [coordinate, start] : llvm::zip(inside, origin))
    coordinate = coordinate - start;
  return linearize(inside, type.getShape());
}

SmallVector<Index> Buffer::locateAll(ArrayRef<Point> points) const {
  return llvm::map_to_vector(points,
                             [&](const Point &at) { return locate(at); });
}

Array Memory::getArray(const Buffer &buffer, int64_t bytes, Array::Kind kind) {
  if (!buffer.isShared())
    return shader.bindBuffer(buffer.slot.binding,
                             shader.getWordsType(bytes / kWord), kind);
  int64_t declared = countWords(buffer.shared.element);
  if (bytes >= declared * kWord)
    return buffer.shared;
  return {buffer.shared.base, shader.getWordsType(1), Array::Kind::Shared,
          declared};
}

Value Memory::loadWords(const Buffer &buffer, const Index &byte,
                        int64_t bytes) {
  Array array = getArray(buffer, bytes, Array::Kind::ReadOnly);
  int64_t width = countWords(array.element) * kWord;
  if (width < bytes) {
    Values words;
    for (int64_t part : llvm::seq(bytes / width)) {
      Value piece = loadWords(buffer, byte + part * width, width);
      for (int64_t word : llvm::seq(width / kWord))
        words.push_back(shader.extract(piece, word));
    }
    return shader.construct(words);
  }
  Index index = byte.floorDiv(bytes);
  int64_t count = getBufferBytes(buffer.type) / bytes;
  int64_t first = buffer.slot.byteOffset / bytes;
  if (index.getBounds().within(count))
    return shader.load(array, indexer.compute(index + first));
  // A negative index is a large unsigned one, so one minimum bounds both ends.
  Value bounded = shader.apply(IntOp::UMin, indexer.compute(index), count - 1);
  return shader.load(array, shader.apply(IntOp::Add, bounded, first));
}

void Memory::storeWords(const Buffer &buffer, const Index &byte, Value words) {
  int64_t count = countWords(words.getType());
  Array array = getArray(buffer, count * kWord, Array::Kind::WriteOnly);
  int64_t each = countWords(array.element);
  for (int64_t part : llvm::seq(count / each)) {
    Values piece;
    for (int64_t word : llvm::seq(each))
      piece.push_back(shader.extract(words, part * each + word));
    shader.store(array, indexer.compute(byte.floorDiv(each * kWord) + part),
                 each == count ? words : shader.construct(piece));
  }
}

Value Memory::loadFragment(const Buffer &buffer, Type type, const Index &offset,
                           int64_t stride, bool columnMajor) {
  Type element = buffer.type.getElementType();
  int64_t perWord = kWidest / getByteWidth(element);
  return shader.loadFragment(Shader::changeElements(type, element),
                             getArray(buffer, kWidest, Array::Kind::ReadOnly),
                             indexer.compute(offset.floorDiv(perWord) +
                                             buffer.slot.byteOffset / kWidest),
                             stride / perWord, columnMajor);
}

void Memory::storeFragment(const Buffer &buffer, Value fragment,
                           const Index &offset, int64_t stride) {
  Type element = buffer.type.getElementType();
  Array array = getArray(buffer, kWidest, Array::Kind::WriteOnly);
  int64_t perWord = countWords(array.element) * kWord / getByteWidth(element);
  shader.storeFragment(shader.convertFragment(fragment, element), array,
                       indexer.compute(offset.floorDiv(perWord)),
                       stride / perWord);
}

Value Memory::unpack(Value word, Type element, const Index &lane) {
  int64_t bits = getByteWidth(element) * 8;
  if (bits == 32)
    return shader.bitcast(word, element.isF32() ? element : word.getType());

  auto shifted = [&] {
    return shader.apply(IntOp::ShiftRight, word, indexer.compute(lane * bits));
  };
  Value value;
  if (element.isF16()) {
    value = lane.isConstant()
                ? shader.extract(shader.unpackHalves(word), lane.getConstant())
                : shader.extract(shader.unpackHalves(shifted()), 0);
  } else if (element.isUnsignedInteger() || element.isInteger(1)) {
    value = shader.apply(IntOp::And, shifted(), (1 << bits) - 1);
    if (element.isInteger(1))
      return shader.apply(IntOp::NotEqual, value, 0);
  } else {
    Value top = shader.apply(IntOp::ShiftLeft, word,
                             indexer.compute(lane * -bits + (32 - bits)));
    value = shader.apply(IntOp::ShiftRightSigned, top, 32 - bits);
  }
  origins[value] = {word, element,
                    lane.isConstant() ? lane.getConstant() : kUnknownLane};
  return value;
}

/// How far `byte` lies into the widest block that it is known to lie in. None
/// if not even its place in a word is known.
static std::optional<int64_t> findPlaceInBlock(const Index &byte) {
  int64_t block = std::gcd(byte.getAlignment(), kWidest);
  if (block < kWord)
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
  // Equal loads are emitted once, unless they are from shared memory.
  for (const Index &offset : offsets)
    if (Index byte = offset * getByteWidth(buffer.type.getElementType());
        !findPlaceInBlock(byte) && !buffer.isShared())
      loadWords(buffer, byte, kWord);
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
      return unpack(loadWords(buffer, byte, kWord), element,
                    offset.mod(kWord / size));
    Value word = findWord(buffer, byte - *place % kWord).first;
    return size > kWord
               ? shader.construct({word, findWord(buffer, byte + kWord).first})
               : unpack(word, element, *place % kWord / size);
  });
}

std::pair<Value, unsigned> &Memory::findWord(const Buffer &buffer,
                                             const Index &byte) {
  return loaded[{buffer.shared.base.getAsOpaquePointer(), buffer.slot.binding,
                 buffer.slot.byteOffset, byte}];
}

void Memory::loadBlock(const Buffer &buffer, const Index &start,
                       ArrayRef<int64_t> bytes) {
  int64_t size = getByteWidth(buffer.type.getElementType());
  int64_t first = kWidest, last = -1;
  for (int64_t byte : bytes)
    if (auto [word, scope] = findWord(buffer, start + byte / kWord * kWord);
        !word || !shader.isOpen(scope)) {
      first = std::min(first, byte);
      last = std::max(last, byte + size - 1);
    }
  if (first > last)
    return;
  int64_t width = kWord;
  while (first / width != last / width)
    width *= 2;
  first = first / width * width;
  Value words = loadWords(buffer, start + first, width);
  for (int64_t word : llvm::seq(width / kWord))
    findWord(buffer, start + first + word * kWord) = {
        shader.extract(words, word), shader.getScope()};
}

Value Memory::select(Value condition, Value ifTrue, Value ifFalse) {
  Origin origin = origins.lookup(ifTrue);
  if (!condition || !origin.word || !origin.element.isF16() ||
      origin.lane == kUnknownLane || ifFalse != shader.real(0))
    return shader.select(condition, ifTrue, ifFalse);
  return unpack(shader.select(condition, origin.word, shader.integer(0)),
                origin.element, origin.lane);
}

Value Memory::roundToHalf(Value value) {
  Type f16 = shader.types().getF16Type();
  if (origins.lookup(value).element == f16)
    return value;
  // Drivers drop a conversion to f16 and back.
  Value rounded = shader.roundForHalf(value);
  origins[rounded] = {Value(), f16, kUnknownLane};
  beforeRounding[rounded] = value;
  return rounded;
}

/// Lanes that `values` does not reach are zero.
Value Memory::packWord(ArrayRef<Value> values, Type element) {
  int64_t bits = getByteWidth(element) * 8;
  if (bits == 32)
    return shader.bitcast(values[0], shader.types().getI32Type());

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
  ValueRange first = Shader::matchSelect(values[0]);
  for (Value value : values)
    if (ValueRange choice = Shader::matchSelect(value);
        !choice.empty() && !first.empty() && choice[0] == first[0]) {
      ifTrue.push_back(choice[1]);
      ifFalse.push_back(choice[2]);
    }
  if (values.size() > 1 && ifTrue.size() == values.size()) {
    Value chosen = packWord(ifTrue, element);
    return shader.select(first[0], chosen, packWord(ifFalse, element));
  }

  if (element.isF16()) {
    Value zero = shader.real(0);
    Value high = values.size() > 1 ? values[1] : zero;
    if (values[0] == zero && high == zero)
      return shader.integer(0);
    return shader.packHalves(beforeRounding.lookup_or(values[0], values[0]),
                             beforeRounding.lookup_or(high, high));
  }
  Value word;
  for (auto [lane, value] : llvm::enumerate(values)) {
    Value field = value;
    // Later lanes replace the sign bits of earlier ones.
    if (element.isSignlessInteger() && !element.isInteger(1) &&
        std::ssize(values) * bits == 32) {
      word = word ? shader.insertBits(word, value,
                                      static_cast<int64_t>(lane) * bits, bits)
                  : value;
      continue;
    }
    if (element.isInteger(1))
      field = shader.select(value, shader.integer(1), shader.integer(0));
    else if (!element.isUnsignedInteger())
      field = shader.apply(IntOp::And, value, (1 << bits) - 1);
    field = shader.apply(IntOp::ShiftLeft, field,
                         static_cast<int64_t>(lane) * bits);
    word = word ? shader.apply(IntOp::Or, word, field) : field;
  }
  return word;
}

Value Memory::pack(ArrayRef<Value> values, Type element) {
  Values words;
  if (element.isInteger(64)) {
    for (Value value : values)
      words.append({shader.extract(value, 0), shader.extract(value, 1)});
    return shader.construct(words);
  }
  size_t lanes = kWord / getByteWidth(element);
  for (size_t first = 0; first < values.size(); first += lanes)
    words.push_back(packWord(values.slice(first, lanes), element));
  return shader.construct(words);
}

void Memory::storeNarrow(const Buffer &buffer, const Index &byte, Value value) {
  Type element = buffer.type.getElementType();
  int64_t size = getByteWidth(element);
  Value field = packWord(value, element);
  if (!buffer.isShared() &&
      shader.getTarget().has(size == 1 ? feature::kStorage8
                                       : feature::kStorage16)) {
    Array array = shader.bindBuffer(buffer.slot.binding,
                                    shader.types().getIntegerType(size * 8),
                                    Array::Kind::WriteOnly);
    return shader.store(array, indexer.compute(byte.floorDiv(size)), field);
  }
  // Schedules give a thread whole words wherever the layout lets them. Here
  // other threads own the rest of the word.
  Array array = getArray(buffer, kWord, Array::Kind::WriteOnly);
  Value shift = indexer.compute(byte.mod(kWord) * 8);
  Value mask = shader.integer((1 << size * 8) - 1);
  mask = shader.apply(IntOp::ShiftLeft, mask, shift);
  shader.storeBits(array, indexer.compute(byte.floorDiv(kWord)), mask,
                   shader.apply(IntOp::ShiftLeft, field, shift));
}

/// Stores `values`, keyed by their distance in bytes from `base`.
void Memory::storeRun(const Buffer &buffer, const Index &base,
                      const std::map<int64_t, Value> &values) {
  Type element = buffer.type.getElementType();
  int64_t size = getByteWidth(element);
  int64_t widest = std::gcd(base.getAlignment(), kWidest);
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

    if (bytes < kWord) {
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
      shader.report(buffer.slot.binding, fault, guard);
    return;
  }
  int64_t size = getByteWidth(buffer.type.getElementType());
  llvm::MapVector<Value, std::map<Index, std::map<int64_t, Value>>> runs;
  for (auto [offset, value, guard] : llvm::zip_equal(offsets, values, guards))
    runs[guard][offset.getVariablePart() * size][offset.getConstant() * size] =
        value;
  for (auto &guarded : runs)
    shader.when(guarded.first, [&] {
      for (auto &[base, run] : guarded.second)
        storeRun(buffer, base, run);
    });
}

} // namespace weft

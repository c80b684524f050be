// Which kernels become stages. Each kernel is linked to at most one before it
// and one after, and each such path is cut where that costs least.

#include "Catalog.h"
#include "weft/Analysis/Access.h"
#include "weft/Dialect/Element/Notes.h"
#include "weft/Dialect/Weft/Counts.h"

using namespace mlir;

namespace weft {
namespace {

constexpr size_t kMaxStages = 3;
/// Outweighs any kernel's cycles.
constexpr double kDisobedience = 1e12;

bool reduces(KernelOp kernel) { return hasReductions(kernel.getRoot()); }

bool canBeStage(KernelOp kernel, Catalog &catalog) {
  return isa<ThreadTilesAttr, MatrixTilesAttr>(
      catalog.list(kernel).candidates.front().schedule);
}

/// The first operation after `stages` that needs a result of theirs.
Operation *findFirstUser(ArrayRef<KernelOp> stages) {
  Operation *first = nullptr;
  for (KernelOp stage : stages)
    for (Operation *user : stage->getUsers())
      if (!llvm::is_contained(stages, user) &&
          (!first || user->isBeforeInBlock(first)))
        first = user;
  return first;
}

class PathCutter {
public:
  PathCutter(ArrayRef<KernelOp> path, Catalog &catalog, const Target &target)
      : path(path), catalog(catalog), links(path.size()),
        cuts(path.size() + 1) {
    for (size_t after = 1; after < path.size(); ++after) {
      Link &link = links[after];
      link.key = note::makeKey(catalog.list(path[after - 1]).key +
                               catalog.list(path[after]).key);
      link.tuned = target.tuning.findFusion(link.key);
    }
  }

  void cut(SmallVectorImpl<SmallVector<KernelOp>> &runs) {
    cuts[0].cycles = 0;
    for (size_t end = 1; end <= path.size(); ++end)
      for (size_t count = 1; count <= std::min(end, kMaxStages); ++count)
        if (!consider(end - count, end))
          break;
    for (size_t end = path.size(); end > 0; end = cuts[end].begin) {
      size_t begin = cuts[end].begin;
      if (end - begin > 1)
        runs.emplace_back(path.slice(begin, end - begin));
      if (begin > 0)
        note::addRefusal(path[begin], "no stage: " + explain(links[begin]));
      for (size_t after = std::max<size_t>(begin, 1); after < end; ++after)
        for (KernelOp kernel : path.slice(after - 1, 2))
          note::addFusion(kernel, links[after].key, after > begin);
    }
  }

private:
  /// Between a kernel and the one before it.
  struct Link {
    std::string key;
    std::optional<bool> tuned;
    bool isPossible = false;
  };
  /// The best way to run the kernels before some place: its last dispatch.
  struct Cut {
    double cycles = INFINITY;
    size_t begin = 0;
  };

  static StringRef explain(const Link &link) {
    if (link.tuned == false)
      return "the tuning file or the target rules it out";
    return link.isPossible ? "the cost model finds separate dispatches faster"
                           : "the two do not fit a workgroup, or would be far "
                             "slower in one";
  }

  /// False if no longer run that ends here can serve either.
  bool consider(size_t begin, size_t end) {
    ArrayRef<KernelOp> run = path.slice(begin, end - begin);
    // The stages run where the last of them stood.
    if (Operation *user = findFirstUser(run);
        user && user->isBeforeInBlock(run.back()))
      return false;
    const Listing &listing = catalog.list(run);
    if (listing.candidates.empty())
      return false;
    links[end - 1].isPossible |= run.size() > 1;
    double cycles = cuts[begin].cycles + listing.cycles;
    for (size_t after = begin; after < end; ++after) {
      bool joins = after > begin;
      if (joins && links[after].tuned == false)
        cycles = INFINITY;
      if (!joins && links[after].tuned == true)
        cycles += kDisobedience;
    }
    if (cycles < cuts[end].cycles)
      cuts[end] = {cycles, begin};
    return true;
  }

  ArrayRef<KernelOp> path;
  Catalog &catalog;
  SmallVector<Link> links;
  SmallVector<Cut> cuts;
};

} // namespace

SmallVector<SmallVector<KernelOp>> chooseStages(ArrayRef<KernelOp> kernels,
                                                Catalog &catalog,
                                                const Target &target) {
  // Of the kernels that another is the first to use, it follows the last. A
  // map follows none: where that pays, it is an epilogue already.
  DenseMap<Operation *, size_t> pathBefore;
  SmallVector<SmallVector<KernelOp>> paths, runs;
  for (KernelOp kernel : kernels) {
    if (!canBeStage(kernel, catalog))
      continue;
    size_t path = pathBefore.lookup_or(kernel, paths.size());
    if (path == paths.size())
      paths.emplace_back();
    paths[path].push_back(kernel);
    // A dispatch needs its counts before it starts.
    if (auto user = dyn_cast_or_null<KernelOp>(findFirstUser(kernel));
        user && user.getRoot() && reduces(user) &&
        llvm::none_of(kernel.getResults(), [](Value result) {
          return getCountOf(result).has_value();
        }))
      pathBefore[user] = path;
  }
  for (ArrayRef<KernelOp> path : paths)
    PathCutter(path, catalog, target).cut(runs);
  return runs;
}

} // namespace weft

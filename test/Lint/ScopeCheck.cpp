// A plugin that keeps clang-tidy inside the project's own declarations.
//
// The first check to ask for a node's parent makes Clang find the parent of
// every node, which for MLIR's headers is three quarters of the time.

#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"

using namespace clang;

namespace {

/// Reports nothing. The translation unit is matched before all that it holds.
struct ScopeCheck : tidy::ClangTidyCheck {
  using ClangTidyCheck::ClangTidyCheck;

  void registerMatchers(ast_matchers::MatchFinder *finder) override {
    finder->addMatcher(ast_matchers::translationUnitDecl(), this);
  }

  void check(const ast_matchers::MatchFinder::MatchResult &result) override {
    std::vector<Decl *> own;
    for (Decl *decl : result.Context->getTranslationUnitDecl()->decls())
      if (!result.SourceManager->isInSystemHeader(decl->getLocation()))
        own.push_back(decl);
    result.Context->setTraversalScope(own);
  }
};

struct WeftModule : tidy::ClangTidyModule {
  void addCheckFactories(tidy::ClangTidyCheckFactories &factories) override {
    factories.registerCheck<ScopeCheck>("weft-scope");
  }
};

const tidy::ClangTidyModuleRegistry::Add<WeftModule>
    kRegistration("weft", "Keeps the checks inside Weft's own code.");

} // namespace

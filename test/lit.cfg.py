# ruff: noqa: F821
import os
import shutil

import lit.formats

config.name = "Weft"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "python"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.weft_binary_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.weft_binary_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)

config.environment.update(
    (name, value) for name, value in os.environ.items() if name.startswith("VK_")
)
if "VK_LAYER_KHRONOS_validation" in os.environ.get("VK_INSTANCE_LAYERS", ""):
    config.available_features.add("validation-layers")
config.substitutions.append(("%llvm_prefix", os.path.dirname(config.llvm_tools_dir)))
if shutil.which("spirv-val", path=config.environment["PATH"]):
    config.available_features.add("spirv-val")

# ruff: noqa: F821
import os
import shutil

import lit.formats

config.name = "Weft"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "exports", "extras", "python"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.weft_binary_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.weft_binary_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)

config.environment.update(
    (name, value) for name, value in os.environ.items() if name.startswith("VK_")
)

# Where VK_LAYER_PATH has the validation layers, a complaint stops the process that drew it.
if any(
    os.path.exists(os.path.join(folder, "VkLayer_khronos_validation.json"))
    for folder in os.environ.get("VK_LAYER_PATH", "").split(os.pathsep)
):
    config.available_features.add("validation-layers")
    config.environment.update(
        VK_INSTANCE_LAYERS="VK_LAYER_KHRONOS_validation",
        VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING="false",
        VK_KHRONOS_VALIDATION_DEBUG_ACTION="VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK",
        VK_KHRONOS_VALIDATION_REPORT_FLAGS="error,warn",
        VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC="true",
        VK_KHRONOS_VALIDATION_VALIDATE_SYNC="true",
    )

config.substitutions.append(("%llvm_prefix", os.path.dirname(config.llvm_tools_dir)))
tidy_plugin = os.path.join(config.weft_binary_dir, "lib", "libweft-tidy.so")
config.substitutions.append(("%tidy_plugin", tidy_plugin))
if os.path.exists(tidy_plugin):
    config.available_features.add("tidy-plugin")
if shutil.which("spirv-val", path=config.environment["PATH"]):
    config.available_features.add("spirv-val")

"""CMakeLists.txt and pyproject.toml read the version from here."""

__version__ = "0.2.0"

"""Builds the models. The only part of the package that imports torch."""

import sys

# PyPI's torch would load Triton, whose LLVM crashes beside the renderer's. Nothing here needs it.
sys.modules.setdefault("triton", None)  # type: ignore[arg-type]

"""Measures the figures in docs/, and writes them there. Start it with `python -m benchmarks`."""

import headpose_ros  # noqa: F401  # before any ONNX Runtime, whose telemetry it turns off

"""OpenTelemetry spans and metrics. They need the extra `otel`."""

from .telemetry import Telemetry

__all__ = ["Telemetry"]

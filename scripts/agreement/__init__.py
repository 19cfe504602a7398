"""The parts of scripts/check-agreement."""

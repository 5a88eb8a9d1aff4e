"""From a study's name or file and its overrides to a checked study. Only this layer knows Hydra."""

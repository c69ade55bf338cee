"""The machinery of a run: progress, tasks, the cluster, and outputs that appear whole or not at all."""

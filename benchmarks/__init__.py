"""Speed and memory targets, each a ratio of two figures from one run."""

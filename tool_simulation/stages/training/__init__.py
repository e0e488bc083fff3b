"""Fine-tuning a local model on tapes. All but `recipe` import torch: import them late."""

"""The episode loop and its participants."""

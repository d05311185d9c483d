"""The parts of `verify.py`: words, dates and paraphrases."""

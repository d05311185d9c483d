"""From messages to episodes, facts and lessons."""

"""The steps of compaction, each for one owner."""

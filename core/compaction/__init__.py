"""The formulas and text work of compaction."""

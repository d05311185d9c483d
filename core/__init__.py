"""Pure logic: records, text, redaction, extraction and formulas. Private to the package."""

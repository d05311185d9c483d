"""Each detector takes a `TextView` of a text and yields findings, in time linear in the text."""

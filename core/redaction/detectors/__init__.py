"""Each detector takes a `View` of a text and yields findings, in time linear in the text."""

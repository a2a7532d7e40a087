"""Names, tables and times, into one typed record of a clip: `facts.ClipFacts`."""

"""All that was paid for: records, tapes, and the journal that keeps a study under its cap."""

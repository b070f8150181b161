"""Getting work back: repair, the task ledger, the handoff, file history and search."""

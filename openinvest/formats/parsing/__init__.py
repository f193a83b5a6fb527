"""What every reader of a statement shares: cells, spellings, profiles and meanings."""

"""Reading tables as people and spreadsheets save them: their rows, words, numbers and dates."""

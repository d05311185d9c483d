"""Other programs' files, read as conversations and facts."""

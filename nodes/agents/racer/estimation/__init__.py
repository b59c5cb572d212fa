"""Works out what the game's sensors leave out."""

"""What the words of a heading, a key or a sentence mean, in each language that notes are read in."""

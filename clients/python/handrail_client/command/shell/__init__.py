"""What a shell command would run, read and write, as far as its text shows. Nothing here runs it."""

"""Tell work that advances from work that goes round, with pure functions. `docs/loops.md` gives the rules."""

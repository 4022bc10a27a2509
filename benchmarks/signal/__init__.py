"""How often a warning is right: `make signal`. docs/signal.md gives the figures and their method."""

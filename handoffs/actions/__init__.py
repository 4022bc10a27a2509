"""What an action's arguments say: its title, its amount, and the things that it names."""

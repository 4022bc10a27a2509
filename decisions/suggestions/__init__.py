"""Suggested rules: `allow` rules for what people have always approved. Only an admin can put one in force."""

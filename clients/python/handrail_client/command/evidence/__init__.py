"""What a hook adds to a request so that a reviewer can judge it: the conversation, diffs, the folder and the branch."""

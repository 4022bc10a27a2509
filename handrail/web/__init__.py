"""What the interfaces share: authentication, errors, forms, links and labels."""

"""Renders agents' content as HTML. All input is treated as untrusted, and none of it is ever left out."""

"""Web Push: the browsers in which people have turned notifications on, and what is sent to them."""

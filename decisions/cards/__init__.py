"""Opening, updating and closing the cards that wait in the inbox. `decisions.reviews` has what people do with them."""

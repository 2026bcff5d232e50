"""What the model is asked, and the words that code writes around its answer."""

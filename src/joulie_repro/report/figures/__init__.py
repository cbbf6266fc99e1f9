"""The book's figures. Each function takes tables and returns a Matplotlib figure."""

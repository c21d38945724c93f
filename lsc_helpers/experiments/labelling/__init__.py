"""Cards that show one switching operation each, and the labellers that read them."""

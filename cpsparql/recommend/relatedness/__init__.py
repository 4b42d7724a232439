"""How related the items of two domains are, by the knowledge graph (thesis, section 6.4.5)."""

"""How far the answers can be trusted."""

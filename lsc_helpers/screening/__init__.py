"""The load shift screen: noise model, edges, events, ranking, and what is made of the result."""

"""Solar and wind behind the meters: what drives them, their capacity, and the sign that an MVA meter loses."""
